from dataclasses import replace

import pytest

from upface.evaluation.doctor import bfloat16_is_close
from upface.networks import latents
from upface.short.ground import Ground

FAULTS = {
    "none": lambda measure, images: measure(images),
    "moved points": lambda measure, images: measure(images) + 3,
    "right points, wrong gradient": lambda measure, images: measure(images.detach() + (images - images.detach()).mT),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_reduced_precision_must_keep_both_the_points_and_their_gradient(studio, fault):
    in_float32 = replace(studio.settings, training=replace(studio.settings.training, bfloat16=False))
    exact = Ground(studio.meter, in_float32).training
    meter = replace(exact.meter, landmarker=lambda images: FAULTS[fault](exact.meter.landmarker, images))
    finding = bfloat16_is_close(replace(exact, meter=meter), exact, latents.from_seeds(meter.generator, [0]))
    assert finding.passed == (fault == "none")
    assert ("Set training.bfloat16 to false" in finding.text) != finding.passed

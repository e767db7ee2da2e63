from dataclasses import replace

import pytest
import torch

from upface.evaluation.doctor import bfloat16_is_close, examine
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


@pytest.mark.parametrize(("micro_batch", "advice"), [(2, "lower runtime.micro_batch"), (1, "use a larger GPU")])
def test_running_out_of_memory_is_a_finding_with_advice(studio, monkeypatch, micro_batch, advice):
    def out_of_memory(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("upface.method.training.step_losses", out_of_memory)
    settings = replace(studio.settings, runtime=replace(studio.settings.runtime, micro_batch=micro_batch))
    *_, finding = examine(settings, studio.device)
    assert not finding.passed
    assert advice in finding.text

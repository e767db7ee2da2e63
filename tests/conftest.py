import numpy as np
import pytest
from PIL import Image

import upface


@pytest.fixture(scope="session")
def studio():
    return upface.Studio(device="cpu")


@pytest.fixture(scope="session")
def meter(studio):
    return studio.meter


@pytest.fixture(scope="session")
def face(studio):
    return studio.sample(seed=7)


@pytest.fixture(scope="session")
def portrait(face):
    """A small face, tilted, in the left half of a larger frame."""
    noise = np.random.default_rng(0).integers(90, 150, (12, 20, 3), np.uint8)
    frame = Image.fromarray(noise).resize((900, 520), Image.Resampling.BICUBIC)
    head = face.image.resize((320, 320)).convert("RGBA").rotate(12, Image.Resampling.BICUBIC, expand=True)
    frame.paste(head, (30, 60), head)
    return frame


@pytest.fixture(scope="session")
def couple(studio, portrait):
    frame = portrait.copy()
    frame.paste(studio.sample(seed=11).image.resize((280, 280)), (560, 120))
    return frame

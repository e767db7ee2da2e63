"""How long the interfaces take, in seconds: python checks/latency.py. Run it on an otherwise idle machine."""

import statistics
import subprocess
import sys
import time

import skimage.data
from PIL import Image

import upface

EDITS = [
    ("mouth_width", -1.0),
    ("eye_openness", 1.0),
    ("jaw_width", 1.0),
    ("nose_length", -1.0),
    ("eyebrow_height", 1.0),
]


def report(label, *actions):
    seconds = []
    for action in actions:
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    print(f"{label}: {statistics.median(seconds):.3f}")


def slide(label, face):
    face.edit(**face.features)
    face.preview(mouth_width=0.0)
    report(f"{label}, preview", *(lambda e=e: face.preview(**face.targets_after(dict([e]))) for e in EDITS))
    report(f"{label}, settled", *(lambda e=e: face.add(**dict([e])).head for e in EDITS))


report(
    "upface --help", lambda: subprocess.run([sys.executable, "-m", "upface", "--help"], capture_output=True, check=True)
)
studio, photo = upface.Studio(), Image.fromarray(skimage.data.astronaut())
slide("generated face", studio.sample(7))
for picture in (photo, photo.resize((4900, 4900))):
    label, opened = f"{picture.width * picture.height / 1e6:.1f} megapixel photo", []
    report(f"{label}, opened", lambda picture=picture, opened=opened: opened.append(studio.open(picture)))
    slide(label, opened[0])

"""How long the interfaces take, in seconds: python -m benchmarks.interfaces [FOLDER_OF_PHOTOS ...].

Run it in the folder of a finished `dvc repro`, on an otherwise idle machine.
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial

import skimage.data
from PIL import Image

import upface
from benchmarks.timing import timed

EDITS = {"mouth_width": -1.0, "eye_openness": 1.0, "jaw_width": 1.0, "nose_length": -1.0, "eyebrow_height": 1.0}


def report(label: str, *actions: Callable[[], object]) -> None:
    print(f"{label}: {statistics.median(timed(action)[0] for action in actions):.3f}", flush=True)


def command(*words: str, times: int = 3, check: bool = True) -> None:
    report(" ".join(words), *[partial(subprocess.run, words, capture_output=True, check=check)] * times)


def slide(label: str, face: upface.Face) -> None:
    def settle(request: dict[str, float]) -> Image.Image:
        return face.edit(hold=(), **request).head

    face.preview(mouth_width=0.0)
    requests = [face.targets_after({name: change}) for name, change in EDITS.items()]
    report(f"{label}, preview", *(partial(face.preview, hold=(), **request) for request in requests))
    report(f"{label}, settled", *(partial(settle, request) for request in requests))


def main(*folders: str) -> None:
    command(sys.executable, "-c", "import upface")
    command("upface", "--help")
    with tempfile.TemporaryDirectory() as scratch:
        command("upface", "edit", "--seed", "1", "--set", "mouth_width=1", "-o", f"{scratch}/a.png")
    for folder in folders:
        command("upface", "measure", folder, "--json", times=1, check=False)  # a photo may show no face
    command("snakemake", "--cores", "all", "all")
    command("dvc", "repro")
    studio, photo = upface.Studio(), Image.fromarray(skimage.data.astronaut())
    slide("generated face", studio.sample(7))
    for picture in (photo, photo.resize((4900, 4900))):
        label = f"{picture.width * picture.height / 1e6:.1f} megapixel photo"
        seconds, face = timed(partial(studio.open, picture))
        print(f"{label}, opened: {seconds:.3f}")
        slide(label, face)


if __name__ == "__main__":
    main(*sys.argv[1:])

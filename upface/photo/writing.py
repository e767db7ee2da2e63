"""Saves pictures, marked as edited and without any metadata of the original."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, PngImagePlugin

from upface.errors import UpfaceError
from upface.files import atomic
from upface.image_files import SUFFIXES

GENERATED, EDITED = "Synthetic face, generated and possibly edited with upface", "Face edited with upface"
FRAME_MILLISECONDS = 140


def check_destination(path: Path, inputs: Iterable[Path] = (), suffixes: Sequence[str] = SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise UpfaceError(f"Cannot save {path}: its name must end in one of {', '.join(suffixes)}.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise UpfaceError(f"{path} is an input, and inputs are never overwritten. Choose another name.")


def write_picture(frames: Sequence[Image.Image], path: Path, note: str, inputs: Iterable[Path] = ()) -> None:
    """Several frames make a GIF."""
    check_destination(path, inputs, SUFFIXES if len(frames) == 1 else (".gif",))
    first, *rest = frames
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.Software], exif[ExifTags.Base.ImageDescription] = "upface", note
    text.add_text("Software", "upface")
    text.add_text("Description", note)
    jpeg = {"exif": exif, "quality": 95, "subsampling": 0}
    options: dict[str, dict[str, Any]] = {
        ".png": {"pnginfo": text, "compress_level": 3},
        ".jpg": jpeg,
        ".jpeg": jpeg,
        ".webp": {"exif": exif, "quality": 95},
        ".gif": {"comment": note, "save_all": True, "append_images": rest, "duration": FRAME_MILLISECONDS, "loop": 0},
    }
    chosen = options[path.suffix.lower()]
    if chosen is jpeg and first.mode == "RGBA":
        first = Image.alpha_composite(Image.new("RGBA", first.size, "white"), first).convert("RGB")
    with atomic(path) as scratch:
        first.save(scratch, **chosen)

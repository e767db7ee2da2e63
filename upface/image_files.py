"""Finding the images in a folder or a zip, without opening them."""

import zipfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from upface.errors import UpfaceError

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")


class Entry(NamedTuple):
    name: str  # relative to the folder or zip
    size: int
    version: int  # changes with the content


def is_image(name: str) -> bool:
    """Hidden files are left out, among them the ._ twins that macOS leaves beside images."""
    path = PurePosixPath(name)
    return path.suffix.lower() in SUFFIXES and not any(part.startswith(".") for part in path.parts)


def list_files(source: Path) -> list[Entry]:
    if source.is_dir():
        statuses = ((path, path.stat()) for path in source.rglob("*") if path.is_file())
        return sorted(Entry(path.relative_to(source).as_posix(), s.st_size, s.st_mtime_ns) for path, s in statuses)
    if not zipfile.is_zipfile(source):
        raise UpfaceError(
            f"{source} is neither a folder nor a zip file." if source.exists() else f"{source} does not exist."
        )
    with zipfile.ZipFile(source) as archive:
        return sorted(
            Entry(info.filename, info.file_size, info.CRC) for info in archive.infolist() if not info.is_dir()
        )


def list_images(source: Path) -> list[Entry]:
    if images := [entry for entry in list_files(source) if is_image(entry.name)]:
        return images
    raise UpfaceError(f"{source} holds no JPEG, PNG or WebP images.")

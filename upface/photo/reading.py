"""Image files as people have them, to upright 8-bit sRGB."""

import io
import warnings
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageOps

from upface.errors import UpfaceError

MAX_PIXELS = 64_000_000
FORMATS = ("JPEG", "PNG", "WEBP")


def read_picture(source: Path | IO[bytes], name: str | None = None) -> Image.Image:
    """An RGB picture, or RGBA if the file has transparency, without any of the file's metadata."""
    name = name or str(source)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=FORMATS) as stored:
            return normalised(stored, name)
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except Image.UnidentifiedImageError as error:
        raise UpfaceError(f"{name} is not a JPEG, PNG or WebP image.") from error
    except (OSError, SyntaxError, ValueError, ImageCms.PyCMSError) as error:
        raise UpfaceError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from error


def _too_large(name: str) -> UpfaceError:
    return UpfaceError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels.")


def normalised(picture: Image.Image, name: str) -> Image.Image:
    if picture.width * picture.height > MAX_PIXELS:
        raise _too_large(name)
    picture = ImageOps.exif_transpose(picture)
    profile = picture.info.get("icc_profile")
    if picture.mode.startswith("I"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    alpha = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
    colours = picture.convert({"L": "L", "LA": "L", "CMYK": "CMYK"}.get(picture.mode, "RGB"))
    if profile:
        colours = _in_srgb(colours, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
    result = colours.convert("RGB")
    if alpha:
        result.putalpha(alpha)
    result.info = {}
    return result


def _in_srgb(picture: Image.Image, profile: ImageCms.ImageCmsProfile) -> Image.Image:
    """Editors often leave an RGB profile on a picture that they have made grey; it is then read as RGB."""
    mode = {"GRAY": "L", "CMYK": "CMYK"}.get(profile.profile.xcolor_space.strip(), "RGB")
    converted = ImageCms.profileToProfile(
        picture.convert(mode), profile, ImageCms.createProfile("sRGB"), outputMode="RGB"
    )
    assert converted is not None
    return converted

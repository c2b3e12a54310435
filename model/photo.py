"""The one image reader: a file's bytes to an upright sRGB picture."""

import contextlib
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageStat

from model.stopwatch import stage

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "GIF", "BMP", "TIFF")
SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|....ftyp(?:hei|mif1|avif)", re.DOTALL)
MAX_BYTES = 50 * 1024 * 1024
# Pixels that are really decoded. A JPEG is decoded at up to an eighth of its side, so a
# 200-megapixel one passes, unless it is progressive: then all its coefficients are held.
MAX_PIXELS = 64_000_000
Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit counts a JPEG's pixels before that reduction

SIDE = 299  # the largest input of any encoder

UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

Fault = Literal["empty_file", "not_an_image", "damaged_image", "too_many_bytes", "too_many_pixels"]


class PhotoError(ValueError):
    def __init__(self, code: Fault) -> None:
        super().__init__(code)
        self.code = code


@stage("decoding")
def read_photo(data: bytes, side: int = SIDE) -> Image.Image:
    """The first frame as RGB. A large one is reduced, but neither side to less than `side`."""
    if not data:
        raise PhotoError("empty_file")
    if len(data) > MAX_BYTES:
        raise PhotoError("too_many_bytes")
    image = _decode(data, side)
    turn, profile = _turn(image), image.info.get("icc_profile")
    image = _eight_bit(image)
    image = image.reduce(max(1, min(image.size) // side // 2))
    image = _srgb(_opaque(image), profile)
    return image if turn is None else image.transpose(turn)


def visible_files(folder: Path) -> Iterator[Path]:
    """At any depth, in the order of their names."""
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        found = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, found)


def named_as_photo(path: Path) -> bool:
    return Image.registered_extensions().get(path.suffix.lower()) in (*FORMATS, "MPO")


def _decode(data: bytes, side: int) -> Image.Image:
    jpeg = data.startswith(b"\xff\xd8\xff")
    try:
        image = Image.open(io.BytesIO(data + _jpeg_ending(data) if jpeg else data), formats=FORMATS)
    except Exception as error:  # each of Pillow's decoders raises its own kinds
        raise PhotoError("damaged_image" if SIGNATURE.match(data) else "not_an_image") from error
    whole = image.width * image.height
    if jpeg:
        image.draft(None, (side, side))
    if (whole if image.info.get("progressive") else image.width * image.height) > MAX_PIXELS:
        raise PhotoError("too_many_pixels")
    try:
        image.load()
    except Exception as error:
        raise PhotoError("damaged_image") from error
    return image


def _jpeg_ending(jpeg: bytes) -> bytes:
    """Bytes that let a JPEG without its end marker finish, but not one that is cut short.

    After an end marker libjpeg paints whatever is missing grey, so a baseline file only gets a
    little to read ahead into. A progressive one needs the marker, and gets it if its scans
    cover all 64 coefficients of each component down to the last bit.
    """
    if jpeg.endswith(b"\xff\xd9"):
        return b""
    covered, components = 0, 1
    for found in re.finditer(
        rb"\xff\xda\x00(?:\x08\x01..|\x0c\x03.{6}|\x0e\x04.{8})...", jpeg, re.S
    ):
        count, (first, last, bits) = found[0][4], found[0][-3:]
        if (first, last) != (0, 63) and bits % 16 == 0:
            covered, components = covered + count * (last - first + 1), max(components, count)
    return b"\xff\xd9" if covered >= 64 * components else bytes(16)


def _turn(image: Image.Image) -> Image.Transpose | None:
    with contextlib.suppress(Exception):  # damaged EXIF is no reason to refuse the picture
        return UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _eight_bit(image: Image.Image) -> Image.Image:
    """L, RGB, RGBA or CMYK. Pillow's own conversion would clip deep greys to white."""
    if image.mode.startswith(("I", "F")):
        tones = np.nan_to_num(np.asarray(image, np.float32), copy=False)
        white = 1.0 if image.mode == "F" else 65535.0
        return Image.fromarray((tones * (255 / max(white, tones.max()))).clip(0).astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode != "RGBA":
        return image
    alpha = image.getchannel("A")
    content = ImageStat.Stat(image.convert("L"), alpha)
    nearly_white = content.count[0] > 0 and content.mean[0] > 215
    ground = Image.new("RGB", image.size, "black" if nearly_white else "white")
    ground.paste(image, mask=alpha)
    return ground


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):  # damaged, or for another colour space
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    return image.convert("RGB")

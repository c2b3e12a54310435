"""Which files are photos, and opening one within the limits without decoding it."""

import io
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import pillow_heif
from PIL import Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "GIF", "BMP", "TIFF")
SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(?:hei|mif1|avif)", re.DOTALL
)
END = b"\xff\xd9"  # of a JPEG
MAX_BYTES = 50 * 1024 * 1024
# Pixels that are really held. A JPEG is decoded at up to an eighth of its side, so a 200-megapixel
# one passes, unless it has several scans, as a progressive one does: then all of it is held.
MAX_PIXELS = 64_000_000
MAX_SIDE = 65535  # each row has a cost of its own

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
warnings.filterwarnings("ignore", module="PIL")  # about tags that we pass over, and sizes we refuse
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # some formats take their memory as they are opened
PngImagePlugin.MAX_TEXT_CHUNK = 16 * 1024 * 1024  # an editor's history can be this long
TiffImagePlugin.READ_LIBTIFF = True  # Pillow's own decoder misreads deep colour in planes

Fault = Literal["empty_file", "not_an_image", "damaged_image", "too_many_bytes", "too_many_pixels"]


class PhotoError(ValueError):
    def __init__(self, code: Fault) -> None:
        super().__init__(code)
        self.code = code


def visible_files(folder: Path) -> Iterator[Path]:
    """At any depth, in the order of their names; then each folder that could not be listed."""
    errors: list[OSError] = []
    for parent, subfolders, names in os.walk(folder, onerror=errors.append):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        found = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(os.path.isfile, found)
    yield from (Path(error.filename) for error in errors)


def named_as_photo(path: Path) -> bool:
    return Image.registered_extensions().get(path.suffix.lower()) in (*FORMATS, "MPO")


def open_photo(data: bytes, side: int) -> Image.Image:
    """The first frame. A JPEG is set to decode as small as leaves each side at least `side`."""
    if not data:
        raise PhotoError("empty_file")
    if len(data) > MAX_BYTES:
        raise PhotoError("too_many_bytes")
    try:
        image, held = _open_jpeg(data, side) if data.startswith(b"\xff\xd8\xff") else _open(data)
    except Image.DecompressionBombError as error:
        raise PhotoError("too_many_pixels") from error
    except Exception as error:  # each of Pillow's decoders raises its own kinds
        raise PhotoError("damaged_image" if SIGNATURE.match(data) else "not_an_image") from error
    if held > MAX_PIXELS or max(image.size) > MAX_SIDE:
        raise PhotoError("too_many_pixels")
    return image


def _open(data: bytes) -> tuple[Image.Image, int]:
    """The picture, and the pixels that decoding it holds; some decoders make several copies."""
    if data[4:12] == b"ftypavif":
        # libavif refuses a file over damaged EXIF, and keeps the orientation elsewhere anyway.
        data = data[:4096].replace(b"\0\0Exif", b"\0\0skip", 1) + data[4096:]
    image, tile = Image.open(io.BytesIO(data), formats=FORMATS), 0
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        tags = image.tag_v2
        tile = tags.get(TiffImagePlugin.TILEWIDTH, 0) * tags.get(TiffImagePlugin.TILELENGTH, 0)
    copied = image.format == "WEBP" or (image.format, image.mode) == ("AVIF", "RGBA")
    return image, max(image.width * image.height * (2 if copied else 1), tile)


def _open_jpeg(data: bytes, side: int) -> tuple[Image.Image, int]:
    """Not through `Image.open`, whose limit counts the pixels before they are reduced."""
    data = data.rstrip(b"\0")  # an interrupted copy leaves zeros, which would decode as black
    file = io.BytesIO(data + _jpeg_ending(data))
    image = JpegImagePlugin.JpegImageFile(file)
    whole, header = image.width * image.height, file.tell() - 8 - 2 * image.layers
    # It has only one if the first scan lists every component.
    one_scan = data.startswith(b"\xff\xda", header) and "progressive" not in image.info
    if one_scan and data.endswith(END):
        # Some programs close a cut file with the marker, so it goes. In its place come zeros for
        # about a hundredth of the picture, lest a camera that ends a little early be refused.
        file.seek(-len(END), io.SEEK_END)
        file.write(bytes(16 + min(whole // 100, len(data) // 50)))
    image.draft(None, (side, side))
    return image, image.width * image.height if one_scan else whole


def _jpeg_ending(jpeg: bytes) -> bytes:
    """Bytes that let a JPEG without its end marker finish, but not one that is cut short.

    After an end marker libjpeg paints whatever is missing grey, so a baseline file only gets a
    little to read ahead into. A progressive one needs the marker, and gets it if its scans
    cover all 64 coefficients of each component down to the last bit.
    """
    if jpeg.endswith(END):
        return b""
    covered, components = 0, 1
    for found in re.finditer(
        rb"\xff\xda\x00(?:\x08\x01..|\x0c\x03.{6}|\x0e\x04.{8})...", jpeg, re.S
    ):
        count, (first, last, bits) = found[0][4], found[0][-3:]
        if (first, last) != (0, 63) and bits % 16 == 0:
            covered, components = covered + count * (last - first + 1), max(components, count)
    return END if covered >= 64 * components else bytes(16)

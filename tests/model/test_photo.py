import contextlib
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from model.photo import MAX_BYTES, PhotoError, read_photo
from tests.pictures import SHARED, needs_shared, photo, saved

CAT = photo()
GREY = CAT.convert("L")
T = Image.Transpose
STORED = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def distance(found, expected):
    assert found.mode == "RGB"
    assert found.width / found.height == pytest.approx(expected.width / expected.height, 0.02)
    one, other = (np.asarray(i.convert("RGB").resize((48, 32)), float) for i in (found, expected))
    return np.abs(one - other).mean()


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(width, height, depth, rows=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_comes_upright(format, orientation):
    small = CAT.reduce(3)
    file = saved(small.transpose(STORED[orientation]), format, exif=exif(orientation), quality=90)
    assert distance(read_photo(file), small) < 3


ORDINARY = {
    "orientation 0": lambda: saved(CAT, exif=exif(0)),
    "damaged EXIF": lambda: saved(CAT, exif=b"Exif\0\0MM\0*\xff\xff\xff\xffjunk"),
    "BMP": lambda: saved(CAT, "BMP"),
    "animated GIF": lambda: saved(CAT, "GIF", save_all=True, append_images=[CAT.rotate(180)]),
    "animated WebP": lambda: saved(CAT, "WEBP", save_all=True, append_images=[CAT.rotate(180)]),
    "MPO": lambda: saved(CAT, "MPO", save_all=True, append_images=[CAT.rotate(180)]),
    "progressive": lambda: saved(CAT, progressive=True),
    "video after it": lambda: saved(CAT) + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 99,
    "no end marker": lambda: saved(CAT)[:-2],
    "progressive, no end marker": lambda: saved(CAT, progressive=True)[:-2],
    "palette": lambda: saved(CAT.quantize(), "PNG"),
    "CMYK": lambda: saved(CAT.convert("CMYK")),
    "damaged profile": lambda: saved(CAT, icc_profile=b"junk" * 99),
    "16-bit RGB": lambda: png(
        *CAT.size,
        16,
        b"".join(
            b"\0" + (row.astype(int) * 257).astype(">u2").tobytes() for row in np.asarray(CAT)
        ),
    ),
    "48 megapixels": lambda: saved(CAT.resize((8500, 5654), Image.Resampling.NEAREST)),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_file_reads_as_the_clean_one(case):
    assert distance(read_photo(ORDINARY[case]()), CAT) < 3


DEEP = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)


@pytest.mark.parametrize(
    ("image", "format"),
    [(GREY, "JPEG"), (GREY.convert("1"), "PNG"), (DEEP, "PNG"), (DEEP, "TIFF"), (DEEP, "HEIF")],
)
def test_greys_keep_their_tones(image, format):
    assert distance(read_photo(saved(image, format)), GREY) < 4


def test_a_colour_profile_is_applied():
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    profile[red], profile[blue] = ord("b"), ord("r")  # a space whose first channel is blue
    swapped = Image.merge("RGB", CAT.split()[::-1])
    assert distance(read_photo(saved(swapped, "PNG", icc_profile=bytes(profile))), CAT) < 2


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_transparency_gets_a_ground_that_shows_the_content(ink, ground):
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 4), np.uint8)
    pixels[..., 3] = 0
    pixels[20:40, 20:40] = (ink, ink, ink, 255)
    found = np.asarray(read_photo(saved(Image.fromarray(pixels), "PNG")))
    assert (found[20:40, 20:40] == ink).all()
    assert (found[:20] == ground).all()


@pytest.mark.parametrize("size", [(16320, 12240), (16000, 1200)])
def test_a_huge_jpeg_is_decoded_small(size):
    found = read_photo(saved(Image.new("L", size, 90)))
    assert 299 <= min(found.size) < 1200


REFUSED = {
    "empty": (lambda: b"", "empty_file"),
    "PDF": (lambda: saved(CAT, "PDF"), "not_an_image"),
    "EPS": (lambda: saved(CAT, "EPS"), "not_an_image"),
    "SVG": (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not_an_image"),
    "video": (lambda: b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(999), "not_an_image"),
    "text that opens like a BMP": (
        lambda: b"BMW service notes, to be read later on.",
        "not_an_image",
    ),
    "half a JPEG": (lambda: saved(CAT)[:9000], "damaged_image"),
    "half a progressive JPEG": (lambda: saved(CAT, progressive=True)[:9000], "damaged_image"),
    "a JPEG's first bytes": (lambda: saved(CAT)[:100], "damaged_image"),
    "half a PNG": (lambda: saved(CAT, "PNG")[:90000], "damaged_image"),
    "too many bytes": (lambda: bytes(MAX_BYTES + 1), "too_many_bytes"),
    "a pixel bomb": (lambda: png(60000, 60000, 8), "too_many_pixels"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_is_refused_by_its_cause(case):
    build, code = REFUSED[case]
    with pytest.raises(PhotoError, match=code):
        read_photo(build())


SMALL = [
    saved(CAT.reduce(8), f) for f in ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "HEIF", "AVIF")
]


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(SMALL),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4),
)
def test_any_corruption_gives_a_picture_or_a_photo_error(file, changes):
    data = bytearray(file)
    for place, value in changes:
        data[place % len(data)] = value
    with contextlib.suppress(PhotoError):
        assert read_photo(bytes(data)).mode == "RGB"


@needs_shared
def test_real_camera_files_open():
    found = {
        path.name: read_photo(path.read_bytes()) for path in (SHARED / "camera-files").iterdir()
    }
    assert found["arrow.heic"].height > found["arrow.heic"].width
    assert all(30 < np.mean(image) < 225 for image in found.values())

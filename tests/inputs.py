"""Files as people really send them, all built from one photo of a cat."""

import io
import struct
import zlib

import av
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from model.photo_files import MAX_BYTES
from tests.pictures import photo, saved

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
    tags[0x0112], tags[0x010F] = orientation, "A maker"
    return tags.tobytes()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(width, height, depth, rows=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def with_profile():
    """In a colour space whose first channel is blue, so that ignoring it shows."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    profile[red], profile[blue] = ord("b"), ord("r")
    return saved(Image.merge("RGB", CAT.split()[::-1]), "PNG", icc_profile=bytes(profile))


def hdr_avif():
    """Ten bits on BT.2100's PQ curve, with white at 203 nits."""
    light = ((np.asarray(CAT.resize((448, 298))) / 255) ** 2.2 * 0.0203) ** 0.1593017578125
    signal = ((0.8359375 + 18.8515625 * light) / (1 + 18.6875 * light)) ** 78.84375
    file = io.BytesIO()
    with av.open(file, "w", "avif") as target:
        stream = target.add_stream("libsvtav1", 1, width=448, height=298, pix_fmt="yuv420p10le")
        stream.codec_context.color_trc = 16
        frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le")
        target.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


def with_junk_under_transparency():
    junk = Image.fromarray(np.random.default_rng(0).integers(0, 256, (400, 560, 3), np.uint8))
    junk.putalpha(0)
    junk.paste(CAT, (50, 50))
    return saved(junk, "PNG")


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def with_huge_tiles():
    file = tiff(np.zeros((16, 16), np.uint8), tile=(32, 32), compression="zlib")
    return file.replace(struct.pack("<HII", 4, 1, 32), struct.pack("<HII", 4, 1, 40000))


def with_long_history():
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "edited " * 300_000, zip=True)
    notes.add_text("comment", "long " * 20_000)
    return saved(CAT, "PNG", pnginfo=notes)


def jpeg_of_size(side, components=3, **options):
    """Only its header says so. With one component in its first scan, it must have more scans."""
    jpeg = bytearray(saved(CAT, **options))
    size = jpeg.index(b"\xff\xc2" if options else b"\xff\xc0") + 5
    jpeg[size : size + 4] = side.to_bytes(2) * 2
    scan = jpeg.index(b"\xff\xda")
    if components == 1:
        jpeg[scan : scan + 14] = b"\xff\xda\0\x08\x01\x01\0\0\x3f\0"
    return bytes(jpeg)


def gif_of_size(side):
    sides = struct.pack("<HH", side, side)
    frame = b"!\xf9\x04\x08\0\0\0\0,\0\0\0\0" + sides + b"\0\x02\x02D\x01\0;"
    return b"GIF89a" + sides + b"\x80\0\0" + bytes(6) + frame


ORDINARY = {
    "AVIF with damaged EXIF": lambda: saved(CAT, "AVIF", quality=90, exif=exif(1)).replace(
        b"MM\0*", b"junk"
    ),
    "long metadata": with_long_history,
    "orientation 0": lambda: saved(CAT, exif=exif(0)),
    "damaged EXIF": lambda: saved(CAT, exif=b"Exif\0\0MM\0*\xff\xff\xff\xffjunk"),
    "BMP": lambda: saved(CAT, "BMP"),
    "animated GIF": lambda: saved(CAT, "GIF", save_all=True, append_images=[CAT.rotate(180)]),
    "animated WebP": lambda: saved(CAT, "WEBP", save_all=True, append_images=[CAT.rotate(180)]),
    "MPO": lambda: saved(CAT, "MPO", save_all=True, append_images=[CAT.rotate(180)]),
    "progressive": lambda: saved(CAT, progressive=True),
    "video after it": lambda: saved(CAT) + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 99,
    "no end marker": lambda: saved(CAT)[:-2],
    "an early end marker": lambda: saved(CAT)[:-40] + b"\xff\xd9",
    "restart markers": lambda: saved(CAT, restart_marker_rows=1),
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
    "turned HEIC": lambda: saved(CAT.transpose(STORED[6]), "HEIF", exif=exif(6), quality=90),
    "AVIF": lambda: saved(CAT, "AVIF", quality=90),
    "TIFF": lambda: saved(CAT, "TIFF", compression="tiff_lzw"),
    "16-bit TIFF in planes": lambda: tiff(
        np.array(CAT.split(), np.uint16) * 257, photometric="rgb", planarconfig="separate"
    ),
    "gain map": lambda: saved(CAT, "MPO", save_all=True, append_images=[GREY.reduce(4)]),
    "colour profile": with_profile,
    "12 megapixels": lambda: saved(CAT.resize((4250, 2827))),
    "48 megapixels": lambda: saved(CAT.resize((8500, 5654), Image.Resampling.NEAREST)),
}


DEEP = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)


GREYS = {
    "grey": lambda: saved(GREY),
    "1-bit": lambda: saved(GREY.resize((1804, 1200)).convert("1"), "PNG"),
    "16-bit PNG": lambda: saved(DEEP, "PNG"),
    "16-bit TIFF": lambda: saved(DEEP, "TIFF"),
    "16-bit TIFF, zero white": lambda: tiff(~np.asarray(DEEP), photometric="miniswhite"),
    "10-bit HEIC": lambda: saved(DEEP, "HEIF"),
}
# Their pixels differ from the clean photo's, but they show the same cat.
UNUSUAL = {
    "HDR AVIF": hdr_avif,
    "transparency": with_junk_under_transparency,
    "200 megapixels": lambda: saved(GREY.resize((17340, 11534), Image.Resampling.NEAREST)),
    "panorama": lambda: saved(CAT.resize((9000, 1500))),
}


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
    "half a JPEG, then zeros": (lambda: saved(CAT)[:9000] + bytes(99_000), "damaged_image"),
    "half a JPEG, then its end": (lambda: saved(CAT)[:9000] + b"\xff\xd9", "damaged_image"),
    "half an optimised JPEG, then its end": (
        lambda: saved(CAT.resize((1804, 1200)), optimize=True)[:70_000] + b"\xff\xd9",
        "damaged_image",
    ),
    "half a TIFF": (lambda: saved(CAT, "TIFF", compression="tiff_lzw")[:90000], "damaged_image"),
    "too many bytes": (lambda: bytes(MAX_BYTES + 1), "too_many_bytes"),
    "a pixel bomb": (lambda: png(60000, 60000, 8, bytes(10**7)), "too_many_pixels"),
    "endless rows": (lambda: png(1, 60_000_000, 8), "too_many_pixels"),
    "a WebP bomb": (
        lambda: saved(Image.new("RGB", (6000, 6000)), "WEBP", method=0),
        "too_many_pixels",
    ),
    "a GIF bomb": (lambda: gif_of_size(65535), "too_many_pixels"),
    "a JPEG bomb": (lambda: jpeg_of_size(65000), "too_many_pixels"),
    "huge and progressive": (lambda: jpeg_of_size(20000, progressive=True), "too_many_pixels"),
    "huge, in several scans": (lambda: jpeg_of_size(20000, components=1), "too_many_pixels"),
    "huge tiles": (with_huge_tiles, "too_many_pixels"),
}

"""The one image reader: a file's bytes to an upright sRGB picture."""

import contextlib
import io
import threading

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageStat

from model.photo_files import PhotoError, open_photo
from model.stopwatch import stage

SIDE = 299  # the largest input of any encoder
LARGE = 20_000_000  # pixels; such a picture takes hundreds of megabytes, so they take turns
_large = threading.Lock()

UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@stage("decoding")
def read_photo(data: bytes, side: int = SIDE) -> Image.Image:
    """The first frame as RGB. A large one is reduced, but neither side to less than `side`."""
    image = open_photo(data, side)
    with _large if image.width * image.height > LARGE else contextlib.nullcontext():
        try:
            image.load()
        except Exception as error:  # each of Pillow's decoders raises its own kinds
            raise PhotoError("damaged_image") from error
        turn, profile = _turn(image), image.info.get("icc_profile")
        image = _eight_bit(image)
        image = image.reduce(max(1, min(image.size) // side // 2))
    image = _srgb(_opaque(image), profile)
    image.info = {}  # no comment or tag travels on
    return image if turn is None else image.transpose(turn)


def _turn(image: Image.Image) -> Image.Transpose | None:
    with contextlib.suppress(Exception):  # damaged EXIF is no reason to refuse the picture
        return UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _eight_bit(image: Image.Image) -> Image.Image:
    """L, LA, RGB, RGBA or CMYK."""
    if image.mode.startswith(("I", "F")):
        return _deep_grey(image)
    if image.has_transparency_data:
        return image if image.mode in ("LA", "RGBA") else image.convert("RGBA")
    if image.mode == "1":
        return image.convert("L")
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def _deep_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip it to white."""
    tones = np.nan_to_num(np.array(image, np.float32), copy=False)
    shown = tones != image.info["transparency"] if "transparency" in image.info else None
    tones *= 255 / max(1.0 if image.mode == "F" else 65535.0, tones.max())
    grey = Image.fromarray(tones.clip(0, out=tones).astype(np.uint8))
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0:
        grey = ImageOps.invert(grey)  # zero is white
    if shown is not None:
        grey.putalpha(Image.fromarray(shown))
    return grey


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode not in ("LA", "RGBA"):
        return image
    alpha = image.getchannel("A")
    content = ImageStat.Stat(image.convert("L"), alpha)
    nearly_white = content.count[0] > 0 and content.mean[0] > 215
    ground = Image.new(image.mode[:-1], image.size, "black" if nearly_white else "white")
    ground.paste(image.convert(ground.mode), mask=alpha)
    return ground


def _srgb(image: Image.Image, profile: object) -> Image.Image:
    if isinstance(profile, bytes):
        with contextlib.suppress(ImageCms.PyCMSError):  # damaged, or for another colour space
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    return image.convert("RGB")

"""Test pictures: scikit-image's photos, and files built from them."""

import io
from pathlib import Path

import pytest
import skimage.data
from PIL import Image

import model.photo_files  # noqa: F401  (registers HEIF with Pillow)

SHARED = Path(__file__).parents[2] / "shared" / "data"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the data sets are not beside the checkout"
)


def photo(name="chelsea"):
    """chelsea is a cat; there are also coffee, astronaut, rocket and motorcycle."""
    if name == "motorcycle":
        return Image.fromarray(skimage.data.stereo_motorcycle()[0])
    return Image.fromarray(getattr(skimage.data, name)())


def saved(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()

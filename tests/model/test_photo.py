import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from model.photo import read_photo
from model.photo_files import PhotoError
from tests.inputs import CAT, GREY, GREYS, ORDINARY, REFUSED, STORED, distance, exif
from tests.pictures import SHARED, needs_shared, saved


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_comes_upright(format, orientation):
    small = CAT.reduce(3)
    file = saved(small.transpose(STORED[orientation]), format, exif=exif(orientation), quality=90)
    assert distance(read_photo(file), small) < 3


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_file_reads_as_the_clean_one(case):
    assert distance(read_photo(ORDINARY[case]()), CAT) < 3


@pytest.mark.parametrize("case", GREYS)
def test_greys_keep_their_tones(case):
    assert distance(read_photo(GREYS[case]()), GREY) < 4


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


@given(
    st.tuples(st.integers(1, 700), st.integers(1, 700)),
    st.sampled_from(["1", "L", "LA", "P", "RGB", "RGBA"]),
    st.integers(1, 8),
    st.integers(8, 299),
)
def test_any_picture_keeps_its_shape_and_enough_of_its_size(size, mode, orientation, side):
    found = read_photo(saved(CAT.resize(size).convert(mode), "PNG", exif=exif(orientation)), side)
    width, height = size[::-1] if orientation > 4 else size
    assert found.mode == "RGB"
    assert min(side, *size) <= min(found.size) <= 4 * side
    assert abs(found.width * height - found.height * width) <= max(size)


@given(st.booleans(), st.floats(0.001, 1))
def test_a_jpeg_cut_anywhere_is_refused_or_still_shows_everything(progressive, share):
    file = saved(CAT, progressive=progressive)
    try:
        assert distance(read_photo(file[: int(share * len(file))]), read_photo(file)) < 0.2
    except PhotoError as error:
        assert error.code == "damaged_image"


@needs_shared
def test_real_camera_files_open():
    found = {
        path.name: read_photo(path.read_bytes()) for path in (SHARED / "camera-files").iterdir()
    }
    assert found["arrow.heic"].height > found["arrow.heic"].width
    assert all(30 < np.mean(image) < 225 for image in found.values())


def test_a_deep_greys_transparent_tone_is_not_shown():
    tones = np.full((64, 64), 9000, np.uint16)
    tones[:32] = 1234
    found = np.asarray(read_photo(saved(Image.fromarray(tones), "PNG", transparency=1234)))
    assert (found[0, 0, 0], found[-1, 0, 0]) == (255, 35)

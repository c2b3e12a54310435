"""Where a photo's time goes, beside the encoder alone.

python -m bench.stages COCO_DIR
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from app.pipeline import Pipeline
from app.settings import Settings
from bench.timing import medians, race, show
from model.encoders import Encoder
from model.graph import Array, cores
from model.photo import read_photo
from model.translator import Translator
from training.photo_sets import read_photos

PHOTOS = 100


def after_the_encoder(pipeline: Pipeline, files: list[bytes]) -> float:
    """The median time from the encoder's return to the answer, as a share of the encoder's own."""
    marks: list[float] = []
    encode = Encoder.__call__

    def timed(encoder: Encoder, photo: Image.Image) -> Array:
        marks.append(time.perf_counter())
        features = encode(encoder, photo)
        marks.append(time.perf_counter())
        return features

    shares = []
    with mock.patch.object(Encoder, "__call__", timed):
        for data in files:
            pipeline.describe(data)
            shares.append((time.perf_counter() - marks[-1]) / (marks[-1] - marks[-2]))
    return float(np.median(shares))


def main(folder: Path) -> None:
    paths = [photo.path for photo in read_photos(folder, "test")]
    files = [path.read_bytes() for path in paths[:PHOTOS]]
    pipeline, encoder, translator = (
        Pipeline(Settings(), cores()),
        Encoder("siglip-b16", cores()),
        Translator(),
    )
    english = {data: pipeline.describe(data).caption_en or "" for data in files}

    rivals: dict[str, Callable[[bytes], object]] = {
        "encoder": lambda data: encoder(read_photo(data)),
        "pipeline": pipeline.describe,
        "translation": lambda data: translator.translate(english[data]),
    }
    ms = medians(race(rivals, files))
    ms["after the encoder / encoder"] = after_the_encoder(pipeline, files)
    show("Median ms", {**ms, "translation / pipeline": ms["translation"] / ms["pipeline"]})


if __name__ == "__main__":
    main(Path(sys.argv[1]))

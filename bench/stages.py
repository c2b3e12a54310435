"""Where a photo's time goes, and each door beside the encoder alone.

python -m bench.stages COCO_DIR
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import requests
from PIL import Image

from app.pipeline import Pipeline
from app.settings import Settings
from bench.timing import OPYS, medians, race, server, show
from model.encoders import Encoder
from model.graph import Array, cores
from model.photo import read_photo
from model.translator import Translator
from training.photo_sets import read_photos

PHOTOS, FOLDER = 100, 400


def twelve_megapixels(data: bytes) -> bytes:
    """With a sensor's noise, so that the file is as large as a phone's: about 3 MB."""
    large = np.asarray(read_photo(data).resize((4000, 3000), Image.Resampling.BICUBIC))
    noisy = large + np.random.default_rng(0).normal(0, 4.5, (3000, 4000, 1)).astype(np.float32)
    file = io.BytesIO()
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=92)
    return file.getvalue()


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

    with server() as (url, ready), requests.Session() as http:
        ms = medians(
            race(
                {
                    "encoder": lambda data: encoder(read_photo(data)),
                    "pipeline": pipeline.describe,
                    "translation": lambda data: translator.translate(english[data]),
                    "API": lambda data: http.post(f"{url}/caption?audio=false", data),
                    "API with audio": lambda data: http.post(f"{url}/caption", data),
                    "form with audio": lambda data: http.post(url, files={"image": data}),
                },
                files,
            )
        )
        ms["after the encoder / encoder"] = after_the_encoder(pipeline, files)
        ms["translation / pipeline"] = ms["translation"] / ms["pipeline"]
        show("Median ms", {**ms, "ready, s": ready})

        large = {data: twelve_megapixels(data) for data in files[:10]}
        ms = medians(
            race(
                {
                    "small": lambda data: http.post(f"{url}/caption?audio=false", data),
                    "12 MP": lambda data: http.post(f"{url}/caption?audio=false", large[data]),
                },
                list(large) * 3,
            )
        )
        megabytes = sum(map(len, large.values())) / len(large) / 1e6
        show("API, median ms", {**ms, "ratio": ms["12 MP"] / ms["small"], "MB": megabytes})

    with tempfile.TemporaryDirectory() as photos:
        for path in paths[:FOLDER]:
            shutil.copy(path, photos)
        for name, target in (("one photo", str(paths[0])), (f"{FOLDER} photos", photos)):
            began, before = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([OPYS, "describe", target], check=True, capture_output=True)
            seconds = time.perf_counter() - began
            show(
                f"CLI, {name}",
                {"s": seconds, "cores busy": (sum(os.times()[2:4]) - before) / seconds},
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

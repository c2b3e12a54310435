"""`inception-lstm` beside the thesis's way: Keras, one `predict` for each beam and word.

    python -m bench.thesis FLICKR8K_DIR

The peer has the same networks with untrained weights, which cost the same. It is made to take
the very steps that the shipped model takes on each photo.
"""

import sys
import time
from pathlib import Path
from unittest import mock

import keras
import numpy as np
from keras import layers

from bench.servers import serving
from bench.timing import medians, race, show
from model.captioner import Captioner
from model.encoders import pixels
from model.graph import Array, cores
from model.photo import read_photo
from model.search import Step
from training.photo_sets import read_photos

PHOTOS = 30


def keras_decoder(size: int, width: int) -> keras.Model:
    features, tokens = keras.Input((2048,)), keras.Input((None,), dtype="int32")
    x = layers.LSTM(width, return_sequences=True)(layers.Embedding(size, 300)(tokens))
    x = layers.Dense(300)(x) + layers.Dense(300, "relu")(features)[:, None]
    x = layers.Bidirectional(layers.LSTM(width))(x)
    return keras.Model([features, tokens], layers.Dense(size, "softmax")(x))


def beams_at_each_step(captioner: Captioner, data: bytes) -> list[int]:
    counts: list[int] = []
    begin = captioner.decoder.begin

    def counting(source: Array) -> Step:
        step = begin(source)

        def counted(tokens: Array, parents: Array) -> Array:
            counts.append(len(tokens))
            return step(tokens, parents)

        return counted

    with mock.patch.object(captioner.decoder, "begin", counting):
        captioner.captions(captioner.encoder(read_photo(data)))
    return counts


def main(folder: Path) -> None:
    files = [photo.path.read_bytes() for photo in read_photos(folder, "test")[:PHOTOS]]
    captioner = Captioner("inception-lstm", cores())
    steps = {data: beams_at_each_step(captioner, data) for data in files}
    encoder = keras.applications.InceptionV3(include_top=False, weights=None, pooling="avg")
    decoder = keras_decoder(len(captioner.vocabulary), int(str(captioner.manifest.recipe["width"])))

    def thesis(data: bytes) -> None:
        features = encoder.predict(pixels(read_photo(data), 299)[None], verbose=0)
        for length, beams in enumerate(steps[data], 1):
            for _ in range(beams):
                decoder.predict([features, np.ones((1, length), np.int32)], verbose=0)

    def opys(data: bytes) -> None:
        captioner.captions(captioner.encoder(read_photo(data)))

    ms = medians(race({"Keras, ms": thesis, "Opys, ms": opys}, files))
    began = time.perf_counter()
    with serving(OPYS_MODEL="inception-lstm"):
        ms["ready, s"] = time.perf_counter() - began
    show("Photo to English", {**ms, "ratio": ms["Keras, ms"] / ms["Opys, ms"]})


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""A photo's class, with any classifier bundle."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from PIL import Image

from model import exposure
from model.bundle import open_bundle
from model.encoders import Encoder, pixels
from model.graph import open_session
from model.stopwatch import stage

Certainty = Literal["sure", "unsure", "none"]

SIDE = 32  # of the pictures that a network without an encoder reads
NONE = "none"  # the class of pictures that are of no other class
SURE = 0.9


@dataclass(frozen=True)
class Classification:
    label: str
    certainty: Certainty
    confidence: float  # that `label` is right
    scores: dict[str, float]  # if the picture is of one of the classes; they sum to 1


class Classifier:
    def __init__(self, name: str, threads: int) -> None:
        with open_bundle(name, "classifier") as (folder, manifest):
            self.labels = manifest.labels
            self._network = open_session(folder / "network.onnx")
            encoder = manifest.encoder
            self._source = Encoder(encoder, threads) if encoder else partial(pixels, side=SIDE)

    def classify(self, photo: Image.Image) -> Classification:
        source = self._source(photo)
        with stage("classifier"):
            (row,) = self._network.run(None, {"source": source[None]})[0]
        chances = dict(zip(self.labels, (row.astype(float) + 1e-30).tolist(), strict=True))
        outside = chances.pop(NONE, None)
        label, total = max(chances, key=chances.__getitem__), sum(chances.values())
        scores = {name: chance / total for name, chance in chances.items()}
        if exposure.measure(photo).hopeless():
            return Classification(label, "none", 0, scores)
        if outside is not None and outside > total:
            return Classification(label, "none", chances[label], scores)
        # A network that never met other pictures calls a pizza a frog as firmly as a frog.
        sure = outside is not None and chances[label] >= SURE
        return Classification(label, "sure" if sure else "unsure", chances[label], scores)

"""What can be told of a photo and its captions from SigLIP's pooled vector, and how surely."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from model import objects
from model.captioner import Caption, Captioner
from model.exposure import Exposure
from model.graph import Array
from model.naming import Namer, Naming, unit

FILE = "calibration.npz"
# Against the search score; chosen on COCO val and Flickr8k dev.
FIT_WEIGHT, SUPPORT_WEIGHT = 10, 0.5


def sigmoid(x: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


@dataclass(frozen=True)
class Calibration:
    """Fitted by training.calibration. Each weight matrix has its bias as the last column."""

    scenes: Array  # (clusters, 768): the kinds of photo that the captioner learnt from
    objects: Array  # (80, 769): the pooled vector → is each of COCO's objects there?
    rightness: Array  # (3, cues + 1): the cues → is the scene, the thing, the broader name right?

    @classmethod
    def load(cls, bundle: Path) -> Self:
        with np.load(bundle / FILE) as saved:
            return cls(**{name: table.astype(np.float32) for name, table in saved.items()})


@dataclass(frozen=True)
class Evidence:
    caption: Caption
    naming: Naming
    presence: dict[str, float]  # of COCO's objects
    cues: Array


class Examiner:
    def __init__(self, captioner: Captioner, calibration: Calibration) -> None:
        self.captioner, self.calibration, self.namer = captioner, calibration, Namer()
        named = objects.named_by(captioner.vocabulary.words)
        self._object_words = np.flatnonzero(named.any(axis=1))
        self._named = named[self._object_words]

    def examine(self, features: Array, exposure: Exposure, beam: int | None = None) -> Evidence:
        photo = unit(features[0])
        naming = self.namer.name(photo)
        found = sigmoid(
            np.einsum("ij,j", self.calibration.objects, np.append(photo, np.float32(1)))
        )
        presence = dict(zip(objects.kinds(), found.tolist(), strict=True))

        # The search pays for naming an object that is more likely absent than present.
        bias = np.zeros(len(self.captioner.vocabulary), np.float32)
        bias[self._object_words] = np.log(np.clip(2 * (self._named * found).max(axis=1), 1e-6, 1))
        captions = self.captioner.captions(features, beam, bias)

        def weigh(caption: Caption) -> tuple[float, Caption, float, float]:
            named = objects.mentions(caption.text).values()
            things = [kind for kind in named if kind != "person"]
            doubled = len(things) - len(set(things))  # "a tv in front of a television"
            support = min((presence[kind] for kind in named), default=1)
            fit = self.namer.fit(photo, caption.text)
            merit = caption.score + FIT_WEIGHT * fit + SUPPORT_WEIGHT * support - doubled
            return merit, caption, fit, support

        _, caption, fit, support = max(map(weigh, captions), key=lambda weighed: weighed[0])
        cues = [
            np.mean(caption.log_probs),
            sum(caption.log_probs[:4]),  # the subject comes first
            support,
            fit,
            naming.likeness,
            np.einsum("ij,j", self.calibration.scenes, photo).max(),
            np.log(naming.share / (1.01 - naming.share)),
            np.log(naming.broader_share / (1.01 - naming.broader_share)),
            naming.best("flaw")[0][0],
            exposure.sharpness,
            naming.thing.en_bare.split()[-1].removesuffix("s") in caption.text.lower(),
            naming.thing.broader in ("", naming.broader.en),
        ]
        return Evidence(caption, naming, presence, np.array(cues, np.float32))

    def chances(self, evidence: Evidence) -> list[float]:
        """That the scene caption, the thing and its broader name are each right."""
        return list(sigmoid(self.calibration.rightness @ np.append(evidence.cues, 1)).tolist())

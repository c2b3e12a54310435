"""What the pixels alone say of a photo: is there anything in it to describe?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from model.graph import Array

Flaw = Literal["dark", "bright", "blank", "blurry", "covered", "noise"]

SIDE = 224


@dataclass(frozen=True)
class Exposure:
    """Tones run from 0 to 255."""

    mean: float
    highlight: float  # the 99.5th percentile
    clipped: float  # the share of pixels that are white
    span: float  # from the darkest to the lightest patch, in the colour where that is widest
    sharpness: float  # of the strongest edges: near 1 if they are crisp, near 0 if smeared
    smoothness: float  # the correlation of neighbouring pixels
    redness: float  # the red channel's share of the light
    flatness: float  # the share of pixels equal to their neighbour: high where no sensor took part

    @property
    def digital(self) -> bool:
        """No camera took it."""
        return self.flatness > 0.6

    def hopeless(self) -> Flaw | None:
        """Why nothing can be seen. No photo of COCO val comes near these thresholds."""
        if self.highlight < 16 or (self.span < 14 and self.mean < 40):
            return "dark"
        if self.mean > 225 and (self.span < 14 or (self.clipped > 0.7 and self.sharpness < 0.17)):
            return "bright"
        if self.smoothness < 0.4 and self.span < 130:
            return "noise"
        if self.redness > 0.5 and self.sharpness < 0.14:
            return "covered"
        return "blank" if self.span < 14 else None

    def poor(self) -> Flaw | None:
        """Why little can be seen. 0.15 is a blur whose radius is a hundredth of the side."""
        if self.highlight < 60 and self.mean < 25:
            return "dark"
        return "blurry" if self.sharpness < 0.15 else None


def measure(photo: Image.Image) -> Exposure:
    small = photo.resize((min(SIDE, photo.width), min(SIDE, photo.height)), Image.Resampling.BOX)
    patches = np.asarray(small.resize((32, 32), Image.Resampling.BOX), np.float32).reshape(-1, 3)
    grey = np.pad(np.asarray(small.convert("L")), 4, "edge").astype(np.int16)
    mean = float(grey.mean())
    centred = grey[::4] - np.float32(mean)
    return Exposure(
        mean=mean,
        highlight=_top(grey),
        clipped=float((grey > 245).mean()),
        span=float(np.ptp(patches, axis=0).max()),
        # A shaken camera smears one direction only.
        sharpness=min((e for e in map(_edge, (grey, grey.T)) if e is not None), default=0),
        smoothness=float(((centred[:, 1:] * centred[:, :-1]).mean() + 1) / (centred.var() + 1)),
        redness=float(patches[:, 0].sum() / (patches.sum() + 1)),
        flatness=float((grey[4:-4, 5:-4] == grey[4:-4, 4:-5]).sum() / (small.width * small.height)),
    )


def _top(values: Array) -> float:
    """The 99.5th percentile of tones."""
    counts = Image.fromarray(np.ascontiguousarray(values, np.uint8)).histogram()
    return float(np.searchsorted(np.cumsum(counts), values.size - values.size // 200))


def _edge(grey: Array) -> float | None:
    """How much of a step across eight rows is made within one; None without such steps."""
    step = _top(np.abs(grey[8:] - grey[:-8]))
    return _top(np.abs(grey[1:] - grey[:-1])) / (step + 4) if step > 12 else None

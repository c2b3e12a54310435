"""Ways to make a picture grey and small. Tones are uint8, and halves round up."""

from collections.abc import Callable
from math import ceil, isqrt

import numpy as np

from model.graph import Array

# Whole numbers, so that rounding is exact.
GREYS = {"bt601": (299, 587, 114), "bt709": (2126, 7152, 722), "mean": (1, 1, 1)}


def grey(pixels: Array, formula: str = "bt601") -> Array:
    """(height, width, 3) → (height, width)."""
    weights = np.array(GREYS[formula], np.int32)
    return _rounded(pixels @ weights, int(weights.sum()))


def shrink(pixels: Array, factor: int, name: str) -> Array:
    """Each window of factor × factor becomes one pixel, in each channel if there are several.

    Rows and columns that fill no whole window are dropped.
    """
    height, width = (side // factor for side in pixels.shape[:2])
    whole = pixels[: height * factor, : width * factor]
    blocks = whole.reshape(height, factor, width, factor, *pixels.shape[2:])
    windows = np.moveaxis(blocks, (1, 3), (-2, -1)).astype(np.int16)
    return FILTERS[name](windows.reshape(*windows.shape[:-2], factor**2)).astype(np.uint8)


def _rounded(sums: Array, count: int) -> Array:
    return np.asarray((2 * sums + count) // (2 * count), np.uint8)


def _centre(windows: Array) -> Array:
    """In an even window it is the lower right of the four middle pixels."""
    side = isqrt(windows.shape[-1])
    return windows[..., side // 2 * (side + 1)]


def _mean(windows: Array) -> Array:
    return _rounded(windows.sum(axis=-1), windows.shape[-1])


def _trimmed(windows: Array, dropped: int) -> Array:
    return _mean(np.sort(windows)[..., dropped:-dropped])


def _nearest(windows: Array, distances: Array, count: int) -> Array:
    """The mean of the `count` nearest values. Of equally near ones, the first in reading order."""
    order = np.argsort(np.abs(distances), kind="stable")[..., :count]
    return _mean(np.take_along_axis(windows, order, axis=-1))


# Each takes windows (…, factor²) in reading order.
FILTERS: dict[str, Callable[[Array], Array]] = {
    "centre": _centre,
    "mean": _mean,
    "closest-to-mean": lambda w: _nearest(w, w.shape[-1] * w - w.sum(axis=-1, keepdims=True), 1),
    "trimmed-one": lambda w: _trimmed(w, 1),
    "trimmed-quarter": lambda w: _trimmed(w, ceil(w.shape[-1] / 4)),
    "median": lambda w: _trimmed(w, (w.shape[-1] - 1) // 2),
    "nearest-three": lambda w: _nearest(w, w - _centre(w)[..., None], 3),  # the centre is one
}

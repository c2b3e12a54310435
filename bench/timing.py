"""Times rivals on the same inputs, taking turns, so that a busy moment hits all alike."""

import io
import json
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from model.photo import read_photo

T = TypeVar("T")

TURN = 10  # inputs in a row for one rival


def race(
    rivals: Mapping[str, Callable[[T], object]], inputs: Sequence[T]
) -> dict[str, list[float]]:
    """Milliseconds for each rival and input, after a warm-up."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for rival in rivals.values():
        rival(inputs[-1])
    for start in range(0, len(inputs), TURN):
        for name, rival in rivals.items():
            time.sleep(0.3)  # the last rival's threads stop spinning
            for item in inputs[start : start + TURN]:
                began = time.perf_counter()
                rival(item)
                times[name].append(1000 * (time.perf_counter() - began))
    return times


def medians(times: Mapping[str, Sequence[float]]) -> dict[str, float]:
    return {name: statistics.median(values) for name, values in times.items()}


def show(title: str, figures: Mapping[str, Any]) -> None:
    rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in figures.items()}
    print(title, json.dumps(rounded, ensure_ascii=False, indent=1), flush=True)


def twelve_megapixels(data: bytes) -> bytes:
    """With a sensor's noise, so that the file is as large as a phone's: about 3 MB."""
    large = np.asarray(read_photo(data).resize((4000, 3000), Image.Resampling.BICUBIC))
    noisy = large + np.random.default_rng(0).normal(0, 4.5, (3000, 4000, 1)).astype(np.float32)
    file = io.BytesIO()
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=92)
    return file.getvalue()

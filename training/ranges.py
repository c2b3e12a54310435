"""Measures the activation ranges that an int8 encoder is balanced with.

    python -m training.ranges siglip-b16|dinov2-b14 COCO_DIR

New ranges change the image features, so they need a new encoder name and new bundles.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from model import dinov2, siglip
from model.encoders import ENCODERS, pixels
from model.graph import Array, Graph, cores, open_session
from model.photo import read_photo


def measure(
    graph: Graph, taps: dict[str, str], feeds: Iterable[dict[str, Array]]
) -> dict[str, Array]:
    """Each tapped tensor's lowest and highest value for each channel."""
    for name, tensor in taps.items():
        graph.output(name, tensor)
    session = open_session(graph.serialise(), cores())
    seen: dict[str, list[Array]] = {name: [] for name in taps}
    for feed in feeds:
        for name, value in zip(taps, session.run(list(taps), feed), strict=True):
            seen[name] += [value[0].min(axis=0), value[0].max(axis=0)]
    return {name: np.array([np.min(v, 0), np.max(v, 0)], np.float16) for name, v in seen.items()}


if __name__ == "__main__":
    name, coco = sys.argv[1:]
    source, paths = ENCODERS[name], sorted(Path(coco, "train").iterdir())[::800]
    photos = [read_photo(path.read_bytes()) for path in paths]
    if name == "siglip-b16":
        tower, file = siglip.image_tower(source.weights(), None, {}), siglip.RANGES
    else:
        tower, file = dinov2.image_tower(source.weights(), None), dinov2.RANGES
        photos[::2] = [photo.resize((32, 32)) for photo in photos[::2]]  # as small as CIFAR-10's
    inputs = ({"pixels": pixels(photo, source.side)} for photo in photos)
    np.savez_compressed(file, allow_pickle=False, **measure(*tower, inputs))

"""Measures the activation ranges that SigLIP's int8 towers are balanced with.

    python -m training.ranges COCO_DIR

New ranges change the image features, so they need a new encoder name and new bundles.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from model import siglip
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
    photos = sorted(Path(sys.argv[1], "train").iterdir())[::800]
    inputs = ({"pixels": pixels(read_photo(path.read_bytes()), siglip.SIDE)} for path in photos)
    tower = siglip.image_tower(ENCODERS["siglip-b16"].weights(), None, {})
    np.savez_compressed(siglip.RANGES, allow_pickle=False, **measure(*tower, inputs))

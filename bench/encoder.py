"""The cheap SigLIP tower beside the exact one: zero-shot naming of COCO val's objects.

python -m bench.encoder COCO_DIR
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from bench.timing import show
from model import objects, siglip
from model.encoders import ENCODERS, Encoder, pixels
from model.graph import cores, open_session
from model.naming import Namer, unit
from model.photo import read_photo
from training.hallucination import instances
from training.photo_sets import read_photos


def main(folder: Path) -> None:
    present, namer = instances(folder, "dev"), Namer()
    paths = [photo.path for photo in read_photos(folder, "dev") if present[photo.path.name]]
    truth = np.array([[kind in present[path.name] for kind in objects.kinds()] for path in paths])
    names = namer.vectors[[namer.rows[thing] for thing in objects.kinds().values()]]
    graph, _ = siglip.image_tower(ENCODERS["siglip-b16"].weights(), None, {})
    exact, served = open_session(graph.serialise(), cores()), Encoder("siglip-b16", cores())

    photos, seen = [read_photo(path.read_bytes()) for path in paths], truth.any(axis=0)
    towers = {
        "float": [exact.run(None, {"pixels": pixels(p, siglip.SIDE)})[0][0] for p in photos],
        "served": [served(photo)[0] for photo in photos],
    }
    for tower, vectors in towers.items():
        likeness = unit(np.array(vectors)) @ names.T
        top = truth[np.arange(len(truth)), likeness.argmax(axis=1)].mean()
        precision = average_precision_score(truth[:, seen], likeness[:, seen])
        show(tower, {"top name present, %": 100 * float(top), "mAP": 100 * float(precision)})


if __name__ == "__main__":
    main(Path(sys.argv[1]))

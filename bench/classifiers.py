"""Each classifier's time for one CIFAR-10 picture, from its file's bytes to its scores.

python -m bench.classifiers CIFAR_DIR [BUNDLE...]
"""

import sys
from functools import partial
from pathlib import Path

from app.settings import Settings
from app.sorting import Sorter
from bench.timing import medians, race, show
from model.bundle import CLASSIFIERS
from model.graph import cores
from training.class_sets import read_classes

if __name__ == "__main__":
    files = [picture.data() for picture in read_classes(Path(sys.argv[1]), "test")[:50]]
    classify = Sorter(Settings(), cores()).classify
    rivals = {name: partial(classify, model=name) for name in (*CLASSIFIERS, *sys.argv[2:])}
    show("Median ms", medians(race(rivals, files)))

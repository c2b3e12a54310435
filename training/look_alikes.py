"""Class folders from one photo of each ImageNet class: a hare or a forklift is `none`, too.

    python -m training.look_alikes OUT_DIR IMAGENET_SAMPLES_DIR

Even classes go to `train` and odd ones to `test`, so no kind of thing is in both.
docs/trust.md says where the source is.
"""

import shutil
import sys
from pathlib import Path

from model.classifier import NONE

# ImageNet's class numbers; model-labelled. It has no deer.
CLASSES = {
    "airplane": (404, 895),
    "automobile": (436, 468, 511, 609, 627, 661, 751, 817),
    "bird": (*range(7, 25), *range(80, 101), *range(127, 147)),
    "cat": range(281, 286),
    "dog": range(151, 269),
    "frog": (30, 31, 32),
    "horse": (339,),
    "ship": (403, 472, 484, 510, 554, 625, 628, 724, 780, 814, 871, 914),
    "truck": (555, 569, 675, 864, 867),
}
# Vans, carts, dog sleds, car parts and the like, which could go either way.
UNCLEAR = (
    *(405, 407, 444, 479, 535, 537, 573, 576, 581, 586, 603, 654),
    *(656, 690, 693, 705, 717, 726, 734, 757, 803, 833, 908, 913),
)


def main(out: Path, imagenet: Path) -> None:
    labels = {number: label for label, numbers in CLASSES.items() for number in numbers}
    for number, path in enumerate(sorted(imagenet.glob("*.JPEG"))):
        if number not in UNCLEAR:
            folder = out / ("train", "test")[number % 2] / labels.get(number, NONE)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

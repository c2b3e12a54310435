"""Pictures sorted into classes: CIFAR-10's binary archive, class folders, TFRecords or COCO."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import ceil
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from model.classifier import NONE
from model.objects import mentioned
from model.photo_files import named_as_photo, visible_files
from training.hallucination import instances
from training.photo_sets import DataError, Split, read_photos
from training.pictures import Picture, png

Part = Literal["train", "test"]

CIFAR_RECORD = np.dtype([("label", np.uint8), ("planes", np.uint8, (3, 32, 32))])
PART_NAME = re.compile(r"(?:.*[ _-])?(train|test)(?:ing)?(?:[ _-]?(?:set|data|images))?")
DEV_SHARE, MOST_DEV = 0.1, 250  # of each class
COCO_CLASSES = {
    **{name: name for name in ("airplane", "bird", "cat", "dog", "horse", "truck")},
    "car": "automobile",
    "boat": "ship",
}
UNLABELLED = re.compile(r"\b(deer|frog)s?\b", re.IGNORECASE)  # the classes that COCO lacks


def read_classes(folder: Path, split: Split) -> list[Picture]:
    if (folder / "annotations").is_dir():
        pictures = list(_coco(folder, split))
    elif split == "test":
        pictures = read_part(folder, "test")
    else:
        pictures = read_part(folder, "train")
        held = _held_out(pictures)
        pictures = [picture for picture in pictures if (picture.digest in held) == (split == "dev")]
    if not pictures:
        raise DataError(f"{folder} has no pictures in classes for the {split} split.")
    return pictures


def read_part(folder: Path, part: Part) -> list[Picture]:
    """Class folders that are not under `train` and `test` serve as either part."""
    for names in (folder / "batches.meta.txt", folder / "cifar-10-batches-bin/batches.meta.txt"):
        if names.exists():
            return list(_cifar(names, part))
    if any(folder.glob("*.tfrecord*")):
        from training.tfrecords import read_records  # the other layouts need no TensorFlow

        return list(read_records(folder, part))
    parts = _part_folders(folder) or {part: folder}
    return list(_class_folders(parts[part])) if part in parts else []


def read_parts(folder: Path) -> dict[str, list[Picture]]:
    """Whichever of `train` and `test` the set has."""
    train, test = read_part(folder, "train"), read_part(folder, "test")
    if not train:
        raise DataError(f"{folder} has no pictures in classes.")
    return {"train": train, "test": test} if test and test != train else {"train": train}


def _part_folders(folder: Path) -> dict[str, Path]:
    """`train` may be the name of a class, too: then it holds pictures, not folders."""
    return {
        named[1]: path
        for path in sorted(folder.glob("[!._]*"), key=lambda path: -len(path.name))
        if (named := PART_NAME.fullmatch(path.name.lower()))
        and any(map(Path.is_dir, path.glob("[!.]*")))
    }


def _held_out(pictures: Iterable[Picture]) -> set[str]:
    """Chosen by content, so dev is the same in any layout, and copies stay on one side."""
    digests = defaultdict(set)
    for picture in pictures:
        digests[picture.label].add(picture.digest)
    return {
        digest
        for found in digests.values()
        for digest in sorted(found)[: min(MOST_DEV, ceil(DEV_SHARE * len(found)))]
    }


def _cifar(names: Path, part: Part) -> Iterator[Picture]:
    labels = names.read_text("utf-8").split()
    for path in sorted(names.parent.glob("test_batch.bin" if part == "test" else "data_*.bin")):
        if path.stat().st_size % CIFAR_RECORD.itemsize:
            raise DataError(f"{path} is cut short.")
        for label, planes in np.fromfile(path, CIFAR_RECORD):
            yield Picture(png(Image.fromarray(planes.transpose(1, 2, 0))), labels[label])


def _class_folders(folder: Path) -> Iterator[Picture]:
    for class_folder in sorted(filter(Path.is_dir, folder.glob("[!.]*"))):
        if re.search("[\ud800-\udfff]", class_folder.name):
            raise DataError(f"The name of {class_folder} is not UTF-8. Rename it.")
        for path in visible_files(class_folder):
            if path.is_dir():
                raise DataError(f"{path} cannot be listed.")
            if named_as_photo(path):
                yield Picture(path, class_folder.name)


def _coco(folder: Path, split: Split) -> Iterator[Picture]:
    """Photos of one of CIFAR-10's classes, which most of their captions name, or of none."""
    present = instances(folder, split)
    for photo in read_photos(folder, split):
        named = [mentioned(caption) for caption in photo.captions]
        match list(present[photo.path.name].union(*named) & COCO_CLASSES.keys()):
            case [] if not UNLABELLED.search(" ".join(photo.captions)):
                yield Picture(photo.path, NONE)
            case [name] if 2 * sum(name in names for names in named) > len(named):
                yield Picture(photo.path, COCO_CLASSES[name])

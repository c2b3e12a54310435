"""CHAIR (Rohrbach et al. 2018): does a caption name a COCO object that is not there?"""

from collections import defaultdict
from pathlib import Path

from model.objects import mentioned
from training.photo_sets import CaptionedPhoto, Split, coco_annotations


def instances(folder: Path, split: Split) -> dict[str, set[str]]:
    """The names of the objects in each photo, by its file's name."""
    _, file = coco_annotations(folder, "instances", split)
    names = {category["id"]: category["name"] for category in file["categories"]}
    photos = {image["id"]: image["file_name"] for image in file["images"]}
    found = defaultdict(set)
    for annotation in file["annotations"]:
        found[photos[annotation["image_id"]]].add(names[annotation["category_id"]])
    return found


def invented(caption: str, photo: CaptionedPhoto, present: set[str]) -> set[str]:
    """The objects that the caption names and that neither the labels nor any reference has."""
    return mentioned(caption) - present.union(*map(mentioned, photo.captions))

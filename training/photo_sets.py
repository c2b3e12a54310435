"""Captioned photos: Flickr8k and COCO in their official layouts, or a user's own folder."""

import csv
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from model.vocabulary import words

Split = Literal["train", "dev", "test"]


class DataError(ValueError):
    """The training data cannot be used as it is."""


@dataclass(frozen=True)
class CaptionedPhoto:
    path: Path
    captions: tuple[str, ...]


def read_photos(folder: Path, split: Split) -> list[CaptionedPhoto]:
    if tokens := next(
        iter([*folder.glob("Flickr8k.token.txt"), *folder.glob("*/Flickr8k.token.txt")]), None
    ):
        photos = _flickr8k(folder, tokens, split)
    elif (folder / "annotations").is_dir():
        photos = _coco(folder, split)
    elif (folder / "captions.csv").exists():
        photos = _own(folder, split)
    else:
        raise DataError(f"{folder} holds no Flickr8k.token.txt, annotations/ or captions.csv.")
    if not photos:
        raise DataError(f"{folder} has no photos for the {split} split.")
    if missing := [photo.path for photo in photos if not photo.path.is_file()]:
        raise DataError(f"{len(missing)} captioned photos are missing, among them {missing[0]}.")
    return photos


def coco_annotations(folder: Path, kind: str, split: Split) -> tuple[Path, dict[str, Any]]:
    """The folder of a split's photos, and its `captions` or `instances` file."""
    name = "val" if split == "dev" else split
    found = sorted((folder / "annotations").glob(f"{kind}_{name}*.json"))
    if not found:
        raise DataError(f"{folder} has no annotations/{kind}_{name}*.json.")
    return folder / found[-1].stem.removeprefix(f"{kind}_"), json.loads(found[-1].read_bytes())


def _grouped(folder: Path, rows: Iterable[tuple[str, str]]) -> list[CaptionedPhoto]:
    captions = defaultdict(list)
    for name, caption in rows:
        if words(caption):
            captions[name].append(caption)
    return [CaptionedPhoto(folder / name, tuple(captions[name])) for name in sorted(captions)]


def _flickr8k(folder: Path, tokens: Path, split: Split) -> list[CaptionedPhoto]:
    names = set(tokens.with_name(f"Flickr_8k.{split}Images.txt").read_text("utf-8").split())
    lines = (line.partition("\t") for line in tokens.read_text("utf-8").splitlines())
    rows = ((key.partition("#")[0], caption.replace(" 's", "'s")) for key, _, caption in lines)
    return _grouped(folder / "Flicker8k_Dataset", (row for row in rows if row[0] in names))


def _coco(folder: Path, split: Split) -> list[CaptionedPhoto]:
    photos, file = coco_annotations(folder, "captions", split)
    names = {image["id"]: image["file_name"] for image in file["images"]}
    return _grouped(photos, ((names[a["image_id"]], a["caption"]) for a in file["annotations"]))


def _own(folder: Path, split: Split) -> list[CaptionedPhoto]:
    """A tenth of the photos goes to dev and a tenth to test, by a hash of the name."""
    photos = _grouped(folder, _table(folder / "captions.csv"))
    photos.sort(key=lambda photo: hashlib.sha256(photo.path.name.encode()).digest())
    tenth = max(1, len(photos) // 10)
    return {"dev": photos[:tenth], "test": photos[tenth : 2 * tenth], "train": photos[2 * tenth :]}[
        split
    ]


def _table(path: Path) -> list[tuple[str, str]]:
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8. Save it as “CSV UTF-8”.") from error
    for delimiter in ",;\t":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]
        for line, row in enumerate(rows, 1):  # a title may stand above the header
            header = [cell.lower() for cell in row]
            if {"image", "caption"} <= set(header):
                return _columns(path, header, rows[line:], line)
    raise DataError(f"{path} needs a header with the columns image and caption.")


def _columns(
    path: Path, header: list[str], rows: list[list[str]], above: int
) -> list[tuple[str, str]]:
    pairs = []
    for line, row in enumerate(rows, above + 1):
        if not any(row):
            continue
        cells = dict(zip(header, row, strict=False))
        if any(row[len(header) :]) or not (cells.get("image") and cells.get("caption")):
            raise DataError(
                f"{path}, row {line}: expected a file name and a caption. "
                "Quote a caption that has commas."
            )
        pairs.append((cells["image"], cells["caption"]))
    return pairs

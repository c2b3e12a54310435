"""TFRecords with a `labels.txt`, in TF-Slim's layout."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import tensorflow as tf

from model.photo_files import MAX_SIDE, open_photo
from training.photo_sets import DataError
from training.pictures import Picture

LABELS = "labels.txt"
PICTURE, CLASS = "image/encoded", "image/class/label"


def read_records(folder: Path, part: str) -> Iterator[Picture]:
    labels = {}
    for row, line in enumerate((folder / LABELS).read_text("utf-8-sig").strip().splitlines()):
        number, colon, name = line.partition(":")
        numbered = colon and number.isdecimal()
        labels[int(number) if numbered else row] = (name if numbered else line).strip()
    for path in sorted(folder.glob("[!.]*.tfrecord*")):
        if part not in re.split("[-._]", path.name) or path.suffix in (".idx", ".index"):
            continue
        try:
            for record in tf.data.TFRecordDataset(str(path)).as_numpy_iterator():
                fields = tf.train.Example.FromString(record).features.feature
                label = labels[fields[CLASS].int64_list.value[0]]
                yield Picture(fields[PICTURE].bytes_list.value[0], label)
        except tf.errors.OpError as error:
            raise DataError(f"{path} is damaged: {error.message}") from error
        except (KeyError, IndexError) as error:
            raise DataError(
                f"{path}: each record needs {PICTURE}, and a {CLASS} that {LABELS} has."
            ) from error


def write_records(parts: Mapping[str, Sequence[Picture]], folder: Path) -> None:
    """`labels.txt` is written last, so a folder that has it is whole."""
    labels = sorted({picture.label for pictures in parts.values() for picture in pictures})
    folder.mkdir(parents=True, exist_ok=True)
    for part, pictures in parts.items():
        with tf.io.TFRecordWriter(str(folder / f"{part}.tfrecord")) as file:
            for picture in pictures:
                file.write(_record(picture, labels.index(picture.label)))
    lines = (f"{number}:{label}\n" for number, label in enumerate(labels))
    (folder / LABELS).write_text("".join(lines), "utf-8")


def _record(picture: Picture, number: int) -> bytes:
    picture.photo()  # a bad file is named now, while it still has a name
    data, example = picture.data(), tf.train.Example()
    image, fields = open_photo(data, MAX_SIDE), example.features.feature
    fields[PICTURE].bytes_list.value.append(data)
    fields["image/format"].bytes_list.value.append(str(image.format).lower().encode())
    fields["image/width"].int64_list.value.append(image.width)
    fields["image/height"].int64_list.value.append(image.height)
    fields[CLASS].int64_list.value.append(number)
    return bytes(example.SerializeToString())

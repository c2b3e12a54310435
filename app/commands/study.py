import csv
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import click

from app.commands.training import FOLDER, training_extra

LARGEST_SIDE = 2000  # a photo whose shorter side is twice this or more may be reduced first


@click.group()
def study() -> None:
    """Compare ways to make pictures grey and small. The figures go to stdout as CSV."""


@study.command()
@click.argument("photo", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--grey", type=click.Choice(["bt601", "bt709", "mean"]), default="bt601")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default="study.png")
def sheet(photo: Path, grey: str, out: Path) -> None:
    """Draw PHOTO through each filter, with its homogeneity and contrast, into --out."""
    if out.suffix.lower() not in (".png", ".jpg", ".pdf", ".svg"):
        raise click.UsageError("--out must end in .png, .jpg, .pdf or .svg.")
    if out.exists() and out.samefile(photo):
        raise click.UsageError("--out would overwrite the photo.")
    with training_extra():
        from training.pictures import Picture
        from training.study.comparison import draw_sheet

        _print(draw_sheet(Picture(photo).photo(LARGEST_SIDE), grey, out))


@study.command()
@click.option("--data", type=FOLDER, required=True)
@click.option("--split", type=click.Choice(["train", "dev", "test"]), default="test")
@click.option("--model", default="inception-v1", show_default=True)
@click.option("--most", type=click.IntRange(1), default=1000, show_default=True, help="Pictures.")
def table(data: Path, split: Literal["train", "dev", "test"], model: str, most: int) -> None:
    """Measure each filter on labelled pictures, and what it does to a classifier's accuracy."""
    with training_extra():
        from model.classifier import NONE
        from training.class_sets import read_classes
        from training.study.comparison import compare

        pictures = [picture for picture in read_classes(data, split) if picture.label != NONE]
        _print(compare(sorted(pictures, key=lambda picture: picture.digest)[:most], model))


def _print(rows: Sequence[Mapping[str, str | float]]) -> None:
    writer = csv.DictWriter(sys.stdout, list(rows[-1]), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: round(v, 3) if isinstance(v, float) else v for k, v in row.items()})

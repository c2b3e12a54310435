from dataclasses import asdict
from typing import Any

import click

from app.commands.photos import Photos, photo_options
from app.settings import Settings

COLUMNS = ("label", "label_uk", "certainty", "confidence", "model")


@click.command()
@photo_options
@click.option("--model", help="dinov2, inception-v1, mobilenet-v1, or the path of a bundle.")
@click.pass_obj
def classify(settings: Settings, model: str | None, **options: Any) -> None:
    """Say which of CIFAR-10's classes each photo shows, if any."""
    from app.sorting import Sorter, sentence

    photos, model = Photos(**options), model or settings.classifier
    sorter = Sorter(settings, photos.threads)
    sorter.classifier(model)  # a model that cannot be had fails before anything is written
    photos.run(
        lambda data: asdict(sorter.classify(data, model)),
        COLUMNS,
        said=lambda row: sentence(row["label_uk"], row["certainty"]),
    )

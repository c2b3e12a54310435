import dataclasses
import importlib.util
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import click

from app.settings import WIDEST_BEAM, Settings

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@contextmanager
def training_extra() -> Iterator[None]:
    if not importlib.util.find_spec("tensorflow"):
        raise click.ClickException(
            "This needs the train extra: use ./run, or pip install '.[train]'."
        )
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    from training.photo_sets import DataError

    try:
        yield
    except DataError as error:
        raise click.ClickException(str(error)) from error


@click.command()
@click.argument("name", metavar="RECIPE")
@click.option("--data", type=FOLDER, multiple=True, required=True, help="May be given again.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[runs/RECIPE]")
@click.option("--epochs", type=click.IntRange(1))
@click.option("--optimizer", type=click.Choice(["adam", "rmsprop", "muon", "sgd"]))
@click.option("--precision", type=click.Choice(["float32", "mixed_bfloat16"]))
@click.option("--seed", type=click.IntRange(0))
@click.option("--steps", type=click.IntRange(1), help="A classifier's, instead of --epochs.")
@click.option(
    "--multiplier", type=click.FloatRange(0, min_open=True), help="Of a classifier's width."
)
@click.option("--mirror/--no-mirror", default=None, help="Whether mirroring keeps the class.")
def train(name: str, data: tuple[Path, ...], out: Path | None, **options: Any) -> None:
    """Train RECIPE and print the path of its bundle. The same command resumes a run.

    Captioners: siglip, inception-lstm. Translator: translator. Classifiers: dinov2, inception-v1,
    resnet-50, mobilenet-v1; the last three with "-thesis" added run the thesis's schedule.
    """
    if name == "inception-lstm" and options["precision"] == "mixed_bfloat16":
        raise click.UsageError("inception-lstm trains in float32 only.")
    with training_extra():
        from training.recipes import RECIPES, ClassifierRecipe

        if name not in RECIPES:
            raise click.BadParameter(f"choose from {', '.join(RECIPES)}", param_hint="RECIPE")
        changes = {option: value for option, value in options.items() if value is not None}
        foreign = changes.keys() - vars(RECIPES[name]).keys()
        if not isinstance(RECIPES[name], ClassifierRecipe) or RECIPES[name].encoder:
            foreign |= changes.keys() & {"multiplier", "mirror"}  # they are for convolutions
        if foreign:
            raise click.UsageError(f"{name} takes no --{min(foreign)}.")
        if "epochs" in changes and isinstance(RECIPES[name], ClassifierRecipe):
            changes.setdefault("steps", None)
        recipe, out = dataclasses.replace(RECIPES[name], **changes), out or Path("runs", name)
        if any(out.resolve().is_relative_to(path.resolve()) for path in data):
            raise click.UsageError(f"{out} is inside the data. Choose an --out outside it.")

        from training.captioning import train_captioner
        from training.classifying import train_classifier
        from training.translation import train_translator

        if isinstance(recipe, ClassifierRecipe):
            click.echo(train_classifier(recipe, data, out))
        else:
            click.echo((train_captioner if recipe.encoder else train_translator)(recipe, data, out))


@click.command()
@click.option("--data", type=FOLDER, required=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
def tfrecords(data: Path, out: Path) -> None:
    """Write CIFAR-10's archive or class folders as TFRecords with labels.txt."""
    if any(out.glob("*")):
        raise click.UsageError(f"{out} is not empty.")
    with training_extra():
        from training.class_sets import read_parts
        from training.tfrecords import write_records

        write_records(read_parts(data), out)


@click.command()
@click.argument("model")
@click.option("--data", type=FOLDER, required=True)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--beam", type=click.IntRange(1, WIDEST_BEAM))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[runs/evaluation]")
@click.pass_obj
def evaluate(
    settings: Settings,
    model: str,
    data: Path,
    split: Literal["dev", "test"],
    beam: int | None,
    out: Path | None,
) -> None:
    """Score MODEL, a bundle's name or path, on what it would answer when serving."""
    with training_extra():
        from tqdm import tqdm

        from app import batch
        from app.pipeline import Pipeline
        from model.bundle import open_bundle
        from model.translator import Translator
        from training import class_scores, class_sets, evaluation
        from training.photo_sets import read_photos

        out = out or Path("runs", "evaluation")
        with open_bundle(model) as (_, manifest):
            kind = manifest.kind
        if kind == "classifier":
            pictures = class_sets.read_classes(data, split)
            click.echo(json.dumps(class_scores.score_classifier(model, pictures, out)))
            click.echo(f"The confusion matrix is in {out}.", err=True)
            return
        if kind == "translator":
            click.echo(json.dumps(evaluation.score_translator(Translator(model), data)))
            return
        photos = read_photos(data, split)
        offline = settings.model_copy(update={"model": model, "translator": "offline"})
        pipeline = Pipeline(offline, threads=1)
        jobs = ((photo.path, True) for photo in photos)
        found = batch.rows(jobs, lambda file: pipeline.describe(file, beam=beam).json())
        rows = [row for row in tqdm(found, total=len(photos), unit="photo") if row]
        click.echo(json.dumps(evaluation.report(photos, rows, data, split, out)))
        click.echo(f"The captions and a sheet of photos are in {out}.", err=True)

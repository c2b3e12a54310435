import dataclasses
import importlib.util
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import click

from app.settings import Settings

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@contextmanager
def _training_extra() -> Iterator[None]:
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
@click.argument("recipe", type=click.Choice(["siglip", "inception-lstm", "translator"]))
@click.option("--data", type=FOLDER, multiple=True, required=True, help="May be given again.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[runs/RECIPE]")
@click.option("--epochs", type=click.IntRange(1))
@click.option("--optimizer", type=click.Choice(["adam", "rmsprop"]))
@click.option(
    "--precision", type=click.Choice(["float32", "mixed_bfloat16"]), help="For the transformers."
)
@click.option("--seed", type=click.IntRange(0))
def train(recipe: str, data: tuple[Path, ...], out: Path | None, **options: Any) -> None:
    """Train RECIPE and print the path of its bundle. The same command resumes a run."""
    if recipe == "inception-lstm" and options["precision"] == "mixed_bfloat16":
        raise click.UsageError("inception-lstm trains in float32 only.")
    with _training_extra():
        from training.captioning import train_captioner
        from training.recipes import RECIPES
        from training.translation import train_translator

        changes = {name: value for name, value in options.items() if value is not None}
        run = train_translator if recipe == "translator" else train_captioner
        click.echo(
            run(dataclasses.replace(RECIPES[recipe], **changes), data, out or Path("runs", recipe))
        )


@click.command()
@click.argument("model")
@click.option("--data", type=FOLDER, required=True)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--beam", type=click.IntRange(1, 10))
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
    """Score MODEL, a bundle's name or path, on what `describe` or `translate` would say."""
    with _training_extra():
        from tqdm import tqdm

        from app import batch
        from app.pipeline import Pipeline
        from model.translator import Translator
        from training import evaluation
        from training.photo_sets import read_photos

        if (data / evaluation.MULTI30K_TEST).exists():
            click.echo(json.dumps(evaluation.score_translator(Translator(model), data)))
            return
        photos = read_photos(data, split)
        offline = settings.model_copy(update={"model": model, "translator": "offline"})
        pipeline = Pipeline(offline, threads=1)
        jobs = ((photo.path, True) for photo in photos)
        found = batch.rows(jobs, lambda file: pipeline.describe(file, beam=beam).json())
        rows = [row for row in tqdm(found, total=len(photos), unit="photo") if row]
        out = out or Path("runs", "evaluation")
        click.echo(json.dumps(evaluation.report(photos, rows, data, split, out)))
        click.echo(f"The captions and a sheet of photos are in {out}.", err=True)

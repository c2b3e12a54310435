from pathlib import Path
from typing import Any

import click

from app.commands.photos import Photos, photo_options
from app.commands.speak import AudioFile, write_speech
from app.settings import WIDEST_BEAM, Settings

COLUMNS = ("spoken", "caption", "caption_en", "certainty", "confidence", "kind", "text", "model")


@click.command()
@photo_options
@click.option("--model", help="siglip, inception-lstm, or the path of a bundle.")
@click.option("--beam", type=click.IntRange(1, WIDEST_BEAM), help="1 is greedy search.")
@click.option("--read", is_flag=True, help="Look hard for printed text, and say all of it.")
@click.option("--audio", type=AudioFile(dir_okay=False), help="Speak into a .wav or .mp3 file.")
@click.pass_obj
def describe(
    settings: Settings,
    model: str | None,
    beam: int | None,
    read: bool,
    audio: Path | None,
    **options: Any,
) -> None:
    """Describe photos, or all the photos in folders."""
    from app.pipeline import Pipeline

    photos = Photos(**options)
    if audio and not photos.single:
        raise click.UsageError("--audio takes one photo.")
    settings = settings.model_copy(update={"model": model or settings.model})
    pipeline = Pipeline(settings, photos.threads)
    photos.run(
        lambda data: pipeline.describe(data, beam=beam, read=read).json(),
        COLUMNS,
        said=lambda row: row["spoken"],
        then=lambda row: write_speech(settings, row["spoken"], audio) if audio else None,
    )

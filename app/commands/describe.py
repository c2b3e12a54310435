import json
from pathlib import Path
from typing import Any

import click

from app.commands.speak import AudioFile, write_speech
from app.settings import Settings


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each file.")
@click.option("--model", help="siglip, inception-lstm, or the path of a bundle.")
@click.option("--beam", type=click.IntRange(1, 10), help="1 is greedy search.")
@click.option("--read", is_flag=True, help="Look hard for printed text, and say all of it.")
@click.option("--audio", type=AudioFile(dir_okay=False), help="Speak into a .wav or .mp3 file.")
@click.pass_obj
def describe(
    settings: Settings,
    paths: tuple[Path, ...],
    as_json: bool,
    model: str | None,
    beam: int | None,
    read: bool,
    audio: Path | None,
) -> None:
    """Describe photos, or all the photos in folders."""
    from tqdm import tqdm

    from app import batch
    from app.pipeline import Pipeline
    from model.graph import cores

    single = len(paths) == 1 and not paths[0].is_dir()
    if audio and not single:
        raise click.UsageError("--audio takes one photo.")
    total = sum(1 for _ in batch.files(paths))
    settings = settings.model_copy(update={"model": model or settings.model})
    pipeline = Pipeline(settings, threads=cores() if single else 1)  # many photos: one for a core

    failed = described = 0
    rows = batch.rows(
        batch.files(paths), lambda data: pipeline.describe(data, beam=beam, read=read).json()
    )
    for row in tqdm(rows, total=total, unit="photo", disable=single or None, leave=False):
        if row is None:
            continue
        with tqdm.external_write_mode():
            _print(row, as_json=as_json, named=not single)
        if "error" in row:
            failed += 1
            continue
        described += 1
        if audio:
            write_speech(settings, row["spoken"], audio)
    if not failed and not described:
        raise click.ClickException("No photos were found.")
    raise SystemExit(1 if failed else 0)


def _print(row: dict[str, Any], *, as_json: bool, named: bool) -> None:
    name = "".join(c if c.isprintable() else repr(c)[1:-1] for c in row["file"])
    if as_json:
        click.echo(json.dumps(row, ensure_ascii=False))
    elif "error" in row:
        click.echo(f"{name}: {row['error']['detail']}", err=True)
    else:
        click.echo(f"{name}: {row['spoken']}" if named else row["spoken"])

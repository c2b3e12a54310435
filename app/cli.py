"""The `opys` command."""

import io
import sys

import click
from pydantic import ValidationError

from app.commands import classify, describe, doctor, serve, speak, study, training, translate
from app.settings import Settings
from model.hub import ModelError


@click.group()
@click.version_option(package_name="opys")
@click.pass_context
def opys(context: click.Context) -> None:
    """Describes photos aloud in Ukrainian. Settings are OPYS_* environment variables."""
    try:
        context.obj = Settings()
    except ValidationError as error:
        faults = (f"OPYS_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise click.ClickException("\n".join(faults)) from error


for command in (
    serve.serve,
    describe.describe,
    classify.classify,
    translate.translate,
    speak.speak,
    training.train,
    training.evaluate,
    training.tfrecords,
    study.study,
    doctor.doctor,
    doctor.prepare,
):
    opys.add_command(command)


def main() -> None:
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        opys()
    except (ModelError, OSError) as error:
        sys.exit(f"Error: {error}")

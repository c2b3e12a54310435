import importlib.util
import shutil
from collections.abc import Callable
from functools import partial

import click

from app.settings import Settings


@click.command()
@click.pass_obj
def prepare(settings: Settings) -> None:
    """Download and prepare the encoders, so that later starts need no network."""
    from model.bundle import prepare_encoder

    for name in _bundles(settings):
        prepare_encoder(name)


@click.command()
@click.pass_obj
def doctor(settings: Settings) -> None:
    """Say what works, what is missing, and how to get it. Fails if a needed part is missing."""
    apt = "run ./run, or install the packages"
    checks: list[tuple[str, bool, Callable[[], object], str]] = [
        *(
            (f"model {name}", name == settings.model, partial(_bundle, name), "run `opys prepare`")
            for name in _bundles(settings)
        ),
        (
            "translator",
            True,
            partial(_translator, settings),
            "check OPYS_TRANSLATOR_BUNDLE, or reinstall",
        ),
        ("voice RHVoice", True, _voice, f"{apt} rhvoice, rhvoice-ukrainian and rhvoice-english"),
        ("text reader", True, _reader, f"{apt} tesseract-ocr and tesseract-ocr-ukr, or reinstall"),
        (
            "voice Piper",
            settings.voice == "piper",
            partial(_module, "piper"),
            "pip install '.[piper]'",
        ),
        (
            "training",
            False,
            partial(_module, "tensorflow"),
            "run ./run train, or pip install '.[train]'",
        ),
        ("Java, for scores", False, _java, "install default-jre-headless"),
    ]
    status = 0
    for name, needed, check, remedy in checks:
        try:
            check()
            click.echo(f"ok        {name}")
        except Exception as error:
            click.echo(
                f"{'MISSING ' if needed else 'optional'}  {name}: {error}. To fix: {remedy}."
            )
            status |= needed
    click.echo(
        "Captions are sent to Google."
        if settings.sends_text_out
        else "Nothing leaves this machine."
    )
    raise SystemExit(status)


def _bundles(settings: Settings) -> list[str]:
    from model.bundle import CAPTIONERS, CLASSIFIERS

    return list(dict.fromkeys((settings.model, *CAPTIONERS, settings.classifier, *CLASSIFIERS)))


def _bundle(name: str) -> None:
    from model.bundle import open_bundle
    from model.captioner import Captioner
    from model.classifier import Classifier
    from model.encoders import is_prepared
    from model.sight import Observer

    with open_bundle(name) as (_, manifest):
        prepared = manifest.encoder is None or is_prepared(manifest.encoder)
    if not prepared:
        raise FileNotFoundError("its encoder is not downloaded, or is damaged")
    if manifest.kind == "classifier":
        Classifier(name, threads=1)
    else:
        Observer(Captioner(name, threads=1))


def _translator(settings: Settings) -> None:
    from model.translator import Translator

    Translator(settings.translator_bundle).translate("A dog.")


def _voice() -> None:
    from app.speech import FALLBACK, rhvoice

    rhvoice.speak(FALLBACK, "Так", 1)


def _reader() -> None:
    import numpy as np

    from app.reading import TextReader, tesseract

    TextReader(threads=1)
    tesseract.read_lines([np.zeros((48, 96, 3), np.uint8)])


def _module(name: str) -> None:
    if not importlib.util.find_spec(name):
        raise ImportError("not installed")


def _java() -> None:
    if not shutil.which("java"):
        raise FileNotFoundError("not installed")

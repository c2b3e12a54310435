import click

from app.settings import Settings


@click.command()
@click.pass_obj
def translate(settings: Settings) -> None:
    """Translate English photo captions on stdin into Ukrainian, a line for a line.

    It is made for captions, not for text in general. Doubts go to stderr.
    """
    from app import pipeline
    from model.translator import LONGEST_SOURCE, Translator
    from model.vocabulary import words

    translator, status = Translator(settings.translator_bundle), 0
    for number, raw in enumerate(click.get_binary_stream("stdin"), 1):
        line = raw.decode("utf-8-sig", "replace").strip()
        if len(words(line)) > LONGEST_SOURCE:
            text, doubts, status = "", [f"over {LONGEST_SOURCE} words, so not a caption."], 1
        else:
            translation, notes = pipeline.translate(line, translator, settings)
            text, doubts = translation.text, [note.message("en") for note in notes]
            if translation.unknown:
                doubts.append(f"unknown words: {', '.join(translation.unknown)}.")
            if translation.faults:
                doubts.append(f"may be wrong about: {', '.join(translation.faults)}.")
            if translation.doubtful and not doubts:
                doubts.append("may be wrong.")
        click.echo(text)
        for doubt in doubts:
            click.echo(f"Line {number}: {doubt}", err=True)
    raise SystemExit(status)

import typing
from pathlib import Path

import click

from app.settings import Settings, VoiceName


class AudioFile(click.Path):
    def convert(self, value: typing.Any, *context: typing.Any) -> Path:
        path = Path(str(super().convert(value, *context)))
        if path.suffix.lower() not in (".mp3", ".wav"):
            self.fail("the name must end in .mp3 or .wav", *context)
        return path


@click.command()
@click.argument("text")
@click.option("--audio", type=AudioFile(dir_okay=False), required=True, help="A .wav or .mp3 file.")
@click.option("--voice", type=click.Choice(typing.get_args(VoiceName)))
@click.option("--rate", type=float, default=1, help="From 0.5 to 3.")
@click.pass_obj
def speak(settings: Settings, text: str, audio: Path, voice: VoiceName | None, rate: float) -> None:
    """Speak Ukrainian TEXT into a file."""
    from pydantic import ValidationError

    from app.speech import SpeechRequest

    try:
        SpeechRequest(text=text, rate=rate)
    except ValidationError as error:
        first = error.errors()[0]
        raise click.BadParameter(first["msg"], param_hint=str(first["loc"][0])) from error
    write_speech(settings, text, audio, voice, rate)


def write_speech(
    settings: Settings, text: str, path: Path, voice: VoiceName | None = None, rate: float = 1
) -> None:
    from app.speech import Speaker
    from app.speech.sound import AudioType, VoiceError

    audio_type: AudioType = "audio/wav" if path.suffix.lower() == ".wav" else "audio/mpeg"
    settings = settings.model_copy(update={"voice": voice or settings.voice})
    try:
        speech = Speaker(settings).speak(text, rate=rate, audio_type=audio_type)
    except VoiceError as error:
        raise click.ClickException(f"No voice: {error}. See `opys doctor`.") from error
    for note in speech.notes:
        click.echo(note.message("en"), err=True)
    path.write_bytes(speech.audio)

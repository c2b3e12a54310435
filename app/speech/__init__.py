"""Ukrainian speech, from any of the voices."""

import importlib.util
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from app.description import Note
from app.settings import Settings, VoiceName
from app.speech import piper, rhvoice
from app.speech.pronunciation import SPEAKABLE, pronounceable
from app.speech.sound import AudioType, Sound, Voice, VoiceError, encode
from model.stopwatch import stage

LONGEST_TEXT = 5000  # characters
FALLBACK: VoiceName = "volodymyr"


class VoiceOptions(BaseModel):
    voice: VoiceName | None = None
    rate: Annotated[float, Field(ge=0.5, le=3)] = 1


class SpeechRequest(VoiceOptions):
    text: Annotated[str, Field(max_length=LONGEST_TEXT, pattern=f"[{SPEAKABLE}]")]


@dataclass(frozen=True)
class Speech:
    audio: bytes
    notes: tuple[Note, ...]


def _not_allowed(text: str, rate: float) -> Sound:
    raise VoiceError("not_allowed")


class Speaker:
    def __init__(self, settings: Settings) -> None:
        """Text goes to Google only if the settings choose its voice."""
        self._default = settings.voice
        self._voices: dict[str, Voice] = {
            name: partial(rhvoice.speak, name) for name in rhvoice.NAMES
        }
        self._voices["piper"] = piper.Piper(settings.piper_voice)
        self._voices["gtts"] = _not_allowed
        if settings.voice == "gtts":
            from app.speech import google

            self._voices["gtts"] = partial(google.speak, settings.online_seconds)

    def offered(self) -> list[str]:
        """The voices for a listener to choose from. An online one only if it is the default."""
        names = [self._default, *(rhvoice.NAMES if rhvoice.installed() else ())]
        return list(dict.fromkeys(names + ["piper"] * bool(importlib.util.find_spec("piper"))))

    @stage("speech")
    def speak(
        self,
        text: str,
        voice: VoiceName | None = None,
        rate: float = 1,
        audio_type: AudioType = "audio/mpeg",
    ) -> Speech:
        """If the voice fails, the default offline one stands in, with a note."""
        text, voice = pronounceable(text), voice or self._default
        notes: tuple[Note, ...] = ()
        try:
            sound = self._voices[voice](text, rate)
        except VoiceError as error:
            if voice == FALLBACK:
                raise
            sound = self._voices[FALLBACK](text, rate)
            notes = (Note("other_voice", {"cause": error.cause}),)
        return Speech(encode(sound, rate, audio_type), notes)

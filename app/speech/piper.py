"""A Piper voice from the hub. Piper is GPL, so it is an extra."""

import threading
from functools import cached_property
from typing import Any

import numpy as np

from app.speech.pronunciation import cyrillic
from app.speech.sound import Sound, VoiceError
from model.hub import hub_file

REPO, REVISION = "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413"


class Piper:
    def __init__(self, file: str) -> None:
        self._file = file
        self._lock = threading.Lock()  # espeak-ng, which makes Piper's phonemes, has one state

    @cached_property
    def _voice(self) -> Any:
        try:
            from piper import PiperVoice
        except ImportError as error:
            raise VoiceError("not_installed", engine="Piper") from error
        try:
            model, config = (hub_file(REPO, REVISION, self._file + end) for end in ("", ".json"))
            return PiperVoice.load(model, config)
        except Exception as error:
            raise VoiceError("no_file", file=self._file) from error

    def __call__(self, text: str, rate: float) -> Sound:
        with self._lock:
            config = self._voice.config
            if config.phoneme_type == "text":  # it reads small letters of its own alphabet
                text = cyrillic(text.lower()).replace("’", "'")
                text = "".join(letter for letter in text if letter in config.phoneme_id_map)
            parts = [chunk.audio_float_array for chunk in self._voice.synthesize(text)]
        if not parts:
            raise VoiceError("no_audio")
        return Sound(np.concatenate(parts), config.sample_rate)

"""The `OPYS_*` environment variables. docs/settings.md describes each."""

from typing import Literal

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

VoiceName = Literal["volodymyr", "anatol", "marianna", "natalia", "piper", "gtts"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPYS_", env_ignore_empty=True, frozen=True)

    model: str = "siglip"
    translator: Literal["offline", "google"] = "offline"
    translator_bundle: str = "translator"
    voice: VoiceName = "volodymyr"
    piper_voice: str = "uk/uk_UA/ukrainian_tts/medium/uk_UA-ukrainian_tts-medium.onnx"
    online_seconds: float = Field(default=5, gt=0)

    @property
    def sends_text_out(self) -> bool:
        return self.translator == "google" or self.voice == "gtts"

"""The `OPYS_*` environment variables. docs/commands.md and docs/deployment.md describe them."""

from ipaddress import ip_network
from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, Field, IPvAnyNetwork, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

VoiceName = Literal["volodymyr", "anatol", "marianna", "natalia", "piper", "gtts"]
WIDEST_BEAM = 10

T = TypeVar("T")
_split = BeforeValidator(lambda v: v.replace(",", " ").split() if isinstance(v, str) else v)
Several = Annotated[tuple[T, ...], NoDecode, _split]
Origin = Annotated[str, Field(pattern=r"^(\*|https?://[\w.-]+(:\d+)?)$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPYS_", env_ignore_empty=True, frozen=True)

    model: str = "siglip"
    classifier: str = "dinov2"
    translator: Literal["offline", "google"] = "offline"
    translator_bundle: str = "translator"
    voice: VoiceName = "volodymyr"
    piper_voice: str = "uk/uk_UA/ukrainian_tts/medium/uk_UA-ukrainian_tts-medium.onnx"
    online_seconds: float = Field(default=5, gt=0)
    cores: int | None = Field(default=None, ge=1)  # only checked here: `model.graph` reads it

    api_keys: Several[Annotated[SecretStr, Field(min_length=16)]] = ()
    cors_origins: Several[Origin] = ()
    proxies: Several[IPvAnyNetwork] = (ip_network("127.0.0.0/8"), ip_network("::1"))
    # The live camera sends at most two photos a second, and asks for speech for some of them.
    rate_limit: int = Field(default=600, ge=0)  # requests a minute from one client; 0 is no limit
    upload_seconds: float = Field(default=120, gt=0)

    @property
    def sends_text_out(self) -> bool:
        return self.translator == "google" or self.voice == "gtts"

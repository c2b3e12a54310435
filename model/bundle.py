"""A bundle: a folder with a manifest, a vocabulary and ONNX graphs. See docs/training.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, JsonValue

from model.encoders import prepare
from model.graph import Array, open_session
from model.hub import ModelError
from model.search import Step

WEIGHTS = Path(__file__).with_name("weights")
CAPTIONERS = ("siglip", "inception-lstm")

Kind = Literal["captioner", "translator"]


class Manifest(BaseModel, frozen=True):
    format: Literal[1] = 1
    kind: Kind
    encoder: str | None = None
    revision: str | None = None
    length_penalty: float
    beam: int = 3
    recipe: dict[str, JsonValue]
    data: list[str]
    scores: dict[str, float]

    def save(self, folder: Path) -> None:
        (folder / "manifest.json").write_text(self.model_dump_json(indent=2) + "\n", "utf-8")


@contextmanager
def open_bundle(name: str, kind: Kind) -> Iterator[tuple[Path, Manifest]]:
    """A shipped bundle by name, or any by path. A failure to read it names the bundle."""
    folder = WEIGHTS / name if name in (*CAPTIONERS, "translator") else Path(name)
    try:
        manifest = Manifest.model_validate_json((folder / "manifest.json").read_bytes())
        if manifest.kind != kind:
            raise ValueError(f"it holds a {manifest.kind}")
        yield folder, manifest
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"Cannot open {folder} as a {kind} bundle: {error}") from error


class Decoder:
    """A bundle's two graphs: `start` reads the source once, `step` adds a token to each beam."""

    def __init__(self, start: Path | bytes, step: Path | bytes) -> None:
        # One thread each: a step is too small to share between cores.
        self._start, self._step = open_session(start), open_session(step)
        self._given = [output.name for output in self._start.get_outputs()]
        renewals = [out.name for out in self._step.get_outputs() if out.name != "log_probs"]
        self._outputs = ["log_probs", *renewals]
        self._renewed = [name.removeprefix("next_") for name in renewals]

    def begin(self, source: Array) -> Step:
        state = dict(zip(self._given, self._start.run(None, {"source": source}), strict=True))

        def step(tokens: Array, parents: Array) -> Array:
            state.update(tokens=tokens, parents=parents)
            log_probs: Array
            log_probs, *renewed = self._step.run(self._outputs, state)
            state.update(zip(self._renewed, renewed, strict=True))
            return log_probs

        return step


def prepare_encoder(captioner: str) -> None:
    with open_bundle(captioner, "captioner") as (_, manifest):
        prepare(str(manifest.encoder))

"""A bundle: a folder with a manifest and ONNX graphs. See docs/training.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, JsonValue

from model.encoders import prepare
from model.graph import Array, open_session
from model.hub import ModelError, checksum
from model.search import Step

WEIGHTS = Path(__file__).with_name("weights")
CaptionerName = Literal["siglip", "inception-lstm"]
ClassifierName = Literal["dinov2", "inception-v1", "mobilenet-v1"]
CAPTIONERS: tuple[str, ...] = get_args(CaptionerName)
CLASSIFIERS: tuple[str, ...] = get_args(ClassifierName)
UNSHIPPED = "resnet-50"

Kind = Literal["captioner", "translator", "classifier"]


class Manifest(BaseModel, frozen=True):
    format: Literal[1] = 1
    kind: Kind
    encoder: str | None = None
    revision: str | None = None
    length_penalty: float = 1
    beam: int = 3
    labels: list[str] = []  # a classifier's, in the order of its outputs
    recipe: dict[str, JsonValue]
    data: list[str]
    scores: dict[str, float]
    checksums: dict[str, str] = {}  # by file: a network with damaged weights would still run

    def save(self, folder: Path) -> None:
        checksums = {path.name: checksum(path) for path in sorted(folder.glob("*.onnx"))}
        whole = self.model_copy(update={"format": self.format, "checksums": checksums})
        text = whole.model_dump_json(indent=2, exclude_unset=True)
        (folder / "manifest.json").write_text(text + "\n", "utf-8")


@contextmanager
def named_in_errors(folder: Path, kind: Kind | None) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"Cannot open {folder} as a {kind or 'model'} bundle: {error}") from error


@contextmanager
def open_bundle(name: str, kind: Kind | None = None) -> Iterator[tuple[Path, Manifest]]:
    """A shipped bundle by name, or any by path. A failure to read it names the bundle."""
    folder = WEIGHTS / name if name in (*CAPTIONERS, *CLASSIFIERS, "translator") else Path(name)
    if name == UNSHIPPED and not folder.exists():
        raise ModelError(
            f"{name} is not shipped. Train it with `opys train {name} --data CIFAR_DIR`, "
            "and then name its bundle's path."
        )
    with named_in_errors(folder, kind):
        manifest = Manifest.model_validate_json((folder / "manifest.json").read_bytes())
        if kind and manifest.kind != kind:
            raise ValueError(f"it holds a {manifest.kind}")
        for file, expected in manifest.checksums.items():
            if checksum(folder / file) != expected:
                raise ValueError(f"{file} is damaged. Install or copy it again.")
        yield folder, manifest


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


def prepare_encoder(bundle: str) -> None:
    with open_bundle(bundle) as (_, manifest):
        if manifest.encoder:
            prepare(manifest.encoder)

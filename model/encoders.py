"""The frozen, pretrained image encoders: fetched from the hub once, then kept ready to run."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image
from safetensors.numpy import load_file

from model import dinov2, inception, siglip
from model.graph import Array, Graph
from model.hub import ModelError, cache_folder, checksum, hub_file
from model.shared_session import SharedSession
from model.stopwatch import stage

log = logging.getLogger("opys")


@dataclass(frozen=True)
class Source:
    repo: str
    revision: str
    side: int
    write_graph: Callable[[Mapping[str, Array]], Graph]

    def file(self, name: str) -> Path:
        return hub_file(self.repo, self.revision, name)

    def weights(self) -> dict[str, Array]:
        try:
            return load_file(self.file("model.safetensors"))
        except Exception as error:
            raise ModelError(
                f"Cannot get the weights of {self.repo}: {error}\nConnect to the network once, or "
                f"set OPYS_HUB_DIR to a folder that holds {self.repo}/model.safetensors."
            ) from error


# A bundle names its encoder, and its decoder only understands that encoder's features. So a
# graph never changes under its name: a different one gets a new row.
ENCODERS = {
    "inception-v3": Source(
        "timm/inception_v3.tv_in1k",
        "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
        inception.SIDE,
        inception.write_graph,
    ),
    "siglip-b16": Source(
        "google/siglip-base-patch16-224",
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        siglip.SIDE,
        siglip.write_graph,
    ),
    "dinov2-b14": Source(
        "facebook/dinov2-base",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        dinov2.SIDE,
        dinov2.write_graph,
    ),
}


def graph_path(name: str) -> Path:
    return cache_folder() / "encoders" / f"{name}-{ENCODERS[name].revision[:12]}.onnx"


def is_prepared(name: str) -> bool:
    path = graph_path(name)
    try:
        return path.with_suffix(".crc32").read_bytes() == checksum(path).encode()
    except FileNotFoundError:
        return False


def prepare(name: str) -> Path:
    """The encoder's graph, made on first use and again if it is damaged.

    Safe to interrupt, and to run twice at once.
    """
    path = graph_path(name)
    if is_prepared(name):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not is_prepared(name):
                _write(ENCODERS[name], path)
    except OSError as error:
        raise ModelError(
            f"Cannot write {path}: {error.strerror}. Make room there, or set OPYS_CACHE_DIR."
        ) from error
    return path


def _write(source: Source, path: Path) -> None:
    log.warning("Preparing %s. This happens once.", source.repo)
    partial = path.with_suffix(".partial")
    try:
        partial.write_bytes(source.write_graph(source.weights()).serialise())
        partial.replace(path)
        path.with_suffix(".crc32").write_text(checksum(path))
    finally:
        partial.unlink(missing_ok=True)


def pixels(photo: Image.Image, side: int) -> Array:
    """The whole photo squashed to a square, so that nothing at its edge is lost; in [-1, 1]."""
    square = photo.resize((side, side), Image.Resampling.BICUBIC)
    return np.asarray(square, np.float32) / 127.5 - 1


class Encoder:
    def __init__(self, name: str, threads: int) -> None:
        self._side = ENCODERS[name].side
        path = graph_path(name)
        try:
            self._session = SharedSession(prepare(name), threads)
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"Cannot prepare or open {path}: {error}") from error

    def __call__(self, photo: Image.Image) -> Array:
        """Features (rows, width). The first row sums up the whole photo."""
        with stage("encoder"):
            return self._session.run({"pixels": pixels(photo, self._side)})

"""A training run's folder: claiming it at the start, and exporting its bundle at the end."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from model.bundle import Decoder, Kind, Manifest
from model.encoders import ENCODERS
from model.graph import Graph
from model.vocabulary import START
from training.examples import Example, tensors
from training.fitting import History, best_epoch, read_history
from training.photo_sets import DataError
from training.recipes import Recipe, TextRecipe

# The mean divergence (KL, in nats) of the exported graphs' distribution from Keras's.
MOST_DIVERGENCE = 0.02


def begin_run(folder: Path, recipe: Recipe, texts: Iterable[str]) -> Path:
    """Seed Keras and return the bundle's folder. A run resumes only with its recipe and data."""
    digest = hashlib.sha256("\n".join(texts).encode()).hexdigest()
    claim = {**dataclasses.asdict(recipe), "data": digest}
    for name in ("length_penalty", "beam", "photo_gain"):  # no part of training
        claim.pop(name, None)
    path = folder / "run.json"
    if read_history(folder) and json.loads(path.read_text()) != claim:
        raise DataError(f"{folder} holds a run with other data or options. Choose another --out.")
    (folder / "bundle").mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(claim, indent=1))
    keras.utils.set_random_seed(recipe.seed)
    keras.config.set_dtype_policy(recipe.precision)
    return folder / "bundle"


def graphs(network: keras.Model, *, quantised: bool) -> tuple[bytes, bytes]:
    start, step = Graph(quantised=quantised), Graph(quantised=quantised)
    network.write(start, step)
    return start.serialise(), step.serialise()


def divergence(network: keras.Model, decoder: Decoder, examples: Sequence[Example]) -> float:
    gaps = []
    for example in examples:
        sentence = example.sentences[0]
        inputs, _ = tensors([Example(example.source, [sentence])])
        expected = tf.nn.log_softmax(tf.cast(network(inputs), tf.float32)).numpy()
        step = decoder.begin(
            example.source.astype(np.int64 if example.source.ndim == 1 else np.float32)
        )
        found = np.concatenate([step(np.array([t]), np.array([0])) for t in (START, *sentence)])
        gaps.extend((np.exp(expected) * (expected - found)).sum(axis=1))
    return float(np.mean(gaps))


def export(
    network: keras.Model,
    recipe: TextRecipe,
    history: History,
    dev: Sequence[Example],
    data: list[str],
    bundle: Path,
) -> None:
    start, step = graphs(network, quantised=True)
    gap = divergence(network, Decoder(start, step), dev[:20])
    (bundle / "start.onnx").write_bytes(start)
    (bundle / "step.onnx").write_bytes(step)
    kind: Kind = "captioner" if recipe.encoder else "translator"
    search = {"length_penalty": recipe.length_penalty, "beam": recipe.beam}
    save_manifest(bundle, recipe, history, gap, kind=kind, data=data, **search)


def save_manifest(
    bundle: Path, recipe: Recipe, history: History, gap: float, **fields: Any
) -> None:
    """Completes a bundle, unless its graphs stray from the network by `gap`."""
    if not gap < MOST_DIVERGENCE:
        raise RuntimeError(f"The exported graphs differ from the network by {gap:.3f} nats.")
    best = best_epoch(history)
    seconds = sum(row["seconds"] for row in history)
    scores = {"epoch": best, "export_divergence": gap, **history[best - 1], "seconds": seconds}
    Manifest(
        encoder=recipe.encoder,
        revision=ENCODERS[recipe.encoder].revision if recipe.encoder else None,
        recipe=dataclasses.asdict(recipe),
        scores={name: round(value, 5) for name, value in scores.items()},
        **fields,
    ).save(bundle)

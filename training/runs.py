"""A training run's folder: claiming it at the start, and exporting its bundle at the end."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from model.bundle import Decoder, Manifest
from model.encoders import ENCODERS
from model.graph import Graph
from model.vocabulary import START
from training.examples import Example, tensors
from training.fitting import History, best_epoch
from training.photo_sets import DataError
from training.recipes import Recipe

# The mean divergence (KL, in nats) of the int8 graphs' next-token distribution from Keras's.
MOST_DIVERGENCE = 0.02


def begin_run(folder: Path, recipe: Recipe, texts: Iterable[str]) -> Path:
    """Seed Keras and return the bundle's folder. A run resumes only with its recipe and data."""
    digest = hashlib.sha256("\n".join(texts).encode()).hexdigest()
    claim = {**dataclasses.asdict(recipe), "data": digest}
    del claim["length_penalty"], claim["beam"], claim["photo_gain"]  # no part of training
    path = folder / "run.json"
    if path.exists() and json.loads(path.read_text()) != claim:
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
    recipe: Recipe,
    history: History,
    dev: Sequence[Example],
    data: list[str],
    bundle: Path,
) -> None:
    start, step = graphs(network, quantised=True)
    gap = divergence(network, Decoder(start, step), dev[:20])
    if not gap < MOST_DIVERGENCE:
        raise RuntimeError(f"The exported graphs differ from the network by {gap:.3f} nats.")
    (bundle / "start.onnx").write_bytes(start)
    (bundle / "step.onnx").write_bytes(step)
    best = best_epoch(history)
    scores = {**history[best - 1], "seconds": sum(row["seconds"] for row in history)}
    Manifest(
        kind="captioner" if recipe.encoder else "translator",
        encoder=recipe.encoder,
        revision=ENCODERS[recipe.encoder].revision if recipe.encoder else None,
        length_penalty=recipe.length_penalty,
        beam=recipe.beam,
        recipe=dataclasses.asdict(recipe),
        data=data,
        scores={
            "epoch": best,
            "export_divergence": round(gap, 5),
            **{k: round(v, 4) for k, v in scores.items()},
        },
    ).save(bundle)

"""Keras layers as ONNX operators, and the frame that every step graph shares."""

import numpy as np
from keras import layers

from model.graph import Graph


def write_dense(graph: Graph, x: str, *side_by_side: layers.Dense) -> str:
    """The layers' linear parts, as one product."""
    kernels, biases = zip(*(layer.get_weights() for layer in side_by_side), strict=True)
    return graph.dense(x, np.concatenate(kernels, axis=1), np.concatenate(biases))


def write_norm(graph: Graph, x: str, layer: layers.LayerNormalization) -> str:
    gain, bias = layer.get_weights()
    return graph.norm(x, gain, bias, layer.epsilon)


def begin_step(graph: Graph) -> str:
    graph.input("parents", "beams", dtype=np.int64)
    return graph.input("tokens", "beams", dtype=np.int64)


def end_step(graph: Graph, logits: str) -> None:
    graph.output("log_probs", graph.op("LogSoftmax", logits))

"""SigLIP-B/16 (Zhai et al. 2023) from Google's weights: the image tower and the text tower.

Serving uses a cheaper image tower: int8, with similar tokens merged on the way up.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from model.graph import Array, Graph, Value, floats, ints
from model.tower import Tower

SIDE, PATCH, WIDTH, HEADS, LAYERS = 224, 16, 768, 12, 12
TEXT_LENGTH = 64

# How many of the 196 tokens are left after each of these layers. Chosen on COCO val, where
# merging in the lower half of the tower moves the pooled vector much further.
MERGES = {6: 150, 8: 110, 10: 80, 11: 56}
RANGES = Path(__file__).with_name("weights") / "siglip-ranges.npz"


def _pool(tower: Tower, tokens: str, bias: str) -> str:
    """The attention head: one learnt query reads all tokens."""
    graph, head = tower.graph, "vision_model.head"
    kernel = tower.weights[f"{head}.attention.in_proj_weight"].T
    shift = tower.weights[f"{head}.attention.in_proj_bias"]
    query = tower.weights[f"{head}.probe"] @ kernel[:, :WIDTH] + shift[:WIDTH]
    packed = tower.normed_dense(
        tokens, "vision_model.post_layernorm", kernel[:, WIDTH:], shift[WIDTH:]
    )
    key, value = graph.ops(2, "Split", packed, axis=-1, num_outputs=2)
    x = graph.attend(floats(query), key, value, HEADS, bias)
    x = graph.dense(x, *tower.layer(f"{head}.attention.out_proj"))
    return tower.perceptron(x, head, "layernorm")


def _merge(graph: Graph, x: str, keys: str, sizes: Value, count: int, left: int) -> tuple[str, str]:
    """Token merging (Bolya et al. 2023): the even tokens most like an odd one are averaged into it.

    `sizes` (count, 1) says how many patches each token stands for.
    """
    evens, odds = np.arange(0, count, 2), np.arange(1, count, 2)
    keys = graph.op("LpNormalization", graph.op("Squeeze", keys, ints(0)))
    likeness = graph.op("Gemm", *(graph.op("Gather", keys, i) for i in (evens, odds)), transB=1)
    best = graph.op("ReduceMax", likeness, ints(1), keepdims=0)
    _, order = graph.ops(2, "TopK", best, ints(len(evens)))
    gone, kept = graph.ops(2, "Split", order, ints(count - left, left - len(odds)))
    partners = graph.op("Gather", graph.op("ArgMax", likeness, axis=1), gone)

    rows = graph.op(
        "Concat", graph.op("Mul", graph.op("Squeeze", x, ints(0)), sizes), sizes, axis=1
    )
    leaving, staying = (
        graph.op("Gather", rows, graph.op("Gather", evens, i)) for i in (gone, kept)
    )
    rows = graph.op("ScatterND", graph.op("Gather", rows, odds), partners, leaving, reduction="add")
    rows = graph.op("Concat", staying, rows, axis=0)
    sums, sizes = graph.ops(2, "Split", rows, ints(WIDTH, 1), axis=1)
    return graph.op("Unsqueeze", graph.op("Div", sums, sizes), ints(0)), sizes


def _size_bias(graph: Graph, sizes: Value, queries: int, keys: int) -> str:
    """Makes attention count a merged token as often as the patches in it."""
    if not isinstance(sizes, str):
        return ""
    bias = graph.op("Reshape", graph.op("Log", sizes), ints(1, 1, 1, keys))
    return graph.op("Expand", bias, ints(1, 1, queries, keys))


def image_tower(
    weights: Mapping[str, Array], ranges: Mapping[str, Array] | None, merges: Mapping[int, int]
) -> tuple[Graph, dict[str, str]]:
    """pixels (224, 224, 3) in [-1, 1] → features (1 + tokens, 768), the pooled vector first.

    Also returns the names of the tensors that `ranges` describes.
    """
    tower = Tower(weights, ranges)
    graph, count, stem = tower.graph, (SIDE // PATCH) ** 2, "vision_model.embeddings"
    x = tower.patches(SIDE, weights[f"{stem}.patch_embedding.weight"])
    places = weights[f"{stem}.position_embedding.weight"] + weights[f"{stem}.patch_embedding.bias"]
    x = graph.op("Add", x, places)

    sizes: Value = np.ones((count, 1), np.float32)
    for layer in range(LAYERS):
        block = f"vision_model.encoder.layers.{layer}"
        x, keys = tower.attention(x, block, _size_bias(graph, sizes, count, count))
        if layer in merges:
            x, sizes = _merge(graph, x, keys, sizes, count, merges[layer])
            count = merges[layer]
        x = tower.perceptron(x, block)

    pooled = _pool(tower, x, _size_bias(graph, sizes, 1, count))
    rows = graph.op("Concat", pooled, tower.norm(x, "vision_model.post_layernorm"), axis=1)
    graph.output("features", graph.op("Squeeze", rows, ints(0)))
    return graph, tower.dense_inputs


def write_graph(weights: Mapping[str, Array]) -> Graph:
    """The image tower that serves."""
    return image_tower(weights, np.load(RANGES), MERGES)[0]


def text_tower(
    weights: Mapping[str, Array], ranges: Mapping[str, Array] | None
) -> tuple[Graph, dict[str, str]]:
    """pieces (1, 64) → vector (1, 768). Only for vectors that are made ahead of time."""
    tower = Tower(weights, ranges)
    graph, stem = tower.graph, "text_model.embeddings"
    pieces = graph.input("pieces", 1, TEXT_LENGTH, dtype=np.int64)
    x = graph.op("Gather", weights[f"{stem}.token_embedding.weight"], pieces)
    x = graph.op("Add", x, weights[f"{stem}.position_embedding.weight"])
    for layer in range(LAYERS):
        block = f"text_model.encoder.layers.{layer}"
        x = tower.perceptron(tower.attention(x, block)[0], block)
    last = tower.norm(graph.op("Gather", x, np.array(-1), axis=1), "text_model.final_layer_norm")
    kernel, bias = tower.layer("text_model.head")
    graph.output("vector", graph.op("Gemm", last, floats(kernel), bias))
    return graph, tower.dense_inputs

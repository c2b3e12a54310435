"""SigLIP-B/16 (Zhai et al. 2023) from Google's weights: the image tower and the text tower.

Serving uses a cheaper image tower: int8, with similar tokens merged on the way up.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from model.graph import FUSED, Array, Graph, Value, floats, ints

SIDE, PATCH, WIDTH, HEADS, LAYERS, EPSILON = 224, 16, 768, 12, 12, 1e-6
TEXT_LENGTH = 64

# How many of the 196 tokens are left after each of these layers. Chosen on COCO val, where
# merging in the lower half of the tower moves the pooled vector much further.
MERGES = {6: 150, 8: 110, 10: 80, 11: 56}
RANGES = Path(__file__).with_name("weights") / "siglip-ranges.npz"
ALPHA = 0.7  # the share of the imbalance that goes to the weights; best cosine on COCO val


class _Tower:
    """The blocks that both towers share.

    `ranges` gives, for the input of each dense layer, every channel's lowest and highest value.
    With them the graph is int8; without them it is float, and exact.
    """

    def __init__(self, weights: Mapping[str, Array], ranges: Mapping[str, Array] | None) -> None:
        self.graph = Graph(quantised=ranges is not None)
        self.weights, self.ranges = weights, ranges
        self.dense_inputs: dict[str, str] = {}

    def layer(self, *names: str) -> tuple[Array, Array]:
        """The kernel and bias of the named dense layers, side by side."""
        kernel = np.concatenate([self.weights[f"{name}.weight"] for name in names]).T
        return kernel, np.concatenate([self.weights[f"{name}.bias"] for name in names])

    def balance(self, name: str, kernel: Array) -> tuple[Array, Array]:
        """A centre and a spread for each input channel, so that all fit one int8 scale.

        A few channels are far larger than the rest. SmoothQuant (Xiao et al. 2023) divides them
        down and multiplies the kernel's rows up to match.
        """
        if self.ranges is None:
            return np.zeros(len(kernel)), np.ones(len(kernel))
        low, high = self.ranges[name].astype(np.float32)
        spread = np.maximum(high - low, 1e-2) ** ALPHA / np.abs(kernel).max(axis=1) ** (1 - ALPHA)
        return (low + high) / 2, spread

    def norm(self, x: str, name: str) -> str:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.graph.norm(x, gain, bias, EPSILON)

    def normed_dense(self, x: str, name: str, kernel: Array, bias: Array) -> str:
        """Layer norm `name`, then a dense layer. The balancing folds into the two for free."""
        centre, spread = self.balance(name, kernel)
        gain, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        x = self.graph.norm(x, gain / spread, (shift - centre) / spread, EPSILON)
        self.dense_inputs[name] = x
        return self.graph.dense(x, kernel * spread[:, None], bias + centre @ kernel)

    def attention(self, x: str, block: str, bias: str = "") -> tuple[str, str]:
        """The residual stream after attention, and the keys."""
        graph, out = self.graph, f"{block}.self_attn.out_proj"
        kernel, shift = self.layer(*(f"{block}.self_attn.{part}_proj" for part in "qkv"))
        out_kernel, out_shift = self.layer(out)
        _, spread = self.balance(out, out_kernel)
        scale = np.concatenate([np.ones(2 * WIDTH), 1 / spread])  # folds into the values
        packed = self.normed_dense(x, f"{block}.layer_norm1", kernel * scale, shift * scale)
        query, key, value = graph.ops(3, "Split", packed, axis=-1, num_outputs=3)
        mixed = self.dense_inputs[out] = graph.attend(query, key, value, HEADS, bias)
        return graph.op("Add", x, graph.dense(mixed, out_kernel * spread[:, None], out_shift)), key

    def perceptron(self, x: str, block: str, norm: str = "layer_norm2") -> str:
        graph, second = self.graph, f"{block}.mlp.fc2"
        hidden = self.normed_dense(x, f"{block}.{norm}", *self.layer(f"{block}.mlp.fc1"))
        hidden = self.dense_inputs[second] = graph.op("FastGelu", hidden, domain=FUSED)
        kernel, bias = self.layer(second)
        _, spread = self.balance(second, kernel)
        hidden = graph.op("Mul", hidden, floats(1 / spread))
        return graph.op("Add", x, graph.dense(hidden, kernel * spread[:, None], bias))

    def pool(self, tokens: str, bias: str) -> str:
        """The attention head: one learnt query reads all tokens."""
        graph, head = self.graph, "vision_model.head"
        kernel = self.weights[f"{head}.attention.in_proj_weight"].T
        shift = self.weights[f"{head}.attention.in_proj_bias"]
        query = self.weights[f"{head}.probe"] @ kernel[:, :WIDTH] + shift[:WIDTH]
        packed = self.normed_dense(
            tokens, "vision_model.post_layernorm", kernel[:, WIDTH:], shift[WIDTH:]
        )
        key, value = graph.ops(2, "Split", packed, axis=-1, num_outputs=2)
        x = graph.attend(floats(query), key, value, HEADS, bias)
        x = graph.dense(x, *self.layer(f"{head}.attention.out_proj"))
        return self.perceptron(x, head, "layernorm")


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
    tower = _Tower(weights, ranges)
    graph, grid, stem = tower.graph, SIDE // PATCH, "vision_model.embeddings"
    count = grid * grid
    x = graph.op("Reshape", graph.input("pixels", SIDE, SIDE, 3), ints(grid, PATCH, grid, -1))
    x = graph.op("Reshape", graph.op("Transpose", x, perm=[0, 2, 1, 3]), ints(1, count, -1))
    kernel = weights[f"{stem}.patch_embedding.weight"].transpose(2, 3, 1, 0).reshape(-1, WIDTH)
    places = weights[f"{stem}.position_embedding.weight"] + weights[f"{stem}.patch_embedding.bias"]
    x = graph.op("Add", graph.op("MatMul", x, kernel), places)

    sizes: Value = np.ones((count, 1), np.float32)
    for layer in range(LAYERS):
        block = f"vision_model.encoder.layers.{layer}"
        x, keys = tower.attention(x, block, _size_bias(graph, sizes, count, count))
        if layer in merges:
            x, sizes = _merge(graph, x, keys, sizes, count, merges[layer])
            count = merges[layer]
        x = tower.perceptron(x, block)

    pooled = tower.pool(x, _size_bias(graph, sizes, 1, count))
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
    tower = _Tower(weights, ranges)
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

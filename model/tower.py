"""The blocks of a pretrained transformer as an ONNX graph, in float or balanced for int8."""

from collections.abc import Mapping

import numpy as np

from model.graph import FUSED, Array, Graph, floats, ints

HEAD_WIDTH, EPSILON = 64, 1e-6
ALPHA = 0.7  # the share of the imbalance that goes to the weights; best cosine on COCO val


class Tower:
    """Pre-norm transformer blocks, from weights under SigLIP's names.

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
        scale = np.concatenate([np.ones(2 * len(kernel)), 1 / spread])  # folds into the values
        packed = self.normed_dense(x, f"{block}.layer_norm1", kernel * scale, shift * scale)
        query, key, value = graph.ops(3, "Split", packed, axis=-1, num_outputs=3)
        mixed = self.dense_inputs[out] = graph.attend(
            query, key, value, len(kernel) // HEAD_WIDTH, bias
        )
        return graph.op("Add", x, graph.dense(mixed, out_kernel * spread[:, None], out_shift)), key

    def perceptron(
        self, x: str, block: str, norm: str = "layer_norm2", *, exact: bool = False
    ) -> str:
        """With `exact`, its second layer stays in float."""
        graph, second = self.graph, f"{block}.mlp.fc2"
        hidden = self.normed_dense(x, f"{block}.{norm}", *self.layer(f"{block}.mlp.fc1"))
        hidden = self.dense_inputs[second] = graph.op("FastGelu", hidden, domain=FUSED)
        kernel, bias = self.layer(second)
        if exact:
            return graph.op("Add", x, graph.dense(hidden, kernel, bias, exact=True))
        _, spread = self.balance(second, kernel)
        hidden = graph.op("Mul", hidden, floats(1 / spread))
        return graph.op("Add", x, graph.dense(hidden, kernel * spread[:, None], bias))

    def patches(self, side: int, kernel: Array) -> str:
        """The input `pixels`, embedded by a kernel of (width, 3, patch, patch)."""
        graph, patch = self.graph, kernel.shape[-1]
        grid = side // patch
        x = graph.op("Reshape", graph.input("pixels", side, side, 3), ints(grid, patch, grid, -1))
        x = graph.op("Reshape", graph.op("Transpose", x, perm=[0, 2, 1, 3]), ints(1, grid**2, -1))
        return graph.op("MatMul", x, floats(kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel))))

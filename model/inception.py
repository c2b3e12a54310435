"""InceptionV3 (Szegedy et al. 2016) up to its pooled vector, from timm's weights."""

from collections.abc import Mapping

import numpy as np

from model.graph import Array, Graph, floats, ints

SIDE = 299
BATCH_NORM_EPSILON = 1e-3


class _Layers:
    def __init__(self, graph: Graph, weights: Mapping[str, Array]) -> None:
        self.graph, self.weights = graph, weights

    def conv(self, x: str, name: str, *, stride: int = 1, padded: bool = True) -> str:
        """Convolution, batch normalisation folded into it, and ReLU."""
        kernel = self.weights[f"{name}.conv.weight"]
        gain, bias, mean, variance = (
            self.weights[f"{name}.bn.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + BATCH_NORM_EPSILON)
        pads = [side // 2 if padded and stride == 1 else 0 for side in kernel.shape[2:]] * 2
        folded = floats(kernel * scale[:, None, None, None]), floats(bias - mean * scale)
        x = self.graph.op("Conv", x, *folded, strides=[stride] * 2, pads=pads)
        return self.graph.op("Relu", x)

    def chain(self, x: str, branch: str, length: int, *, stride: int = 1) -> str:
        """Convolutions `branch_1` to `branch_<length>`; the last has the stride."""
        for i in range(1, length + 1):
            x = self.conv(x, f"{branch}_{i}", stride=stride if i == length else 1)
        return x

    def fork(self, x: str, name: str) -> list[str]:
        return [self.conv(x, f"{name}a"), self.conv(x, f"{name}b")]

    def halve(self, x: str) -> str:
        return self.graph.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2])

    def mixed(self, x: str, block: str, *branches: str) -> str:
        """An Inception block: a 1×1 branch, the given ones, and a pooled one."""
        pool = self.graph.op(
            "AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1
        )
        first, last = self.conv(x, f"{block}.branch1x1"), self.conv(pool, f"{block}.branch_pool")
        return self.graph.op("Concat", first, *branches, last, axis=1)


def write_graph(weights: Mapping[str, Array]) -> Graph:
    """pixels (299, 299, 3) in [-1, 1] → features (1, 2048)."""
    graph = Graph()
    net = _Layers(graph, weights)
    x = graph.op("Transpose", graph.input("pixels", SIDE, SIDE, 3), perm=[2, 0, 1])
    x = net.conv(graph.op("Unsqueeze", x, ints(0)), "Conv2d_1a_3x3", stride=2)
    x = net.halve(net.conv(net.conv(x, "Conv2d_2a_3x3", padded=False), "Conv2d_2b_3x3"))
    x = net.halve(net.conv(net.conv(x, "Conv2d_3b_1x1"), "Conv2d_4a_3x3", padded=False))

    for block in ("Mixed_5b", "Mixed_5c", "Mixed_5d"):  # 35×35
        wide, deep = net.chain(x, f"{block}.branch5x5", 2), net.chain(x, f"{block}.branch3x3dbl", 3)
        x = net.mixed(x, block, wide, deep)
    wide = net.conv(x, "Mixed_6a.branch3x3", stride=2)
    deep = net.chain(x, "Mixed_6a.branch3x3dbl", 3, stride=2)
    x = graph.op("Concat", wide, deep, net.halve(x), axis=1)

    for block in ("Mixed_6b", "Mixed_6c", "Mixed_6d", "Mixed_6e"):  # 17×17
        wide, deep = net.chain(x, f"{block}.branch7x7", 3), net.chain(x, f"{block}.branch7x7dbl", 5)
        x = net.mixed(x, block, wide, deep)
    wide = net.chain(x, "Mixed_7a.branch3x3", 2, stride=2)
    deep = net.chain(x, "Mixed_7a.branch7x7x3", 4, stride=2)
    x = graph.op("Concat", wide, deep, net.halve(x), axis=1)

    for block in ("Mixed_7b", "Mixed_7c"):  # 8×8
        wides = net.fork(net.chain(x, f"{block}.branch3x3", 1), f"{block}.branch3x3_2")
        deeps = net.fork(net.chain(x, f"{block}.branch3x3dbl", 2), f"{block}.branch3x3dbl_3")
        x = net.mixed(x, block, *wides, *deeps)

    graph.output("features", graph.op("Flatten", graph.op("GlobalAveragePool", x)))
    return graph

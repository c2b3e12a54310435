"""DINOv2 (Oquab et al. 2023) from Meta's weights, in int8."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from model.graph import Array, Graph, floats, ints
from model.tower import Tower

SIDE, PATCH, LAYERS = 196, 14, 12  # at smaller sides, accuracy on CIFAR-10 falls quickly
# A few tokens are huge in these layers' perceptrons, and int8 would round all others away.
EXACT_LAYERS = (8, 11)
TRAINED_GRID = 37
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
RANGES = Path(__file__).with_name("weights") / "dinov2-ranges.npz"

TOWER_NAMES = {
    "attention.attention.query": "self_attn.q_proj",
    "attention.attention.key": "self_attn.k_proj",
    "attention.attention.value": "self_attn.v_proj",
    "attention.output.dense": "self_attn.out_proj",
    "norm1": "layer_norm1",
    "norm2": "layer_norm2",
}
SCALED = {"self_attn.out_proj": "layer_scale1", "mlp.fc2": "layer_scale2"}


def _for_tower(weights: Mapping[str, Array]) -> dict[str, Array]:
    """The weights under the tower's names, with each layer scale folded into its dense layer."""
    found = dict(weights)
    for block in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
        for part in ("weight", "bias"):
            for old, new in TOWER_NAMES.items():
                found[f"{block}.{new}.{part}"] = found.pop(f"{block}.{old}.{part}")
            for dense, scale in SCALED.items():
                name = f"{block}.{dense}.{part}"
                found[name] = (found[name].T * found[f"{block}.{scale}.lambda1"]).T
    return found


def _places(graph: Graph, table: Array, grid: int) -> str:
    """The patches' position vectors, resampled as the publisher's code does."""
    planes = table.T.reshape(1, -1, TRAINED_GRID, TRAINED_GRID)
    x = graph.op("Resize", planes, "", "", ints(grid, grid), axes=[2, 3], mode="cubic")
    return graph.op("Transpose", graph.op("Reshape", x, ints(1, -1, grid**2)), perm=[0, 2, 1])


def image_tower(
    weights: Mapping[str, Array], ranges: Mapping[str, Array] | None
) -> tuple[Graph, dict[str, str]]:
    """pixels (196, 196, 3) in [-1, 1] → features (1, 2 × width): the class token, then the
    patches' mean. Also returns the names of the tensors that `ranges` describes.
    """
    tower = Tower(_for_tower(weights), ranges)
    graph, stem = tower.graph, "embeddings.patch_embeddings.projection"
    # ImageNet's normalisation folds into the patch embedding.
    kernel = weights[f"{stem}.weight"] / DEVIATION[:, None, None]
    bias = weights[f"{stem}.bias"] + kernel.sum(axis=(2, 3)) @ (0.5 - MEAN)
    table = weights["embeddings.position_embeddings"][0]
    places = _places(graph, floats(table[1:] + bias), SIDE // PATCH)
    x = graph.op("Add", tower.patches(SIDE, kernel / 2), places)
    x = graph.op("Concat", weights["embeddings.cls_token"] + table[0], x, axis=1)
    for layer in range(LAYERS):
        block = f"encoder.layer.{layer}"
        x = tower.perceptron(tower.attention(x, block)[0], block, exact=layer in EXACT_LAYERS)
    first, rest = graph.ops(
        2, "Split", tower.norm(x, "layernorm"), ints(1, (SIDE // PATCH) ** 2), axis=1
    )
    both = graph.op("Concat", first, graph.op("ReduceMean", rest, ints(1)), axis=2)
    graph.output("features", graph.op("Squeeze", both, ints(0)))
    return graph, tower.dense_inputs


def write_graph(weights: Mapping[str, Array]) -> Graph:
    return image_tower(weights, np.load(RANGES))[0]

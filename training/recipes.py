"""How each model is trained."""

from dataclasses import dataclass, replace
from typing import Literal

Network = Literal["head", "inception-v1", "resnet-50", "mobilenet-v1"]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """What the fitting loop needs to know."""

    epochs: int
    learning_rate: float
    optimizer: str = "adam"
    weight_decay: float = 0.0
    label_smoothing: float = 0.0
    patience: int | None = 3  # epochs without a better dev loss before training stops
    precision: str = "float32"
    seed: int = 0


@dataclass(frozen=True)
class TextRecipe(Schedule):
    network: Literal["lstm", "transformer", "translator"]
    width: int
    dropout: float
    length_penalty: float  # chosen on dev
    beam: int = 3  # chosen on dev
    encoder: str | None = None
    # Features are stretched by this after training, which tips a decoder from what is usually
    # said towards what it sees. Chosen on dev.
    photo_gain: float = 1.0
    depth: int = 1
    least_count: int = 5  # rarer words are left out of the vocabulary
    batch_tokens: int = 1500


@dataclass(frozen=True)
class ClassifierRecipe(Schedule):
    network: Network
    encoder: str | None = None  # whose features a head reads
    multiplier: float = 1.0  # of the channels in the network's paper
    dropout: float = 0.0
    batch_size: int = 128
    steps: int | None = None  # ends the run after this many batches, however many epochs that is
    most_of_a_class: int | None = None  # pictures from each data set; a head needs few
    mirror: bool = True  # a mirrored picture is of the same class


Recipe = TextRecipe | ClassifierRecipe


def _modern(network: Network, multiplier: float, epochs: int) -> ClassifierRecipe:
    return ClassifierRecipe(
        network,
        multiplier=multiplier,
        epochs=epochs,
        optimizer="muon",
        learning_rate=8e-3,
        weight_decay=0.1,
        label_smoothing=0.1,
        patience=None,
    )


def _thesis(recipe: ClassifierRecipe) -> ClassifierRecipe:
    """The same network on the thesis's schedule."""
    plain = ClassifierRecipe(
        recipe.network, epochs=1, optimizer="sgd", learning_rate=0.01, patience=None
    )
    return replace(plain, multiplier=recipe.multiplier, batch_size=50, steps=60_000)


THESIS_NETWORKS = (
    _modern("inception-v1", 0.25, epochs=26),
    _modern("resnet-50", 0.25, epochs=14),
    _modern("mobilenet-v1", 0.5, epochs=18),
)

RECIPES: dict[str, Recipe] = {
    "inception-lstm": TextRecipe(
        "lstm",
        encoder="inception-v3",
        width=256,
        dropout=0.5,
        epochs=12,
        learning_rate=2e-3,
        batch_tokens=1000,
        length_penalty=1.0,
        photo_gain=1.5,
    ),
    "siglip": TextRecipe(
        "transformer",
        encoder="siglip-b16",
        width=256,
        depth=3,
        dropout=0.1,
        epochs=9,
        learning_rate=1.2e-3,
        least_count=8,
        weight_decay=0.1,
        label_smoothing=0.1,
        length_penalty=0.7,
        beam=4,
        photo_gain=1.3,
    ),
    "translator": TextRecipe(
        "translator",
        width=192,
        depth=2,
        dropout=0.15,
        epochs=36,
        optimizer="muon",
        learning_rate=4e-3,
        batch_tokens=2500,
        least_count=2,
        weight_decay=0.1,
        label_smoothing=0.1,
        patience=None,
        length_penalty=1.0,
    ),
    "dinov2": ClassifierRecipe(
        "head",
        encoder="dinov2-b14",
        most_of_a_class=400,
        dropout=0.5,
        epochs=30,
        learning_rate=3e-4,
        weight_decay=0.1,
        patience=None,
    ),
    **{recipe.network: recipe for recipe in THESIS_NETWORKS},
    **{f"{recipe.network}-thesis": _thesis(recipe) for recipe in THESIS_NETWORKS},
}

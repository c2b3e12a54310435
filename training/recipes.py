"""How each shipped bundle is trained."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    network: Literal["lstm", "transformer", "translator"]
    width: int
    dropout: float
    epochs: int
    learning_rate: float
    length_penalty: float  # chosen on dev
    beam: int = 3  # chosen on dev
    encoder: str | None = None
    # Features are stretched by this after training, which tips a decoder from what is usually
    # said towards what it sees. Chosen on dev.
    photo_gain: float = 1.0
    depth: int = 1
    least_count: int = 5  # rarer words are left out of the vocabulary
    batch_tokens: int = 1500
    optimizer: str = "adam"
    weight_decay: float = 0.0
    label_smoothing: float = 0.0
    patience: int = 3  # epochs without a better dev loss before training stops
    precision: str = "float32"
    seed: int = 0


RECIPES = {
    "inception-lstm": Recipe(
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
    "siglip": Recipe(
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
    "translator": Recipe(
        "translator",
        width=192,
        depth=2,
        dropout=0.15,
        epochs=44,
        learning_rate=2e-3,
        least_count=2,
        weight_decay=0.05,
        label_smoothing=0.1,
        patience=6,
        length_penalty=1.0,
    ),
}

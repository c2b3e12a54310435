"""A classifier's accuracy, calibration and confusion matrix."""

import csv
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix
from tqdm import tqdm

from model.classifier import NONE, Classification, Classifier
from model.graph import cores
from model.plain_text import cell
from training.photo_sets import DataError
from training.pictures import Picture

BINS = 15  # of confidence, for the expected calibration error


def classifier_for(model: str, pictures: Sequence[Picture]) -> Classifier:
    classifier = Classifier(model, threads=1)
    if not pictures:
        raise DataError("There are no pictures of any class.")
    if unknown := {picture.label for picture in pictures} - {*classifier.labels, NONE}:
        raise DataError(f"{model} has no class {min(unknown)}.")
    return classifier


def score_classifier(model: str, pictures: Sequence[Picture], out: Path) -> dict[str, float]:
    """Percentages, from the bundle as it serves. Pictures labelled `none` are counted apart."""
    classifier = classifier_for(model, pictures)
    with ThreadPoolExecutor(cores()) as pool:
        found = pool.map(lambda picture: classifier.classify(picture.photo()), pictures)
        pairs = list(zip(pictures, tqdm(found, total=len(pictures), unit="picture"), strict=True))

    scores: dict[str, float] = {}
    if inside := [(picture.label, answer) for picture, answer in pairs if picture.label != NONE]:
        scores |= _inside(inside)
    if outside := [answer.certainty for picture, answer in pairs if picture.label == NONE]:
        scores["pictures of no class"] = len(outside)
        for certainty in ("none", "sure"):
            scores[f"of them {certainty}"] = 100 * outside.count(certainty) / len(outside)
    scores = {name: round(value, 2) for name, value in scores.items()}

    out.mkdir(parents=True, exist_ok=True)
    (out / "scores.json").write_text(json.dumps(scores, indent=1))
    said = [NONE if answer.certainty == "none" else answer.label for _, answer in pairs]
    save_confusion([picture.label for picture in pictures], said, out)
    return scores


def _inside(pairs: Sequence[tuple[str, Classification]]) -> dict[str, float]:
    right = np.array([label == answer.label for label, answer in pairs])
    top = np.array([answer.scores[answer.label] for _, answer in pairs])
    certainty = np.array([answer.certainty for _, answer in pairs])
    excess, _ = np.histogram(top, BINS, (0, 1), weights=top - right)
    shares = {
        "accuracy": right.mean(),
        "calibration error": np.abs(excess).sum() / len(pairs),
        "sure": (certainty == "sure").mean(),
        "sure and wrong": ((certainty == "sure") & ~right).mean(),
        "none": (certainty == "none").mean(),
    }
    return {"pictures": len(pairs), **{name: 100 * float(s) for name, s in shares.items()}}


def save_confusion(true: list[str], said: list[str], folder: Path) -> None:
    """A row for each true class, as confusion.csv and confusion.png."""
    labels = sorted({*true, *said})
    matrix = confusion_matrix(true, said, labels=labels)
    with (folder / "confusion.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ([cell(label), *row] for label, row in zip(labels, matrix, strict=True))
        csv.writer(file).writerows([["", *map(cell, labels)], *rows])
    inches = min(30, 2 + len(labels) / 2)
    figure = Figure(figsize=(inches, inches), layout="constrained")
    plain = [label.replace("$", r"\$") for label in labels]
    ConfusionMatrixDisplay(matrix, display_labels=plain).plot(
        ax=figure.subplots(), cmap="Blues", colorbar=False, xticks_rotation=60, values_format="d"
    )
    figure.savefig(folder / "confusion.png")

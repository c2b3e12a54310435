"""Fits a SigLIP captioner's calibration, which lets it be sure, name things and decline.

    python -m training.calibration BUNDLE COCO_DIR FLICKR8K_DIR CLOSE_UPS_DIR

Answers that labels/dev.tsv has not judged are left out, and listed in unjudged.tsv.
"""

import csv
import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from model import evidence, exposure, objects
from model.captioner import Captioner
from model.evidence import Calibration, Evidence, Examiner
from model.graph import Array
from model.naming import read_table, unit
from model.photo import read_photo
from training.features import extract
from training.hallucination import instances
from training.photo_sets import read_photos
from training.pictures import Picture

LABELS = Path(__file__).with_name("labels") / "dev.tsv"
ENCODER = "siglip-b16"
CLUSTERS = 128
ANSWERS = ("scene caption", "thing", "broader name")


def pooled(photos: Sequence[Path]) -> Array:
    return unit(
        np.stack(
            [features[0] for features in extract(ENCODER, [*map(Picture, photos)])],
            dtype=np.float32,
        )
    )


def logistic(inputs: Array, truth: Array, strength: float) -> Array:
    """The weights, bias last, of a regression fitted on standardised inputs."""
    scaler = StandardScaler().fit(inputs)
    model = LogisticRegression(C=strength, max_iter=200, tol=1e-3).fit(
        scaler.transform(inputs), truth
    )
    weights = model.coef_[0] / scaler.scale_
    return np.append(weights, model.intercept_[0] - weights @ scaler.mean_)


def fit_scenes_and_objects(coco: Path, flickr: Path) -> Calibration:
    present = instances(coco, "train")
    photos = [photo.path for photo in read_photos(coco, "train") if photo.path.name in present]
    vectors = pooled(photos)
    detectors = [
        logistic(vectors, np.array([name in present[photo.name] for photo in photos]), 0.003)
        for name in tqdm(objects.kinds(), "Objects")
    ]
    seen = np.concatenate([vectors, pooled([photo.path for photo in read_photos(flickr, "train")])])
    clusters = MiniBatchKMeans(CLUSTERS, random_state=0).fit(seen).cluster_centers_
    return Calibration(unit(clusters), np.array(detectors, np.float32), np.zeros(0))


def examine(bundle: Path, calibration: Calibration, photos: Sequence[Path]) -> list[Evidence]:
    examiner = Examiner(Captioner(str(bundle), 1), calibration)
    found = []
    for photo, cached in zip(photos, extract(ENCODER, [*map(Picture, photos)]), strict=True):
        features, light = (
            cached.astype(np.float32),
            exposure.measure(read_photo(photo.read_bytes())),
        )
        found.append(examiner.examine(features, light))
    return found


def answers(found: Evidence) -> tuple[str, str, str]:
    return found.caption.text, found.naming.thing.en, found.naming.broader.en


def fit_rightness(photos: Sequence[Path], found: Sequence[Evidence], out: Path) -> Array:
    """Also draws the reliability plot, from photos that each fold was not fitted on."""
    right = {(row["photo"], row["answer"]): int(row["right"]) for row in read_table(LABELS)}
    asked = [
        [(p.name, answer) for answer in answers(e)] for p, e in zip(photos, found, strict=True)
    ]
    with (out / "unjudged.tsv").open("w", encoding="utf-8") as file:
        unjudged = sorted({key for keys in asked for key in keys} - set(right))
        csv.writer(file, delimiter="\t").writerows([("photo", "answer"), *unjudged])

    figure, weights = Figure(figsize=(5.5, 5), layout="constrained"), []
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for i, (name, marker) in enumerate(zip(ANSWERS, "os^", strict=True)):
        judged = [row for row, keys in enumerate(asked) if keys[i] in right]
        cues = np.stack([found[row].cues for row in judged])
        truth = np.array([right[asked[row][i]] for row in judged])
        weights.append(logistic(cues, truth, 1))

        model, folds = (
            make_pipeline(StandardScaler(), LogisticRegression()),
            KFold(5, shuffle=True, random_state=0),
        )
        chance = cross_val_predict(model, cues, truth, cv=folds, method="predict_proba")[:, 1]
        bins = np.array_split(np.argsort(chance), 10)
        said, seen = (
            np.array([values[rows].mean() for rows in bins]) for values in (chance, truth)
        )
        axes.plot(
            said,
            seen,
            f"{marker}-",
            label=f"{name}: mean gap {np.abs(said - seen).mean():.3f}, n = {len(truth)}",
        )
    axes.set(xlabel="confidence", ylabel="share that is right (model-labelled)")
    axes.legend()
    figure.savefig(out / "reliability.png")
    return np.array(weights)


def main(bundle: Path, coco: Path, flickr: Path, close_ups: Path) -> None:
    calibration = fit_scenes_and_objects(coco, flickr)
    scenes = (*read_photos(coco, "dev"), *read_photos(flickr, "dev")[::5])
    photos = [*(photo.path for photo in scenes), *sorted(close_ups.glob("*.jpg"))]
    out = Path("runs", "calibration")
    out.mkdir(parents=True, exist_ok=True)
    rightness = fit_rightness(photos, examine(bundle, calibration, photos), out)
    np.savez_compressed(
        bundle / evidence.FILE, **vars(dataclasses.replace(calibration, rightness=rightness))
    )
    print(f"Wrote {bundle / evidence.FILE}, and the plot and the unjudged answers in {out}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

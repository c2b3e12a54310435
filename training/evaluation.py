"""Scores from the field's standard libraries, and a sheet of photos with their captions."""

import contextlib
import json
import shutil
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sacrebleu
from matplotlib.figure import Figure
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from model.photo import read_photo
from model.translator import LITERAL, Translator
from training.hallucination import instances, invented
from training.parallel_text import read_pairs
from training.photo_sets import CaptionedPhoto, DataError, Split

MULTI30K_TEST = "multi30k_test2016.tsv"
SHEET = (4, 6)


def score_captions(photos: Sequence[CaptionedPhoto], captions: Sequence[str]) -> dict[str, float]:
    if not shutil.which("java"):
        raise DataError(
            "The standard tokenizer and METEOR need Java: install default-jre-headless."
        )

    def tokenised(groups: Sequence[Sequence[str]]) -> Any:
        rows = {
            i: [{"caption": " ".join(text.split())} for text in texts]
            for i, texts in enumerate(groups)
        }
        return PTBTokenizer().tokenize(rows)

    pair = tokenised([photo.captions for photo in photos]), tokenised([[text] for text in captions])
    with contextlib.redirect_stdout(sys.stderr):
        scores = {f"BLEU-{n}": score for n, score in enumerate(Bleu().compute_score(*pair)[0], 1)}
        for name, scorer in (("METEOR", Meteor), ("ROUGE-L", Rouge), ("CIDEr", Cider)):
            scores[name] = scorer().compute_score(*pair)[0]
    return {name: round(100 * float(score), 1) for name, score in scores.items()}


def score_chair(
    photos: Sequence[CaptionedPhoto], captions: Sequence[str], coco: Path, split: Split
) -> float:
    present = instances(coco, split)
    wrong = sum(
        bool(invented(text, photo, present[photo.path.name]))
        for photo, text in zip(photos, captions, strict=True)
    )
    return round(100 * wrong / len(photos), 1)


def report(
    photos: Sequence[CaptionedPhoto],
    rows: Sequence[dict[str, Any]],
    data: Path,
    split: Split,
    out: Path,
) -> dict[str, float]:
    """Scores the pipeline's answers. A declined photo counts as an empty caption."""
    if bad := next((row for row in rows if "error" in row), None):
        raise DataError(f"{bad['file']}: {bad['error']['code'].replace('_', ' ')}")
    captions = [row["caption_en"] or "" for row in rows]
    scores = {"photos": len(photos), **score_captions(photos, captions)}
    if any(data.glob("annotations/instances_*.json")):
        scores["CHAIR-s"] = score_chair(photos, captions, data, split)
    for certainty in ("sure", "unsure", "none"):
        scores[certainty] = round(
            100 * sum(r["certainty"] == certainty for r in rows) / len(rows), 1
        )

    out.mkdir(parents=True, exist_ok=True)
    (out / "scores.json").write_text(json.dumps(scores, indent=1))
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (out / "captions.jsonl").write_text("".join(lines), "utf-8")
    _draw_sheet(rows, out / "sheet.jpg")
    return scores


def _draw_sheet(rows: Sequence[dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(3 * SHEET[1], 3.6 * SHEET[0]), layout="constrained")
    cells = figure.subplots(*SHEET).ravel()
    for axes in cells:
        axes.set_axis_off()
    for axes, row in zip(cells, rows[:: max(1, len(rows) // len(cells))], strict=False):
        axes.imshow(read_photo(Path(row["file"]).read_bytes()))
        texts = (
            textwrap.fill(text or "", 36, max_lines=3)
            for text in (row["caption_en"], row["spoken"])
        )
        axes.set_title("\n".join(texts), fontsize=10, parse_math=False)
    figure.savefig(path)


def score_translator(translator: Translator, data: Path) -> dict[str, float]:
    english, references = zip(*read_pairs(data / MULTI30K_TEST), strict=True)
    scores: dict[str, float] = {"sentences": len(english)}
    for name, attempts in (("chrF", None), ("chrF, literal style", LITERAL)):
        texts = [translator.translate(line, attempts).text for line in english]
        scores[name] = round(sacrebleu.corpus_chrf(texts, [references]).score, 1)
    return scores

"""Which of two readings of each line to believe, if either. Noise is never read aloud.

Paddle is the better on Latin print and digits, and only Tesseract reads Cyrillic. Each turns the
other's alphabet into look-alike nonsense. The thresholds were chosen on seeds 0 to 39 of
bench/print_samples.py and on the VizWiz sample.
"""

import re
from collections.abc import Sequence

from model import ukrainian

Words = Sequence[tuple[str, float]]

GAP = "…"  # stands for illegible words, so that the rest does not pass for the whole


def trusted(tesseract: Sequence[Words], paddle: Sequence[Words]) -> list[str]:
    """A text for each line; an empty one for noise."""
    lines = list(zip(tesseract, paddle, strict=True))
    votes = sum(_plainly_ukrainian(*line) for line in lines)
    ukrainian_page = votes > max(len(lines) / 10, sum(_plainly_latin(*line) for line in lines) / 4)
    return [_line(*line, ukrainian_page=ukrainian_page) for line in lines]


def _line(tesseract: Words, paddle: Words, *, ukrainian_page: bool) -> str:
    seconded = {word for word, _ in tesseract} & {word for word, _ in paddle}
    if ukrainian_page:
        by_tesseract = _plainly_ukrainian(tesseract, paddle) or not _plainly_latin(
            tesseract, paddle
        )
    else:
        by_tesseract = _plainly_ukrainian(tesseract, paddle) and not seconded
    if not by_tesseract:
        return _legible([(w, _is_latin(w) and (p > 0.8 or w in seconded)) for w, p in paddle])
    text = _legible(
        [(w, w in seconded or p > (0.3 if _is_ukrainian(w) else 0.8)) for w, p in tesseract]
    )
    return re.sub(r"(?<=\d[.,]\d\d) гри\b", " грн", text)  # its model favours the commoner word


def _plainly_ukrainian(tesseract: Words, paddle: Words) -> bool:
    known = [
        w
        for w, p in tesseract
        if len(w) > 3 and p > (0.6 if len(w) > 4 else 0.9) and _is_ukrainian(w)
    ]
    # A short English word may spell a Ukrainian one in the same shapes.
    return sum(map(len, known)) > (4 if _plainly_latin(tesseract, paddle) else 0)


def _plainly_latin(tesseract: Words, paddle: Words) -> bool:
    """Paddle is sure of every word, and has not simply skipped the Cyrillic ones."""
    whole = sum(len(w) for w, _ in paddle) > 0.85 * sum(len(w) for w, p in tesseract if p > 0.5)
    return whole and all(sure > 0.9 and _is_latin(word) for word, sure in paddle)


def _is_ukrainian(word: str) -> bool:
    parts = [part for part in ukrainian.tokens(word.replace("'", "’")) if part != ","]
    return bool(parts) and all(ukrainian.look_up(part).known for part in parts)


def _is_latin(word: str) -> bool:
    return all(letter < "\u0250" or letter in "€₴№’“”–—…®™•" for letter in word)


def _legible(words: Sequence[tuple[str, bool]]) -> str:
    kept = "".join(word for word, sure in words if sure)
    if not re.search(r"[^\W_]{3}|\d.?\d", kept) or len(kept) < 0.6 * sum(len(w) for w, _ in words):
        return ""
    shown = [word if sure else GAP for word, sure in words if sure or re.search(r"\w", word)]
    return re.sub(f"{GAP}( {GAP})+", GAP, " ".join(shown))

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
CYRILLIC = re.compile("[а-яіїєґ]", re.IGNORECASE)


def trusted(tesseract: Sequence[Words], paddle: Sequence[Words]) -> list[str]:
    """A text for each line; an empty one for noise."""
    lines = list(zip(tesseract, paddle, strict=True))
    votes = [_plainly_ukrainian(*line) for line in lines]
    ukrainian_page = sum(votes) > max(len(lines) / 10, sum(map(_confident, paddle)) / 4)
    texts = []
    for (cyrillic, latin), vote in zip(lines, votes, strict=True):
        seconded = {word for word, _ in cyrillic} & {word for word, _ in latin}
        by_paddle = [(w, _is_latin(w) and (p > 0.8 or w in seconded)) for w, p in latin]
        by_tesseract = [
            (w, w in seconded or p > (0.3 if _is_ukrainian(w) else 0.8)) for w, p in cyrillic
        ]
        has_cyrillic = any(sure and CYRILLIC.search(word) for word, sure in by_tesseract)
        if (vote and not seconded) or (
            ukrainian_page and (vote or (has_cyrillic and not _confident(latin)))
        ):
            texts.append(_legible(by_tesseract))
        elif ukrainian_page and not (seconded or _confident(latin)):
            texts.append("")
        else:
            texts.append(_legible(by_paddle))
    # Tesseract's model favours the word "гри" over the currency.
    return [re.sub(r"(?<=\d[.,]\d\d) гри\b", " грн", text) for text in texts]


def _plainly_ukrainian(tesseract: Words, paddle: Words) -> bool:
    known = [
        w
        for w, p in tesseract
        if len(w) > 3 and p > (0.6 if len(w) > 4 else 0.9) and _is_ukrainian(w)
    ]
    # A short English word may spell a Ukrainian one in the same shapes (TACO, CAPA).
    return sum(map(len, known)) > (4 if _confident(paddle) else 0)


def _confident(paddle: Words) -> bool:
    return bool(paddle) and all(sure > 0.9 and _is_latin(word) for word, sure in paddle)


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

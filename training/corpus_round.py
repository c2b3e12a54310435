"""Picks the captions that the corpus covers worst, for its next round of translation.

    python -m training.corpus_round BUNDLE COUNT DATA_DIR...

They are the captioner's own output on training photos, one a line.
"""

import heapq
import random
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from model.captioner import Captioner
from model.vocabulary import words
from training.features import extract
from training.parallel_text import our_corpus
from training.photo_sets import read_photos
from training.pictures import Picture

PHOTOS_FOR_A_CAPTION = 2


def phrases(text: str) -> set[tuple[str, ...]]:
    said = words(text)
    return {tuple(said[i : i + n]) for n in (1, 2, 3) for i in range(len(said) - n + 1)}


def least_covered(captions: Sequence[str], corpus: Iterable[str], count: int) -> list[str]:
    """Greedily, those whose phrases are common in `captions` and rare in the corpus."""
    wanted = Counter(phrase for caption in captions for phrase in phrases(caption))
    known = {" ".join(words(text)) for text in corpus}
    covered = Counter(phrase for text in known for phrase in phrases(text))

    def gain(caption: str) -> float:
        found = phrases(caption)
        return float(
            sum(wanted[p] ** 0.5 / (1 + covered[p]) ** 2 for p in found) / len(found) ** 0.5
        )

    waiting, chosen = sorted((-gain(text), text) for text in set(captions) - known), list[str]()
    while waiting and len(chosen) < count:
        _, caption = heapq.heappop(waiting)
        if waiting and gain(caption) < -waiting[0][0]:  # its gain has fallen since it was queued
            heapq.heappush(waiting, (-gain(caption), caption))
        else:
            chosen.append(caption)
            covered.update(phrases(caption))
    return chosen


def main(bundle: str, count: int, data: Sequence[Path]) -> None:
    captioner = Captioner(bundle, 1)
    photos = [photo.path for folder in data for photo in read_photos(folder, "train")]
    photos = random.Random(count).sample(photos, min(len(photos), PHOTOS_FOR_A_CAPTION * count))
    captions = [
        " ".join(words(caption.text))
        for features in extract(str(captioner.manifest.encoder), [*map(Picture, photos)])
        for caption in captioner.captions(features.astype(np.float32))
    ]
    print(*least_covered(captions, (english for english, _ in our_corpus()), count), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), [Path(path) for path in sys.argv[3:]])

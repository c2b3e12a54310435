"""Picks the captions that the translator doubts most, for the corpus's next round.

    python -m training.corpus_round BUNDLE COUNT DATA_DIR...

They are the captioner's own output on training photos, one a line.
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from model.captioner import Captioner
from model.translator import OURS, Translator
from model.vocabulary import words
from training.features import extract
from training.parallel_text import our_corpus
from training.photo_sets import read_photos
from training.pictures import Picture


def main(bundle: str, count: int, data: Sequence[Path]) -> None:
    captioner, translator = Captioner(bundle, 1), Translator()
    photos = [photo.path for folder in data for photo in read_photos(folder, "train")]
    photos = random.Random(count).sample(photos, min(len(photos), count))
    captions = {
        " ".join(words(caption.text))
        for features in extract(str(captioner.manifest.encoder), [*map(Picture, photos)])
        for caption in captioner.captions(features.astype(np.float32))
    }
    captions -= {" ".join(words(english)) for english, _ in our_corpus()}

    def trust(caption: str) -> tuple[bool, float]:
        greedy = translator.translate(caption, OURS[:1])
        return not (greedy.unknown or greedy.faults), greedy.chance

    print(*sorted(sorted(captions, key=trust)[:count]), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), [Path(path) for path in sys.argv[3:]])

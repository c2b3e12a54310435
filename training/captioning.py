"""Trains a captioner, from captioned photos to a bundle."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from model.vocabulary import SPECIAL, Vocabulary
from training.examples import LONGEST, Example, lessons
from training.features import extract
from training.fitting import fit
from training.networks.lstm import BidirectionalLstm
from training.networks.transformer import PhotoReader, Transformer
from training.photo_sets import CaptionedPhoto, DataError, read_photos
from training.pictures import Picture
from training.recipes import TextRecipe
from training.runs import begin_run, export

CAPTIONS_FOR_A_COUNT = 4000  # a small data set keeps rarer words, or it would have none


def train_captioner(recipe: TextRecipe, data: Sequence[Path], folder: Path) -> Path:
    sets = [read_photos(path, "train") for path in data]
    photos = [photo for found in sets for photo in found]
    dev_photos = [photo for path in data for photo in read_photos(path, "dev")]
    captions = [caption for photo in photos for caption in photo.captions]
    pictures, dev_pictures = ([Picture(p.path) for p in part] for part in (photos, dev_photos))
    bundle = begin_run(folder, recipe, [*captions, *(picture.digest for picture in pictures)])

    least = min(recipe.least_count, 1 + len(captions) // CAPTIONS_FOR_A_COUNT)
    vocabulary = Vocabulary.count(captions, least)
    train = _examples(photos, pictures, vocabulary, recipe)
    dev = _examples(dev_photos, dev_pictures, vocabulary, recipe)
    if not train or not dev or len(vocabulary) == len(SPECIAL):
        raise DataError(f"Too few captions of at most {LONGEST} words to train on.")

    sample = np.stack(
        [example.source for example in train[:: 1 + len(train) // 2000]], dtype=np.float32
    )
    mean, deviation = sample.mean(axis=0), sample.std(axis=0)
    deviation += 0.1 * deviation.mean() + 1e-3  # a nearly constant feature must not be blown up
    if recipe.network == "lstm":
        network = reader = BidirectionalLstm(
            mean, deviation, len(vocabulary), recipe.width, recipe.dropout
        )
    else:
        reader = PhotoReader(mean, deviation, recipe.width, recipe.dropout)
        network = Transformer(reader, len(vocabulary), recipe.width, recipe.depth, recipe.dropout)

    history = fit(network, *lessons(lambda _: train, dev, recipe), recipe, folder)
    reader.deviation /= recipe.photo_gain
    vocabulary.save(bundle)
    sources = [
        f"{path.resolve().name}: {len(found)} photos"
        for path, found in zip(data, sets, strict=True)
    ]
    export(network, recipe, history, dev, sources, bundle)
    return bundle


def _examples(
    photos: Sequence[CaptionedPhoto],
    pictures: Sequence[Picture],
    vocabulary: Vocabulary,
    recipe: TextRecipe,
) -> list[Example]:
    examples = []
    features = extract(str(recipe.encoder), pictures)
    for photo, source in zip(photos, features, strict=True):
        sentences = [s for s in map(vocabulary.encode, photo.captions) if len(s) <= LONGEST]
        if recipe.network == "lstm":  # its state cannot be cleared between packed sentences
            examples += [Example(source, [sentence]) for sentence in sentences]
        elif sentences:
            examples.append(Example(source, sentences))
    return examples

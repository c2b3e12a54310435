"""Trains the translator, from Multi30k and our own corpus to a bundle."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from model.translator import LITERAL_STYLE, OUR_STYLE
from model.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from training.examples import LONGEST, Example, lessons
from training.fitting import fit, read_history
from training.lexicon import learn_lexicon, save_lexicon
from training.networks.transformer import TextReader, Transformer
from training.parallel_text import Pair, multi30k, our_corpus, split_dev
from training.recipes import TextRecipe
from training.runs import begin_run, export

PIECES = 5000
READER_DEPTH = 3
OUR_EPOCHS = 0.3  # the last share of the epochs, which sees only a third of Multi30k


def train_translator(recipe: TextRecipe, data: Sequence[Path], folder: Path) -> Path:
    ours, our_dev = split_dev(our_corpus(), 50)
    literal, literal_dev = split_dev([pair for path in data for pair in multi30k(path)], 100)
    bundle = begin_run(folder, recipe, (text for pair in ours + literal for text in pair))

    # Our corpus counts twice: each of its words is kept, and it shapes the pieces.
    weighted = 2 * ours + literal
    vocabulary = Vocabulary.count((english for english, _ in weighted), recipe.least_count)
    if not read_history(folder):  # a resumed network must meet the same pieces
        (bundle / "pieces.model").write_bytes(_pieces([text for _, text in weighted]))
    pieces = SentencePieceProcessor(str(bundle / "pieces.model"))

    def examples(pairs: Sequence[Pair], style: int) -> list[Example]:
        encoded = (([style, *vocabulary.encode(en)], pieces.encode(uk)) for en, uk in pairs)
        return [Example(np.array(s), [t]) for s, t in encoded if max(len(s), len(t)) <= LONGEST]

    our_examples, literal_examples = examples(ours, OUR_STYLE), examples(literal, LITERAL_STYLE)

    corrected, _ = split_dev(our_corpus("corrected-*.tsv"), 50)
    our_examples += 2 * examples(corrected, OUR_STYLE)  # what an earlier translator got wrong

    def train(epoch: int) -> list[Example]:
        late = epoch >= (1 - OUR_EPOCHS) * recipe.epochs
        return our_examples + (literal_examples[epoch % 3 :: 3] if late else literal_examples)

    reader = TextReader(len(vocabulary), recipe.width, READER_DEPTH, recipe.dropout)
    network = Transformer(reader, len(pieces), recipe.width, recipe.depth, recipe.dropout)
    dev = examples(our_dev, OUR_STYLE) + examples(literal_dev, LITERAL_STYLE)
    history = fit(network, *lessons(train, dev, recipe), recipe, folder)

    vocabulary.save(bundle)
    save_lexicon(learn_lexicon(ours), bundle)
    sources = [
        f"Opys corpus (model-labelled): {len(ours)} pairs",
        f"Multi30k-uk: {len(literal)} pairs",
    ]
    export(network, recipe, history, dev, sources, bundle)
    return bundle


def _pieces(texts: Sequence[str]) -> bytes:
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        vocab_size=PIECES,
        hard_vocab_limit=False,
        character_coverage=1.0,
        split_by_unicode_script=False,  # keeps м’яч whole
        pad_id=PAD,
        unk_id=UNKNOWN,
        bos_id=START,
        eos_id=END,
        minloglevel=2,
    )
    return model.getvalue()

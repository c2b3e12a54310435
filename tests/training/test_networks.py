import keras
import numpy as np
import pytest

from model.bundle import Decoder
from model.vocabulary import START
from training.examples import Example, tensors
from training.networks.lstm import BidirectionalLstm
from training.networks.transformer import PhotoReader, TextReader, Transformer
from training.runs import graphs

SIZE = 30


def build(name):
    keras.utils.set_random_seed(1)
    rng = np.random.default_rng(1)
    source = rng.normal(size=(1 if name == "lstm" else 5, 16)).astype(np.float32)
    mean, deviation = rng.normal(size=source.shape), rng.uniform(0.5, 2, source.shape)
    if name == "lstm":
        network = BidirectionalLstm(mean, deviation, SIZE, 24, 0.5)
    elif name == "transformer":
        network = Transformer(PhotoReader(mean, deviation, 64, 0.1), SIZE, 64, 2, 0.1)
    else:
        source = np.array([2, 9, 4, 17])
        network = Transformer(TextReader(SIZE, 64, 2, 0.1), SIZE, 64, 2, 0.1)
    logits(network, source, [4])
    for weight in network.trainable_weights:  # so that biases and gains are not trivial
        weight.assign(weight + rng.normal(0, 0.1, weight.shape).astype(np.float32))
    return network, source


def logits(network, source, *sentences):
    return network(tensors([Example(source, sentences)])[0]).numpy()


NETWORKS = pytest.mark.parametrize("name", ["lstm", "transformer", "translator"])


@NETWORKS
def test_no_prediction_sees_its_word_or_a_later_one(name):
    network, source = build(name)
    one, other = (logits(network, source, [5, 6, *rest]) for rest in ([7, 8, 9], [20, 21, 22]))
    np.testing.assert_allclose(one[:3], other[:3], atol=1e-5)  # row 2 predicts the first change
    assert np.abs(one[3] - other[3]).max() > 1e-2


def test_all_prefixes_at_once_equal_keras_layers_on_each_prefix_alone():
    network, source = build("lstm")
    sentence = [5, 6, 7, 8]
    together = logits(network, source, sentence)
    photo = network.photo((source[None] - network.mean) / network.deviation)
    for length in range(len(sentence) + 1):
        words = network.words(network.lstm(network.embed(np.array([[START, *sentence[:length]]]))))
        states = network.both(words + photo).numpy()
        ends = np.concatenate([states[:, -1, :24], states[:, 0, 24:]], axis=1)
        np.testing.assert_allclose(together[length], network.next_word(ends)[0], atol=1e-4)


def test_sentences_packed_in_one_row_are_blind_to_each_other():
    network, source = build("transformer")
    apart = np.concatenate([logits(network, source, s) for s in ([5, 6, 7], [8, 9])])
    np.testing.assert_allclose(logits(network, source, [5, 6, 7], [8, 9]), apart, atol=1e-4)


@NETWORKS
def test_exported_graphs_match_keras_while_beams_swap_places(name):
    network, source = build(name)
    step = Decoder(*graphs(network, quantised=False)).begin(source)
    beams = [[]]
    step(np.array([START]), np.array([0]))
    for tokens, parents in [([5, 6], [0, 0]), ([7, 8, 9], [1, 0, 1]), ([10, 11], [2, 1])]:
        beams = [[*beams[parent], token] for token, parent in zip(tokens, parents, strict=True)]
        expected = keras.ops.log_softmax(
            np.stack([logits(network, source, beam)[-1] for beam in beams])
        )
        np.testing.assert_allclose(step(np.array(tokens), np.array(parents)), expected, atol=1e-3)

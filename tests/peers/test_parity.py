"""Each encoder against its publisher's own implementation. Needs the `peers` extra."""

import numpy as np
import pytest

from model import dinov2, siglip
from model.encoders import ENCODERS, Encoder, pixels
from model.graph import open_session
from model.naming import Namer, unit
from tests.pictures import photo

torch = pytest.importorskip("torch", reason="the peers extra is not installed")
timm = pytest.importorskip("timm")
transformers = pytest.importorskip("transformers")

PHOTOS = [photo(name) for name in ("chelsea", "coffee", "astronaut")]


@pytest.fixture(scope="module")
def google():
    source = ENCODERS["siglip-b16"]
    return transformers.SiglipModel.from_pretrained(
        source.repo, revision=source.revision
    ).requires_grad_(False)


def channels_first(image, side):
    return torch.from_numpy(pixels(image, side)).permute(2, 0, 1)[None]


def test_inception_agrees_with_timm():
    source = ENCODERS["inception-v3"]
    theirs = timm.create_model(
        f"hf-hub:{source.repo}@{source.revision}", pretrained=True, num_classes=0
    ).eval()
    assert theirs.pretrained_cfg["mean"][0] == theirs.pretrained_cfg["std"][0] == 0.5
    ours = Encoder("inception-v3", 2)
    for image in PHOTOS:
        expected = theirs(channels_first(image, 299)).detach().numpy()[0]
        assert unit(ours(image)[0]) @ unit(expected) > 0.9999


def test_siglip_agrees_with_transformers(google):
    exact = open_session(
        siglip.image_tower(ENCODERS["siglip-b16"].weights(), None, {})[0].serialise(), 2
    )
    served = Encoder("siglip-b16", 2)
    for image in PHOTOS:
        theirs = google.vision_model(channels_first(image, 224))
        expected = unit(torch.cat([theirs.pooler_output, theirs.last_hidden_state[0]]).numpy())
        found = unit(exact.run(None, {"pixels": pixels(image, 224)})[0])
        assert (found * expected).sum(axis=1).min() > 0.999
        assert unit(served(image)[0]) @ expected[0] > 0.96


def test_dinov2_agrees_with_transformers():
    source = ENCODERS["dinov2-b14"]
    meta = transformers.AutoModel.from_pretrained(source.repo, revision=source.revision)
    processor = transformers.AutoImageProcessor.from_pretrained(
        source.repo, revision=source.revision, do_resize=False, do_center_crop=False
    )
    exact = open_session(dinov2.image_tower(source.weights(), None)[0].serialise(), 2)
    served = Encoder("dinov2-b14", 2)
    for image in (image.resize((196, 196)) for image in PHOTOS):
        tokens = meta(**processor(image, return_tensors="pt")).last_hidden_state[0].detach()
        expected = unit(torch.cat([tokens[0], tokens[1:].mean(0)]).numpy())
        assert unit(exact.run(None, {"pixels": pixels(image, 196)})[0][0]) @ expected > 0.999
        assert unit(served(image)[0]) @ expected > 0.96


def test_shipped_text_vectors_agree_with_transformers(google):
    source, namer = ENCODERS["siglip-b16"], Namer()
    tokenizer = transformers.AutoTokenizer.from_pretrained(source.repo, revision=source.revision)
    rows = range(0, len(namer.things), 150)
    texts = [f"a photo of {namer.things[row].en}" for row in rows]
    pieces = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt").input_ids
    likeness = unit(google.text_model(pieces).pooler_output.numpy()) @ namer.vectors[rows].T
    assert (likeness.argmax(axis=1) == np.arange(len(rows))).all()
    assert likeness.diagonal().mean() > 0.96

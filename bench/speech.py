"""Can the voice be understood, and how fast is it made? Whisper-small is the listener.

    python -m bench.speech CAPTIONS_JSONL

The file is one that `opys evaluate` wrote, and OPYS_VOICE picks the voice. Needs the `peers` extra.
"""

import json
import re
import sys
import time
from pathlib import Path

import jiwer
import numpy as np
import torch
import transformers

from app.settings import Settings
from app.speech import Speaker
from app.speech.sound import decode
from bench.timing import show
from model.graph import Array

REPO, REVISION = "openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d"
CAPTIONS = 30


def letters(text: str) -> str:
    return " ".join(re.sub(r"[^\w ]", "", text.lower().replace("-", " ").replace("ʼ", "")).split())


def at_16_khz(samples: Array, sample_rate: int) -> Array:
    return (
        np.fft.irfft(np.fft.rfft(samples), len(samples) * 16000 // sample_rate)
        * 16000
        / sample_rate
    )


def main(path: Path, settings: Settings) -> None:
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    captions = list(dict.fromkeys(row["caption"] for row in rows if row["caption"]))[:CAPTIONS]
    speaker, began = Speaker(settings), time.perf_counter()
    files = [speaker.speak(caption).audio for caption in captions]
    making = time.perf_counter() - began
    sounds = [at_16_khz(sound.samples, sound.sample_rate) for sound in map(decode, files)]

    processor = transformers.WhisperProcessor.from_pretrained(REPO, revision=REVISION)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(REPO, revision=REVISION)
    features = processor(sounds, sampling_rate=16000, return_tensors="pt").input_features
    with torch.inference_mode():
        said = model.generate(features, language="uk", task="transcribe", max_new_tokens=80)
    heard = processor.batch_decode(said, skip_special_tokens=True)
    for caption, text in zip(captions, heard, strict=True):
        if letters(caption) != letters(text):
            print(caption, "→", text)
    show(
        settings.voice,
        {
            "characters misheard, %": 100
            * jiwer.cer(list(map(letters, captions)), list(map(letters, heard))),
            "time to make / length": making / (sum(map(len, sounds)) / 16000),
        },
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Settings())

"""`POST /caption` beside SmolVLM-256M-Instruct at its fastest, for speed and for captions.

    python -m bench.smolvlm DATA_DIR PHOTOS

Needs the `peers` extra and Java.
"""

import io
import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import requests
import torch
import transformers
from PIL import Image

from bench.servers import serving
from bench.timing import medians, race, show
from training.evaluation import score_captions
from training.photo_sets import read_photos

REPO, REVISION = "HuggingFaceTB/SmolVLM-256M-Instruct", "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
PROMPT = "Write a short caption for this image."
PREAMBLE = re.compile(
    r"^\s*(in (this|the)( \w+ of the)? (image|picture),? )?"
    r"((we|i) can see|there (is|are)|(this|the) image (shows|depicts))?\s*",
    re.IGNORECASE,
)


def smolvlm(dtype: torch.dtype) -> Callable[[bytes], str]:
    """One 512-pixel tile, greedy search, one sentence."""
    processor = transformers.AutoProcessor.from_pretrained(
        REPO, revision=REVISION, do_image_splitting=False, size={"longest_edge": 512}
    )
    model = transformers.AutoModelForImageTextToText.from_pretrained(
        REPO, revision=REVISION, dtype=dtype
    )
    message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}
    prompt = processor.apply_chat_template([message], add_generation_prompt=True)
    ends = [
        processor.tokenizer.convert_tokens_to_ids(token) for token in (".", "<end_of_utterance>")
    ]

    def caption(data: bytes) -> str:
        photo = Image.open(io.BytesIO(data)).convert("RGB")
        inputs = processor(text=prompt, images=[photo], return_tensors="pt").to(dtype)
        with torch.inference_mode():
            said = model.generate(**inputs, max_new_tokens=30, do_sample=False, eos_token_id=ends)
        text = processor.decode(said[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return PREAMBLE.sub("", text)

    return caption


def fastest_smolvlm(files: list[bytes]) -> tuple[str, Callable[[bytes], str]]:
    peers = {str(dtype): smolvlm(dtype) for dtype in (torch.float32, torch.bfloat16)}
    trial = medians(race(peers, files[:3]))
    fastest = min(trial, key=trial.__getitem__)
    return fastest, peers[fastest]


def main(folder: Path, count: int) -> None:
    photos = read_photos(folder, "test")[:count]
    files = [photo.path.read_bytes() for photo in photos]
    fastest, peer = fastest_smolvlm(files)

    said: dict[str, dict[bytes, str]] = {"SmolVLM": {}, "Opys": {}}
    with serving() as (url, _), requests.Session() as http:

        def theirs(data: bytes) -> None:
            said["SmolVLM"][data] = peer(data)

        def ours(data: bytes) -> None:
            said["Opys"][data] = (
                http.post(f"{url}/caption?audio=false", data).json()["caption_en"] or ""
            )

        times = race({"SmolVLM": theirs, "Opys": ours}, files)

    for name, average in (("median", statistics.median), ("mean", statistics.mean)):
        ms = {rival: float(average(values)) for rival, values in times.items()}
        show(f"{name} ms, peer in {fastest}", {**ms, "ratio": ms["SmolVLM"] / ms["Opys"]})
    for rival, captions in said.items():
        show(rival, score_captions(photos, [captions[data] for data in files]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))

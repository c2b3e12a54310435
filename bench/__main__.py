"""Every feature through the page, the API and the CLI, on small and large input, beside its peer.

    python -m bench COCO_DIR

Needs the `peers` extra and Chromium.
"""

import io
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import requests
import torch
import transformers
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from app.speech import rhvoice
from bench.print_samples import sample
from bench.reading import tesseract
from bench.servers import OPYS, serving
from bench.smolvlm import fastest_smolvlm
from bench.timing import medians, race, twelve_megapixels
from model.encoders import ENCODERS
from model.translator import Translator
from training.photo_sets import read_photos

COUNT = 5
Rival = Callable[[bytes], object]

# Resolves when the event has happened on an element, so no polling adds to the time.
WATCH = """([id, event]) => { window.seen = new Promise((done) => {
  const element = document.getElementById(id);
  if (event) return element.addEventListener(event, () => /^blob:/.test(element.src) && done());
  new MutationObserver(() => element.classList.contains("hint") || done())
    .observe(element, { attributes: true });
}); }"""


@dataclass(frozen=True)
class Doors:
    url: str
    page: Page
    folder: Path

    def api(self, path: str) -> Rival:
        return lambda body: requests.post(self.url + path, body, timeout=120).raise_for_status()

    def cli(self, *arguments: str | Path, stdin: bytes = b"") -> None:
        subprocess.run([OPYS, *arguments], input=stdin, capture_output=True, check=True)

    def file(self, data: bytes) -> Path:
        (path := self.folder / "photo.jpg").write_bytes(data)
        return path

    def open(self, path: str, speaker: str = "reader") -> None:
        self.page.goto(self.url + path)
        if path == "/":
            self.page.check(f"[name=speaker][value={speaker}]")

    def choose(self, data: bytes, element: str = "spoken", event: str = "") -> None:
        self.page.evaluate(WATCH, [element, event])
        self.page.set_input_files("#image", self.file(data))
        self.page.evaluate("seen")

    def submit(self, data: bytes) -> None:
        self.page.set_input_files("#image", self.file(data))
        with self.page.expect_navigation():
            self.page.dispatch_event("button.primary", "click")


def publishers_dinov2() -> Rival:
    source = ENCODERS["dinov2-b14"]
    processor = transformers.AutoImageProcessor.from_pretrained(
        source.repo, revision=source.revision
    )
    model = transformers.AutoModel.from_pretrained(source.repo, revision=source.revision)

    def features(data: bytes) -> object:
        with torch.inference_mode():
            return model(**processor(Image.open(io.BytesIO(data)), return_tensors="pt"))

    return features


def rhvoice_program(text: bytes) -> None:
    command = [rhvoice.PROGRAM, "-p", "volodymyr", "-q", "max", "-o", "/dev/stdout"]
    subprocess.run(command, input=text, capture_output=True, check=True)


def contests(
    doors: Doors, folder: Path
) -> Iterator[tuple[str, dict[str, Rival], Sequence[bytes], Sequence[bytes]]]:
    """A feature, its peer and doors, and small and large inputs."""
    chosen = read_photos(folder, "test")[-COUNT:]
    photos = [photo.path.read_bytes() for photo in chosen]
    large = [twelve_megapixels(photo) for photo in photos]
    doors.open("/")
    rivals: dict[str, Rival] = {
        "SmolVLM": fastest_smolvlm(photos)[1],
        "page": doors.choose,
        "API": doors.api("/caption?audio=false"),
        "CLI": lambda data: doors.cli("describe", doors.file(data)),
    }
    yield "caption", rivals, photos, large

    prints = [sample(seed).jpeg for seed in range(2000, 2000 + COUNT)]
    large_prints = [twelve_megapixels(data) for data in prints]
    del rivals["SmolVLM"]
    yield "caption and reading", {"Tesseract": tesseract, **rivals}, prints, large_prints

    rivals = {
        "Tesseract": tesseract,
        "API": doors.api("/caption?audio=false&read=true"),
        "CLI": lambda data: doors.cli("describe", "--read", doors.file(data)),
    }
    yield "reading closely", rivals, prints, large_prints

    doors.open("/", "voice")
    rivals = {
        "page": lambda data: doors.choose(data, "player", "playing"),
        "API": doors.api("/caption"),
        "CLI": lambda d: doors.cli("describe", doors.file(d), "--audio", doors.folder / "a.mp3"),
    }
    yield "caption, spoken", rivals, photos, large

    doors.open("/classes")
    rivals = {
        "DINOv2 in PyTorch": publishers_dinov2(),
        "page": doors.submit,
        "API": doors.api("/classify"),
        "CLI": lambda data: doors.cli("classify", doors.file(data)),
    }
    yield "classify", rivals, photos, large

    english = [photo.captions[0].strip() for photo in chosen]
    lines = [f"{line}\n".encode() for line in english]
    rivals = {"CLI": lambda text: doors.cli("translate", stdin=text)}
    yield "translate (1 line, 1,000)", rivals, lines, [b"".join(lines) * (1000 // COUNT)]

    said = [f"{Translator().translate(line).text} ".encode() for line in english]
    rivals = {
        "RHVoice": rhvoice_program,
        "API": lambda text: doors.api("/speech")(json.dumps({"text": text.decode()}).encode()),
        "CLI": lambda text: doors.cli("speak", text.decode(), "--audio", doors.folder / "a.mp3"),
    }
    yield "speech (1 sentence, 20)", rivals, said, [b"".join(said) * (20 // COUNT)]


def main(folder: Path) -> None:
    with serving() as (url, _), sync_playwright() as driver, tempfile.TemporaryDirectory() as files:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        print("Median ms, and in brackets how many times as fast as the peer.")
        for feature, rivals, *inputs in contests(Doors(url, page, Path(files)), folder):
            for size, given in zip(("small", "large"), inputs, strict=True):
                ms = medians(race(rivals, given))
                peer = next((t for name, t in ms.items() if name not in ("page", "API", "CLI")), 0)
                cells = (f"{n} {t:.0f}" + f" ({peer / t:.1f})" * (peer > 0) for n, t in ms.items())
                print(f"{feature}, {size}:", ", ".join(cells), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

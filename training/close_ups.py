"""Dev photos of single things, spoilt as a blind person's often are: off centre, turned, soft.

    python -m training.close_ups OUT_DIR IMAGENET_SAMPLES_DIR GROCERY_VAL_DIR

docs/trust.md says where the two sources are.
"""

import random
import sys
from pathlib import Path

from PIL import Image, ImageEnhance, ImageFilter

from model.photo import read_photo

FIRST_OBJECT = 398  # ImageNet's classes before this one are animals


def spoil(photo: Image.Image, rng: random.Random) -> Image.Image:
    if rng.random() < 0.4:
        keep = rng.uniform(0.5, 0.8)
        left, top = (rng.uniform(0, 1 - keep) * side for side in photo.size)
        photo = photo.crop((left, top, left + keep * photo.width, top + keep * photo.height))
    if rng.random() < 0.3:
        photo = photo.rotate(rng.choice((90, 180, 270)), expand=True)
    if rng.random() < 0.4:
        photo = photo.filter(ImageFilter.GaussianBlur(rng.uniform(0.002, 0.008) * min(photo.size)))
    if rng.random() < 0.3:
        photo = ImageEnhance.Brightness(photo).enhance(rng.choice((0.4, 0.6, 1.6)))
    return photo


def main(out: Path, imagenet: Path, grocery: Path) -> None:
    classes = sorted(imagenet.glob("*.JPEG"))
    groceries = sorted(grocery.rglob("*.jpg"))[::2]
    out.mkdir(parents=True, exist_ok=True)
    for path in (*classes[:FIRST_OBJECT:6], *classes[FIRST_OBJECT:], *groceries):
        photo = spoil(read_photo(path.read_bytes()), random.Random(path.name))
        photo.save(out / f"{path.stem}.jpg", quality=85)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

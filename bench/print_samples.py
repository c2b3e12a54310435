"""Labels, receipts, signs and screens, rendered and then degraded as a phone would."""

import io
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

FONTS = [
    path
    for name in (
        "DejaVuSans",
        "DejaVuSans-Bold",
        "DejaVuSerif",
        "DejaVuSansMono",
        "LiberationSans-Regular",
        "LiberationSerif-Bold",
        "LiberationMono-Regular",
    )
    for path in sorted(Path("/usr/share/fonts").rglob(f"{name}.ttf"))[:1]
]
PHRASES = {
    "uk": (
        "Молоко пастеризоване|Вжити до {d}|Маса нетто {n} г|Зберігати в холодильнику|СУМА {p} грн|"
        "Хліб житній {p}|Дякуємо за покупку|ОБЕРЕЖНО СХОДИ|Вхід з двору|Аптека працює щодня|"
        "Введіть пароль|Немає з’єднання з мережею|Склад: борошно, цукор, олія|Шампунь для волосся|"
        "Каса номер {n}|Гречана крупа|Перерва на обід|СМЕТАНА|Решта {p}|Оновлення завершено|"
        "Берегти від дітей|Вулиця Садова, {n}|Сік яблучний|Залишок на рахунку {p}|Чай Green Hill"
    ),
    "en": (
        "Keep refrigerated|Best before {d}|Net weight {n} g|TOTAL {p}|Thank you for shopping|"
        "Enter your password|Emergency exit only|Shake well before use|Tomato soup|Model No {n}|"
        "Update complete|Cook for {n} seconds|Wash at low temperature|Cash {p}|NO PARKING|"
        "Orange juice|Battery is low|Contains milk and nuts|Serial number {n}|Open every day"
    ),
}
# (ink, ground, lines, the size of the letters)
STYLES = {
    "receipt": ((60, 60, 70), (235, 232, 225), 7, 24),
    "label": ((25, 40, 110), (245, 225, 170), 4, 36),
    "sign": ((250, 250, 250), (20, 70, 150), 2, 58),
    "screen": ((225, 230, 240), (25, 28, 35), 5, 28),
}


@dataclass(frozen=True)
class Sample:
    jpeg: bytes
    phrases: list[str]  # in reading order


def render(phrases: list[str], style: str, font: Path) -> Image.Image:
    ink, ground, _, size = STYLES[style]
    face, text = ImageFont.truetype(font, size), "\n".join(phrases)
    width = int(max(map(face.getlength, phrases))) + 3 * size
    card = Image.new("RGB", (width, int(size * (1.6 * len(phrases) + 2))), ground)
    ImageDraw.Draw(card).multiline_text((1.5 * size, size), text, ink, face, spacing=0.6 * size)
    return card


def sample(seed: int) -> Sample:
    rng, noise = random.Random(seed), np.random.default_rng(seed)
    style = list(STYLES)[seed % len(STYLES)]
    phrases = [
        phrase.format(
            d=f"{rng.randint(10, 28)}.0{rng.randint(1, 9)}.2027",
            n=rng.randint(12, 950),
            p=f"{rng.randint(5, 499)}.{rng.randint(10, 99)}",
        )
        for phrase in rng.sample(
            PHRASES["en" if seed % 3 == 0 else "uk"].split("|"), STYLES[style][2]
        )
    ]
    card = render(phrases, style, rng.choice(FONTS)).convert("RGBA")
    lean = (1, rng.uniform(-0.08, 0.08), 0, 0, 1, 0, rng.uniform(0, 2e-4), rng.uniform(0, 2e-4))
    card = card.transform(
        (card.width * 5 // 4, card.height * 5 // 4),
        Image.Transform.PERSPECTIVE,
        lean,
        Image.Resampling.BICUBIC,
    )
    card = card.crop(card.getbbox()).rotate(
        rng.uniform(-20, 20), Image.Resampling.BICUBIC, expand=True
    )
    card.thumbnail((1200, 900))

    table = Image.fromarray(noise.integers(50, 170, (6, 8, 3), np.uint8))
    photo = table.resize((1280, 960), Image.Resampling.BICUBIC)
    photo.paste(card, ((1280 - card.width) // 2, (960 - card.height) // 2), card)
    photo = photo.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 1.7)))
    shade = np.linspace(rng.uniform(0.45, 1), rng.uniform(0.7, 1.05), 1280)[:, None]
    pixels = np.asarray(photo) * shade + noise.normal(0, rng.uniform(2, 7), (960, 1280, 1))
    file = io.BytesIO()
    turned = np.rot90(pixels.clip(0, 255).astype(np.uint8), rng.randrange(4))
    Image.fromarray(turned).save(file, "JPEG", quality=rng.randint(55, 85))
    return Sample(file.getvalue(), phrases)

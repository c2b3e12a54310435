"""Pictures that are not photos."""

import io

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from bench.print_samples import FONTS

LINES = [
    "Шановні мешканці нашого будинку!",
    "У середу з дев’ятої до п’ятнадцятої години",
    "не буде холодної води через ремонт мережі.",
    "Просимо заздалегідь зробити запас води",
    "і перекрити крани у своїх квартирах.",
    "Перепрошуємо за тимчасові незручності.",
]


def font(size):
    return ImageFont.truetype(FONTS[0], size)


def document():
    page = Image.new("RGB", (1240, 1754), "white")
    ImageDraw.Draw(page).multiline_text(
        (150, 180), "\n".join([*LINES, ""] * 3), "black", font(36), spacing=28
    )
    return page


def screenshot():
    screen = Image.new("RGB", (720, 1440), "#f2f2f7")
    draw = ImageDraw.Draw(screen)
    draw.text((30, 14), "9:41", "black", font(26))
    draw.rounded_rectangle((640, 18, 690, 42), 6, "black")
    draw.text((30, 90), "Налаштування", "black", font(54))
    for i, name in enumerate(
        ["Мережа", "Сповіщення", "Звуки", "Дисплей", "Батарея", "Безпека", "Оновлення"]
    ):
        top = 210 + 130 * i
        draw.rounded_rectangle((24, top, 696, top + 110), 18, "white")
        draw.rounded_rectangle(
            (44, top + 25, 104, top + 85), 14, ("#007aff", "#ff3b30", "#34c759")[i % 3]
        )
        draw.text((130, top + 34), name, "black", font(34))
        draw.rounded_rectangle((580, top + 32, 670, top + 80), 24, "#34c759")
        draw.ellipse((624, top + 34, 668, top + 78), "white")
    return screen


def chart():
    figure, file = Figure(), io.BytesIO()
    axes = figure.subplots()
    axes.bar(["2023", "2024", "2025", "2026"], np.array([3, 7, 5, 9]))
    axes.set_title("Sales by year")
    figure.savefig(file)
    return Image.open(file).convert("RGB")


def drawing():
    sheet = Image.new("RGB", (800, 600), "white")
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((250, 280, 550, 520), "#ffd98a", "black", 6)
    draw.polygon([(220, 280), (400, 120), (580, 280)], "#d9412f", "black", 6)
    draw.rectangle((440, 390, 510, 520), "#7a4a21", "black", 6)
    draw.rectangle((290, 330, 380, 420), "#9ad7ff", "black", 6)
    draw.ellipse((640, 40, 750, 150), "yellow", "black", 6)
    return sheet

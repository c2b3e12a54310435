"""Writes out what voices get wrong: numbers, prices, dates, measures and apostrophes."""

import re
import unicodedata

from num2words import num2words

SPEAKABLE = "0-9A-Za-zА-яЁёЄєІіЇїҐґ"  # a voice passes over a word with any other letter

# The forms after 1, after 2 to 4, and after 5; and whether the word is feminine.
UNITS = {
    "грн": ("гривня", "гривні", "гривень", True),
    "коп": ("копійка", "копійки", "копійок", True),
    "$": ("долар", "долари", "доларів", False),
    "цент": ("цент", "центи", "центів", False),
    "€": ("євро", "євро", "євро", False),
    "%": ("відсоток", "відсотки", "відсотків", False),
    "кг": ("кілограм", "кілограми", "кілограмів", False),
    "мг": ("міліграм", "міліграми", "міліграмів", False),
    "г": ("грам", "грами", "грамів", False),
    "мл": ("мілілітр", "мілілітри", "мілілітрів", False),
    "л": ("літр", "літри", "літрів", False),
    "км": ("кілометр", "кілометри", "кілометрів", False),
    "см": ("сантиметр", "сантиметри", "сантиметрів", False),
    "мм": ("міліметр", "міліметри", "міліметрів", False),
    "шт": ("штука", "штуки", "штук", True),
    "ккал": ("кілокалорія", "кілокалорії", "кілокалорій", True),
    "°c": ("градус", "градуси", "градусів", False),
}
SAME_UNIT = {"₴": "грн", "uah": "грн", "kg": "кг", "mg": "мг", "ml": "мл", "°с": "°c"}
SMALL_COIN = {"грн": "коп", "$": "цент", "€": "цент"}
MONTHS = (
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня".split()
)
LATIN = dict(
    zip(
        "sch sh ch zh kh ph th ee oo ck ya yu "
        "a b c d e f g h i j k l m n o p q r s t u v w x y z".split(),
        "ск ш ч ж х ф т і у к я ю а б к д е ф ґ г і дж к л м н о п к р с т у в в кс і з".split(),
        strict=True,
    )
)

# "1 500 мг" is one number, but "Омега-3 500 мг" and "№10 500 мг" are two.
_GROUPED = r"(?<!\w)(?<![^\W\d]-)(?<!номер )[1-9]\d{0,2}(?: \d{3}){1,2}"
_AMOUNT = rf"({_GROUPED}|\d{{1,9}})(?:[.,](\d{{1,3}}))?"
_UNIT = "|".join(map(re.escape, sorted({*UNITS, *SAME_UNIT}, key=len, reverse=True)))
# A year of two digits counts only after a preposition, such as the "до" of an expiry date.
_DATE = (
    r"(?i)(\b(?:до|від|з|із|після)[:.,]? *)?(?<![\d.])(0?[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])\."
    r"((?:19|20)\d\d|(?(1)(?!00)\d\d|(?!)))\b(?: ?(?:року\b|р\b))?"
)


def pronounceable(text: str) -> str:
    text = re.sub(r"(?<=\w)['ʼ`‘](?=[яюєї])", "’", text, flags=re.IGNORECASE)
    text = re.sub(rf"[^\W_{SPEAKABLE}]", _plain_letter, text)
    text = "".join(c if c.isprintable() else " " for c in re.sub(r"(?<=\w) *\n", ". ", text))
    text = re.sub(_DATE, lambda found: _date(found) if found[1] else found[0], text)
    # Among Latin words alone, the English voice reads the numbers.
    parts = re.split(r"(?<=[.!?:])\s+", text)
    return " ".join(
        p if re.search("[a-zA-Z]{3}", p) and not re.search("[а-яА-Я]", p) else _numbers(p)
        for p in parts
    )


def _plain_letter(found: re.Match[str]) -> str:
    """é as e; a letter of another script as a pause."""
    plain = unicodedata.normalize("NFD", found[0])[0]
    return plain if plain.isascii() else " "


def cyrillic(text: str) -> str:
    """Small Latin letters roughly as they sound, for a voice that has no others."""
    return re.sub("|".join(LATIN), lambda found: LATIN[found[0]], _numbers(text))


def _numbers(text: str) -> str:
    text = re.sub(_DATE, _date, text)
    text = re.sub(r"(?<!\S)[-−](?=\d)", "мінус ", text).replace("№ ", "№").replace("№", "номер ")
    text = re.sub(rf"([$€₴]) ?({_AMOUNT})", r"\2 \1", text)
    text = re.sub(rf"(?<![\d.,]){_AMOUNT} ?({_UNIT})(?!\w)", _measure, text, flags=re.IGNORECASE)
    text = re.sub(rf"{_GROUPED}(?=[.,]\d\d\b)", lambda found: found[0].replace(" ", ""), text)
    text = re.sub(r"(?<=\d)[.,](?=\d)", " кома ", text)
    return (
        re.sub(r"[0-9]+", lambda found: f" {_number(found[0])} ", text).replace("  ", " ").strip()
    )


def _number(digits: str, *, feminine: bool = False) -> str:
    """Long numbers and those with a leading zero are codes: they are read digit by digit."""
    if len(digits) > 6 or (len(digits) > 1 and digits[0] == "0"):
        return " ".join(num2words(int(digit), lang="uk") for digit in digits)
    return _cardinal(int(digits), feminine=feminine)


def _cardinal(count: int, *, feminine: bool) -> str:
    gender = "feminine" if feminine else "masculine"
    return str(num2words(count, lang="uk", gender=gender)).replace("'", "’")


def _counted(count: int, unit: str) -> str:
    one, few, many, feminine = UNITS[unit]
    teen = 11 <= count % 100 <= 14
    name = many if teen else {1: one, 2: few, 3: few, 4: few}.get(count % 10, many)
    return f"{_cardinal(count, feminine=feminine)} {name}"


def _measure(found: re.Match[str]) -> str:
    whole, fraction, unit = int(found[1].replace(" ", "")), found[2] or "", found[3].lower()
    unit = SAME_UNIT.get(unit, unit)
    if unit in SMALL_COIN and len(fraction) < 3:
        coins = int(fraction.ljust(2, "0"))
        return _counted(whole, unit) + (f" {_counted(coins, SMALL_COIN[unit])}" if coins else "")
    if not fraction:
        return _counted(whole, unit)
    one, few, _, feminine = UNITS[unit]
    genitive = few if feminine or one == few else f"{few[:-1]}а"
    return f"{_cardinal(whole, feminine=False)} кома {_number(fraction)} {genitive}"


def _date(found: re.Match[str]) -> str:
    day, year = (
        num2words(int(found[i]), lang="uk", to="ordinal").replace("'", "’") for i in (2, 4)
    )
    if found[1]:
        day = f"{found[1].rstrip(':., ')} {_genitive(day)}"
    else:
        day = re.sub("ий$", "е", re.sub("ій$", "є", day))
    return f"{day} {MONTHS[int(found[3]) - 1]} {_genitive(year)} року"


def _genitive(ordinal: str) -> str:
    return re.sub("ий$", "ого", re.sub("ій$", "ього", ordinal))

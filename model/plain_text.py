"""Users' text, made safe to show in a terminal or a spreadsheet."""


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def cell(value: object) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    text = "\n".join(map(printable, ("" if value is None else str(value)).split("\n")))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", "'")) else text

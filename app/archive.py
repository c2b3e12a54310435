"""Rows of results as JSON Lines or CSV, and a file of them that a later run goes on with."""

import contextlib
import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from app.batch import Row
from model.plain_text import cell


class ArchiveError(ValueError):
    """The file holds something other than rows like these."""


class JsonLines:
    header, opening, ending = "", b'{"file": ', b"\n"

    def __init__(self, columns: Sequence[str]) -> None:
        self._first = columns[0]

    def line(self, row: Row) -> str:
        return json.dumps(row, ensure_ascii=False) + "\n"

    def key(self, file: str) -> str:
        return file

    def read_key(self, line: str) -> str:
        row = json.loads(line)
        if "error" not in row and self._first not in row:
            raise ValueError("a row of another command")
        return str(row["file"])


class Csv:
    ending = b"\r\n"  # a cell may hold a line feed, but never this

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = ("file", *columns, "error")
        # Without the mark, Excel reads Ukrainian in a legacy code page.
        self.header = "\ufeff" + ",".join(self._columns) + "\r\n"
        self.opening = self.header.encode()

    def line(self, row: Row) -> str:
        cells = row | {"error": row["error"]["detail"]} if "error" in row else row
        text = io.StringIO()
        csv.writer(text).writerow(cell(cells.get(name)) for name in self._columns)
        return text.getvalue()

    def key(self, file: str) -> str:
        return cell(file)

    def read_key(self, line: str) -> str:
        return next(csv.reader([line]))[0]


def resume(path: Path, form: JsonLines | Csv) -> tuple[BinaryIO, set[str]]:
    """The file, ready for its next row, and the keys of the rows that it has."""
    file = path.open("ab")
    try:
        with path.open("rb") as old:
            if not form.opening.startswith(old.read(len(form.opening))):
                raise ValueError("another format")
            old.seek(0)
            done, whole = set(), 0
            for line in _whole_rows(old, form.ending):
                if whole or not form.header:
                    done.add(form.read_key(line.decode()))
                whole += len(line)
            old.seek(whole)
            if rest := old.read().decode(errors="ignore"):
                with contextlib.suppress(json.JSONDecodeError):  # cut short, unless it is foreign
                    form.read_key(rest)
    except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        file.close()
        raise ArchiveError(f"{path} holds something else. Choose another --out.") from error
    file.truncate(whole)  # drops a row that a crash or a full disk cut short
    if not whole:
        file.write(form.header.encode())
    return file, done


def _whole_rows(lines: Iterable[bytes], ending: bytes) -> Iterator[bytes]:
    row = b""
    for line in lines:
        row += line
        if row.endswith(ending):
            yield row
            row = b""

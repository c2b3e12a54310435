"""Many files through one function, on all cores, in order and in constant memory."""

import mimetypes
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from app.wording import say
from model.graph import cores
from model.photo_files import MAX_BYTES, PhotoError, visible_files

Row = dict[str, Any]
Job = tuple[Path, bool]  # a file, and whether the user named it rather than its folder


def files(paths: Iterable[Path]) -> Iterator[Job]:
    for path in paths:
        if path.is_dir():
            yield from ((file, False) for file in visible_files(path))
        else:
            yield path, True


def rows(jobs: Iterable[Job], work: Callable[[bytes], Row]) -> Iterator[Row | None]:
    """`file` with the work's fields or `error`; None for what a folder holds besides pictures."""
    with ThreadPoolExecutor(cores()) as pool:
        waiting: deque[Future[Row | None]] = deque()
        for job in jobs:
            waiting.append(pool.submit(_row, work, *job))
            if len(waiting) > 16 * cores():  # room for the others to go on past a slow photo
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _row(work: Callable[[bytes], Row], path: Path, named: bool) -> Row | None:
    code: str
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        code, detail = "unreadable_file", say("error.unreadable_file", cause=error.strerror)
    else:
        try:
            return {"file": str(path), **work(data)}
        except PhotoError as error:
            code, detail = error.code, say(f"error.{error.code}")
        meant = named or (mimetypes.guess_type(path)[0] or "").startswith("image/")
        if not meant and code in ("empty_file", "not_an_image", "too_many_bytes"):
            return None
    return {"file": str(path), "error": {"code": code, "detail": detail}}

"""Models that load when they are first asked for, and only once."""

import threading
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from app import memory

T = TypeVar("T")
Names = TypeVarTuple("Names")


def loaded_once(load: Callable[[*Names], T]) -> Callable[[*Names], T]:
    """`functools.cache` would load a model again for each thread that asks meanwhile."""
    lock, models = threading.Lock(), dict[tuple[*Names], T]()

    def model(*names: *Names) -> T:
        if names not in models:  # a loaded model does not wait for another's loading
            with lock:
                if names not in models:
                    with memory.loading():
                        models[names] = load(*names)
        return models[names]

    return model

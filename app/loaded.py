"""Models that load when they are first asked for, and only once."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from app import memory

T = TypeVar("T")


class Loaded(Generic[T]):
    def __init__(self, load: Callable[[str], T]) -> None:
        self._load, self._lock = load, threading.Lock()
        self._models: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self._models:  # a loaded model does not wait for another's loading
            with self._lock:
                if name not in self._models:
                    self._models[name] = self._load(name)
                    memory.give_back()  # loading leaves a freed copy of the weights
        return self._models[name]

"""Keeps a long-lived process near the memory that it really uses. ONNX Runtime needs glibc."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_libc = ctypes.CDLL(None)
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # see mallopt(3)


def share_one_heap() -> None:
    """By default each thread's heap grows to the largest job that the thread ever did."""
    _libc.mallopt(M_ARENA_MAX, 1)
    _libc.mallopt(M_MMAP_THRESHOLD, 3 << 20)  # above the default encoders' largest tensor
    _libc.mallopt(M_TRIM_THRESHOLD, 32 << 20)


def give_back() -> None:
    """Returns freed memory from the middle of the heap too."""
    _libc.malloc_trim(0)


@contextmanager
def loading() -> Iterator[None]:
    """Opening a graph frees a first copy of its weights. In the heap, that would leave holes
    between the lasting ones, which later runs would touch one after the other."""
    _libc.mallopt(M_MMAP_THRESHOLD, 64 << 10)
    try:
        yield
    finally:
        share_one_heap()
        give_back()

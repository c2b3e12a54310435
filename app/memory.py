"""Keeps a long-lived process near the memory that it really uses. ONNX Runtime needs glibc."""

import ctypes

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

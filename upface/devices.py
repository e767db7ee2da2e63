"""Where and how tensors are computed."""

import ctypes
import platform
import re
import zlib

import torch

from upface.errors import UpfaceError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # glibc's malloc.h


def keep_freed_memory() -> None:
    """By default glibc maps and unmaps every large tensor, and the page faults cost more than the arithmetic."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise UpfaceError(f"Unknown device {name!r}. Use auto, cpu or cuda.")
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise UpfaceError(f"Device {name} was asked for, but torch finds no CUDA device. Use device=auto or cpu.")
    if name == "cpu":
        keep_freed_memory()
    return torch.device(name)


def random_stream(*key: object) -> torch.Generator:
    """Randomness that depends on its key alone, so that resumed and sharded runs draw the same numbers."""
    return torch.Generator().manual_seed(zlib.crc32(repr(key).encode()))

"""What the peers that run on PyTorch share."""

import os
import sys
import time
from collections.abc import Callable

import torch

# Without these, glibc hands large tensors back to the kernel at every step, which slows PyTorch.
MALLOC_SETTINGS = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "4000000000"}


def start(threads: int) -> None:
    """Gives PyTorch its fastest settings, which may start the program again."""
    if not MALLOC_SETTINGS.keys() <= os.environ.keys():
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, **MALLOC_SETTINGS})
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)


def calls_a_second(step: Callable[[], object], warm_up_calls: int, seconds: float) -> float:
    for _ in range(warm_up_calls):
        step()
    calls, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        step()
        calls += 1
    return calls / (time.perf_counter() - began)

"""Prints the figures in tests/features/test_wavelet.c, from PyWavelets."""

import warnings

import numpy as np
import pywt

# Order, levels and length. Some rows are shorter than their filter, which PyWavelets warns of.
CASES = [(1, 3, 96), (1, 3, 13), (2, 2, 21), (3, 3, 50), (4, 3, 97), (4, 2, 3), (5, 1, 1), (6, 4, 192)]
warnings.simplefilter("ignore")


def wiggle(count: int) -> np.ndarray:
    t = np.arange(count)
    return 1 + np.sin(t * t)


def digest(values: np.ndarray) -> float:
    """One number that a wrong value, or a value in the wrong place, would change."""
    return float(values @ np.cos(np.arange(len(values))))


for order, levels, length in CASES:
    bands = pywt.wavedec(wiggle(length), f"db{order}", "symmetric", levels)
    ends = np.cumsum([len(band) for band in bands])
    # Coefficients that no row gives, as a network's are.
    row = pywt.waverec(np.split(wiggle(ends[-1]), ends[:-1]), f"db{order}", "symmetric")[:length]
    sizes = ", ".join(str(len(band)) for band in bands)
    print(f"{{{order}, {levels}, {length}, {{{sizes}}}, {digest(np.concatenate(bands)):.6f}, {digest(row):.6f}}},")

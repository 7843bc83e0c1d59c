"""Prints the coefficients in tests/models/test_effects.c, from statsmodels' regression with ARIMA errors."""

from collections.abc import Iterator

import numpy as np
from statsmodels.tsa.statespace.sarimax import SARIMAX

STEPS = 400


def draws(seed: int) -> Iterator[float]:
    """The test's own generator: uniform on [-0.5, 0.5)."""
    while True:
        seed = seed * 48271 % 2147483647
        yield seed / 2147483647 - 0.5


for memory, order in ((0.7, (1, 0, 0)), (1.0, (0, 1, 0))):
    draw, error, price, rows = draws(7), 0.0, 0.0, []
    for _ in range(STEPS):
        price = 0.5 * price + next(draw)
        sale = float(next(draw) > 0.3)
        error = memory * error + next(draw)
        rows.append((50 - 2 * price + 3 * sale + error, price, sale))
    table = np.array(rows)
    fit = SARIMAX(table[:, 0], table[:, 1:], order=order, trend="c").fit(disp=False, maxiter=500)
    print(f"{{{memory}, {fit.params[1]:.4f}, {fit.params[2]:.4f}}}, /* standard errors {fit.bse[1:3].round(3)} */")

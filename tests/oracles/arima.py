"""Prints the table of statsmodels' likelihoods and forecasts in tests/models/test_arima.c."""

from collections.abc import Iterable

import numpy as np
from statsmodels.tsa.statespace.sarimax import SARIMAX

COUNT = 150
STEPS = [0, 4, 29]
GAPS = [40, 41, 42, 77, 120, 148]

# period, d, D, the partial autocorrelations of the four factors, constant, regressors, gaps
CASES = [
    (1, 0, 0, [[0.6, -0.3], [0.4], [], []], 2.0, False, False),
    (1, 2, 0, [[], [0.7, -0.2], [], []], 0.0, False, False),
    (12, 1, 1, [[], [0.4], [], [0.9]], 0.0, False, False),
    (12, 0, 1, [[0.8, 0.1, -0.2], [-0.3], [0.3, -0.2], [0.5]], 0.3, False, False),
    (7, 1, 0, [[0.5, 0.1, 0.1, -0.2, 0.3], [0.2], [0.6], [-0.3, 0.2]], 0.05, True, False),
    (1, 0, 0, [[0.6, -0.3], [0.4], [], []], 2.0, False, True),
    (12, 1, 1, [[0.3], [0.4], [-0.2], [0.6]], 0.0, False, True),
    (4, 0, 1, [[0.7], [0.2, 0.1], [], [0.5]], 0.1, True, True),
]


def coefficients(partials: list[float]) -> np.ndarray:
    found = np.zeros(0)
    for partial in partials:
        found = np.append(found - partial * found[::-1], partial)
    return found


def braces(values: Iterable[object]) -> str:
    return "{" + (", ".join(str(value) for value in values) or "0") + "}"


def row(
    period: int, d: int, seasonal_d: int, partials: list[list[float]], constant: float, regressors: bool, gaps: bool
) -> str:
    t = np.arange(COUNT + STEPS[-1] + 1)
    y = (0.03 * t + np.sin(2 * np.pi * t / 12) + (t * t * 7 % 31) / 20)[:COUNT]
    if gaps:
        y[GAPS] = np.nan
    lost = d + seasonal_d * period
    exog = np.column_stack(
        [t / lost if lost else np.ones(len(t)), np.cos(2 * np.pi * t / 30), np.sin(2 * np.pi * t / 30)]
    )
    p, q, seasonal_p, seasonal_q = orders = [len(factor) for factor in partials]
    seasonal = (seasonal_p, seasonal_d, seasonal_q, period if period > 1 else 0)
    model = SARIMAX(y, exog[:COUNT], (p, d, q), seasonal, concentrate_scale=True, initial_variance=1e8)
    arma = np.concatenate([sign * coefficients(factor) for sign, factor in zip([1, -1, 1, -1], partials, strict=True)])
    result = model.filter(np.r_[constant, 0.5 * regressors, -0.25 * regressors, arma])
    forecasts = result.forecast(STEPS[-1] + 1, exog=exog[COUNT:])[STEPS].round(6)
    form = braces([period, d, seasonal_d, braces(orders), braces(map(braces, partials)), int(constant != 0), constant])
    return braces([form, str(regressors).lower(), str(gaps).lower(), round(result.llf, 6), braces(forecasts)])


for case in CASES:
    print(f"    {row(*case)},")

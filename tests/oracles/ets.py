"""Prints the table in tests/models/test_ets.c: statsmodels' likelihoods and forecasts at fixed parameters."""

from itertools import product

import numpy as np
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

t = np.arange(40)
values = (20 + 0.3 * t) * (1 + 0.2 * np.sin(np.pi * t / 2 + 1)) + np.sin(t * t)
INDICES = {None: [], "add": [3, 2, -4, -1], "mul": [1.15, 1.1, 0.8, 0.95]}

for season, trend, error in product(INDICES, (None, "straight", "damped"), ("add", "mul")):
    model = ETSModel(
        values,
        error=error,
        trend="add" if trend else None,
        damped_trend=trend == "damped",
        seasonal=season,
        seasonal_periods=4 if season else None,
        initialization_method="known",
        initial_level=19,
        initial_trend=0.4 if trend else None,
        initial_seasonal=INDICES[season] or None,
    )
    gains = {"smoothing_level": 0.3, "smoothing_trend": 0.05, "smoothing_seasonal": 0.2, "damping_trend": 0.9}
    result = model.smooth([gains[name] for name in model.param_names])
    ahead = result.forecast(7)
    print(f"{{{result.llf:.9f}, {ahead[0]:.9f}, {ahead[2]:.9f}, {ahead[6]:.9f}}},")

"""Prints the figures in tests/models/test_theta.c, from statsmodels."""

import numpy as np
from statsmodels.tsa.forecasting.theta import ThetaModel

t = np.arange(120)
values = 20 + 0.3 * t + 2 * np.sin(t / 3) + 3 * np.sin(t * t)

# The two differ in the first level, which has faded by the end of these values.
result = ThetaModel(values, deseasonalize=False).fit()
print(f"alpha {result.params['alpha']:.9f}")
for theta in (1, 2, 5):
    ahead = np.asarray(result.forecast(6, theta=theta))
    print(f"{{{theta}, {ahead[0]:.9f}, {ahead[5]:.9f}}},")

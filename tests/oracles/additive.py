"""Prints the minimum, by a general optimiser, of the penalised problem in tests/models/test_additive.c."""

import numpy as np
from scipy.optimize import minimize

DENSE, RIDGE, PENALTY = 4, np.array([3, 0.5, 0, 0]), 0.2

t = np.arange(80)
time = t / 79
ramps = [np.maximum(time - k / 10, 0) for k in range(1, 9)]
columns = np.column_stack([np.cos(t), np.sin(t), np.ones(80), time, *ramps])
values = 2 * np.sin(t) + 9 * np.abs(time - 0.33) - 14 * np.maximum(time - 0.7, 0) + 0.3 * np.sin(t * t)

# Each penalised weight is the difference of two that are not negative, which makes the objective smooth.
split = np.column_stack([columns, -columns[:, DENSE:]])


def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
    errors, dense = split @ weights - values, weights[:DENSE]
    value = errors @ errors / 2 + RIDGE @ dense**2 / 2 + PENALTY * weights[DENSE:].sum()
    return value, split.T @ errors + np.concatenate([RIDGE * dense, np.full(16, PENALTY)])


bounds = [(None, None)] * DENSE + [(0, None)] * 16
best = minimize(objective, np.zeros(20), jac=True, bounds=bounds, method="SLSQP", tol=1e-16, options={"maxiter": 999}).x
weights = np.concatenate([best[:DENSE], best[DENSE:12] - best[12:]])
print(f"static const double oracle_weights[] = {{{', '.join(f'{round(weight, 6) + 0:g}' for weight in weights)}}};")

"""Prints the components by statsmodels that tests/models/test_mstl.c expects."""

import numpy as np
from statsmodels.tsa.seasonal import MSTL, STL

STEPS = [0, 1, 5, 57, 100, 198, 201, 202]


def made_up() -> np.ndarray:
    t = np.arange(203)
    return 20 + t / 10 + (3 + t / 50) * np.sin(2 * np.pi * t / 6) + 2 * np.cos(2 * np.pi * t / 30) + np.sin(t * t)


class Jumping(STL):
    """STL that fits ten times within a window, as Cleveland et al. advise."""

    def __init__(self, values: np.ndarray, period: int, seasonal: int) -> None:
        trend = int(np.ceil(1.5 * period / (1 - 1.5 / seasonal))) | 1
        low_pass = (period + 1) | 1
        jumps = {"trend_jump": -(-trend // 10), "low_pass_jump": -(-low_pass // 10)}
        super().__init__(values, period=period, seasonal=seasonal, seasonal_deg=0, **jumps)


def show(name: str, component: np.ndarray) -> None:
    print(f"static const double {name}[] = {{{', '.join(f'{value:.9f}' for value in component[STEPS])}}};")


for name, period, window in [("short", 7, 7), ("long", 30, 11)]:
    parts = Jumping(made_up(), period, window).fit(inner_iter=2)
    show(f"{name}_seasonal", parts.seasonal)
    show(f"{name}_trend", parts.trend)

# MSTL gives each of its seasons the same jumps, so these two are chosen to need the same.
jumps = {"trend_jump": 2, "low_pass_jump": 1}
parts = MSTL(
    made_up(), periods=[6, 8], windows=[11, 15], stl_kwargs={"seasonal_deg": 0, "inner_iter": 2, **jumps}
).fit()
show("first_seasonal", parts.seasonal[:, 0])
show("second_seasonal", parts.seasonal[:, 1])
show("shared_trend", parts.trend)

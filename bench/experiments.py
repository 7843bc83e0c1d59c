"""What the experiments on made-up data share."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from client import Daemon, show, show_header

Array: TypeAlias = NDArray[np.float64]


class Figure(NamedTuple):
    name: str
    value: float
    least: float
    most: float


def show_figures(experiments: dict[str, Iterator[Figure]]) -> None:
    show_header("Experiment", "Figure", "Value", "Least", "Most", "Met")
    for name, figures in experiments.items():
        for figure in figures:
            show(name, *figure, "yes" if figure.least <= figure.value <= figure.most else "no")


def post_steps(daemon: Daemon, values: Array, first: int = 0) -> None:
    """values[series, step], with NaN for a gap."""
    rows = ([step, *("" if np.isnan(x) else x for x in row)] for step, row in enumerate(values.T.tolist(), first))
    daemon.post_points([["time", *(f"s{i}" for i in range(len(values)))], *rows], time_unit="step")

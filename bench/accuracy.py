"""Accuracy with no tuning, on the last points of each series, which training never sees."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from client import Daemon, show, show_header
from datasets import DATA_SETS, DataSet, Series, load, time_unit

DECILES = [str(k / 10) for k in range(1, 10)]
BUDGET_SECONDS = 120


@dataclass
class Scores:
    scaled: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    covered: list[bool] = field(default_factory=list)
    pinball: float = 0
    size: float = 0

    def add_step(self, actual: float, quantiles: dict[str, list[float]], step: int) -> None:
        misses = {float(level): actual - quantiles[level][step] for level in DECILES}
        self.pinball += fmean(2 * miss * (level - (miss < 0)) for level, miss in misses.items())
        self.size += abs(actual)
        self.covered.append(misses[0.1] >= 0 >= misses[0.9])
        self.errors.append(abs(misses[0.5]))

    def add(self, history: list[float], actuals: list[float], season: int, quantiles: dict[str, list[float]]) -> None:
        scale = fmean(abs(later - earlier) for earlier, later in zip(history, history[season:], strict=False))
        for step, actual in enumerate(actuals):
            self.add_step(actual, quantiles, step)
            if scale > 0:
                self.scaled.append(self.errors[-1] / scale)

    def mae(self) -> float:
        return fmean(self.errors)

    def wql(self) -> float:
        return self.pinball / self.size

    def summary(self) -> tuple[float, float, float]:
        """MASE, weighted quantile loss, and the coverage of the 80% band."""
        return fmean(self.scaled), self.wql(), fmean(self.covered)


def post(daemon: Daemon, series: Series, start: int | None, stop: int | None) -> None:
    rows = [(name, *point) for name, points in series.items() for point in points[start:stop]]
    daemon.post_points([("series", "timestamp", "value"), *rows], **time_unit(series))


def evaluate(daemon: Daemon, series: Series, data_set: DataSet, **spec: Any) -> tuple[Scores, float]:
    """Trains once, then posts and forecasts one horizon after another. Returns scores and training seconds."""
    horizon, scores = data_set.horizon, Scores()
    post(daemon, series, None, -horizon * data_set.windows)
    seconds = daemon.train(horizon=horizon, budget_seconds=BUDGET_SECONDS, **spec)
    for cut in range(-horizon * data_set.windows, 0, horizon):
        for entry in daemon.forecast(quantiles=",".join(DECILES)):
            values = [value for _, value in series[entry["item"]]]
            scores.add(values[:cut], values[cut:][:horizon], data_set.season, entry["quantiles"])
        if cut + horizon < 0:
            post(daemon, series, cut, cut + horizon)
    return scores, seconds


def run(data: Path, sets: list[str], kinds: list[str]) -> None:
    show_header("Data set", "Kind", "MASE", "WQL", "80% band covers", "Training, s")
    for name in sets:
        series = load(data, DATA_SETS[name])
        for kind in kinds:
            with Daemon() as daemon:
                scores, seconds = evaluate(daemon, series, DATA_SETS[name], kind=kind)
            show(name, kind, *scores.summary(), f"{seconds:.1f}")

"""Whether the 80% bands of totals hold 80% of the actual totals, over rolling origins."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from client import Daemon, show, show_header
from datasets import DataSet, Series, load


class Trial(NamedTuple):
    data_set: DataSet
    trainings: int  # each is followed by its own origins
    origins: int
    stride: int


TRIALS = {
    "recruit": Trial(DataSet("recruit/visits", 14, 7), trainings=3, origins=12, stride=3),
    "carparts": Trial(DataSet("carparts/carparts", 12, 12), trainings=3, origins=3, stride=1),
}


def covered(entry: Any, actuals: list[float]) -> Iterator[bool]:
    for low, actual, high in zip(entry["quantiles"]["0.1"], actuals, entry["quantiles"]["0.9"], strict=True):
        yield low <= actual <= high


def coverage(daemon: Daemon, series: Series, trial: Trial, **spec: Any) -> tuple[float, float]:
    """Of totals over items, and of totals over time. An absent row is a zero."""
    values = {name: dict(points) for name, points in series.items()}
    times = sorted({time for points in values.values() for time in points})
    horizon, span = trial.data_set.horizon, trial.origins * trial.stride
    over_items: list[bool] = []
    over_time: list[bool] = []
    for first in range(len(times) - horizon - trial.trainings * span, len(times) - horizon, span):
        daemon.train(horizon=horizon, absent="zero", train_until=times[first], budget_seconds=20, **spec)
        for origin in range(first, first + span, trial.stride):
            as_of, ahead = times[origin], times[origin + 1 : origin + 1 + horizon]
            entries = daemon.forecast(as_of=as_of, sum="time")
            actuals = {entry["item"]: [values[entry["item"]].get(time, 0) for time in ahead] for entry in entries}
            (total,) = daemon.forecast(as_of=as_of, sum="items")
            over_items += covered(total, [sum(step) for step in zip(*actuals.values(), strict=True)])
            for entry in entries:
                over_time += covered(entry, [sum(actuals[entry["item"]])])
    return fmean(over_items), fmean(over_time)


def run(data: Path, kinds: list[str]) -> None:
    show_header("Data set", "Kind", "sum=items", "sum=time")
    for name, trial in TRIALS.items():
        series = load(data, trial.data_set)
        rows = [(item, *point) for item, points in series.items() for point in points]
        for kind in kinds:
            with Daemon() as daemon:
                daemon.post_points([("series", "timestamp", "value"), *rows])
                show(name, kind, *(f"{share:.0%}" for share in coverage(daemon, series, trial, kind=kind)))

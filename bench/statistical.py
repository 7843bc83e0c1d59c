"""The statistical kinds beside StatsForecast: CPU time and accuracy on the same series."""

from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from accuracy import post
from client import Daemon, ask_peer, show, show_header
from datasets import DATA_SETS, Series, load


class Contest(NamedTuple):
    kind: str
    data_set: str
    seasons: list[int]  # the peer is told them; forecastd finds its own
    series: int  # as many as the peer fits in a few tens of seconds


CONTESTS = [
    Contest("ets", "m3_monthly", [12], 300),
    Contest("ets", "tourism_quarterly", [4], 300),
    Contest("arima", "m3_monthly", [12], 50),
    Contest("arima", "tourism_quarterly", [4], 50),
    Contest("theta", "m3_monthly", [12], 1428),
    Contest("theta", "tourism_quarterly", [4], 427),
    Contest("mstl", "m4_hourly", [24, 168], 150),
]


class Result(NamedTuple):
    cpu_seconds: float
    forecasts: dict[str, list[float]]


def evenly_spaced(series: Series, count: int) -> Series:
    names = list(series)
    return {name: series[name] for name in (names[k * len(names) // count] for k in range(count))}


def run_ours(contest: Contest, series: Series, horizon: int) -> Result:
    with Daemon() as daemon:
        before = daemon.cpu_seconds()
        post(daemon, series, None, -horizon)
        daemon.train(kind=contest.kind, horizon=horizon)
        forecasts = {entry["item"]: entry["quantiles"]["0.5"] for entry in daemon.forecast()}
        return Result(daemon.cpu_seconds() - before, forecasts)


def run_peer(contest: Contest, series: Series, horizon: int) -> Result:
    histories = {name: [value for _, value in points[:-horizon]] for name, points in series.items()}
    order = {"kind": contest.kind, "seasons": contest.seasons, "horizon": horizon, "series": histories}
    return Result(**ask_peer("statistical_peer.py", order))


def mase(series: Series, result: Result, season: int) -> float:
    scaled = []
    for name, points in series.items():
        forecast, values = result.forecasts[name], [value for _, value in points]
        history, actuals = values[: -len(forecast)], values[-len(forecast) :]
        scale = fmean(abs(later - earlier) for earlier, later in zip(history, history[season:], strict=False))
        scaled.append(fmean(abs(actual - guess) for actual, guess in zip(actuals, forecast, strict=True)) / scale)
    return fmean(scaled)


def run(data: Path) -> None:
    show_header("Kind", "Data set", "Series", "CPU, s", "StatsForecast", "Ratio", "MASE", "StatsForecast", "Ratio")
    for contest in CONTESTS:
        data_set = DATA_SETS[contest.data_set]
        series = evenly_spaced(load(data, data_set), contest.series)
        ours, peer = (side(contest, series, data_set.horizon) for side in (run_ours, run_peer))
        our_mase, peer_mase = (mase(series, result, data_set.season) for result in (ours, peer))
        seconds = f"{ours.cpu_seconds:.3f}", f"{peer.cpu_seconds:.2f}", f"{peer.cpu_seconds / ours.cpu_seconds:.1f}"
        show(contest.kind, contest.data_set, len(series), *seconds, our_mase, peer_mase, our_mase / peer_mase)

"""WaveForM at long horizons, without its parts, on links that are known, and on many series."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from client import Daemon, read_rows, show, show_header
from experiments import Array, Figure, post_steps, show_figures

LOOKBACK = 96
WEATHER_BUDGET_SECONDS = 900
BUDGET_SECONDS = 300
MODELS: dict[str, dict[str, Any]] = {
    "waveform": {"kind": "waveform"},
    "no wavelet": {"kind": "waveform", "params": {"levels": 0}},
    "no graph": {"kind": "waveform", "params": {"graph": "none"}},
    # The context layer sees the whole window, and can make up for missing bands.
    "no context": {"kind": "waveform", "params": {"context": 0}},
    "no context, no wavelet": {"kind": "waveform", "params": {"context": 0, "levels": 0}},
    "linear": {"kind": "linear"},
}


class Split(NamedTuple):
    """The first 70% of the steps train, the last 20% test, and those between validate."""

    validation: int
    test: int

    @classmethod
    def of(cls, values: Array) -> "Split":
        steps = values.shape[1]
        return cls(steps * 7 // 10, steps - steps // 5)


def train(daemon: Daemon, values: Array, model: str, horizon: int, budget: float) -> float:
    """Posts values[series, step], the test steps only after the training. Returns its seconds."""
    split = Split.of(values)
    post_steps(daemon, values[:, : split.test])
    held_out = {"validation": split.test - split.validation, "refit": False}
    seconds = daemon.train(horizon=horizon, lookback=LOOKBACK, budget_seconds=budget, **held_out, **MODELS[model])
    post_steps(daemon, values[:, split.test :], split.test)
    return seconds


def position(series: dict[str, Any]) -> int:
    return int(series["field"].removeprefix("s"))


def errors_on_test(daemon: Daemon, values: Array, horizon: int, stride: int) -> Array:
    """[origin, series, step], in deviations of each series' training steps."""
    split, errors = Split.of(values), []
    for start in range(split.test, values.shape[1] - horizon + 1, stride):
        entries = sorted(daemon.forecast(as_of=start - 1, quantiles=""), key=position)
        errors.append(np.array([entry["mean"] for entry in entries]) - values[:, start : start + horizon])
    scaled: Array = np.array(errors) / values[:, : split.validation].std(axis=1, keepdims=True)
    return scaled


def weather(data: Path, budget: float) -> None:
    """Every 23rd test origin, which shares no factor with a day's 144 steps."""
    values = np.array([row[1:] for row in read_rows(data / "weather/weather.csv.gz")[1:]], dtype=float).T
    runs = [(96, model) for model in MODELS]
    runs += [(horizon, model) for horizon in (192, 336, 720) for model in ("waveform", "linear")]
    show_header("Weather, horizon", "Model", "MSE", "MAE", "Training, s")
    for horizon, model in runs:
        with Daemon() as daemon:
            seconds = train(daemon, values, model, horizon, budget)
            errors = errors_on_test(daemon, values, horizon, 23)
        show(horizon, model, np.mean(errors**2), np.mean(np.abs(errors)), f"{seconds:.0f}")


def wander(random: np.random.Generator, count: int, steps: int, memory: float) -> Array:
    """Independent autoregressions of variance 1."""
    values = random.normal(size=(count, steps))
    for step in range(1, steps):
        values[:, step] = memory * values[:, step - 1] + np.sqrt(1 - memory**2) * values[:, step]
    return values


def delayed_set(leaders: int, followers: int, steps: int) -> tuple[Array, dict[int, int]]:
    """Each follower is some leader of 8 to 40 steps ago, half of them upside down, plus noise. Returns the series
    in a random order, and each follower's leader."""
    random, longest = np.random.default_rng(4), 40
    led = wander(random, leaders, steps + longest, 0.9)
    sources, delays = np.arange(followers) % leaders, random.integers(8, longest + 1, followers)
    copies = np.array([led[source, longest - delay : -delay] for source, delay in zip(sources, delays, strict=True)])
    copies = random.choice([-1, 1], (followers, 1)) * copies + random.normal(0, 0.3, copies.shape)
    places = random.permutation(leaders + followers)
    values = np.empty((leaders + followers, steps))
    values[places] = np.concatenate([led[:, longest:], copies])
    return values, {int(places[leaders + k]): int(places[source]) for k, source in enumerate(sources)}


def delays(budget: float) -> Iterator[Figure]:
    """Ten pairs of a leader and its follower, and four series that lead none."""
    horizon = 24
    values, leader_of = delayed_set(14, 10, 10_000)
    followers, others = list(leader_of), [series for series in range(len(values)) if series not in leader_of]
    squares, graphs = {}, {}
    for model in ("waveform", "no graph"):
        with Daemon() as daemon:
            train(daemon, values, model, horizon, budget)
            squares[model] = np.mean(errors_on_test(daemon, values, horizon, 7) ** 2, axis=(0, 2))
            graphs[model] = daemon.call("GET", "/v1/models/m/explain").get("graph", [])

    links = [(position(link["to"]), position(link["from"])) for link in graphs["waveform"]]
    strongest = dict(reversed(links))
    found = sum(strongest.get(follower) == leader for follower, leader in leader_of.items())
    yield Figure("followers of 10 whose strongest link is from their leader", found, 9, 10)
    yield Figure("true links among the 10 strongest", len(set(links[:10]) & set(leader_of.items())), 9, 10)
    without = squares["no graph"][followers].mean()
    yield Figure("followers' MSE without the graph", without, 0, 1)
    yield Figure("followers' MSE with it", squares["waveform"][followers].mean(), 0, 0.8 * without)
    ratio = squares["waveform"][others].mean() / squares["no graph"][others].mean()
    yield Figure("the others' MSE with it, as a multiple", ratio, 0, 1.03)


def many(budget: float) -> Iterator[Figure]:
    """321 series of three years of hours, the size of the Electricity set."""
    count, steps = 321, 26_304
    values, _ = delayed_set(count // 3, count - count // 3, steps)
    phases = np.random.default_rng(5).random((count, 1))
    values += 2 * np.sin(2 * np.pi * (np.arange(steps) / 24 + phases))
    with Daemon() as daemon:
        for first in range(0, steps, 2000):
            post_steps(daemon, values[:, first : first + 2000].round(3), first)
        seconds = daemon.train(kind="waveform", horizon=96, lookback=LOOKBACK, budget_seconds=budget)
        yield Figure("seconds to train", seconds, 0, budget)
        yield Figure("series left to another kind", sum("fallback" in entry for entry in daemon.forecast()), 0, 0)
        yield Figure("peak resident MB", daemon.megabytes("VmHWM"), 0, 1000)


def run(data: Path, budget_scale: float) -> None:
    weather(data, budget_scale * WEATHER_BUDGET_SECONDS)
    budget = budget_scale * BUDGET_SECONDS
    show_figures({"delays": delays(budget), "321 series": many(budget)})

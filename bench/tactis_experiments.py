"""TACTiS on made-up data of which the truth is known, and on many series. Each figure stands beside its mark."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from client import ROOT, Daemon
from datasets import DATA_SETS, load, time_unit
from experiments import Array, Figure, post_steps, show_figures

BUDGET_SECONDS = 300


def copula() -> Iterator[Figure]:
    printed = subprocess.run([ROOT / "build/bench/tactis_copula"], check=True, stdout=subprocess.PIPE, text=True)
    for form, name, *numbers in (line.split("\t") for line in printed.stdout.splitlines()):
        yield Figure(f"{form}: {name}", *map(float, numbers))


def samples_of(entries: list[Any]) -> Array:
    """[series, path, step]"""
    return np.array([entry["samples"] for entry in entries])


def impute(daemon: Daemon, first: int, count: int, **query: Any) -> list[Any]:
    span = {"from": first, "to": first + count - 1}
    entries: list[Any] = daemon.call("GET", "/v1/models/m/impute", **span, **query)["forecasts"]
    return entries


def worst(errors: Array) -> float:
    return float(np.abs(errors).max())


def gaussian_losses(paths: Array, actual: Array) -> tuple[float, float]:
    """-ln of the density of `actual` under the Gaussian that fits paths[path, step]: as margins, and whole."""
    error, covariance = actual - paths.mean(axis=0), np.cov(paths.T)
    marginal, joint = (
        float(np.linalg.slogdet(2 * np.pi * matrix)[1] + error @ np.linalg.solve(matrix, error)) / 2
        for matrix in (np.diag(np.diag(covariance)), covariance)
    )
    return marginal, joint


def walk_losses(daemon: Daemon, values: Array, starts: range, span: int) -> Iterator[Figure]:
    """For each series, in units of its window's deviation as in the papers. Knowing the steps' variance, the best
    losses are 20.4 and 12.8: one far below them would mean that hidden values leak."""
    losses = []
    for start in starts:
        for paths, walk in zip(samples_of(daemon.forecast(as_of=start - 1, samples=300)), values, strict=True):
            unit = span * np.log(walk[start - span : start].std(ddof=1))
            losses.append(np.array(gaussian_losses(paths, walk[start : start + span])) - unit)
    marginal, total = np.mean(losses, axis=0)
    yield Figure("held-out loss of the margins", marginal, 19.8, 21.2)
    yield Figure("held-out loss in all", total, 12.3, 16)


def walks(budget: float) -> Iterator[Figure]:
    """Ten independent walks with steps of variance 1."""
    count, length, span, paths = 10, 50_000, 10, 2000
    starts = range(length + 100, length + 1100, 100)
    scored = range(starts.stop, starts.stop + 100 * 2 * span, 2 * span)
    values = np.random.default_rng(1).normal(size=(count, scored.stop)).cumsum(axis=1)
    for start in starts:
        values[:, start : start + span] = np.nan
    with Daemon() as daemon:
        post_steps(daemon, values)
        daemon.train(kind="tactis", horizon=span, lookback=span, min=None, train_until=length, budget_seconds=budget)
        yield from walk_losses(daemon, values, scored, span)
        ahead = np.array([samples_of(daemon.forecast(as_of=start - 1, samples=paths)) for start in starts])
        gaps = np.array([samples_of(impute(daemon, start, span, samples=paths)) for start in starts])

    steps = np.arange(1, span + 1)
    yield Figure("variance over the step, worst error", worst(ahead.var(axis=2).mean(axis=(0, 1)) / steps - 1), 0, 0.2)
    along = np.mean([np.corrcoef(walk.T) for origin in ahead for walk in origin], axis=0)
    truth = np.sqrt(np.minimum.outer(steps, steps) / np.maximum.outer(steps, steps))
    yield Figure("correlation of steps, worst error", worst(along - truth), 0, 0.1)
    across = np.mean([np.corrcoef(origin[:, :, -1]) for origin in ahead], axis=0)
    yield Figure("correlation of series, worst", worst(across - np.eye(count)), 0, 0.1)

    lines = np.array([straight_line(values[:, start - 1], values[:, start + span], span) for start in starts])
    bridge = steps * (span + 1 - steps) / (span + 1)
    off_line = (gaps.mean(axis=2) - lines) / np.sqrt(bridge)
    yield Figure("gap: mean off the line, RMS in deviations", float(np.sqrt(np.mean(off_line**2))), 0, 0.25)
    variances = gaps.var(axis=2).mean(axis=(0, 1))
    yield Figure("gap: variance over the bridge's, worst error", worst(variances / bridge - 1), 0, 0.2)


def straight_line(left: Array, right: Array, count: int) -> Array:
    """The `count` values between the two, on the last axis."""
    return np.linspace(left, right, count + 2, axis=-1)[..., 1:-1]


def energy_score(paths: Array, actual: Array) -> float:
    apart = np.linalg.norm(paths[:, None] - paths, axis=2).sum() / max(1, len(paths) * (len(paths) - 1))
    return float(np.linalg.norm(paths - actual, axis=1).mean() - apart / 2)


def band_coverage(bands: Array, actuals: Array) -> float:
    """bands[case, level, step], from the lowest level to the highest."""
    return float(np.mean((bands[:, 0] <= actuals) & (actuals <= bands[:, -1])))


def volatility(budget: float) -> Iterator[Figure]:
    """Gaps in a walk whose log variance is an autoregression. The oracle is told that variance."""
    length, gap, side, paths = 100_000, 25, 50, 100
    starts = range(length + side, length + side + 500 * (gap + 2 * side), gap + 2 * side)
    random = np.random.default_rng(2)
    log_variances = [random.normal(0, 0.04 / np.sqrt(1 - 0.99**2))]
    for shock in random.normal(0, 0.04, starts.stop - 1):
        log_variances.append(0.99 * log_variances[-1] + shock)
    variances = np.exp(np.array(log_variances) - 9)
    walk = random.normal(0, np.sqrt(variances)).cumsum()
    shown = walk.copy()
    for start in starts:
        shown[start : start + gap] = np.nan
    with Daemon() as daemon:
        post_steps(daemon, shown[None])
        daemon.train(kind="tactis", horizon=gap, lookback=2 * side, min=None, train_until=length, budget_seconds=budget)
        entries = [impute(daemon, start, gap, samples=paths, quantiles="0.05,0.95")[0] for start in starts]

    actuals = np.array([walk[start : start + gap] for start in starts])
    scores = []
    for start, drawn, actual in zip(starts, samples_of(entries), actuals, strict=True):
        left, right, steps = walk[start - 1], walk[start + gap], variances[start : start + gap + 1]
        free = left + random.normal(0, np.sqrt(steps), (paths, gap + 1)).cumsum(axis=1)
        oracle = (free + (right - free[:, -1:]) * steps.cumsum() / steps.sum())[:, :-1]
        scores.append([energy_score(fill, actual) for fill in (drawn, straight_line(left, right, gap)[None], oracle)])
    ours, line, best = np.mean(scores, axis=0)
    yield Figure("energy score over a straight line's", ours / line, 0, 1)
    yield Figure("energy score over the oracle's", ours / best, 0, 1.15)
    bands = np.array([list(entry["quantiles"].values()) for entry in entries])
    yield Figure("coverage of the 90% band", band_coverage(bands, actuals), 0.85, 0.95)
    yield Figure("widest step of 25", float(np.argmax(np.mean(bands[:, 1] - bands[:, 0], axis=0)) + 1), 9, 17)


def sines(budget: float) -> Iterator[Figure]:
    """Two noisy sines, each seen once at a random time in every block of 10 steps. Their phases are drawn anew
    every 500 blocks of training and for each forecast, so that only the seen points tell them."""
    blocks, seen, span, levels = 10_000, 20, 10, "0.05,0.5,0.95"
    origins = range(blocks + seen, blocks + seen + 100 * (seen + span), seen + span)
    random = np.random.default_rng(3)
    times = 10 * np.arange(origins.stop) + random.integers(10, size=(2, origins.stop))
    pieces = np.diff([*range(0, blocks, 500), *(origin - seen for origin in origins), origins.stop])
    phases = np.repeat(random.random((2, len(pieces))), pieces, axis=1)
    clean = np.sin(2 * np.pi * (times / [[50], [80]] + phases))
    noisy = clean + random.normal(0, 0.1, clean.shape)
    spec = {"kind": "tactis", "horizon": span, "lookback": seen, "budget_seconds": budget}
    cases = [(series, slice(origin, origin + span)) for origin in origins for series in range(2)]

    with Daemon() as daemon:
        rows = (
            (f"s{series}", *point) for series in range(2) for point in zip(times[series], noisy[series], strict=True)
        )
        daemon.post_points([("name", "time", "value"), *rows], time_unit="step", field="name", value="value")
        daemon.train(frequency="irregular", train_until=10 * blocks, **spec)
        timed = [
            daemon.forecast(
                field=f"s{series}", as_of=10 * ahead.start - 1, at=list(times[series, ahead]), quantiles=levels
            )
            for series, ahead in cases
        ]
    with Daemon() as daemon:
        post_steps(daemon, noisy)
        daemon.train(train_until=blocks, **spec)
        indexed = [
            daemon.forecast(field=f"s{series}", as_of=ahead.start - 1, quantiles=levels) for series, ahead in cases
        ]

    bands = np.array([[list(entry["quantiles"].values()) for (entry,) in replies] for replies in (timed, indexed)])
    error, error_of_indexed = np.sqrt(np.mean((bands[:, :, 1] - [clean[case] for case in cases]) ** 2, axis=(1, 2)))
    yield Figure("median off the sine, RMS", error, 0, 0.15)
    yield Figure(
        "coverage of the 90% band", band_coverage(bands[0], np.array([noisy[case] for case in cases])), 0.85, 0.95
    )
    yield Figure("that RMS with indices for times, as a multiple", error_of_indexed / error, 1.5, np.inf)


def traffic(data: Path, budget: float) -> Iterator[Figure]:
    """862 series."""
    data_set = DATA_SETS["traffic_weekly"]
    series = load(data, data_set)
    rows = [(item, *point) for item, points in series.items() for point in points]
    with Daemon() as daemon:
        daemon.post_points([("series", "timestamp", "value"), *rows], **time_unit(series))
        started = time.perf_counter()
        daemon.train(kind="tactis", horizon=data_set.horizon, budget_seconds=budget)
        entries = daemon.forecast(samples=100)
        yield Figure("seconds to train and draw 100 paths", time.perf_counter() - started, 0, budget)
        yield Figure("series left to another kind", sum("fallback" in entry for entry in entries), 0, 0)
        yield Figure("peak resident MB", daemon.megabytes("VmHWM"), 0, 1000)


def run(data: Path, budget_scale: float) -> None:
    budget = budget_scale * BUDGET_SECONDS
    experiments = {
        "copula": copula(),
        "walks": walks(budget),
        "volatility": volatility(budget),
        "sines": sines(budget),
        "traffic_weekly": traffic(data, budget),
    }
    show_figures(experiments)

"""Time and memory of `auto` as the number of series grows, on made-up daily sales."""

import math
import random
import time
from collections.abc import Iterator
from datetime import date, timedelta

from client import Daemon, show, show_header

POINTS = 1000
SERIES_PER_POST = 500


def made_up(seed: int) -> Iterator[str]:
    """A wandering level with weekly and yearly seasons and noise, of any size."""
    draw = random.Random(seed)
    level, weekdays = draw.uniform(2, 8), [draw.gauss(0, 0.2) for _ in range(7)]
    wander, noise, yearly = draw.uniform(0, 0.02), draw.uniform(0.03, 0.3), draw.uniform(0, 0.3)
    for day in range(POINTS):
        level += draw.gauss(0, wander)
        yield f"{math.exp(level + weekdays[day % 7] + yearly * math.sin(day / 58.13) + draw.gauss(0, noise)):.2f}"


def run() -> None:
    show_header("Series", "Training, s", "CPU, s", "Peak memory, MB", "Forecast of all, s", "Kinds tried")
    days = [date(2021, 1, 1) + timedelta(day) for day in range(POINTS)]
    for count in 1000, 10000:
        with Daemon() as daemon:
            for first in range(0, count, SERIES_PER_POST):
                seeds = range(first, first + SERIES_PER_POST)
                daemon.post_points([("date", *seeds), *zip(days, *map(made_up, seeds), strict=True)], wide="items")
            before = daemon.cpu_seconds()
            seconds = daemon.train(horizon=28)
            cpu, started = daemon.cpu_seconds() - before, time.perf_counter()
            daemon.send("GET", "/v1/models/m/forecast")
            forecasting = time.perf_counter() - started
            candidates = daemon.call("GET", "/v1/models/m/versions")[0]["report"]["candidates"]
            tried = ", ".join(candidate["kind"] for candidate in candidates if "skipped" not in candidate)
            show(count, round(seconds), round(cpu), round(daemon.megabytes("VmHWM")), f"{forecasting:.1f}", tried)

"""How long a user waits: for the forecast of a posted table, and for a new model's first version."""

import math
import random
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from accuracy import post
from client import Daemon, as_csv, show, show_header
from datasets import DATA_SETS, load

LENGTHS = 50, 200, 1000
SERIES_PER_CASE = 10
START = datetime(2020, 1, 6)
# The time of each step, and the seasons.
FREQUENCIES: dict[str, tuple[Callable[[int], datetime], list[int]]] = {
    "5m": (lambda step: START + timedelta(minutes=5 * step), [288]),
    "1h": (lambda step: START + timedelta(hours=step), [24, 168]),
    "1d": (lambda step: START + timedelta(days=step), [7, 365]),
    "1w": (lambda step: START + timedelta(weeks=step), [52]),
    "1mo": (lambda step: datetime(1940 + step // 12, step % 12 + 1, 1), [12]),
}
FIRST_VERSION_SETS = "m3_monthly", "m4_hourly", "etth1", "carparts"


def make_table(frequency: str, length: int, seed: int) -> bytes:
    """A wandering level, seasons and noise, in proportions that differ from seed to seed."""
    time_of, seasons = FREQUENCIES[frequency]
    draw = random.Random(seed)
    level, wander, noise = 500.0, draw.uniform(0, 3), draw.uniform(1, 10)
    heights = {season: draw.uniform(0, 40) for season in seasons}
    rows = [("timestamp", "value")]
    for step in range(length):
        level += draw.gauss(0, wander)
        waves = sum(height * math.sin(math.pi * step / season) ** 4 for season, height in heights.items())
        rows.append((time_of(step).isoformat(), f"{level + waves + draw.gauss(0, noise):.2f}"))
    return as_csv(rows)


def milliseconds(daemon: Daemon, frequency: str, length: int) -> str:
    """The median and the worst."""
    taken = []
    for seed in range(SERIES_PER_CASE):
        table = make_table(frequency, length, seed)
        started = time.perf_counter()
        daemon.send("POST", "/v1/forecast", table, horizon=12)
        taken.append(1e3 * (time.perf_counter() - started))
    return f"{median(taken):.1f}, {max(taken):.1f}"


def start_long_job(daemon: Daemon, data: Path) -> None:
    post(daemon, load(data, DATA_SETS["etth1"]), None, -1)
    spec = {"dataset": "d", "kind": "tsmixer", "horizon": 96, "lookback": 512}
    daemon.call("PUT", "/v1/models/long", spec)
    while daemon.call("GET", "/v1/models/long")["job"]["state"] == "queued":
        time.sleep(0.01)


def latency(data: Path) -> None:
    show_header("POST /v1/forecast, ms (median, worst)", *(f"{length} points" for length in LENGTHS))
    with Daemon() as daemon:
        for frequency in FREQUENCIES:
            show(frequency, *(milliseconds(daemon, frequency, length) for length in LENGTHS))
        start_long_job(daemon, data)
        show("1h, while a network trains", *(milliseconds(daemon, "1h", length) for length in LENGTHS))
        if daemon.call("GET", "/v1/models/long")["job"]["state"] != "running":
            raise RuntimeError("the long job ended before the measurement did")


def first_version(data: Path) -> None:
    show_header("New auto model", "Series", "First version, s", "Provisional")
    for name in FIRST_VERSION_SETS:
        series, horizon = load(data, DATA_SETS[name]), DATA_SETS[name].horizon
        with Daemon() as daemon:
            post(daemon, series, None, -horizon)
            started = time.perf_counter()
            model = daemon.call("PUT", "/v1/models/m", {"dataset": "d", "horizon": horizon})
            while not model["active_version"]:
                if model["job"]["error"]:
                    raise RuntimeError(model["job"]["error"])
                time.sleep(0.01)
                model = daemon.call("GET", "/v1/models/m")
            show(name, len(series), f"{time.perf_counter() - started:.2f}", "yes" if model["provisional"] else "no")

"""From exec to ready, and to the first forecast, with 100 million points and 100 models stored."""

import random
import re
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

from client import Daemon, show, show_header

POINTS = 100_000_000
FIELDS = [f"cpu_usage_{number}" for number in range(10)]
MODELS = 100
# Each training copies its dataset's catalog, so the others are on a small dataset, to save time.
MODELS_OF_LARGE = 4
ROWS_A_POST = 500_000
# The log is folded from 500,000 points on, and takes no more than 127 of a series at once.
POINTS_A_LOG_POST = 490_000
STEPS_A_LOG_POST = 125
STARTS = 3


@dataclass(frozen=True)
class Shape:
    series: int
    log_posts: int  # more than one outruns the fold only where series are many

    @property
    def steps(self) -> int:
        return POINTS // self.series

    def items(self) -> list[str]:
        """In no order, as a feed's come."""
        draw = random.Random(self.series).getrandbits
        return [f"host=web-{draw(48):012x}.example.net" for _ in range(self.series // len(FIELDS))]


SHAPES = [Shape(series=5000, log_posts=1), Shape(series=1_000_000, log_posts=4)]


def tables(items: list[str], steps: range) -> Iterator[bytes]:
    rows = "".join(f"{step},@,{','.join(str(random.randrange(100)) for _ in FIELDS)}\n" for step in steps)
    at_once = ROWS_A_POST // len(steps)
    for first in range(0, len(items), at_once):
        body = "".join(rows.replace("@", item) for item in items[first : first + at_once])
        yield f"step,item,{','.join(FIELDS)}\n{body}".encode()


def post(daemon: Daemon, dataset: str, items: list[str], steps: range) -> None:
    for table in tables(items, steps):
        daemon.send("POST", f"/v1/datasets/{dataset}/points", table)


def fill(daemon: Daemon, shape: Shape) -> None:
    items = shape.items()
    post(daemon, "large", items, range(shape.steps))
    post(daemon, "small", items[:2], range(200))
    for dataset in "large", "small":
        daemon.send("POST", f"/v1/datasets/{dataset}/attributes", f"item,watched\n{items[0]},yes\n".encode())
    for number in range(MODELS):
        dataset = "large" if number < MODELS_OF_LARGE else "small"
        spec = {"dataset": dataset, "kind": "linear", "horizon": 12, "where": {"watched": "yes"}, "retrain": False}
        job = daemon.call("PUT", f"/v1/models/m{number}", spec, wait="true")["job"]
        if job["state"] != "succeeded":
            raise RuntimeError(str(job))


def fill_log(daemon: Daemon, shape: Shape) -> None:
    steps = min(max(POINTS_A_LOG_POST // shape.series, 1), STEPS_A_LOG_POST)
    items = shape.items()[: POINTS_A_LOG_POST // steps // len(FIELDS)]
    for first in range(shape.steps, shape.steps + shape.log_posts * steps, steps):
        post(daemon, "large", items, range(first, first + steps))


def log_points(daemon: Daemon) -> int:
    return int(re.findall(rb"_log_points (\d+)\n", daemon.send("GET", "/metrics"))[0])


def time_start(daemon: Daemon, paths: list[str]) -> list[float]:
    """Of a daemon that is not running: the seconds until each of these has been answered."""
    started, seconds = time.perf_counter(), []
    daemon.start()
    for path in paths:
        daemon.send("GET", path)
        seconds.append(time.perf_counter() - started)
    return seconds


def time_clean_starts(daemon: Daemon, paths: list[str]) -> list[float]:
    runs = []
    for _ in range(STARTS):
        daemon.process.terminate()
        daemon.process.wait()
        runs.append(time_start(daemon, paths))
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def run() -> None:
    random.seed(1)
    show_header("Series", "After", "Points in the log", "Ready, s", "More (mark: 2 s)", "First forecast, s", "MB")
    with Daemon() as daemon:
        (empty,) = time_clean_starts(daemon, ["/readyz"])
        show(0, "a stop", 0, empty, "", "", daemon.megabytes())
    paths = ["/readyz", "/v1/models/m0/forecast"]
    for shape in SHAPES:
        with Daemon() as daemon:
            fill(daemon, shape)
            ready, first = time_clean_starts(daemon, paths)
            show(shape.series, "a stop", log_points(daemon), ready, ready - empty, first, daemon.megabytes())
            fill_log(daemon, shape)
            logged = log_points(daemon)
            daemon.process.kill()
            daemon.process.wait()
            ready, first = time_start(daemon, paths)
            show(shape.series, "`kill -9`", logged, ready, ready - empty, first, daemon.megabytes())

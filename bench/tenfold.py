"""Grows one dimension at a time by ten, and fails if the daemon's CPU time or peak memory grows much faster."""

import base64
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from client import Daemon, as_csv, show, show_header

# Sorting, and outgrowing the processor's caches, take a linear job a little past ten.
MOST_RATIO = 16
# A smaller cost is mostly noise, and counts as this.
LEAST_SECONDS = 0.005
LEAST_MEGABYTES = 2
RUNS = 3
FLAGS = ["--versions-kept", "10000", "--jobs-kept", "10000"]
STEPS_A_POST = 100
ITEMS_A_POST = 25000


@dataclass(frozen=True)
class Shape:
    points: int = 100
    items: int = 4
    fields: int = 1
    attributes: int = 2
    documents: int = 10
    width: int = 8
    datasets: int = 1
    models: int = 1
    versions: int = 1
    backtests: int = 1
    horizon: int = 4
    samples: int = 5
    live_steps: int = 2


# What grows, by its name in Shape, from which usual shape.
DIMENSIONS = {
    "Points a series": ("points", Shape(points=25000)),
    "Series, with attributes": ("items", Shape(items=2000, points=40)),
    "Fields": ("fields", Shape(fields=300, items=2, points=40)),
    "Attributes an item": ("attributes", Shape(attributes=50, items=200)),
    "Documents": ("documents", Shape(documents=5000)),
    "Embedding width": ("width", Shape(width=384, documents=500)),
    "Datasets": ("datasets", Shape(datasets=50)),
    "Models": ("models", Shape(models=20)),
    "Versions": ("versions", Shape(versions=30)),
    "Finished jobs": ("backtests", Shape(backtests=50)),
    "Horizon": ("horizon", Shape(horizon=100, points=6000, items=10)),
    "Samples": ("samples", Shape(samples=1000, horizon=12, items=10)),
    "Ledger entries": ("live_steps", Shape(live_steps=100, items=20)),
}
CROWDS = {"Series of a feed": ("items", Shape(items=25000, points=3))}


class Work:
    """The operations, in the order in which they run. All but the first dataset are only stored and listed."""

    def __init__(self, daemon: Daemon, shape: Shape) -> None:
        self.daemon, self.shape = daemon, shape
        self.datasets = [f"/v1/datasets/d{number}" for number in range(shape.datasets)]
        self.models = [f"/v1/models/m{number}" for number in range(shape.models)]
        self.items = [f"item{number}" for number in range(shape.items)]

    def table(self, steps: range) -> bytes:
        fields = range(self.shape.fields)
        rows = (
            (step, item, *(round(50 + 9 * math.sin(step * math.tau / 7) + random.random(), 2) for _ in fields))
            for step in steps
            for item in self.items
        )
        return as_csv([("step", "item", *(f"y{field}" for field in fields)), *rows])

    def await_job(self, method: str, path: str, body: Any = None) -> None:
        reply = self.daemon.call(method, path, body, wait="true")
        if reply.get("job", reply)["state"] != "succeeded":
            raise RuntimeError(str(reply))

    def await_ledgers(self) -> None:
        """Asks about no time at all, so that waiting costs next to nothing."""
        for model in self.models:
            while not self.daemon.call("GET", f"{model}/accuracy", to=-1)["up_to_date"]:
                time.sleep(0.2)

    def ingest(self) -> None:
        shape = self.shape
        points = self.table(range(shape.points))
        names = ["item", "region", *(f"a{number}" for number in range(1, shape.attributes))]
        rows = ([item, f"r{number // 2}", *[number] * (shape.attributes - 1)] for number, item in enumerate(self.items))
        attributes = as_csv([names, *rows])
        vector = base64.b64encode(b"\0\0\x80\x3f" * shape.width).decode()
        steps = (random.randrange(shape.points) for _ in range(shape.documents))
        news = [{"step": step, "text": f"Report {number}", "embedding": vector} for number, step in enumerate(steps)]
        for dataset in self.datasets:
            self.daemon.send("POST", f"{dataset}/points", points)
            self.daemon.send("POST", f"{dataset}/attributes", attributes)
            self.daemon.send("POST", f"{dataset}/documents", news)

    def read_back(self) -> None:
        for dataset in self.datasets:
            for part in "points", "attributes", "documents":
                self.daemon.follow_pages(f"{dataset}/{part}")

    def train(self) -> None:
        spec = {"dataset": "d0", "kind": "seasonal_naive", "horizon": self.shape.horizon, "retrain": False}
        for model in self.models:
            self.await_job("PUT", model, spec)
        for _ in range(1, self.shape.versions):
            self.await_job("POST", f"{self.models[0]}/train")
        for _ in range(self.shape.backtests):
            self.await_job("POST", f"{self.models[0]}/backtest")
        self.await_ledgers()

    def forecast(self) -> None:
        for model in self.models:
            self.daemon.follow_pages(f"{model}/forecast?samples={self.shape.samples}")

    def where_and_by(self) -> None:
        for query in "where=region:r0", "sum=items&by=region":
            self.daemon.follow_pages(f"{self.models[0]}/forecast?{query}")

    def go_on(self) -> None:
        end = self.shape.points + self.shape.live_steps
        for first in range(self.shape.points, end, STEPS_A_POST):
            self.daemon.send("POST", f"{self.datasets[0]}/points", self.table(range(first, end)[:STEPS_A_POST]))
            self.await_ledgers()

    def summarise(self) -> None:
        parts = (f"{self.models[0]}/{part}" for part in ("versions", "accuracy", "anomalies"))
        for path in self.datasets[0], "/v1/datasets", "/v1/models", "/v1/jobs", "/metrics", *parts:
            self.daemon.follow_pages(path)

    def correct(self) -> None:
        """The oldest step of all, and the oldest that the ledger has scored."""
        for step in 0, self.shape.points:
            self.daemon.send("POST", f"{self.datasets[0]}/points", self.table(range(step, step + 1)))
        self.await_ledgers()

    def back_up(self) -> None:
        self.daemon.send("GET", "/v1/backup")

    def restart(self) -> None:
        self.daemon.restart()
        self.daemon.send("GET", f"{self.models[0]}/forecast", item=self.items[0])

    def delete(self) -> None:
        for model in self.models:
            self.daemon.send("DELETE", model)
        for dataset in self.datasets:
            self.daemon.send("DELETE", f"{dataset}/points", to=self.shape.points // 2)
            self.daemon.send("DELETE", f"{dataset}/points", item=self.items[0])
            self.daemon.send("DELETE", dataset)


class Crowd(Work):
    """Far more series than a model would have, as feeds bring."""

    def post(self, items: list[str], steps: Sequence[int]) -> None:
        for first in range(0, len(items), ITEMS_A_POST):
            rows = ((step, item, 1) for item in items[first : first + ITEMS_A_POST] for step in steps)
            self.daemon.send("POST", f"{self.datasets[0]}/points", as_csv([("step", "item", "y"), *rows]))

    def ingest(self) -> None:
        self.daemon.send("PUT", self.datasets[0], {"retention": 100})
        self.post(self.items, range(self.shape.points))
        # Or the smaller size, which fits the log, would leave that work to the next operation.
        self.have_log_folded()

    def post_wide(self) -> None:
        """Two tables with a column for each item, all of which the dataset remembers."""
        for first in 0, 1:
            items = self.items[first::10]
            table = as_csv([("step", *items), (0, *[1] * len(items))])
            self.daemon.send("POST", "/v1/datasets/wide/points", table, wide="items")

    def read_a_step(self) -> None:
        self.daemon.follow_pages(f"{self.datasets[0]}/points?from={self.shape.points - 1}")

    def have_log_folded(self) -> None:
        """Deleting a dataset does that."""
        self.daemon.send("POST", "/v1/datasets/small/points", b"step,y\n0,1\n")
        self.daemon.send("DELETE", "/v1/datasets/small")
        while b"_log_points 0\n" not in self.daemon.send("GET", "/metrics"):
            time.sleep(0.1)

    def come_and_go(self) -> None:
        """Their cost must not depend on the crowd beside them."""
        for _ in range(10):
            self.have_log_folded()

    def expire(self) -> None:
        """Retention empties every other series, in the background."""
        kept = self.items[::2]
        self.post(kept, [50])
        self.post(kept[:1], [140])
        while self.daemon.call("GET", "/v1/datasets")[0]["series"] > len(kept):
            time.sleep(0.2)


Operations = dict[str, Callable[[Any], None]]
OPERATIONS: Operations = {
    "Ingest": Work.ingest,
    "Read back": Work.read_back,
    "Train": Work.train,
    "Forecast": Work.forecast,
    "`where`, `by`": Work.where_and_by,
    "Score": Work.go_on,
    "Summaries": Work.summarise,
    "Correct": Work.correct,
    "Back up": Work.back_up,
    "Restart": Work.restart,
    "Delete": Work.delete,
}
CROWD_OPERATIONS: Operations = {
    "Ingest": Crowd.ingest,
    "Small datasets": Crowd.come_and_go,
    "Read back": Crowd.read_back,
    "Read a step": Crowd.read_a_step,
    "Expire": Crowd.expire,
    "Wide tables": Crowd.post_wide,
}


def measure(kind: type[Work], operations: Operations, shape: Shape) -> list[float]:
    """Each operation's CPU milliseconds, and then the peak megabytes beyond a fresh daemon's."""
    with Daemon(*FLAGS) as daemon:
        work, costs = kind(daemon, shape), []
        fresh = peak = daemon.megabytes()
        for operation in operations.values():
            before = 0 if operation is Work.restart else daemon.cpu_seconds()
            operation(work)
            costs.append(1e3 * max(daemon.cpu_seconds() - before, LEAST_SECONDS))
            peak = max(peak, daemon.megabytes("VmHWM"))
        return [*costs, max(peak - fresh, LEAST_MEGABYTES)]


def least_costs(kind: type[Work], operations: Operations, shape: Shape) -> list[float]:
    """Other work on the machine can double a CPU time, but never lowers one."""
    return [min(costs) for costs in zip(*(measure(kind, operations, shape) for _ in range(RUNS)), strict=True)]


def compare(kind: type[Work], operations: Operations, dimensions: dict[str, tuple[str, Shape]]) -> list[str]:
    """Prints a table, and returns the names of the costs that grew too fast."""
    columns, faults = [*operations, "Memory, MB"], []
    show_header("What grows", "To", *columns)
    for name, (key, usual) in dimensions.items():
        size = 10 * getattr(usual, key)
        small, large = (least_costs(kind, operations, shape) for shape in (usual, replace(usual, **{key: size})))
        ratios = [cost / usual_cost for usual_cost, cost in zip(small, large, strict=True)]
        show(name, size, *(f"{cost:.0f} ({ratio:.1f})" for cost, ratio in zip(large, ratios, strict=True)))
        faults += [f"{name}: {column}" for column, ratio in zip(columns, ratios, strict=True) if ratio > MOST_RATIO]
    return faults


def run() -> None:
    random.seed(1)
    print("\nCPU milliseconds at the larger size, and in brackets as a multiple of those at the usual one.")
    if faults := compare(Work, OPERATIONS, DIMENSIONS) + compare(Crowd, CROWD_OPERATIONS, CROWDS):
        raise RuntimeError(f"over {MOST_RATIO} times the cost: {'; '.join(faults)}")

"""What the sections `endpoints` and `kinds` share: made-up inputs, the rule for limits, and the ranked table."""

import json
import math
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from client import Daemon, as_csv, show, show_header

# What any request may cost the daemon, in seconds. The sections add what is particular to a call.
PER_REQUEST = 0.3e-3
PER_BYTE = 10e-9  # of the body and of the reply
PER_VALUE_READ = 50e-9
PER_COMMIT = 2e-3

MOST_REPEATS = 15
REPEAT_FOR_SECONDS = 0.1
LEDGER_DELAY_SECONDS = 0.12
UNCACHED = "--cache-size", "0"
TOPICS = {"recall": -0.3, "outage": -0.15, "launch": 0.25, "memo": 0}


@dataclass(frozen=True)
class Shop:
    """Items with `units` to forecast, a `price` that is known ahead, two attributes, and perhaps news."""

    items: int
    steps: int
    hours: int
    horizon: int
    documents_a_step: int = 0

    def time(self, step: int) -> str:
        return f"{datetime(2022, 3, 9) + timedelta(hours=step * self.hours):%Y-%m-%dT%H:%M:%SZ}"

    def topics(self) -> list[str]:
        return random.Random(0).choices(list(TOPICS), k=self.steps)

    def points(self, first: int = 0) -> bytes:
        rows = (row for item in range(self.items) for row in self.history(item)[first:])
        return as_csv([("item", "time", "units", "price"), *rows])

    def history(self, item: int) -> list[tuple[str, str, str, str]]:
        draw, cycle = random.Random(item), 7 if self.hours == 24 else 24
        level, season = draw.uniform(2, 6), [draw.gauss(0, 0.2) for _ in range(cycle)]
        news = [TOPICS[topic] for topic in self.topics()] if self.documents_a_step else [0] * self.steps
        rows = []
        for step in range(self.steps + self.horizon):
            level += draw.gauss(0, 0.01)
            price, units = draw.choice((5, 5, 5, 4.5, 4)), ""
            if step < self.steps and (step % 97 != 60 or item % 2):
                effects = season[step % cycle] + news[step - 1] + 0.2 * (5 - price)
                units = f"{math.exp(level + effects + draw.gauss(0, 0.08)):.1f}"
            rows.append((f"i{item}", self.time(step), units, str(price)))
        return rows

    def attributes(self) -> bytes:
        return as_csv([("item", "region", "area"), *((f"i{k}", f"r{k % 7}", 40 + k % 53) for k in range(self.items))])

    def documents(self) -> bytes:
        draw = random.Random(1)
        rows = (
            (self.time(step), " ".join([topic, *(f"w{draw.randrange(3000)}" for _ in range(7))]))
            for step, topic in enumerate(self.topics())
            for _ in range(self.documents_a_step)
        )
        return as_csv([("time", "text"), *rows])

    def post(self, daemon: Daemon, dataset: str = "d") -> None:
        daemon.send("POST", f"/v1/datasets/{dataset}/points", self.points())
        daemon.send("POST", f"/v1/datasets/{dataset}/attributes", self.attributes())
        if self.documents_a_step:
            daemon.send("POST", f"/v1/datasets/{dataset}/documents", self.documents())


@dataclass(frozen=True)
class Ward:
    """Items with a few readings each, whose drift decides `worse` and `days`. Every tenth has no label."""

    items: int
    fields: int
    steps: int

    def post(self, daemon: Daemon, dataset: str = "d") -> None:
        draw = random.Random(2)
        drifts = [draw.gauss(0, 1) for _ in range(self.items)]

        def readings() -> Iterator[tuple[object, ...]]:
            for item, drift in enumerate(drifts):
                for step in range(self.steps):
                    values = (draw.gauss(drift * step / self.steps / (1 + k), 1) for k in range(self.fields))
                    yield f"i{item}", step, *(f"{value:.2f}" for value in values)

        def labels(item: int) -> tuple[object, object]:
            risk = drifts[item] + draw.gauss(0, 0.5)
            return (int(risk > 0.5), f"{math.exp(1 + risk / 2):.1f}") if item % 10 else ("", "")

        header = "item", "step", *(f"f{k}" for k in range(self.fields))
        daemon.send("POST", f"/v1/datasets/{dataset}/points", as_csv([header, *readings()]), time="step")
        rows = ((f"i{k}", f"u{k % 5}", *labels(k)) for k in range(self.items))
        daemon.send("POST", f"/v1/datasets/{dataset}/attributes", as_csv([("item", "unit", "worse", "days"), *rows]))


@dataclass(frozen=True)
class Call:
    """`allowed` is the seconds that it may take beyond the request and its bytes. `prepare` is not timed."""

    method: str
    path: str
    allowed: float = 0
    body: Any = None
    query: dict[str, Any] | None = None
    prepare: Callable[[], object] | None = None
    once: bool = False


def has_runnable_thread(daemon: Daemon) -> bool:
    for stat in Path(f"/proc/{daemon.process.pid}/task").glob("*/stat"):
        with suppress(OSError):  # the thread has ended
            if ") R " in stat.read_text():
                return True
    return False


def wait_until_idle(daemon: Daemon) -> None:
    """The ledger works on after a post or a training, and would be charged to the next call."""
    spent = -1.0
    while daemon.cpu_seconds() - spent > 2e-4 or has_runnable_thread(daemon):
        spent = daemon.cpu_seconds()
        time.sleep(0.02)


class Survey:
    def __init__(self, pattern: str) -> None:
        self.pattern = re.compile(pattern)
        self.rows: list[tuple[float, str, float, float, float]] = []

    def wants(self, *names: str) -> bool:
        return any(self.pattern.search(name) for name in names)

    def time(self, daemon: Daemon, name: str, call: Call) -> None:
        body = call.body if call.body is None or isinstance(call.body, bytes) else json.dumps(call.body).encode()
        cpus: list[float] = []
        walls: list[float] = []
        while len(cpus) < (1 if call.once else MOST_REPEATS) and sum(cpus) < REPEAT_FOR_SECONDS:
            if call.prepare:
                call.prepare()
                time.sleep(LEDGER_DELAY_SECONDS)
            if call.prepare or not cpus:
                wait_until_idle(daemon)
            cpu, wall = daemon.cpu_seconds(), time.perf_counter()
            reply = daemon.send(call.method, call.path, body, **(call.query or {}))
            walls.append(time.perf_counter() - wall)
            cpus.append(daemon.cpu_seconds() - cpu)
            if call.query and "wait" in call.query and b'"succeeded"' not in reply:
                raise RuntimeError(f"{name}: {reply.decode()}")
        if call.once:
            time.sleep(LEDGER_DELAY_SECONDS)
        limit = PER_REQUEST + PER_BYTE * (len(body or b"") + len(reply)) + call.allowed
        self.rows.append((median(cpus) / limit, name, median(walls), median(cpus), limit))

    def show(self) -> None:
        show_header("Work", "Wall, ms", "CPU, ms", "Limit, ms", "CPU over limit")
        for gap, name, *seconds in sorted(self.rows, reverse=True):
            show(name, *(f"{1000 * each:.{2 if each < 0.1 else 0}f}" for each in seconds), f"{gap:.2f}")
        print(f"\n{sum(row[0] <= 1 for row in self.rows)} of {len(self.rows)} are within their limits.")

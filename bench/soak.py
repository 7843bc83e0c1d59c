"""A long run of mixed load. It fails on any failed request or job, on growth, and on a WAL past its bound."""

import http.client
import itertools
import math
import random
import sqlite3
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from client import Daemon, as_csv, show, show_header

MINUTES = 20
# Small, so that both are full before growth is measured.
FLAGS = ["--cache-size", "4M", "--ledger-size", "8M"]
MOST_WAL_MB = 128
# By how much the median of the last quarter of the run may exceed that of the second.
MOST_GROWTH = {"megabytes": 8, "descriptors": 8, "threads": 2}
ROWS_SHOWN = 20

ITEMS = [f"shop{number}" for number in range(40)]
KEPT_STEPS = 600
HEADLINES = ["Rail strike called", "Heat wave ahead", "Festival opens", "Roads closed", "Prices cut"]
MODELS: dict[str, dict[str, Any]] = {
    "naive": {"kind": "seasonal_naive", "retrain": {"every": "5s"}},
    "theta": {"kind": "theta", "retrain": {"after_points": 4000}},
    "linear": {"kind": "linear", "where": {"region": ["r0"]}, "retrain": {"every": "20s"}},
}
READ_SECONDS = 0.3
BACKUP_SECONDS = 20


def sales(step: int) -> float:
    return round(100 + 20 * math.sin(step * math.tau / 24) + random.gauss(0, 3), 2)


def sales_table(steps: range) -> bytes:
    return as_csv([("step", "item", "sales"), *((step, item, sales(step)) for step in steps for item in ITEMS)])


class Load:
    """Each public method is one round of one client. Retention keeps the amount of data level."""

    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self.stopping = threading.Event()
        self.failures: list[str] = []
        self.requests = self.backups = 0
        self.longest_write = 0.0
        self.lock = threading.Lock()
        self.step = KEPT_STEPS
        self._send("POST", "/v1/datasets/shops/points", sales_table(range(self.step)))
        self._send("PUT", "/v1/datasets/shops", {"retention": KEPT_STEPS})
        self._send("PUT", "/v1/datasets/hosts", {"retention": "30s"})
        self.change_attributes(0)
        for name, spec in MODELS.items():
            self._train(name, {"dataset": "shops", "horizon": 12, **spec})

    def _send(self, method: str, path: str, body: Any = None, **query: Any) -> None:
        with self.lock:
            self.requests += 1
        self.daemon.send(method, path, body, **query)

    def _train(self, name: str, spec: dict[str, Any]) -> None:
        self._send("PUT", f"/v1/models/{name}", spec, wait="true")

    def post_csv(self, _: int) -> None:
        started = time.monotonic()
        self._send("POST", "/v1/datasets/shops/points", sales_table(range(self.step, self.step + 1)))
        self.longest_write = max(self.longest_write, time.monotonic() - started)
        self.step += 1

    def correct_by_json(self, _: int) -> None:
        step = self.step - random.randrange(2, KEPT_STEPS // 2)
        rows = [{"step": step, "item": item, "sales": sales(step)} for item in random.sample(ITEMS, 3)]
        self._send("POST", "/v1/datasets/shops/points", rows)

    def post_lines(self, turn: int) -> None:
        """Hosts come and go, as containers do."""
        now, first = time.time_ns(), turn // 5
        lines = (f"cpu,host=h{host} user={sales(turn)},idle={sales(0)} {now}\n" for host in range(first, first + 50))
        self._send("POST", "/write", "".join(lines).encode(), db="hosts")

    def post_documents(self, turn: int) -> None:
        news = [{"step": self.step - 1, "id": f"n{turn}", "text": f"{random.choice(HEADLINES)}, report {turn}"}]
        self._send("POST", "/v1/datasets/shops/documents", news)

    def change_attributes(self, turn: int) -> None:
        rows = ((item, f"r{number % 4}", turn) for number, item in enumerate(ITEMS))
        self._send("POST", "/v1/datasets/shops/attributes", as_csv([("item", "region", "staff"), *rows]))

    def come_and_go(self, turn: int) -> None:
        """Under new names each time, so that whatever is kept by name shows as growth."""
        name = f"guest{turn}"
        dataset, model = f"/v1/datasets/{name}", f"/v1/models/{name}"
        self._send("POST", f"{dataset}/points", sales_table(range(200)))
        news = [{"step": step, "text": random.choice(HEADLINES) * 200} for step in range(0, 200, 2)]
        self._send("POST", f"{dataset}/documents", news)
        self._train(name, {"dataset": name, "kind": ["seasonal_naive", "theta", "linear"][turn % 3], "horizon": 6})
        self._send("POST", f"{dataset}/points", sales_table(range(200, 202)))
        self._send("GET", f"{model}/forecast", samples=10)
        self._send("DELETE", f"{dataset}/points", to=50)
        self._send("DELETE", model)
        self._send("DELETE", dataset)

    def poll(self, _: int) -> None:
        self._send("GET", "/v1/models/naive/forecast", item=ITEMS[0])

    def forecast_afresh(self, turn: int) -> None:
        queries: list[dict[str, Any]] = [{}, {"sum": "items", "by": "region"}, {"samples": 5}, {"format": "csv"}]
        model = random.choice(list(MODELS))
        self._send("GET", f"/v1/models/{model}/forecast", quantiles=0.1 + turn % 8000 / 1e4, **random.choice(queries))

    def read(self, turn: int) -> None:
        paths = ["/v1/datasets/shops/points", "/v1/datasets/hosts/points", "/v1/datasets/shops/documents"]
        paths += ["/v1/datasets/shops", "/v1/datasets", "/v1/models", "/v1/jobs", "/metrics"]
        paths += [f"/v1/models/theta/{part}" for part in ("accuracy", "anomalies", "explain", "versions")]
        self._send("GET", paths[turn % len(paths)])

    def check_jobs(self, _: int) -> None:
        if failed := self.daemon.call("GET", "/v1/jobs", state="failed"):
            raise RuntimeError(f"jobs failed: {failed}")

    def overlap_reads(self, _: int) -> None:
        """Each read of the file begins before the last one ends, so that SQLite alone would never restart its WAL.

        The daemon's own reads last only while they compute, so these stand for long ones at no cost in CPU.
        """
        address = f"file:{self.daemon.directory}/data/forecastd.db?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as one, closing(sqlite3.connect(address, uri=True)) as other:
            for reader in itertools.cycle([one, other]):
                reader.rollback()
                reader.execute("BEGIN")
                reader.execute("SELECT count(*) FROM datasets").fetchall()
                if self.stopping.wait(READ_SECONDS / 2):
                    return

    def back_up_slowly(self, turn: int) -> None:
        """Every third client vanishes halfway."""
        copy, pieces = self.daemon.directory / "backup", 100
        with closing(http.client.HTTPConnection("127.0.0.1", self.daemon.port)) as connection, copy.open("wb") as file:
            connection.request("GET", "/v1/backup")
            reply = connection.getresponse()
            if reply.status != 200:
                raise RuntimeError(f"GET /v1/backup: {reply.read().decode()}")
            size = int(reply.headers["Content-Length"])
            for piece in range(pieces):
                if turn % 3 == 2 and piece == pieces // 2:
                    return
                file.write(reply.read(size // pieces + 1))
                self.stopping.wait(BACKUP_SECONDS / pieces)
        with closing(sqlite3.connect(copy)) as database:
            if (found := database.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
                raise RuntimeError(f"a backup is damaged: {found}")
        self.backups += 1

    def _repeat(self, client: Callable[[int], None], pause: float) -> None:
        for turn in itertools.count():
            try:
                client(turn)
            except (RuntimeError, OSError, http.client.HTTPException, sqlite3.Error) as failure:
                self.failures.append(f"{client.__name__}: {failure}")
                self.stopping.set()
            if self.stopping.wait(pause):
                return

    def start(self) -> list[threading.Thread]:
        pauses: dict[Callable[[int], None], float] = {
            self.post_csv: 0.1,
            self.correct_by_json: 0.2,
            self.post_lines: 0.1,
            self.post_documents: 0.1,
            self.change_attributes: 2,
            self.come_and_go: 3,
            self.poll: 0.05,
            self.forecast_afresh: 0.1,
            self.read: 0.2,
            self.check_jobs: 1,
            self.overlap_reads: 0,
            self.back_up_slowly: 1,
        }
        threads = [threading.Thread(target=self._repeat, args=pair) for pair in pauses.items()]
        for thread in threads:
            thread.start()
        return threads


@dataclass
class Sample:
    megabytes: float
    descriptors: int
    threads: int
    wal: float
    file: float


def take_sample(daemon: Daemon) -> Sample:
    descriptors, threads = (len(list(Path(f"/proc/{daemon.process.pid}/{part}").iterdir())) for part in ("fd", "task"))
    wal, file = ((daemon.directory / f"data/forecastd.db{end}").stat().st_size / 1e6 for end in ("-wal", ""))
    return Sample(daemon.megabytes(), descriptors, threads, wal, file)


def median(samples: list[Sample], figure: str) -> float:
    return float(statistics.median(getattr(sample, figure) for sample in samples))


def watch(load: Load, seconds: float) -> list[Sample]:
    show_header("Seconds", "Requests", "Memory, MB", "Descriptors", "Threads", "Largest WAL, MB", "File, MB")
    samples: list[Sample] = []
    started = time.monotonic()
    for row in range(1, ROWS_SHOWN + 1):
        recent = [take_sample(load.daemon)]
        while time.monotonic() < started + seconds * row / ROWS_SHOWN:
            if load.stopping.wait(0.1):
                return samples
            recent.append(take_sample(load.daemon))
        levels = (median(recent, figure) for figure in MOST_GROWTH)
        show(round(time.monotonic() - started), load.requests, *levels, max(s.wal for s in recent), recent[-1].file)
        samples += recent
    return samples


def faults_of(samples: list[Sample]) -> list[str]:
    quarter, faults = len(samples) // 4, []
    for figure, most in MOST_GROWTH.items():
        early, late = median(samples[quarter : 2 * quarter], figure), median(samples[-quarter:], figure)
        if late > early + most:
            faults.append(f"{figure} grew from {early:.0f} to {late:.0f}")
    if (wal := max(sample.wal for sample in samples)) > MOST_WAL_MB:
        faults.append(f"the WAL reached {wal:.0f} MB")
    return faults


def run(minutes: float) -> None:
    with Daemon(*FLAGS) as daemon:
        load = Load(daemon)
        threads = load.start()
        try:
            samples = watch(load, 60 * minutes)
        finally:
            load.stopping.set()
            for thread in threads:
                thread.join()
        if faults := load.failures or faults_of(samples):
            raise RuntimeError("; ".join(faults))
        trainings = sum(daemon.call("GET", f"/v1/models/{name}/versions")[0]["version"] for name in MODELS)
        show_header("Requests", "Trainings", "Backups checked", "Longest post, s", "Peak memory, MB", "CPU, s")
        show(
            load.requests, trainings, load.backups, load.longest_write, daemon.megabytes("VmHWM"), daemon.cpu_seconds()
        )

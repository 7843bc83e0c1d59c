"""Remote workers of one core each: what a second one gains, and what a job costs the daemon."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from client import PROGRAM, Daemon, process_cpu_seconds, show, show_header
from survey import Shop

MARK = 1.7
TURNS = 3  # of a batch; a single job has one


@dataclass
class Load:
    name: str
    shop: Shop
    models: int
    spec: dict[str, Any] = field(default_factory=dict)
    action: str = "train"


@dataclass(order=True)
class Timing:
    seconds: float
    daemon_cpu: float
    nats_cpu: float
    worker_cpu: float


LOADS = [
    Load("16 `tsmixer`, 5 series", Shop(5, 2000, 1, 24), 16, {"kind": "tsmixer", "params": {"steps": 300}}),
    Load("6 `auto`, 4 series", Shop(4, 400, 24, 14), 6),
    Load("100 `ets`, 20 series", Shop(20, 400, 24, 14), 100, {"kind": "ets"}),
    Load("One `auto`, 40 series", Shop(40, 400, 24, 14), 1),
    Load("One `arima`, 3,000 series", Shop(3000, 400, 24, 14), 1, {"kind": "arima"}),
    Load("One backtest of `auto`, 4 folds", Shop(4, 500, 24, 14), 1, action="backtest"),
]


@contextmanager
def running(command: list[str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr) as process:
        try:
            yield process
        finally:
            process.terminate()


class Cluster(ExitStack):
    def __enter__(self) -> "Cluster":
        self.directory = Path(self.enter_context(TemporaryDirectory(prefix="forecastd-bench-")))
        log = self.directory / "nats"
        server = shutil.which("nats-server") or "/usr/sbin/nats-server"
        options = ["--jetstream", "--store_dir", str(self.directory), "--addr", "127.0.0.1", "--port", "-1"]
        self.nats = self.enter_context(running([server, *options], log))
        while not (found := re.search(r"client connections on (\S+)\n", log.read_text())):
            if self.nats.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.01)
        self.url = f"nats://{found[1]}"
        self.daemon = self.enter_context(Daemon("--nats", self.url, "--threads", "1"))
        self.workers: list[subprocess.Popen[bytes]] = []
        return self

    def hire(self, core: int) -> subprocess.Popen[bytes]:
        address = f"http://127.0.0.1:{self.daemon.port}"
        command = [PROGRAM, "--worker", "--nats", self.url, "--daemon-url", address, "--threads", "1"]
        return self.enter_context(running(["taskset", "-c", str(core), *command], self.directory / f"worker{core}"))

    def employ(self, count: int) -> None:
        """Starts or stops workers until there are so many, each on a core of its own."""
        cores = sorted(os.sched_getaffinity(0))
        while len(self.workers) < count:
            self.workers.append(self.hire(cores[len(self.workers)]))
        while len(self.workers) > count:
            self.workers[-1].terminate()
            self.workers.pop().wait()
        while sum(worker["places"] for worker in self.daemon.call("GET", "/v1/workers")) != len(self.workers):
            time.sleep(0.02)
        time.sleep(0.5)  # for each to hear that the other is idle

    def cpu_seconds(self) -> list[float]:
        workers = sum(process_cpu_seconds(worker.pid) for worker in self.workers)
        return [self.daemon.cpu_seconds(), process_cpu_seconds(self.nats.pid), workers]

    def settle(self) -> None:
        """Until the ledger has recorded the new versions' forecasts, which is part of what a job costs."""
        while True:
            before = self.daemon.cpu_seconds()
            time.sleep(0.3)
            if self.daemon.cpu_seconds() - before < 0.003:
                return

    def finish(self, jobs: list[int]) -> list[Any]:
        ended = [self.daemon.call("GET", f"/v1/jobs/{job}", wait="true") for job in jobs]
        if failed := [job for job in ended if job["state"] != "succeeded" or job["out_of_time"]]:
            raise RuntimeError(str(failed[0]))
        return ended

    def define(self, load: Load) -> None:
        self.employ(2)
        load.shop.post(self.daemon)
        spec = {"dataset": "d", "horizon": load.shop.horizon, "known": ["price"], "retrain": False, **load.spec}
        self.finish([self.daemon.call("PUT", f"/v1/models/m{m}", spec)["job"]["id"] for m in range(load.models)])
        self.settle()

    def time(self, load: Load, workers: int) -> Timing:
        self.employ(workers)
        query = {"folds": 4} if load.action == "backtest" else {}
        before, started = self.cpu_seconds(), time.perf_counter()
        queued = [self.daemon.call("POST", f"/v1/models/m{m}/{load.action}", **query) for m in range(load.models)]
        jobs = self.finish([reply.get("job", reply)["id"] for reply in queued])
        seconds = time.perf_counter() - started
        if workers and not all(job["worker"] for job in jobs):
            raise RuntimeError(f"{load.name}: the daemon did some of the jobs itself")
        self.settle()
        daemon, nats, theirs = (
            (now - then) / load.models for now, then in zip(self.cpu_seconds(), before, strict=True)
        )
        return Timing(seconds, daemon, nats, theirs)


def measure(load: Load) -> None:
    with Cluster() as cluster:
        cluster.define(load)
        turns = [[cluster.time(load, workers) for workers in (2, 1)] for _ in range(TURNS if load.models > 1 else 1)]
        none = cluster.time(load, 0)
    two, one = (sorted(timings)[len(turns) // 2] for timings in zip(*turns, strict=True))
    gain = one.seconds / two.seconds
    verdict = f"{gain:.2f}" + (" (missed)" if load.models > 1 and gain < MARK else "")
    costs = (round(1e3 * cost, 1) for cost in (two.worker_cpu, two.daemon_cpu, two.nats_cpu))
    times = (round(timing.seconds, 2) for timing in (none, one, two))
    show(load.name, *times, verdict, *costs, round(two.worker_cpu / two.daemon_cpu))


def run(rows: str) -> None:
    show_header(
        "Jobs",
        "Daemon alone, s",
        "One worker, s",
        "Two, s",
        f"Gain (mark for a batch: {MARK})",
        "CPU for a job, ms: workers",
        "Daemon",
        "NATS",
        "Workers' cores for one of the daemon",
    )
    for load in LOADS:
        if re.search(rows, load.name):
            measure(load)

"""A forecast after each new point: beside FastAPI, and from a small model and a large one."""

import http.client
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from client import ROOT, Daemon, process_cpu_seconds, show, show_header
from serving_data import FORECAST, HOUR, POINTS, fill, stamp
from wrk import Wrk

LOOKBACK, HORIZON, SECONDS = 336, 24, 2
CLIENTS = 1, 8
# In 2001, so that the posted hours stay in the past.
END = 280_000 * HOUR
# Longer than a run makes it, since a series that has doubled is fitted again at each forecast.
HISTORY_HOURS = 30_000
PEER_KINDS = ["ets", "tsmixer"]

SIZES = 100, 100_000
SIZED_KINDS = ["ets", "linear", "auto", "tsmixer", "waveform", "tactis"]
SIZED_HOURS, SIZED_HORIZON, SIZED_BUDGET_SECONDS = 40, 6, 20

Server = tuple[int, int]  # its process id and its port


@contextmanager
def fastapi(kind: str) -> Iterator[Server]:
    # These two are set for the system's OpenBLAS; NumPy brings its own.
    environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            str(ROOT / "bench/serving_peer.py"),
            kind,
            str(LOOKBACK),
            str(HORIZON),
            f"{folder}/db",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment | {"OMP_NUM_THREADS": "1"}) as process:
            try:
                assert process.stdout
                yield process.pid, int(process.stdout.readline())
            finally:
                process.terminate()


def cycles(servers: Sequence[Server], points: str, items: range) -> tuple[float, float]:
    """Cycles a second with a client for each item, and the servers' microseconds of CPU for one."""
    before = sum(process_cpu_seconds(pid) for pid, _ in servers)
    clients = [
        Wrk(servers[item % len(servers)][1], f"{FORECAST}?item=i{item}", 1, SECONDS, "cycle", points, f"i{item}", END)
        for item in items
    ]
    loads = [client.wait() for client in clients]
    used = sum(process_cpu_seconds(pid) for pid, _ in servers) - before
    return sum(load.rate for load in loads) / 2, 2e6 * used / sum(load.requests for load in loads)


def syncs_a_second() -> float:
    """The most that one client's durable posts could reach: a page written over, and synced."""
    with tempfile.TemporaryFile() as file:
        count, started = 0, time.perf_counter()
        while time.perf_counter() - started < 1:
            os.pwrite(file.fileno(), bytes(4096), 0)
            os.fdatasync(file.fileno())
            count += 1
        return count / (time.perf_counter() - started)


def beside_fastapi(kinds: list[str]) -> None:
    print(f"\nThe disk takes {syncs_a_second():.0f} syncs a second.")
    show_header("Kind", "Clients", "Server", "Cycles a second", "CPU, µs a cycle", "forecastd's lead (mark: 10)")
    for kind in kinds:
        with Daemon() as daemon, ExitStack() as stack:
            fill(daemon, sum(CLIENTS), HISTORY_HOURS, END)
            daemon.train(kind=kind, horizon=HORIZON, lookback=LOOKBACK, budget_seconds=3)
            workers = [stack.enter_context(fastapi(kind)) for _ in os.sched_getaffinity(0)]
            for turn, count in enumerate(CLIENTS):
                items = range(sum(CLIENTS[:turn]), sum(CLIENTS[: turn + 1]))
                ours, cpu = cycles([(daemon.process.pid, daemon.port)], POINTS, items)
                show(kind, count, "forecastd", round(ours), round(cpu), "")
                for name, points in ("FastAPI, in memory", POINTS), ("FastAPI, durable", f"{POINTS}/durable"):
                    theirs, cpu = cycles(workers, points, items)
                    show(kind, count, name, round(theirs), round(cpu), f"{ours / theirs:.1f}")


def time_item(connection: http.client.HTTPConnection, item: int, new_hour: int | None) -> float:
    """The microseconds of a forecast that is not cached, after a post of that hour's point if one is given."""

    def ask(method: str, path: str, body: str | None = None) -> str:
        connection.request(method, path, body and body.encode())
        reply = connection.getresponse()
        content = reply.read().decode()
        if reply.status != 200:
            raise RuntimeError(content)
        return content

    if new_hour is not None:
        ask("POST", POINTS, f"item,time,value\ni{item},{stamp(END + new_hour * HOUR)},100\n")
    started = time.perf_counter()
    forecast = ask("GET", f"{FORECAST}?item=i{item}")
    seconds = time.perf_counter() - started
    if new_hour is not None and f'"time":["{stamp(END + (new_hour + 1) * HOUR)}' not in forecast:
        raise RuntimeError(f"the forecast lacks the new point: {forecast}")
    return 1e6 * seconds


def by_size() -> None:
    show_header("Kind", "One item's forecast", *(f"Of {size:,} series, µs" for size in SIZES), "Ratio (mark: under 2)")
    with Daemon() as small, Daemon() as large:
        daemons = small, large
        for daemon, size in zip(daemons, SIZES, strict=True):
            fill(daemon, size, SIZED_HOURS, END)
        for hour, kind in enumerate(SIZED_KINDS):
            for daemon in daemons:
                daemon.train(kind=kind, horizon=SIZED_HORIZON, budget_seconds=SIZED_BUDGET_SECONDS)
            for case, new_hour in ("not cached", None), ("right after a post", hour):
                connections = [http.client.HTTPConnection("127.0.0.1", daemon.port) for daemon in daemons]
                pairs = [[time_item(each, item, new_hour) for each in connections] for item in range(min(SIZES))]
                few, many = map(statistics.median, zip(*pairs, strict=True))
                show(kind, case, round(few), round(many), f"{many / few:.2f}")

"""How fast a posted CSV file is read and stored, beside the sqlite3 shell's .import of the same file."""

import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from client import Daemon, show, show_header

RUNS = 3
POINTS = 1_000_000
ITEMS = 100


def hours(pattern: str) -> list[str]:
    return [(datetime(2020, 1, 1) + timedelta(hours=k)).strftime(pattern) for k in range(POINTS // ITEMS)]


def tables() -> Iterator[tuple[str, list[str]]]:
    draw = random.Random(1).uniform
    iso = hours("%Y-%m-%dT%H:%M:%SZ")
    rows = [f"s{item},{hour},{draw(0, 5000):.2f}" for item in range(ITEMS) for hour in iso]
    yield "long", ["series,timestamp,value", *rows]
    names = [f"s{item}" for item in range(ITEMS)]
    rows = [",".join([hour, *(f"{draw(0, 5000):.2f}" for _ in names)]) for hour in iso]
    yield "wide", [",".join(["timestamp", *names]), *rows]
    swap, local = str.maketrans(",.", ".,"), hours("%d.%m.%Y %H:%M")
    rows = [f"{name};{hour};" + f"{draw(0, 5000):,.2f}".translate(swap) for name in names for hour in local]
    yield "long, European", ["series;timestamp;value", *rows]


def post(body: bytes) -> tuple[float, float]:
    """Seconds until the reply, and seconds of the daemon's CPU."""
    with Daemon() as daemon:
        started, used = time.perf_counter(), daemon.cpu_seconds()
        points = daemon.call("POST", "/v1/datasets/d/points", body)["points"]
        if points != POINTS:
            raise RuntimeError(f"{points} points were stored")
        return time.perf_counter() - started, daemon.cpu_seconds() - used


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sqlite_import(body: bytes, separator: str) -> tuple[float, float]:
    """The same. It keeps the cells as text, with no index."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "table.csv").write_bytes(body)
        started, used = time.perf_counter(), children_cpu_seconds()
        command = ["sqlite3", "db", ".mode csv", f".separator {separator}", ".import table.csv points"]
        subprocess.run(command, cwd=folder, check=True)
        return time.perf_counter() - started, children_cpu_seconds() - used


def run() -> None:
    show_header("Table", "MB", "MB/s", "Million points/s", "CPU, s", "sqlite3, MB/s", "sqlite3 CPU, s")
    for name, lines in tables():
        body = "\n".join([*lines, ""]).encode()
        megabytes = len(body) / 1e6
        seconds, cpu = min(post(body) for _ in range(RUNS))
        peer, peer_cpu = min(sqlite_import(body, ";" if ";" in lines[0] else ",") for _ in range(RUNS))
        show(name, megabytes, megabytes / seconds, POINTS / 1e6 / seconds, cpu, megabytes / peer, peer_cpu)

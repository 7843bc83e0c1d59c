"""Listing, summarising, deleting and backing up through HTTP, beside the sqlite3 shell on indexed tables."""

import base64
import random
import sqlite3
import struct
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from client import Daemon, as_csv, show, show_header

START = datetime(2021, 1, 1, tzinfo=UTC)
LONG_ITEMS, HOURS = 40, 25_000
MANY_ITEMS, MANY_HOURS = 100_000, 6
DOCUMENTS, WIDTH = 50_000, 96
WORDS = [f"w{number:x}" for number in range(5000)]

SCHEMA = """PRAGMA journal_mode = WAL;
CREATE TABLE long (item, field, time, value, PRIMARY KEY (item, field, time)) WITHOUT ROWID;
CREATE TABLE many (item, field, time, value, PRIMARY KEY (item, field, time)) WITHOUT ROWID;
CREATE TABLE documents (id UNIQUE, item, time, text, embedding);
CREATE INDEX documents_by_time ON documents (time);
CREATE TABLE attributes (item, name, value, PRIMARY KEY (item, name)) WITHOUT ROWID;"""


def hour(number: int) -> str:
    return f"{START + timedelta(hours=number):%Y-%m-%dT%H:%M:%SZ}"


@dataclass(frozen=True)
class Task:
    name: str
    request: str  # under /v1/
    statement: str
    method: str = "GET"


SUMMARY = "SELECT count(*), min(time), max(time), count(DISTINCT item), count(DISTINCT field) FROM"
# The peer gives embeddings in hexadecimal, which is its cheapest text for a blob.
NEWS = "SELECT id, item, time, text, hex(embedding) FROM documents"
LISTINGS = [
    Task("1,000,000 points of 40 series", "datasets/long/points?", "SELECT * FROM long"),
    Task("600,000 points of 100,000 series", "datasets/many/points?", "SELECT * FROM many"),
    Task("50,000 documents", "datasets/long/documents?", f"{NEWS} ORDER BY time"),
    Task("300,000 attributes", "datasets/many/attributes?", "SELECT * FROM attributes"),
]
OTHERS = [
    Task(
        "A week of one series",
        f"datasets/long/points?item=i7&from={hour(9000)}&to={hour(9167)}",
        f"SELECT * FROM long WHERE item = 'i7' AND field = 'y' AND time BETWEEN '{hour(9000)}' AND '{hour(9167)}'",
    ),
    Task(
        "One time of 100,000 series",
        f"datasets/many/points?from={hour(3)}&to={hour(3)}",
        f"SELECT * FROM many WHERE time = '{hour(3)}'",
    ),
    Task("One item's documents", "datasets/long/documents?item=i7", f"{NEWS} WHERE item = 'i7' ORDER BY time"),
    Task("One attribute", "datasets/many/attributes?name=rack", "SELECT * FROM attributes WHERE name = 'rack'"),
    Task("Summary of 40 series", "datasets/long", f"{SUMMARY} long"),
    Task("Summary of 100,000 series", "datasets/many", f"{SUMMARY} many"),
    Task("Backup", "backup", ".backup copy.db"),
    Task(
        "Delete half of 40 series",
        f"datasets/long/points?to={hour(HOURS // 2)}",
        f"DELETE FROM long WHERE time <= '{hour(HOURS // 2)}'",
        "DELETE",
    ),
    Task(
        "Delete half of 100,000 series",
        f"datasets/many/points?to={hour(2)}",
        f"DELETE FROM many WHERE time <= '{hour(2)}'",
        "DELETE",
    ),
    Task("Delete one item", "datasets/many/points?item=i7", "DELETE FROM many WHERE item = 'i7'", "DELETE"),
    Task(
        "Delete half of the documents",
        f"datasets/long/documents?to={hour(HOURS // 2)}",
        f"DELETE FROM documents WHERE time <= '{hour(HOURS // 2)}'",
        "DELETE",
    ),
    Task("Delete the dataset of 100,000", "datasets/many", "DELETE FROM many; DELETE FROM attributes", "DELETE"),
]


def insert(peer: sqlite3.Connection, table: str, rows: Sequence[Sequence[Any]]) -> None:
    peer.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)


def store_points(daemon: Daemon, peer: sqlite3.Connection, name: str, items: int, hours: int) -> None:
    times = [hour(number) for number in range(hours)]
    rows = [(f"i{item}", when, random.randrange(100_000) / 100) for item in range(items) for when in times]
    daemon.send("POST", f"/v1/datasets/{name}/points", as_csv([("item", "time", "y"), *rows]))
    insert(peer, name, [(item, "y", when, value) for item, when, value in rows])


def store_documents(daemon: Daemon, peer: sqlite3.Connection) -> None:
    """At scattered times, so that neither can read them in the order in which they lie."""
    vectors = [struct.pack(f"{WIDTH}f", *(random.gauss() for _ in range(WIDTH))) for _ in range(100)]
    rows = [
        (f"n{number}", f"i{number % LONG_ITEMS}", hour(random.randrange(HOURS)), " ".join(random.choices(WORDS, k=30)))
        for number in range(DOCUMENTS)
    ]
    posted = [(*row, base64.b64encode(vectors[number % 100]).decode()) for number, row in enumerate(rows)]
    daemon.send("POST", "/v1/datasets/long/documents", as_csv([("id", "item", "time", "text", "embedding"), *posted]))
    insert(peer, "documents", [(*row, vectors[number % 100]) for number, row in enumerate(rows)])


def store_attributes(daemon: Daemon, peer: sqlite3.Connection) -> None:
    names = "region", "rack", "cores"
    rows = [(f"i{item}", f"region{item % 7}", f"rack{item % 900}", item % 64) for item in range(MANY_ITEMS)]
    daemon.send("POST", "/v1/datasets/many/attributes", as_csv([("item", *names), *rows]))
    insert(peer, "attributes", [(row[0], *pair) for row in rows for pair in zip(names, row[1:], strict=True)])


def fill(daemon: Daemon) -> None:
    with closing(sqlite3.connect(daemon.directory / "peer.db")) as peer, peer:
        peer.executescript(SCHEMA)
        store_points(daemon, peer, "long", LONG_ITEMS, HOURS)
        store_points(daemon, peer, "many", MANY_ITEMS, MANY_HOURS)
        store_documents(daemon, peer)
        store_attributes(daemon, peer)


def run_shell(folder: Path, mode: str, statement: str) -> None:
    subprocess.run(["sqlite3", f"-{mode}", "peer.db", statement], cwd=folder, stdout=subprocess.DEVNULL, check=True)


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return 1e3 * (time.perf_counter() - started)


def compare(daemon: Daemon, task: Task, mode: str) -> None:
    used = daemon.cpu_seconds()
    ours = milliseconds(partial(daemon.follow_pages, f"/v1/{task.request}", task.method))
    used = 1e3 * (daemon.cpu_seconds() - used)
    theirs = milliseconds(partial(run_shell, daemon.directory, mode, task.statement))
    show(task.name, ours, used, theirs, theirs / ours)


def measure(daemon: Daemon) -> None:
    show_header("Work", "forecastd, ms", "Its CPU, ms", "sqlite3, ms", "Ratio")
    for task in LISTINGS:
        for mode in "csv", "json":
            compare(daemon, Task(f"{task.name}, {mode.upper()}", f"{task.request}format={mode}", task.statement), mode)
    for task in OTHERS:
        compare(daemon, task, "json")


def run() -> None:
    random.seed(1)
    with Daemon() as daemon:
        fill(daemon)
        measure(daemon)

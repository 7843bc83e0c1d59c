"""How fast posted tables are read and stored, beside the sqlite3 shell's .import of the same rows."""

import http.client
import json
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from client import Daemon, show, show_header
from ingest_tables import HEADER, LONG, Table, hours, lines, tables

RUNS = 3
SMALL_POSTS = 200
CSV_MARK = 5
JSON_MARK = 1 / 3
JSON_MEMORY_MARK = 4
DURABLE = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"
# A cache that holds the whole table, and no checkpoint, since forecastd's follows its reply.
FAVOURS = "PRAGMA cache_size = -262144; PRAGMA wal_autocheckpoint = 0", ".dbconfig no_ckpt_on_close on"


def connect(daemon: Daemon) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection("127.0.0.1", daemon.port))


def post(connection: http.client.HTTPConnection, table: Table, body: bytes) -> float:
    """Seconds until the reply."""
    path = f"/v1/datasets/d/{table.resource}?{urlencode(table.query)}"
    started = time.perf_counter()
    connection.request("POST", path, body, {"Content-Type": f"text/plain; charset={table.charset}"})
    reply = json.load(connection.getresponse())
    seconds = time.perf_counter() - started
    if reply.get(table.resource) != table.count:
        raise RuntimeError(f"{table.name}: {reply}")
    return seconds


def ingest(table: Table) -> tuple[float, float]:
    """Seconds, and the growth of peak memory as a multiple of the text."""
    with Daemon() as daemon:
        if table.before:
            with connect(daemon) as connection:
                post(connection, table, table.before)
            daemon.restart()
        idle = daemon.megabytes()
        with connect(daemon) as connection:
            seconds = post(connection, table, table.body)
        return seconds, (daemon.megabytes("VmHWM") - idle) * 1e6 / len(table.plain or table.body)


def sqlite_import(table: Table) -> float:
    """Seconds until the commit."""
    with tempfile.TemporaryDirectory() as folder:

        def shell(*commands: str) -> float:
            started = time.perf_counter()
            done = subprocess.run(["sqlite3", "-bail", "db", DURABLE, *commands], cwd=folder, capture_output=True)
            # It only warns of a row that it misreads or refuses, and the warnings would slow it.
            if done.returncode or done.stderr:
                raise RuntimeError(f"{table.name}: {done.stderr[:500].decode()}")
            return time.perf_counter() - started

        def load(body: bytes) -> list[str]:
            (Path(folder) / "table.csv").write_bytes(body)
            return [".mode csv", f".separator {table.separator}", ".import --skip 1 table.csv t"]

        shell(table.schema.replace("time))", "time) ON CONFLICT REPLACE)") if table.before else table.schema)
        if table.before:
            shell(*load(table.before))
        return shell(*FAVOURS, *load(table.plain or table.body))


def bulk() -> None:
    show_header("Table", "MB", "ms", "Million a second", "Memory, x body", "Beside", "Its ms", "Ratio", "Mark")
    times: dict[str, float] = {}
    for table in tables():
        runs = [ingest(table) for _ in range(RUNS)]
        seconds = times[table.name] = statistics.median(seconds for seconds, _ in runs)
        memory = max(memory for _, memory in runs)
        peer = times[table.beside] if table.beside else sqlite_import(table)
        ratio = peer / seconds
        is_met = ratio >= JSON_MARK and memory < JSON_MEMORY_MARK if table.beside else ratio >= CSV_MARK
        figures = round(len(table.body) / 1e6), round(seconds * 1e3), round(table.count / 1e6 / seconds, 2)
        beside = table.beside or "sqlite3", round(peer * 1e3), round(ratio, 2)
        show(table.name, *figures, round(memory, 1), *beside, "met" if is_met else "missed")


def sqlite_commits(posts: list[list[tuple[str, str, str]]]) -> float:
    """The median seconds of a durable insert in this process, which no server that syncs can much improve on."""
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(Path(folder) / "db")) as database:
        database.executescript(f"{DURABLE}; {LONG.format('TEXT')}")
        times = []
        for rows in posts:
            started = time.perf_counter()
            with database:
                database.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
            times.append(time.perf_counter() - started)
        return statistics.median(times)


def small() -> None:
    show_header("Rows in a post", "CSV, ms", "JSON, ms", "SQLite in the client's process, ms")
    for count in (1, 100):
        posts = [[(f"s{k}", hour, f"{k}.5") for k in range(count)] for hour in hours(SMALL_POSTS)]
        as_csv = [lines(HEADER, rows) for rows in posts]
        as_json = [json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows]).encode() for rows in posts]
        medians = []
        for bodies in (as_csv, as_json):
            with Daemon() as daemon, connect(daemon) as connection:
                medians.append(statistics.median(post(connection, Table("small", b, count), b) for b in bodies))
        show(count, *(round(seconds * 1e3, 2) for seconds in (*medians, sqlite_commits(posts))))


def run() -> None:
    bulk()
    small()

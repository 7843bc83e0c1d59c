"""Kills a busy daemon at random moments, and checks after each restart that it holds all that it acknowledged."""

import csv
import http.client
import random
import signal
import sqlite3
import struct
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from client import Daemon, as_csv, show, show_header

LONGEST_LIFE = 0.15  # seconds of writing
FIRST_SECOND = 1_700_000_000
KEPT = 4  # batches that a stream keeps before it deletes the oldest
Rows = frozenset[tuple[Any, ...]]


@dataclass
class Stream:
    """One client's writes to a dataset of its own. Only one is under way, so a kill leaves just two right states."""

    name: str
    table: str
    rows_of: Callable[[int], list[tuple[Any, ...]]]  # of a batch: (item, time or name, value)
    stored: Rows = frozenset()
    attempted: Rows = frozenset()
    batches: int = 0
    acknowledged: int = 0

    @property
    def path(self) -> str:
        return f"/v1/datasets/{self.name}/{self.table}"

    def post(self, daemon: Daemon, rows: list[tuple[Any, ...]]) -> None:
        if self.name == "feed":
            lines = "".join(f"y,{item} value={value} {FIRST_SECOND + step}\n" for item, step, value in rows)
            daemon.send("POST", "/write", lines.encode(), db=self.name, precision="s")
        elif self.table == "attributes":
            daemon.send("POST", self.path, as_csv([("item", "y"), *((item, value) for item, _, value in rows)]))
        else:
            header = ("item", "time", "text" if self.table == "documents" else "y")
            daemon.send("POST", self.path, as_csv([header, *rows]), time_unit="step")

    def delete_oldest(self, daemon: Daemon) -> None:
        oldest = sorted(self.stored, key=lambda row: row[1])[: len(self.stored) // 2]
        last = oldest[-1][1]
        self.attempted = frozenset(row for row in self.stored if row[1] > last)
        if self.table == "attributes":
            daemon.send("DELETE", self.path, item=[row[0] for row in self.stored - self.attempted])
        elif self.name == "feed":
            daemon.send("DELETE", self.path, to=time.strftime("%FT%TZ", time.gmtime(FIRST_SECOND + last)))
        else:
            daemon.send("DELETE", self.path, to=last)

    def write(self, daemon: Daemon) -> None:
        self.batches += 1
        rows = self.rows_of(self.batches)
        if len(self.stored) > KEPT * len(rows):
            self.delete_oldest(daemon)
        else:
            self.attempted = self.after(rows)
            self.post(daemon, rows)
        self.stored = self.attempted
        self.acknowledged += 1

    def after(self, rows: list[tuple[Any, ...]]) -> Rows:
        return frozenset({row[:2]: row for row in [*self.stored, *rows]}.values())

    def read(self, daemon: Daemon) -> Rows:
        listed = csv.DictReader(daemon.send("GET", self.path, format="csv").decode().splitlines())
        if self.table == "attributes":
            return frozenset((row["item"], int(row["item"][1:]), float(row["value"])) for row in listed)
        if self.table == "documents":
            return frozenset((row["item"], int(row["time"]), row["text"]) for row in listed)
        return frozenset((row["item"], step_of(row["time"]), float(row["value"])) for row in listed)

    def check(self, daemon: Daemon, counts: Counter[str]) -> None:
        found = self.read(daemon)
        if found not in (self.stored, self.attempted):
            lost, strange = (self.stored & self.attempted) - found, found - self.stored - self.attempted
            raise AssertionError(f"{self.name}: lost or half written: {len(lost)} rows lost, {len(strange)} strange")
        if self.stored != self.attempted:
            counts["Writes under way, found " + ("whole" if found == self.attempted else "absent")] += 1
        self.stored = self.attempted = found


def step_of(text: str) -> int:
    return int(text) if text.isdigit() else int(datetime.fromisoformat(text).timestamp()) - FIRST_SECOND


def points(items: list[str], length: int) -> Callable[[int], list[tuple[Any, ...]]]:
    """Each batch overwrites the last point of the one before."""
    return lambda n: [(item, n * length + i, n + i / 8) for item in items for i in range(length + 1)]


def streams() -> list[Stream]:
    return [
        Stream("small", "points", points(["a", "b", "c"], 3)),
        Stream("bulk", "points", points(["a", "b"], 150)),
        Stream("feed", "points", points(["host=a", "host=b"], 2)),
        Stream("news", "documents", lambda n: [("a", 3 * n + i, f"news {n} " * 150 + "end") for i in range(3)]),
        Stream("items", "attributes", lambda n: [(f"i{4 * n + i}", 4 * n + i, n + 0.5) for i in range(4)]),
    ]


@dataclass
class Trainer:
    """Trains over and over on data that does not change, so that every version must forecast alike."""

    version: int = 1
    forecast: list[Any] = field(default_factory=list)
    attempts: dict[int, int] = field(default_factory=dict)  # by job: each but the first followed a kill
    acknowledged: int = 0

    def begin(self, daemon: Daemon) -> None:
        rows = [(item, step, step % 24 + step * 7 % 5) for item in "ab" for step in range(120)]
        daemon.post_points([("item", "time", "y"), *rows], time_unit="step")
        daemon.train(kind="linear", horizon=4)
        self.forecast = daemon.forecast(quantiles="")

    def write(self, daemon: Daemon) -> None:
        job = daemon.call("POST", "/v1/models/m/train", wait="true")["job"]
        if job["state"] == "succeeded" and job["promoted"]:
            self.version = job["version"]
            self.acknowledged += 1

    def check(self, daemon: Daemon, counts: Counter[str]) -> None:
        reply = daemon.call("GET", "/v1/models/m/forecast", quantiles="")
        if reply["version"] < self.version or reply["forecasts"] != self.forecast:
            raise AssertionError(f"version {self.version} was acknowledged, but it answers {reply}")
        for job in daemon.call("GET", "/v1/jobs", limit=20):
            self.attempts[job["id"]] = job["attempts"]
        counts["Kills within a training"] = sum(max(attempts - 1, 0) for attempts in self.attempts.values())


def cut_commit(data: Path) -> dict[int, bytes]:
    """The pages, by number, that are in the WAL but that its index does not yet count as committed."""
    index, wal = (data / "forecastd.db-shm").read_bytes(), (data / "forecastd.db-wal").read_bytes()
    frame_size, committed = 24 + 4096, struct.unpack_from("I", index, 16)[0]
    pages = {}
    for start in range(32 + committed * frame_size, len(wal) - frame_size + 1, frame_size):
        if wal[start + 8 : start + 16] != index[32:40]:  # the salt of an earlier round of the WAL
            break
        pages[struct.unpack_from(">I", wal, start)[0]] = wal[start + 24 : start + frame_size]
    return pages


def checkpoint_marks(data: Path) -> tuple[int, ...]:
    """How many frames of the WAL have been copied, and how many the last checkpoint or recovery set out with."""
    with (data / "forecastd.db-shm").open("rb") as index:
        return struct.unpack_from("I28xI", index.read(136), 96)


def note_hits(data: Path, roots: dict[str, int], recovered: int, counts: Counter[str]) -> None:
    """Reads what a kill hit from the files that it left, without changing them."""
    pages = cut_commit(data)
    copied, attempted = checkpoint_marks(data)
    log_is_emptied = roots["log"] in pages and pages[roots["log"]][3:5] == b"\0\0"
    counts["Kills within a commit"] += bool(pages)
    counts["Kills within the commit of a fold"] += log_is_emptied
    counts["Kills within the commit of a promotion"] += roots["version_vigils"] in pages
    counts["Kills within a checkpoint"] += copied < attempted != recovered


def root_pages(daemon: Daemon) -> dict[str, int]:
    with closing(sqlite3.connect(daemon.directory / "data/forecastd.db")) as database:
        return dict(database.execute("SELECT name, rootpage FROM sqlite_schema"))


def keep_writing(daemon: Daemon, writer: Stream | Trainer, refusals: list[Exception]) -> None:
    try:
        while True:
            writer.write(daemon)
    except (OSError, http.client.HTTPException):
        pass  # the kill
    except Exception as refusal:
        refusals.append(refusal)


def kill_under_load(daemon: Daemon, writers: list[Stream | Trainer], seconds: float) -> None:
    refusals: list[Exception] = []
    threads = [threading.Thread(target=keep_writing, args=(daemon, writer, refusals)) for writer in writers]
    for thread in threads:
        thread.start()
    time.sleep(seconds)
    daemon.process.kill()
    if daemon.process.wait() != -signal.SIGKILL:
        raise AssertionError("the daemon had died by itself")
    for thread in threads:
        thread.join()
    if refusals:
        raise refusals[0]


def run(kills: int = 1000) -> None:
    chance, trainer = random.Random(1), Trainer()
    counts: Counter[str] = Counter()
    writers: list[Stream | Trainer] = [*streams(), trainer]
    with Daemon() as daemon:
        trainer.begin(daemon)
        for writer in writers:
            writer.write(daemon)
        roots, data = root_pages(daemon), daemon.directory / "data"
        recovered = 0
        for _ in range(kills):
            # With fewer streams at times, the trainer's commits are a larger share of all.
            busy = [trainer, *chance.sample(writers[:-1], chance.randint(1, len(writers) - 1))]
            kill_under_load(daemon, busy, chance.uniform(0, LONGEST_LIFE))
            note_hits(data, roots, recovered, counts)
            daemon.start()
            recovered = checkpoint_marks(data)[1]
            for writer in writers:
                writer.check(daemon, counts)
        with closing(sqlite3.connect(data / "forecastd.db")) as database:
            if (verdict := database.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
                raise AssertionError(verdict)
    show_header("kill -9 under load", "Count")
    show("Kills, with nothing lost or half written", kills)
    show("Writes acknowledged", sum(writer.acknowledged for writer in writers) - trainer.acknowledged)
    show("Promotions acknowledged", trainer.acknowledged)
    for name, count in sorted(counts.items()):
        show(name, count)

"""A daemon of the conformance test's own, with datasets and models of every sort."""

import contextlib
import datetime
import math
import os
import random
import re
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import requests

PROGRAM = os.environ.get("FORECASTD", "build/forecastd")
LAST_DAY = datetime.date(2024, 5, 31)


def day(before_last: int) -> str:
    return str(LAST_DAY - datetime.timedelta(days=before_last))


def make_datasets() -> dict[str, dict[str, Any]]:
    """By dataset, what is posted to each of its tables."""
    rng = random.Random(1)
    storms = {d for d in range(-3, 400) if rng.random() < 0.15}

    def wave(step: int, level: float) -> float:
        return round(level * (1 + 0.2 * math.sin(step * 2 * math.pi / 7) + rng.gauss(0, 0.03)), 1)

    stores = {"north": 120, "south": 80}
    branches = {name: 50 + 3 * n for n, name in enumerate(["north", *(f"branch{n}" for n in range(39))])}
    return {
        "shop": {
            "points": [
                {"item": item, "time": day(d), "sales": wave(d, level)}
                for item, level in stores.items()
                for d in range(120)
            ],
            "attributes": "item,region,area\nnorth,coast,120\nsouth,hills,80\nnew,coast,100\n",
            "documents": [{"time": day(30), "item": "north", "text": "Road works begin"}],
        },
        "ferry": {
            "points": [{"time": day(d), "sales": wave(d, 40 if d in storms else 100)} for d in range(400)],
            "documents": [
                {"time": day(d + 3), "about": day(d), "embedding": [float(d in storms), float(d not in storms)]}
                for d in range(-3, 397)
            ],
        },
        "steps": {
            "points": [
                {"step": s, "sales": wave(s, 9), "visits": wave(s + 1, 30), "sky": rng.choice(["sun", "rain"])}
                for s in range(150)
                if s != 140
            ]
        },
        "branches": {
            "points": [
                {"item": item, "time": day(d), "sales": wave(d, level)}
                for item, level in branches.items()
                for d in range(12)
            ],
            "attributes": [
                {"item": item, "region": rng.choice(["coast", "hills"])}
                | ({} if item == "north" else {"closed": int(level < 100), "rent": level, "tier": "abc"[level // 60]})
                for item, level in branches.items()
            ],
        },
    }


def counter_lines() -> str:
    """An hour of a counter up to now, in line protocol."""
    now = int(time.time()) // 60 * 60
    return "".join(f"requests_total,host=a value={9 * m + m % 4} {now - 60 * (60 - m)}\n" for m in range(61))


def remote_write() -> bytes:
    """One sample for now, as Prometheus would send it."""

    def nested(number: int, content: bytes) -> bytes:
        return bytes([number << 3 | 2, len(content)]) + content

    now = int(time.time() * 1000)
    varint = bytes(now >> shift & 0x7F | (0x80 if now >> shift + 7 else 0) for shift in range(0, now.bit_length(), 7))
    sample = b"\x09" + struct.pack("<d", 1) + b"\x10" + varint
    message = nested(1, nested(1, nested(1, b"__name__") + nested(2, b"up")) + nested(2, sample))
    return bytes([len(message), len(message) - 1 << 2]) + message  # A snappy block of one literal.


def outcome(task: str, label: str, features: str) -> dict[str, Any]:
    others = sorted({"closed", "rent", "tier"} - {label})
    params = {"features": features, "folds": 2}
    return {"dataset": "branches", "task": task, "label": label, "ignore": others, "params": params}


DATASETS = make_datasets()
DATASETS["chain"] = DATASETS["shop"] | {"points": [row for row in DATASETS["shop"]["points"] if row["time"] != day(9)]}
DATASETS["kiosk"] = {"points": DATASETS["shop"]["points"]}
BRIEFLY = {"steps": 5}
MODELS: dict[str, dict[str, Any]] = {
    "sales": {"dataset": "shop", "horizon": 2, "kind": "theta"},
    "blend": {"dataset": "chain", "horizon": 7, "budget_seconds": 1},
    "gaps": {"dataset": "chain", "horizon": 2, "kind": "tactis", "params": BRIEFLY},
    "uneven": {"dataset": "chain", "horizon": "2d", "kind": "tactis", "frequency": "irregular", "params": BRIEFLY},
    "news": {"dataset": "ferry", "horizon": 2, "kind": "linear"},
    "graph": {
        "dataset": "steps",
        "horizon": 4,
        "kind": "waveform",
        "lookback": 16,
        "params": BRIEFLY | {"graph": "embedded"},
    },
    "trees": {"dataset": "steps", "horizon": 2, "kind": "boosted", "past": "sky", "params": {"rounds": 5}},
    "watched": {"dataset": "kiosk", "horizon": 2, "kind": "theta", "retrain": False},
    "requests": {"dataset": "hosts", "horizon": "5min", "kind": "theta"},
    "closures": outcome("classify", "closed", "windows"),
    "tiers": outcome("classify", "tier", "heuristics") | {"budget_seconds": 0.3},
    "rents": outcome("regress", "rent", "encoder") | {"budget_seconds": 0.3},
}
ENDLESS = MODELS["gaps"] | {"params": {"steps": 100000}}


class Daemon:
    def __init__(self, url: str) -> None:
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False  # No proxy stands in for the daemon.

    def ask(self, method: str, target: str, body: Any = None, **more: Any) -> requests.Response:
        content = {"data": body} if isinstance(body, str | bytes) else {"json": body}
        return self.session.request(method, self.url + target, timeout=60, allow_redirects=False, **content, **more)

    def must(self, method: str, target: str, body: Any = None) -> Any:
        reply = self.ask(method, target, body)
        assert reply.ok, f"{method} {target}: {reply.text}"
        return reply.json() if reply.content else None

    def post_dataset(self, name: str) -> None:
        for table, rows in DATASETS[name].items():
            self.must("POST", f"/v1/datasets/{name}/{table}" + ("?categories=sky" if name == "steps" else ""), rows)

    def train(self, name: str) -> None:
        job = self.must("PUT", f"/v1/models/{name}?wait=true", MODELS[name])["job"]
        assert job["state"] == "succeeded", job

    def fill(self) -> None:
        for name in DATASETS:
            self.post_dataset(name)
        self.must("POST", "/write?db=hosts&precision=s", counter_lines())
        for name in MODELS:
            self.train(name)
        self.await_ledger()
        self.must("POST", "/v1/datasets/kiosk/points", [{"item": "north", "time": day(-1), "sales": 160}])
        self.await_ledger()
        # Empty lists would fit any schema.
        assert self.must("GET", "/v1/models/watched/anomalies")["anomalies"]
        assert self.must("GET", "/v1/models/graph/explain")["graph"]
        assert self.must("GET", "/v1/models/news/explain")["explanations"][0]["documents"]["moved_by"]

    def await_ledger(self) -> None:
        deadline = time.monotonic() + 60
        while not self.must("GET", "/v1/models/watched/accuracy")["up_to_date"]:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def restore(self) -> None:
        """Writes are aimed only at `shop` and `sales`. This puts those two back."""
        self.ask("DELETE", "/v1/models/sales")
        self.ask("DELETE", "/v1/datasets/shop")
        self.post_dataset("shop")
        self.train("sales")


@contextlib.contextmanager
def running(command: list[str], ready: str, statuses: tuple[int, ...] = (0,)) -> Iterator[re.Match[str]]:
    """Gives the match of `ready` in the program's log, and stops the program afterwards."""
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory, "log")
        with log.open("w") as errors:
            process = subprocess.Popen([word.format(directory=directory) for word in command], stderr=errors, env={})
        try:
            while not (found := re.search(ready, log.read_text())):
                assert process.poll() is None
                time.sleep(0.02)
            yield found
        finally:
            process.terminate()
            assert process.wait(60) in statuses, f"{command[0]} gave {process.returncode}:\n{log.read_text()[-3000:]}"


@contextlib.contextmanager
def start_daemon(*flags: str) -> Iterator[Daemon]:
    command = [PROGRAM, "--listen=127.0.0.1:0", "--data-dir={directory}/data", "--threads=2", *flags]
    with running(command, r"listening on (http://127\.0\.0\.1:\d+)\n") as found:
        yield Daemon(found[1])

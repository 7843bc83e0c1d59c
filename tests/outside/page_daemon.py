"""A daemon of the browser test's own, and made-up data for it."""

import contextlib
import datetime
import functools
import http.server
import json
import math
import os
import random
import re
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MARKUP = "<img src=x onerror=alert(1)>'$(false)\"&"
READ_TOKEN = "a-token-that-only-reads"
DAYS = 400
ANOMALY_DAY = DAYS - 10
STRIKE = "Rail strike called for tomorrow"


def day(index: int) -> str:
    return str(datetime.date(2024, 1, 1) + datetime.timedelta(days=index))


class Daemon:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = url, token

    def call(self, method: str, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        request = urllib.request.Request(f"{self.url}/v1/{path}", data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def post(self, dataset: str, table: str, rows: list[dict[str, Any]]) -> None:
        self.call("POST", f"datasets/{dataset}/{table}", rows)

    def train(self, name: str, **spec: Any) -> None:
        job = self.call("PUT", f"models/{name}?wait=true", {"dataset": name, "retrain": False} | spec)["job"]
        assert job["state"] == "succeeded", job

    def await_scores(self, model: str) -> None:
        deadline = time.monotonic() + 60
        while not self.call("GET", f"models/{model}/accuracy")["up_to_date"]:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@contextlib.contextmanager
def running(token: str = "") -> Iterator[Daemon]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FORECASTD_")}
    environment |= {"FORECASTD_TOKEN": token, "FORECASTD_READ_TOKEN": READ_TOKEN} if token else {}
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        command = ["build/forecastd", "--listen", "127.0.0.1:0", "--data-dir", f"{folder}/data"]
        with subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process:
            try:
                while not (found := re.search(r"listening on (http://[0-9.:]+)\s", log.read_text())):
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.02)
                yield Daemon(found[1], token)
            finally:
                process.terminate()


@contextlib.contextmanager
def other_site() -> Iterator[str]:
    """The address of a page that lists an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/"
            finally:
                server.shutdown()


def add_shops(daemon: Daemon) -> None:
    """Strikes cut the next day's sales. The last 40 days come after the training, and one of them is far too high."""
    rng = random.Random(1)
    strikes = {d for d in range(DAYS - 1) if rng.random() < 0.08}
    meetings = {d for d in range(DAYS - 1) if rng.random() < 0.08}

    def sales(d: int, level: int) -> int:
        shock = 2 if (d, level) == (ANOMALY_DAY, 200) else 0.6 if d - 1 in strikes else 1
        return round(level * shock * (1 + 0.2 * math.sin(d * 2 * math.pi / 7) + rng.gauss(0, 0.04)))

    def points(days: range) -> list[dict[str, Any]]:
        levels = {"harbour": 120, "market": 200, MARKUP: 80}
        return [{"item": item, "time": day(d), "sales": sales(d, levels[item])} for item in levels for d in days]

    news = [{"time": day(d), "text": STRIKE} for d in strikes]
    news += [{"time": day(d), "text": f"Council meets {MARKUP}"} for d in meetings]
    daemon.post("shops", "points", points(range(DAYS - 40)))
    daemon.post("shops", "documents", news)
    daemon.train("shops", kind="linear", horizon=7, lookback=28, validation=120)
    daemon.await_scores("shops")
    daemon.post("shops", "points", points(range(DAYS - 40, DAYS)))
    daemon.await_scores("shops")


def add_sensors(daemon: Daemon) -> None:
    """Counted in steps. Each field follows the one before it."""
    rng = random.Random(2)
    signal = [rng.gauss(0, 1) for _ in range(420)]
    fields = ["inlet", "pump", "valve", "outlet", MARKUP]
    rows = [{"step": s} | {name: signal[s + 20 - 4 * i] for i, name in enumerate(fields)} for s in range(400)]
    daemon.post("sensors", "points", rows)
    daemon.train("sensors", kind="waveform", horizon=4, lookback=16, budget_seconds=1)


def add_hosts(daemon: Daemon) -> None:
    rows = [{"item": f"host-{n:04}", "step": s, "load": n + s % 2} for n in range(3000) for s in range(8)]
    daemon.post("hosts", "points", rows)
    daemon.train("hosts", kind="seasonal_naive", horizon=1)


def add_loans(daemon: Daemon) -> None:
    rng = random.Random(3)
    debts = {f"loan{n:02}": rng.random() for n in range(60)}
    rows = [{"item": item, "debt": debt, "defaulted": int(debt > 0.6)} for item, debt in debts.items()]
    daemon.post("loans", "attributes", [*rows, {"item": MARKUP, "debt": 0.95}])
    daemon.train("loans", task="classify", label="defaulted", params={"features": "windows", "folds": 2})

"""A forecastd on a scratch directory, and what the benchmarks share."""

import csv
import ctypes
import gzip
import http.client
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("FORECASTD", str(ROOT / "build/forecastd"))


def read_rows(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def as_csv(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def show(*cells: object) -> None:
    """One row of a Markdown table."""
    print("|", " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def show_header(*names: str) -> None:
    print()
    show(*names)
    show(*["---"] * len(names))


def ask_peer(script: str, order: Any) -> Any:
    """Runs a script of this folder, which reads JSON and prints JSON."""
    # These two are set for the system's OpenBLAS; NumPy brings its own.
    environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    command = [sys.executable, str(ROOT / "bench" / script)]
    return json.loads(subprocess.check_output(command, input=json.dumps(order).encode(), env=environment))


def process_cpu_seconds(pid: int) -> float:
    """From the process's own clock, since /proc counts in hundredths of a second."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def process_megabytes(pid: int, key: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{key}:\s*(\d+)", status)[0]) * 1024 / 1e6


class Daemon:
    def __init__(self, *flags: str) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="forecastd-bench-"))
        self.flags = flags
        self.start()

    def start(self) -> None:
        log = self.directory / "log"
        with log.open("w") as stderr:
            command = [PROGRAM, "--data-dir", str(self.directory / "data"), "--listen", "127.0.0.1:0"]
            self.process = subprocess.Popen([*command, *self.flags], stderr=stderr)
        while not (found := re.search(r"listening on http://127.0.0.1:(\d+)\D", log.read_text())):
            if self.process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.005)
        self.port = int(found[1])

    def restart(self) -> None:
        self.process.terminate()
        self.process.wait()
        self.start()

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        shutil.rmtree(self.directory)

    def send(self, method: str, path: str, body: Any = None, **query: Any) -> bytes:
        """Sends bytes as they are, and anything else as JSON."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, f"{path}?{urlencode(query, doseq=True)}", body)
        reply = connection.getresponse()
        content = reply.read()
        connection.close()
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {content.decode()}")
        return content

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        return json.loads(self.send(method, path, body, **query))

    def follow_pages(self, path: str, method: str = "GET") -> None:
        """Reads a reply and all of its later pages, and keeps none."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            paths = [path]
            while paths:
                connection.request(method, paths[0])
                reply = connection.getresponse()
                if reply.status >= 300:
                    raise RuntimeError(f"{method} {paths[0]}: {reply.read().decode()}")
                while reply.read(1 << 18):
                    pass
                paths = re.findall(r"<(.*)>", reply.headers.get("Link", ""))

    def post_points(self, rows: Iterable[Sequence[Any]], **query: Any) -> None:
        self.send("POST", "/v1/datasets/d/points", as_csv(rows), **query)

    def post_documents(self, documents: list[dict[str, str]], **query: Any) -> None:
        """Returns once none waits for an embedding server."""
        self.send("POST", "/v1/datasets/d/documents", documents, **query)
        while self.call("GET", "/v1/datasets/d")["embedder"]["waiting"]:
            time.sleep(0.1)

    def train(self, **spec: Any) -> float:
        """Trains the model m on the dataset d, and returns the seconds that it took."""
        started = time.perf_counter()
        job = self.call("PUT", "/v1/models/m", {"dataset": "d", "retrain": False, **spec}, wait="true")["job"]
        if job["state"] != "succeeded":
            raise RuntimeError(str(job))
        return time.perf_counter() - started

    def forecast(self, **query: Any) -> list[Any]:
        entries: list[Any] = self.call("GET", "/v1/models/m/forecast", **query)["forecasts"]
        return entries

    def megabytes(self, key: str = "VmRSS") -> float:
        """Resident memory now, or with VmHWM at its peak."""
        return process_megabytes(self.process.pid, key)

    def cpu_seconds(self) -> float:
        return process_cpu_seconds(self.process.pid)

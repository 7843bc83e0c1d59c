"""A repeated forecast, beside nginx and under load, and what each format of a large one costs."""

import http.client
import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from client import Daemon, process_cpu_seconds, show, show_header
from serving_data import FORECAST, HOUR, fill, table
from wrk import Wrk

ITEMS, HOURS, HORIZON = 2005, 200, 48
TRIES, MOST_CHARTED = 5, 48
CONNECTIONS, ROUNDS = 32, 3
UPLOAD_BYTES = 100_000_000
NGINX_SETTINGS = """daemon off; master_process off; pid {folder}/pid; events {{}}
http {{ access_log off; open_file_cache max=8; keepalive_requests 100000000;
server {{ listen 127.0.0.1:{port}; root {folder}; location /large {{ sendfile on; }} }} }}"""


@contextmanager
def nginx(folder: Path) -> Iterator[tuple[int, int]]:
    """One worker's process id and port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "settings").write_text(NGINX_SETTINGS.format(folder=folder, port=port))
    command = ["nginx", "-e", "stderr", "-c", str(folder / "settings")]
    with subprocess.Popen(command, env={"PATH": f"{os.environ['PATH']}:/usr/sbin"}) as process:
        try:
            # It writes this file once the port is its own.
            while not (folder / "pid").exists():
                if process.poll() is not None:
                    raise RuntimeError("nginx did not start")
                time.sleep(0.01)
            yield process.pid, port
        finally:
            process.terminate()


def repeat(pid: int, port: int, path: str) -> tuple[float, float]:
    """Requests a second, and the server's microseconds of CPU for one."""
    before = process_cpu_seconds(pid)
    load = Wrk(port, path, CONNECTIONS, 1).wait()
    return load.rate, 1e6 * (process_cpu_seconds(pid) - before) / load.requests


def beside_nginx(daemon: Daemon) -> None:
    show_header("Reply, KB", "Requests a second", "nginx", "CPU, µs", "nginx's CPU, µs", "Ratio (mark: 0.8)")
    with nginx(daemon.directory) as (pid, port):
        for name, items in ("small", 1), ("medium", 20), ("large", 500):
            size = (daemon.directory / name).write_bytes(daemon.send("GET", FORECAST, limit=items))
            rounds = [
                (*repeat(daemon.process.pid, daemon.port, f"{FORECAST}?limit={items}"), *repeat(pid, port, f"/{name}"))
                for _ in range(ROUNDS)
            ]
            ours, cpu, theirs, their_cpu = map(statistics.median, zip(*rounds, strict=True))
            show(
                round(size / 1e3), round(ours), round(theirs), f"{cpu:.1f}", f"{their_cpu:.1f}", f"{ours / theirs:.2f}"
            )


def fetch(daemon: Daemon, query: str, encoding: str) -> tuple[float, int]:
    """The daemon's milliseconds of CPU, and the size of the reply."""
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port)
    before = daemon.cpu_seconds()
    connection.request("GET", f"{FORECAST}?{query}", headers={"Accept-Encoding": encoding})
    reply = connection.getresponse()
    content = reply.read()
    if reply.status != 200:
        raise RuntimeError(content.decode())
    return 1e3 * (daemon.cpu_seconds() - before), len(content)


def formats(daemon: Daemon) -> None:
    """The limit is the same forecast with next to nothing to write: a range of time that holds none of its steps."""

    def best(series: int, query: str, encoding: str) -> tuple[float, int]:
        # Each offset makes a URL that is not cached.
        return min(fetch(daemon, f"{query}&limit={series}&offset={turn}", encoding) for turn in range(TRIES))

    page = ITEMS - TRIES
    cases = {
        "JSON": (page, "format=json", "identity"),
        "JSON, gzipped": (page, "format=json", "gzip"),
        "CSV": (page, "format=csv", "identity"),
        "Rows": (page, "format=rows", "identity"),
        "Rows, by time": (page, "format=rows&to=2100-01-01T00:00:00Z", "identity"),
        "Prometheus": (page, "format=prometheus", "identity"),
        "SVG": (MOST_CHARTED, "format=svg", "identity"),
    }
    limits = {series: best(series, "to=2001-01-01T00:00:00Z", "identity")[0] for series in (page, MOST_CHARTED)}
    show_header("Format", "Series", "MB", "CPU, ms", "Times the limit")
    for name, (series, query, encoding) in cases.items():
        cpu, size = best(series, query, encoding)
        show(name, series, f"{size / 1e6:.2f}", f"{cpu:.1f}", f"{cpu / limits[series]:.1f}")


def start_training(daemon: Daemon) -> int:
    """A long job, which borrows every core."""
    spec = {"dataset": "d", "kind": "tsmixer", "horizon": HORIZON, "retrain": False, "budget_seconds": 600}
    spec["params"] = {"blocks": 8, "hidden": 256, "steps": 100_000}
    job: int = daemon.call("PUT", "/v1/models/busy", spec)["job"]["id"]
    time.sleep(1)
    return job


def watch(daemon: Daemon, case: str, meanwhile: Callable[[], None]) -> None:
    client = Wrk(daemon.port, f"{FORECAST}?item=i0", 4, 600, "pause")
    started, before = time.perf_counter(), daemon.cpu_seconds()
    try:
        meanwhile()
    finally:
        load = client.stop()
    cores = (daemon.cpu_seconds() - before) / (time.perf_counter() - started)
    show(case, f"{cores:.1f}", *(f"{ms:.2f}" for ms in (load.median_ms, load.p99_ms, load.longest_ms)))


def under_load(daemon: Daemon) -> None:
    def post_files() -> None:
        for turn in range(ROUNDS):
            url = f"http://127.0.0.1:{daemon.port}/v1/datasets/upload{turn}/points"
            subprocess.run(["curl", "-sSf", "-o", os.devnull, "-X", "POST", "-T", upload, url], check=True)

    upload = daemon.directory / "upload"
    content = table(range(3200), 1000, 400_000 * HOUR)
    with upload.open("wb") as file:
        file.write(content[: content.index(b"\n", UPLOAD_BYTES) + 1])
        os.fsync(file)
    daemon.forecast(item="i0")
    show_header("The daemon", "Cores busy", "Median, ms", "p99, ms (mark: 5)", "Longest, ms")
    watch(daemon, "Is idle", lambda: time.sleep(2))
    job = start_training(daemon)
    watch(daemon, "Trains", lambda: time.sleep(2))
    watch(daemon, "Trains, and reads 100 MB", post_files)
    if daemon.call("GET", f"/v1/jobs/{job}")["state"] != "running":
        raise RuntimeError("the training did not last through the uploads")


@contextmanager
def serving_daemon() -> Iterator[Daemon]:
    with Daemon() as daemon:
        fill(daemon, ITEMS, HOURS, int(time.time()) // HOUR * HOUR)
        daemon.train(kind="linear", horizon=HORIZON)
        yield daemon


def run() -> None:
    with serving_daemon() as daemon:
        beside_nginx(daemon)
        formats(daemon)
        under_load(daemon)

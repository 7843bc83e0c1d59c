"""What one point each for 10,000 series costs by line protocol and by remote write, beside InfluxDB if it is there."""

import ctypes
import gzip
import http.client
import random
import re
import shutil
import statistics
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from client import Daemon, process_cpu_seconds, show, show_header

HOSTS = 1000
MODES = ["user", "system", "idle", "nice", "iowait", "irq", "softirq", "steal", "guest", "other"]
KEYS = [f"usage_{name}" for name in MODES]
# Enough for the log to be folded into chunks, so that this is counted too.
REQUESTS = 60
INTERVAL_SECONDS = 10

INFLUX_SETTINGS = """reporting-enabled = false
reporting-disabled = true
bind-address = "127.0.0.1:0"
[meta]
dir = "{folder}/meta"
[data]
dir = "{folder}/data"
wal-dir = "{folder}/wal"
[monitor]
store-enabled = false
[http]
bind-address = "127.0.0.1:0"
log-enabled = false
"""


def labels(host: int) -> list[tuple[str, str]]:
    return [("host", f"web-{host:04}.example.net"), ("rack", str(host % 40)), ("region", f"europe-{host % 3}")]


def reading() -> float:
    return round(random.uniform(0, 100), 4)


def lines(second: int, keys_a_line: int) -> bytes:
    text = []
    for host in range(HOSTS):
        tags = ",".join(f"{name}={value}" for name, value in labels(host))
        for first in range(0, len(KEYS), keys_a_line):
            fields = ",".join(f"{key}={reading()}" for key in KEYS[first : first + keys_a_line])
            text.append(f"cpu,{tags} {fields} {second}000000000\n")
    return gzip.compress("".join(text).encode(), 6)


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def nested(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


def label(name: str, value: str) -> bytes:
    return nested(1, nested(1, name.encode()) + nested(2, value.encode()))


def write_request(second: int) -> bytes:
    names, when = [label("__name__", f"cpu_{key}") for key in KEYS], b"\x10" + varint(second * 1000)
    plain = b"".join(
        nested(1, name + others + nested(2, b"\x09" + struct.pack("<d", reading()) + when))
        for others in (b"".join(label(*pair) for pair in labels(host)) for host in range(HOSTS))
        for name in names
    )
    packed = ctypes.create_string_buffer(2 * len(plain))
    size = ctypes.c_size_t(len(packed))
    ctypes.CDLL("libsnappy.so.1").snappy_compress(plain, ctypes.c_size_t(len(plain)), packed, ctypes.byref(size))
    return packed.raw[: size.value]


@contextmanager
def influxdb() -> Iterator[tuple[int, int]]:
    """Its process id and its port."""
    with tempfile.TemporaryDirectory() as folder:
        settings, log = Path(folder) / "settings", Path(folder) / "log"
        settings.write_text(INFLUX_SETTINGS.format(folder=folder))
        with log.open("w") as stderr:
            process = subprocess.Popen(["influxd", "-config", settings], stdout=stderr, stderr=stderr)
        try:
            while not (found := re.search(r"Listening on HTTP.*127.0.0.1:(\d+)\D", log.read_text())):
                if process.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.05)
            yield process.pid, int(found[1])
        finally:
            process.terminate()
            process.wait()


def measure(pid: int, port: int, path: str, bodies: list[bytes]) -> tuple[float, float, float]:
    """Milliseconds: the first request, which makes the series; the median of the others; and their mean CPU."""
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(target: str, body: bytes, headers: dict[str, str]) -> float:
        started = time.perf_counter()
        connection.request("POST", target, body, headers)
        reply = connection.getresponse()
        content = reply.read()
        if reply.status >= 300:
            raise RuntimeError(content.decode())
        return 1e3 * (time.perf_counter() - started)

    post("/query?q=CREATE+DATABASE+d", b"", {})
    encoding = {"Content-Encoding": "gzip" if path.startswith("/write") else "snappy"}
    first = post(path, bodies[0], encoding)
    used = process_cpu_seconds(pid)
    waits = [post(path, body, encoding) for body in bodies[1:]]
    return first, statistics.median(waits), 1e3 * (process_cpu_seconds(pid) - used) / len(waits)


def compare(load: str, bodies: list[bytes], path: str, peer_path: str) -> None:
    with Daemon() as daemon:
        show(load, "forecastd", *measure(daemon.process.pid, daemon.port, path, bodies))
        if daemon.call("GET", "/v1/datasets/d")["points"] != REQUESTS * HOSTS * len(KEYS):
            raise RuntimeError("points are missing")
    if shutil.which("influxd"):
        with influxdb() as (pid, port):
            show(load, "InfluxDB", *measure(pid, port, peer_path, bodies))


def run() -> None:
    random.seed(1)
    seconds = [int(time.time()) - INTERVAL_SECONDS * ago for ago in range(REQUESTS, 0, -1)]
    show_header("Load", "Server", "First, ms", "Median, ms", "CPU, ms")
    for load, keys in ("lines of 1 field", 1), ("lines of 10 fields", 10):
        compare(load, [lines(second, keys) for second in seconds], "/write?db=d", "/write?db=d")
    requests = [write_request(second) for second in seconds]
    compare("remote write", requests, "/v1/datasets/d/prometheus", "/api/v1/prom/write?db=d")

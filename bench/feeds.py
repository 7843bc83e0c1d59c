"""What one point each for 10,000 series costs by line protocol and by remote write, beside InfluxDB if it is there."""

import ctypes
import gzip
import http.client
import random
import re
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from client import Daemon, process_cpu_seconds, process_megabytes, show, show_header

HOSTS = 1000
MODES = ["user", "system", "idle", "nice", "iowait", "irq", "softirq", "steal", "guest", "other"]
KEYS = [f"usage_{name}" for name in MODES]
# Enough for both servers to compact several times: the log is folded every 50, and InfluxDB's cache about every 150.
REQUESTS = 300
POINTS = REQUESTS * HOSTS * len(KEYS)
INTERVAL_SECONDS = 10
DRAFTS = 16
DRAFT_SECOND = 1_500_000_000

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


def lines(keys_a_line: int) -> bytes:
    text = []
    for host in range(HOSTS):
        tags = ",".join(f"{name}={value}" for name, value in labels(host))
        for first in range(0, len(KEYS), keys_a_line):
            fields = ",".join(f"{key}={reading()}" for key in KEYS[first : first + keys_a_line])
            text.append(f"cpu,{tags} {fields} {line_time(DRAFT_SECOND).decode()}")
    return "".join(text).encode()


def line_time(second: int) -> bytes:
    return f"{second}000000000\n".encode()


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def nested(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


def label(name: str, value: str) -> bytes:
    return nested(1, nested(1, name.encode()) + nested(2, value.encode()))


def sample_time(second: int) -> bytes:
    return b"\x10" + varint(second * 1000)


def write_request() -> bytes:
    names, when = [label("__name__", f"cpu_{key}") for key in KEYS], sample_time(DRAFT_SECOND)
    return b"".join(
        nested(1, name + others + nested(2, b"\x09" + struct.pack("<d", reading()) + when))
        for others in (b"".join(label(*pair) for pair in labels(host)) for host in range(HOSTS))
        for name in names
    )


def snappy(plain: bytes) -> bytes:
    packed = ctypes.create_string_buffer(2 * len(plain))
    size = ctypes.c_size_t(len(packed))
    ctypes.CDLL("libsnappy.so.1").snappy_compress(plain, ctypes.c_size_t(len(plain)), packed, ctypes.byref(size))
    return packed.raw[: size.value]


def stamped(draft: Callable[[], bytes], spell_time: Callable[[int], bytes]) -> Iterator[bytes]:
    """The requests, up to now. Python takes longer to make one than a server to store it, so drafts take turns."""
    drafts, now = [draft() for _ in range(DRAFTS)], int(time.time())
    for ago in range(REQUESTS, 0, -1):
        yield random.choice(drafts).replace(spell_time(DRAFT_SECOND), spell_time(now - INTERVAL_SECONDS * ago))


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
    """Millions of points a second from one client, CPU milliseconds a request, and peak megabytes."""
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(target: str, body: bytes, headers: dict[str, str]) -> None:
        connection.request("POST", target, body, headers)
        reply = connection.getresponse()
        content = reply.read()
        if reply.status >= 300:
            raise RuntimeError(content.decode())

    post("/query?q=CREATE+DATABASE+d", b"", {})
    encoding = {"Content-Encoding": "gzip" if path.startswith("/write") else "snappy"}
    started, used = time.perf_counter(), process_cpu_seconds(pid)
    for body in bodies:
        post(path, body, encoding)
    seconds, used = time.perf_counter() - started, process_cpu_seconds(pid) - used
    return POINTS / seconds / 1e6, 1e3 * used / REQUESTS, process_megabytes(pid, "VmHWM")


def compare(load: str, bodies: list[bytes], path: str, peer_path: str) -> None:
    with Daemon() as daemon:
        ours = measure(daemon.process.pid, daemon.port, path, bodies)
        if daemon.call("GET", "/v1/datasets/d")["points"] != POINTS:
            raise RuntimeError("points are missing")
    show(load, "forecastd", *ours, "", "")
    if shutil.which("influxd"):
        with influxdb() as (pid, port):
            theirs = measure(pid, port, peer_path, bodies)
        show(load, "InfluxDB", *theirs, ours[0] / theirs[0], ours[2] / theirs[2])


def run() -> None:
    random.seed(1)
    marks = "Our speed (mark: 2x)", "Our memory (mark: 0.5x)"
    show_header("Load", "Server", "Million points/s", "CPU a request, ms", "Peak MB", *marks)
    for load, keys in ("lines of 1 field", 1), ("lines of 10 fields", 10):
        bodies = [gzip.compress(body, 1) for body in stamped(partial(lines, keys), line_time)]
        compare(load, bodies, "/write?db=d", "/write?db=d")
    bodies = [snappy(body) for body in stamped(write_request, sample_time)]
    compare("remote write", bodies, "/v1/datasets/d/prometheus", "/api/v1/prom/write?db=d")

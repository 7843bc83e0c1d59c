"""Crowds and stalled clients against the default limits: what others get meanwhile, and what it costs."""

import resource
import socket
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack

from client import Daemon, as_csv, show, show_header

CROWD = 5000  # more than max-connections
POINTS = "/v1/datasets/d/points"
LARGE_READ = f"{POINTS}?format=csv&limit=300000"
HEAD = " HTTP/1.1\r\nHost: localhost\r\n"


def table(rows: int) -> bytes:
    return as_csv([("time", "y"), *((1704067200 + row, row % 97) for row in range(rows))])


class Scene(ExitStack):
    """A daemon with a cached forecast, and connections to it that stay open to the end."""

    def __init__(self, *flags: str) -> None:
        super().__init__()
        self.daemon = self.enter_context(Daemon(*flags))
        self.daemon.send("POST", POINTS, table(300_000))
        self.daemon.send("POST", "/v1/datasets/small/points", table(100))
        self.daemon.train(dataset="small", kind="seasonal_naive", horizon=2)
        self.daemon.forecast()

    def connect(self, text: str, body: bytes = b"") -> socket.socket:
        connection = self.enter_context(socket.create_connection(("127.0.0.1", self.daemon.port)))
        connection.sendall(text.encode() + body)
        return connection

    def seconds_until(self, method: str, path: str, body: bytes = b"") -> float:
        """Until the call succeeds, for a client that tries again after a 503."""
        started = time.perf_counter()
        while True:
            with self.connect(f"{method} {path}{HEAD}Content-Length: {len(body)}\r\n\r\n", body) as connection:
                status = status_of(connection)
            if status == 200:
                return time.perf_counter() - started
            if status != 503 or time.perf_counter() - started > 30:
                raise RuntimeError(f"{method} {path} gave {status}")
            time.sleep(0.2)

    def report(self, case: str, method: str, path: str, body: bytes = b"") -> None:
        probe = self.seconds_until("GET", "/readyz")
        cached = self.seconds_until("GET", "/v1/models/m/forecast?")
        honest = self.seconds_until(method, path, body)
        show(case, 1000 * probe, 1000 * cached, honest, self.daemon.megabytes("VmHWM"))


def status_of(connection: socket.socket) -> int:
    return int(connection.recv(len("HTTP/1.1 200"), socket.MSG_WAITALL)[-3:])


def half_headers() -> None:
    with Scene() as scene:
        for _ in range(CROWD):
            scene.connect("GET /")
        scene.report(f"{CROWD} connections with half a request", "POST", POINTS, table(1))


def absent_bodies() -> None:
    with Scene() as scene:
        for _ in range(1000):
            scene.connect(f"POST {POINTS}{HEAD}Content-Length: 30000000\r\n\r\n")
        scene.report("1000 bodies of 30 MB that never come", "POST", POINTS, table(100_000))


def stalled_bodies() -> None:
    with Scene("--max-uploads", "64M") as scene:
        for _ in range(100):
            scene.connect(f"POST {POINTS}{HEAD}Content-Length: {(1 << 20) + 1}\r\n\r\n", bytes(1 << 20))
        time.sleep(0.5)
        scene.report("100 bodies that stall after 1 MB; max-uploads 64M", "POST", POINTS, table(100_000))


def unread_replies() -> None:
    with Scene("--max-replies", "64M") as scene:
        for _ in range(40):
            status_of(scene.connect(f"GET {LARGE_READ}{HEAD}\r\n"))
        scene.report("40 replies of 8 MB that nobody reads; max-replies 64M", "GET", LARGE_READ)


def forbidden_bodies() -> None:
    with Scene() as scene:
        for _ in range(10):
            head = f"POST {POINTS}{HEAD}Origin: https://example.com\r\nContent-Length: 30000001\r\n\r\n"
            scene.connect(head, bytes(30_000_000))
        scene.report("10 bodies of 30 MB from a caller who is refused", "POST", POINTS, table(100_000))


def absent_waiters() -> None:
    with Scene("--threads", "1") as scene:
        spec = {"dataset": "d", "kind": "tsmixer", "horizon": 200, "lookback": 1000}
        job = scene.daemon.call("PUT", "/v1/models/slow", spec)["job"]["id"]
        for _ in range(CROWD):
            scene.connect(f"GET /v1/jobs/{job}?wait=true{HEAD}\r\n").close()
        scene.report(f"{CROWD} who wait for a job and leave", "POST", POINTS, table(1))


def crowd() -> None:
    with Scene() as scene:
        connections = [scene.connect("") for _ in range(4000)]
        for connection in connections:
            connection.sendall(f"GET {POINTS}?limit=1500{HEAD}\r\n".encode())
        scene.report("4000 reads at once", "POST", POINTS, table(1))
        statuses = Counter(status_of(connection) for connection in connections)
        if set(statuses) - {200, 503}:
            raise RuntimeError(str(statuses))


def stop() -> None:
    with Scene() as scene:
        status_of(scene.connect(f"GET {LARGE_READ}{HEAD}\r\n"))
        started = time.perf_counter()
        scene.daemon.process.terminate()
        status = scene.daemon.process.wait()
        print(f"\nSIGTERM with a reply that nobody reads: status {status} after {time.perf_counter() - started:.1f} s")


def run() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    show_header("Meanwhile", "Probe, ms", "Cached forecast, ms", "An honest call, s", "Peak memory, MB")
    cases: list[Callable[[], None]] = [
        half_headers,
        absent_bodies,
        stalled_bodies,
        unread_replies,
        forbidden_bodies,
        absent_waiters,
        crowd,
        stop,
    ]
    for case in cases:
        case()

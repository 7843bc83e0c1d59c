"""Load from wrk, whose requests and checks are in wrk.lua."""

import signal
import subprocess
from typing import NamedTuple

from client import ROOT


class Load(NamedTuple):
    requests: float
    rate: float
    median_ms: float
    p99_ms: float
    longest_ms: float


class Wrk:
    def __init__(self, port: int, path: str, connections: int, seconds: int, *arguments: object) -> None:
        options = ["-t1", f"-c{connections}", f"-d{seconds}", "--timeout=10", "-s", str(ROOT / "bench/wrk.lua")]
        command = ["wrk", *options, f"http://127.0.0.1:{port}{path}", "--", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def wait(self) -> Load:
        report = self.process.communicate()[0]
        failed, requests, microseconds, *latencies = map(float, report.splitlines()[-1].split())
        if failed or not requests:
            raise RuntimeError(f"{failed:.0f} replies failed or were wrong:\n{report}")
        return Load(requests, 1e6 * requests / microseconds, *(latency / 1e3 for latency in latencies))

    def stop(self) -> Load:
        self.process.send_signal(signal.SIGINT)
        return self.wait()

"""Tries each limit of docs/limits.md on a daemon of its own, which is killed if it passes a cap on memory or time."""

import http.client
import json
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from client import Daemon, show, show_header
from limit_trials import Trial, trials

# Stated, so that the answers are the same on any machine.
FLAGS = ("--request-memory", "1G", "--job-memory", "1G", "--max-body", "256M", "--max-uploads", "512M")
MOST_MEGABYTES = 1400
MOST_CPU_SECONDS = 20
MOST_SECONDS = 120
KILLED = 0

Answer = tuple[int, str]


def ask(daemon: Daemon, call: str, body: bytes | None) -> Answer:
    """The status, and the start of the reply."""
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port)
    try:
        method, target = call.split(" ")
        connection.request(method, target, body)
        reply = connection.getresponse()
        start = reply.read(1 << 14).decode(errors="replace")
        while reply.read(1 << 20):
            pass
        return reply.status, start
    except (OSError, http.client.HTTPException) as failure:
        return KILLED, str(failure)
    finally:
        connection.close()


def watch(daemon: Daemon, pending: list[Future[Any]], cpu_before: float) -> tuple[float, float]:
    """Waits for the answers, and returns the daemon's peak megabytes and its CPU seconds."""
    deadline = time.monotonic() + MOST_SECONDS
    peak = cpu = 0.0
    while True:
        is_done = not wait(pending, timeout=0.02).not_done
        with suppress(OSError, IndexError):  # it has died, or is being restarted
            peak, cpu = daemon.megabytes("VmHWM"), daemon.cpu_seconds() - cpu_before
        if peak > MOST_MEGABYTES or cpu > MOST_CPU_SECONDS or time.monotonic() > deadline:
            daemon.process.kill()
            daemon.process.wait()
            return peak, cpu
        if is_done:
            return peak, cpu


def attempt(trial: Trial) -> bool:
    body = trial.body() if callable(trial.body) else trial.body
    with Daemon(*FLAGS) as daemon, ThreadPoolExecutor(trial.clients) as clients:
        preparing = clients.submit(trial.setup, daemon)
        watch(daemon, [preparing], 0)
        preparing.result()
        Path(f"/proc/{daemon.process.pid}/clear_refs").write_text("5")  # forgets the peak so far
        started, cpu_before = time.perf_counter(), daemon.cpu_seconds()
        sent = json.dumps(body).encode() if isinstance(body, dict) else body
        pending = [clients.submit(ask, daemon, trial.call.replace("#", str(k)), sent) for k in range(trial.clients)]
        peak, cpu = watch(daemon, pending, cpu_before)
        seconds = time.perf_counter() - started
        answers = [answer.result() for answer in pending]
        lives = ask(daemon, "GET /healthz", None)[0] == 200
    statuses = {status for status, _ in answers}
    allowed = {trial.status, 503} if trial.clients > 1 else {trial.status}
    holds = lives and statuses <= allowed and any(s == trial.status and trial.says in text for s, text in answers)
    verdict = "ok" if holds else "MISS: " + (answers[0][1][:300].strip() if lives else "killed, or died")
    show(trial.name, ", ".join(map(str, sorted(statuses))), f"{seconds:.2f}", f"{cpu:.2f}", round(peak), verdict)
    return holds


def run(words: list[str]) -> None:
    """With words, only the trials that have one of them in their names."""
    show_header("Request", "Status", "Seconds", "CPU seconds", "Peak MB", "")
    chosen = [trial for trial in trials() if not words or any(word in trial.name for word in words)]
    misses = [trial.name for trial in chosen if not attempt(trial)]
    if misses:
        sys.exit(f"{len(misses)} of {len(chosen)} limits did not hold")


if __name__ == "__main__":
    run(sys.argv[1:])

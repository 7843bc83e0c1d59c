"""How fast the networks train: their steps beside PyTorch's, and whole jobs on one core and on two."""

import math
import os
import random
import subprocess
import sys
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from client import ROOT, Daemon, show, show_header

GAIN_MARK = 1.7
JOB_TURNS = 3
# Without these, glibc hands large tensors back to the kernel at every step, which slows PyTorch.
MALLOC_SETTINGS = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "4000000000"}
FIELDS, HOURS, HORIZON = 9, 5000, 30
STEPS = dict.fromkeys(["tsmixer", "air", "seq2seq", "waveform", "tactis"], 1000) | {"air": 400}


def marked(ratio: float, mark: float) -> str:
    return f"{ratio:.3g}" + ("" if ratio >= mark else " (missed)")


def post_data(daemon: Daemon, with_documents: bool) -> None:
    draw = random.Random(1)
    times = [f"{datetime(2021, 1, 1) + timedelta(hours=t):%Y-%m-%dT%H:%M:%SZ}" for t in range(HOURS)]
    levels = [0.0] * FIELDS
    rows: list[list[Any]] = [["timestamp", *(f"f{field}" for field in range(FIELDS))]]
    for t, time in enumerate(times):
        levels = [0.9 * levels[field - 1] + draw.gauss(0, 0.3) for field in range(FIELDS)]
        rows.append([time, *(round(x + math.sin(t * math.tau / 24 + k), 3) for k, x in enumerate(levels))])
    daemon.post_points(rows)
    if with_documents:
        documents = [{"time": time, "embedding": [draw.gauss(0, 1) for _ in range(48)]} for time in times[::5]]
        daemon.send("POST", "/v1/datasets/d/documents", documents)


def job_seconds(kind: str, threads: int) -> float:
    with Daemon(f"--threads={threads}") as daemon:
        post_data(daemon, kind == "air")
        return daemon.train(kind=kind, horizon=HORIZON, params={"steps": STEPS[kind]})


def whole_jobs() -> None:
    show_header("Job", "Steps", "1 core, s", "2 cores, s", "Gain")
    for kind, steps in STEPS.items():
        turns = [(job_seconds(kind, 1), job_seconds(kind, 2)) for _ in range(JOB_TURNS)]
        one, two = map(median, zip(*turns, strict=True))
        show(f"`{kind}`", steps, f"{one:.2f}", f"{two:.2f}", marked(median(a / b for a, b in turns), GAIN_MARK))


def run() -> None:
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    command = ["taskset", "-c", cores, sys.executable, str(ROOT / "bench/training_race.py")]
    subprocess.run(command, check=True, env=os.environ | MALLOC_SETTINGS)
    whole_jobs()

"""Speed and memory, each beside its peer in the same run."""

import gzip
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from client import ROOT, Daemon, show, show_header

RUNS = 3
SECONDS_PER_RUN = 4


def speed_of(cores: list[int], *command: str) -> float:
    pinned = ["taskset", "-c", ",".join(map(str, cores)), *command, str(len(cores)), str(SECONDS_PER_RUN)]
    return float(subprocess.run(pinned, check=True, capture_output=True).stdout)


def race(name: str, task: str, *peers: list[str]) -> Iterator[tuple[int, list[float]]]:
    """On one core and on two: the median speeds of NAME_speed and of NAME_torch.py with each list of arguments."""
    ours = [str(ROOT / f"build/bench/{name}_speed"), task]
    theirs = [[sys.executable, str(ROOT / f"bench/{name}_torch.py"), *arguments] for arguments in peers]
    for count in 1, 2:
        cores = sorted(os.sched_getaffinity(0))[:count]
        runs = [[speed_of(cores, *program) for program in (ours, *theirs)] for _ in range(RUNS)]
        yield count, [median(column) for column in zip(*runs, strict=True)]


def tsmixer() -> None:
    show_header("Cores", "forecastd, samples/s", "PyTorch", "Ratio", "PyTorch without dropout", "Ratio")
    for count, (ours, same, lighter) in race("tsmixer", "train", [], ["--no-dropout"]):
        show(count, round(ours), round(same), f"{ours / same:.1f}", round(lighter), f"{ours / lighter:.1f}")


def tactis() -> None:
    show_header("TACTiS-2", "Cores", "forecastd", "tactis", "Ratio")
    tasks = {"marginals": "Stage 1, samples/s", "copula": "Stage 2, samples/s", "sample": "100 joint samples, ms"}
    for task, name in tasks.items():
        for count, (ours, theirs) in race("tactis", task, [task]):
            figures = (round(1000 / speed if task == "sample" else speed) for speed in (ours, theirs))
            show(name, count, *figures, f"{ours / theirs:.1f}")


def show_races(name: str, *tasks: str) -> None:
    for task in tasks:
        for count, (ours, theirs) in race(name, task, [task]):
            show(*task.split("-"), count, round(ours), round(theirs), f"{ours / theirs:.1f}")


def waveform() -> None:
    show_header("WaveForM", "Series", "Cores", "forecastd, samples/s", "PyTorch", "Ratio")
    show_races("waveform", "released-7", "released-21", "narrow-7", "narrow-21")


def recurrent() -> None:
    show_header("Layer", "Size", "Cores", "forecastd, samples/s", "PyTorch", "Ratio")
    show_races("recurrent", "lstm-outcome", "gru-outcome", "lstm-forecast", "gru-forecast")


def read_etth1(data: Path) -> bytes:
    return gzip.decompress((data / "ett/ETTh1.csv.gz").read_bytes())


def first_forecast(data: Path) -> None:
    show_header("ETTh1 with linear, horizon 96", "Upload, s", "Training, s", "Forecast, s", "In all, s")
    table = read_etth1(data)
    for name, spec in ("lookback chosen", {}), ("lookback 720", {"lookback": 720}):
        runs = []
        for _ in range(RUNS):
            with Daemon() as daemon:
                start = time.perf_counter()
                daemon.send("POST", "/v1/datasets/d/points", table)
                uploaded = time.perf_counter()
                training = daemon.train(kind="linear", horizon=96, **spec)
                daemon.forecast()
                end = time.perf_counter()
            runs.append((uploaded - start, training, end - uploaded - training, end - start))
        show(name, *(f"{median(column):.3f}" for column in zip(*runs, strict=True)))


def memory(data: Path) -> None:
    show_header("Resident memory, MB", "Fresh", "Peak of the job", "Afterwards")
    for kind in "linear", "tsmixer":
        with Daemon() as daemon:
            fresh = daemon.megabytes()
            daemon.send("POST", "/v1/datasets/d/points", read_etth1(data))
            daemon.train(kind=kind, horizon=96, lookback=512, budget_seconds=20)
            daemon.forecast()
            time.sleep(3)
            show(f"ETTh1 with {kind}", f"{fresh:.1f}", f"{daemon.megabytes('VmHWM'):.1f}", f"{daemon.megabytes():.1f}")

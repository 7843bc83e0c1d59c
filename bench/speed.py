"""From an upload to the first forecast, and the memory that a job takes."""

import gzip
import time
from pathlib import Path
from statistics import median

from client import Daemon, show, show_header

RUNS = 3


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

"""Outcomes on PhysioNet 2012: each family beside the blend, one item's latency, and summaries beside tsfresh."""

import csv
import io
import math
import time
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any

from client import Daemon, as_csv, ask_peer, read_rows, show, show_header

BUDGET_SECONDS = 120
TRIALS: dict[str, dict[str, str]] = {
    "windows": {"features": "windows"},
    "heuristics": {"features": "heuristics"},
    **{f"encoder {name}": {"features": "encoder", "encoder": name} for name in ("lstm", "gru", "cnn", "cnn_lstm")},
    "stepwise": {"features": "stepwise"},
    "blend": {},
}
SUMMARISED_ITEMS = 100  # as many as the peer takes about ten seconds for
WINDOWS = {"all": 2880, "1440steps": 1440, "360steps": 360, "120steps": 120}
COLUMNS = {"item": "series", "time": "minute", "time_unit": "step", "field": "variable", "value": "value"}


def post_patients(daemon: Daemon, data: Path) -> dict[str, bool]:
    """Withholds whether every fifth patient died, and returns that."""
    header, *patients = read_rows(data / "physionet2012/static.csv.gz")
    patients.sort(key=lambda row: int(row[0]))
    died = {row[0]: row[-1] for row in read_rows(data / "physionet2012/outcomes.csv.gz")}
    withheld = {row[0]: died[row[0]] == "1" for row in patients[::5]}
    table = [[*header, "died"], *([*row, "" if row[0] in withheld else died[row[0]]] for row in patients)]
    daemon.post_points(read_rows(data / "physionet2012/observations.csv.gz"), **COLUMNS)
    daemon.send("POST", "/v1/datasets/d/attributes", as_csv(table), item="series")
    return withheld


def auroc(daemon: Daemon, withheld: dict[str, bool]) -> float:
    risks = {row["item"]: row["value"] for row in daemon.call("GET", "/v1/models/m/predictions")["predictions"]}
    dead, alive = ([risks[item] for item, died in withheld.items() if died == side] for side in (True, False))
    return fmean((high > low) + (high == low) / 2 for high in dead for low in alive)


def families(data: Path, budget_scale: float) -> None:
    show_header("PhysioNet 2012", "AUROC", "Seconds")
    with Daemon() as daemon:
        withheld = post_patients(daemon, data)
        for name, params in TRIALS.items():
            seconds = daemon.train(
                task="classify", label="died", params=params, budget_seconds=BUDGET_SECONDS * budget_scale
            )
            show(name, auroc(daemon, withheld), seconds)
            daemon.send("DELETE", "/v1/models/m")


def latency(data: Path) -> None:
    """Each request is the first for its item, on a new connection."""
    show_header("One item, with windows", "Median ms", "99th percentile ms", "Mark")
    with Daemon() as daemon:
        withheld = post_patients(daemon, data)
        daemon.train(task="classify", label="died", params={"features": "windows"})
        for route, mark in (("predictions", 5), ("explain", "")):
            times = []
            for item in withheld:
                started = time.perf_counter()
                daemon.send("GET", f"/v1/models/m/{route}", item=item)
                times.append(1000 * (time.perf_counter() - started))
            percentiles = quantiles(times, n=100)
            show(route, percentiles[49], percentiles[98], mark)


def summarise_ours(points: list[list[Any]]) -> tuple[float, dict[str, dict[str, str]]]:
    """The CPU seconds include reading the database and writing the CSV."""
    repeats = 20
    with Daemon() as daemon:
        daemon.post_points([["series", "minute", "variable", "value"], *points], **COLUMNS)
        windows = ",".join(map(str, WINDOWS.values()))
        before = daemon.cpu_seconds()
        for _ in range(repeats):
            text = daemon.send("GET", "/v1/datasets/d/features", format="csv", windows=windows).decode()
        return (daemon.cpu_seconds() - before) / repeats, {
            row["item"]: row for row in csv.DictReader(io.StringIO(text))
        }


def summaries(data: Path) -> None:
    _, *rows = read_rows(data / "physionet2012/observations.csv.gz")
    items = set(sorted({row[0] for row in rows})[:SUMMARISED_ITEMS])
    readings = {(item, int(step), field): float(value) for item, step, field, value in rows if item in items and value}
    points = [[*key, value] for key, value in sorted(readings.items())]
    seconds, ours = summarise_ours(points)
    peer = ask_peer("summaries_peer.py", {"points": points, "windows": WINDOWS})
    # A single point has a deviation of 0 there, and none here.
    agreements = [
        math.isclose(float(ours[item][name] or (0 if "_std_" in name else "nan")), value, rel_tol=1e-5, abs_tol=1e-9)
        for item, row in peer["values"].items()
        for name, value in row.items()
    ]
    show_header("Summaries", "Values compared", "That differ", "CPU s", "tsfresh CPU s", "Ratio", "Mark")
    theirs = peer["cpu_seconds"]
    show(f"{len(items)} patients", len(agreements), agreements.count(False), seconds, theirs, theirs / seconds, 20)

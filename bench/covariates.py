"""What temperature and holidays are worth to each kind: Victoria's demand for electricity, a day ahead."""

from pathlib import Path
from statistics import fmean
from typing import Any

from client import Daemon, read_rows, show, show_header

HORIZON = 48
TESTED_STEPS = 365 * HORIZON
# Three days and an hour, so that the origins fall on every weekday and at every hour.
STRIDE = 3 * HORIZON + 2
BUDGET_SECONDS = 120
COVARIATES = {"Neither": [], "Holidays": ["holiday"], "Both": ["temperature", "holiday"]}


def mean_error(daemon: Daemon, rows: list[list[str]], **spec: Any) -> float:
    """Of the median, over the last year, by a model that was trained before it."""
    first = len(rows) - TESTED_STEPS - 1
    daemon.train(horizon=HORIZON, targets=["demand"], past=[], train_until=rows[first][0], **spec)
    errors: list[float] = []
    for origin in range(first, len(rows) - HORIZON, STRIDE):
        (entry,) = daemon.forecast(as_of=rows[origin][0])
        ahead = rows[origin + 1 : origin + 1 + HORIZON]
        errors += (abs(median - float(row[1])) for median, row in zip(entry["quantiles"]["0.5"], ahead, strict=True))
    return fmean(errors)


def run(data: Path, kinds: list[str] | None, budget_scale: float) -> None:
    """The temperature ahead is the measured one, so this is what a perfect weather forecast would give."""
    header, *rows = read_rows(data / "vic_elec/vic_elec.csv.gz")
    show_header("Kind", *(f"{name}: MAE" for name in COVARIATES))
    with Daemon() as daemon:
        daemon.post_points([header, *rows], timezone="Australia/Melbourne")
        able = [kind["name"] for kind in daemon.call("GET", "/v1/kinds") if kind["known_covariates"]]
        for kind in kinds or able:
            spec = {"kind": kind, "budget_seconds": BUDGET_SECONDS * budget_scale}
            show(kind, *(mean_error(daemon, rows, known=known, **spec) for known in COVARIATES.values()))

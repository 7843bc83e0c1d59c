"""StatsForecast's side of statistical.py: reads an order as JSON, and prints its CPU seconds and forecasts."""

import json
import sys
import time
from typing import Any

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import MSTL, AutoARIMA, AutoETS, AutoTheta


def make_model(kind: str, seasons: list[int]) -> Any:
    if kind == "mstl":
        return MSTL(season_length=seasons, alias="model")
    return {"ets": AutoETS, "arima": AutoARIMA, "theta": AutoTheta}[kind](season_length=seasons[0], alias="model")


def main() -> None:
    order = json.load(sys.stdin)
    rows = [(name, step, value) for name, values in order["series"].items() for step, value in enumerate(values)]
    table = pd.DataFrame(rows, columns=["unique_id", "ds", "y"])
    peer = StatsForecast(models=[make_model(order["kind"], order["seasons"])], freq=1, n_jobs=1)
    peer.forecast(df=table[table.unique_id == rows[0][0]], h=order["horizon"], level=[80])  # the warm-up
    before = time.process_time()
    result = peer.forecast(df=table, h=order["horizon"], level=[80])
    seconds = time.process_time() - before
    forecasts = {name: part["model"].tolist() for name, part in result.groupby("unique_id")}
    json.dump({"cpu_seconds": seconds, "forecasts": forecasts}, sys.stdout)


if __name__ == "__main__":
    main()

"""tsfresh's side of outcomes.py: reads an order as JSON, and prints its CPU seconds and its table."""

import json
import sys
import time
import warnings
from typing import Any

import pandas as pd
from tsfresh import extract_features

FEATURES: dict[str, tuple[str, Any, str]] = {
    "count": ("length", None, "length"),
    "mean": ("mean", None, "mean"),
    "std": ("standard_deviation", None, "standard_deviation"),
    "min": ("minimum", None, "minimum"),
    "max": ("maximum", None, "maximum"),
    "q25": ("quantile", [{"q": 0.25}, {"q": 0.75}], "quantile__q_0.25"),
    "q75": ("quantile", [{"q": 0.25}, {"q": 0.75}], "quantile__q_0.75"),
    "median": ("median", None, "median"),
    "skew": ("skewness", None, "skewness"),
    "slope": ("linear_trend_timewise", [{"attr": "slope"}], 'linear_trend_timewise__attr_"slope"'),
}


def summarise(points: pd.DataFrame, windows: dict[str, int]) -> pd.DataFrame:
    """With forecastd's names for the columns."""
    age = points.groupby("item")["step"].transform("max") - points["step"]
    settings = {name: parameters for name, parameters, _ in FEATURES.values()}
    keys = {column: key for key, (_, _, column) in FEATURES.items()}
    tables = []
    for window, length in windows.items():
        table = extract_features(
            points if window == "all" else points[age < length],
            default_fc_parameters=settings,
            column_id="item",
            column_kind="field",
            column_value="value",
            n_jobs=0,
            disable_progressbar=True,
        )
        table.columns = [f"{field}_{keys[rest]}_{window}" for field, rest in (name.split("__", 1) for name in table)]
        tables.append(table)
    return pd.concat(tables, axis=1)


def main() -> None:
    warnings.simplefilter("ignore")  # of the slope of a single point
    order = json.load(sys.stdin)
    points = pd.DataFrame(order["points"], columns=["item", "step", "field", "value"])
    # Its slope is by the hour, and ours by the step.
    points.index = pd.DatetimeIndex(pd.to_datetime(points["step"], unit="h")).rename(None)
    summarise(points[points["item"] == points["item"].iloc[0]], order["windows"])  # the warm-up
    before = time.process_time()
    table = summarise(points, order["windows"])
    seconds = time.process_time() - before
    values = {item: row.dropna().to_dict() for item, row in table.iterrows()}
    json.dump({"cpu_seconds": seconds, "values": values}, sys.stdout)


if __name__ == "__main__":
    main()

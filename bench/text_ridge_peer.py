"""scikit-learn's side of text.py: reads daily series and events as JSON, and prints three ridges' next-day MAE."""

import json
import sys
from datetime import date
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

LAGS = 14
COMPONENTS = 16
PENALTIES = np.logspace(-2, 4, 13)


def errors_of(points: list[list[Any]], events: list[dict[str, str]], cut: str) -> dict[str, Any]:
    """One series' absolute errors after the cut. All is fitted, and the penalty chosen, on the days up to it."""
    days = [day for day, _ in points[LAGS:]]
    windows = np.lib.stride_tricks.sliding_window_view([value for _, value in points], LAGS + 1)
    lags, actuals = windows[:, :-1], windows[:, -1]
    training = np.array([day <= cut for day in days])
    weekdays = np.eye(7)[[date.fromisoformat(day).weekday() for day in days]]
    texts = [" ".join(event["text"] for event in events if event["about"].startswith(day)) for day in days]
    held = np.array([bool(text) for text in texts])
    words = HashingVectorizer(n_features=1024).transform(texts).toarray()
    components = PCA(COMPONENTS, svd_solver="full").fit(words[training & held]).transform(words) * held[:, None]
    errors = {}
    for arm, columns in {"none": [], "event flag": [held], "event text": [held, components]}.items():
        table = np.column_stack([lags, weekdays, *columns])
        table = StandardScaler().fit(table[training]).transform(table)
        ridge = RidgeCV(alphas=PENALTIES).fit(table[training], actuals[training])
        errors[arm] = np.abs(ridge.predict(table[~training]) - actuals[~training])
    return errors


def main() -> None:
    order = json.load(sys.stdin)
    errors = [
        errors_of(points, [event for event in order["documents"] if event["item"] == item], order["cut"])
        for item, points in order["series"].items()
    ]
    json.dump({arm: np.concatenate([each[arm] for each in errors]).mean() for arm in errors[0]}, sys.stdout)


if __name__ == "__main__":
    main()

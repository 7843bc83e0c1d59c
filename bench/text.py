"""What text is worth on real data: each kind without it, with the built-in embedder, and with a server's."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from accuracy import DECILES, Scores, post
from client import Daemon, ask_peer, show, show_header
from text_sets import TEXT_SETS, TextSet

BUDGET_SECONDS = 300  # the daemon's default, which trainings of this size end well within
MOST_COST = 1.02


class Result(NamedTuple):
    mae: float
    wql: float
    used: str
    seconds: float


def used_documents(daemon: Daemon) -> str:
    """Whether the newest version's report chose to use them."""
    report = daemon.call("GET", "/v1/models/m/versions")[0]["report"]
    return "yes" if report.get("documents", {}).get("used") else "no"


def evaluate(daemon: Daemon, text_set: TextSet, **spec: Any) -> Result:
    """Trains up to the cut, and forecasts from it and from every later time."""
    seconds = daemon.train(horizon=text_set.horizon, train_until=text_set.cut, **spec)
    actuals = {(item, time): value for item, points in text_set.series.items() for time, value in points}
    scores = Scores()
    for origin in sorted({time for _, time in actuals if time >= text_set.cut})[: -text_set.horizon]:
        for entry in daemon.forecast(as_of=origin, quantiles=",".join(DECILES)):
            for step, time in enumerate(entry["time"]):
                if (actual := actuals.get((entry["item"], time[:10]))) is not None:
                    scores.add_step(actual, entry["quantiles"], step)
    used = used_documents(daemon)
    daemon.send("DELETE", "/v1/models/m")
    return Result(scores.mae(), scores.wql(), used, seconds)


def evaluate_kinds(text_set: TextSet, kinds: list[str], budget: float, flags: list[str] | None) -> list[Result]:
    """`flags` choose the daemon's embedder. With None it gets no documents."""
    with Daemon(*flags or []) as daemon:
        post(daemon, text_set.series, None, None)
        if flags is not None:
            daemon.post_documents(text_set.documents, **({"delay": text_set.delay} if text_set.delay else {}))
        return [evaluate(daemon, text_set, kind=kind, budget_seconds=budget) for kind in kinds]


def compare(
    name: str, text_set: TextSet, kinds: list[str], budget: float, embedders: dict[str, list[str]]
) -> list[str]:
    """Prints a set's rows, and returns the names of those where text costs too much."""
    arms = {arm: evaluate_kinds(text_set, kinds, budget, flags) for arm, flags in {"none": None, **embedders}.items()}
    costly = []
    for place, kind in enumerate(kinds):
        without = arms["none"][place]
        for arm, results in arms.items():
            mae, wql, used, seconds = results[place]
            ratios = mae / without.mae, wql / without.wql
            show(name, kind, arm, mae, wql, *(f"{r:.3f}" for r in ratios), used, f"{seconds:.1f}")
            if max(ratios) > MOST_COST:
                costly.append(f"{name} with {kind} and {arm}")
    return costly


def ridge_peer(taxi: TextSet) -> None:
    show_header("Ridge on taxi_events", "MAE", "Over no text")
    errors = ask_peer("text_ridge_peer.py", taxi._asdict())
    for arm, error in errors.items():
        show(arm, error, f"{error / errors['none']:.3f}")


def run(data: Path, sets: list[str], kinds: list[str], budget_scale: float, url: str | None, model: str) -> None:
    embedders: dict[str, list[str]] = {"built-in": []}
    if url:
        embedders[model] = ["--embedder.url", url, "--embedder.model", model]
    show_header("Data set", "Kind", "Text", "MAE", "WQL", "MAE over no text", "WQL over no text", "Used", "Training, s")
    costly = []
    for name in sets:
        costly += compare(name, TEXT_SETS[name](data), kinds, BUDGET_SECONDS * budget_scale, embedders)
    if "taxi_events" in sets:
        ridge_peer(TEXT_SETS["taxi_events"](data))
    if costly:
        sys.exit(f"Text costs over {MOST_COST - 1:.0%} on {'; '.join(costly)}")

"""Every kind's training and answers through HTTP, each beside a limit that follows from the sizes."""

from dataclasses import dataclass, field, replace
from typing import Any

from client import Daemon
from survey import PER_VALUE_READ, UNCACHED, Call, Shop, Survey, Ward

SHOPS = {"small": Shop(items=2, steps=700, hours=1, horizon=18), "large": Shop(400, 450, 24, 21)}
NEWS = {"small": Shop(2, 330, 24, 3, documents_a_step=2), "large": Shop(2, 330, 24, 3, documents_a_step=200)}
WARDS = {"small": Ward(items=150, fields=3, steps=17), "large": Ward(1500, 6, 41)}
BUDGET_SECONDS = 20
NETWORK_STEPS = 20
SAMPLES = 50
PATHS_OF_A_TOTAL = 1000
MODEL = "/v1/models/m"

# Seconds that are allowed, beside those of survey.py.
PER_TRAINING = 20e-3
PER_NETWORK_STEP = 10e-3
PER_DOCUMENT_TRAINED_ON = 20e-6
PER_DOCUMENT_READ = 1e-6
PER_ITEM_EXPLAINED = 2e-3


@dataclass(frozen=True)
class Allowance:
    """Seconds for each value that is trained on, forecast, and drawn."""

    trained: float
    forecast: float
    drawn: float = 50e-9
    params: dict[str, Any] = field(default_factory=dict)


DIRECT = Allowance(trained=2e-6, forecast=1e-6)
SEARCHING = Allowance(trained=10e-6, forecast=2e-6)
NETWORK = Allowance(trained=2e-6, forecast=10e-6, params={"steps": NETWORK_STEPS})
KINDS = {
    **dict.fromkeys(("seasonal_naive", "linear", "theta", "profile", "intermittent"), DIRECT),
    **dict.fromkeys(("ets", "arima", "mstl", "additive", "boosted"), SEARCHING),
    **dict.fromkeys(("tsmixer", "air", "seq2seq", "waveform"), NETWORK),
    "tactis": replace(NETWORK, drawn=2e-6),
    "auto": Allowance(trained=50e-6, forecast=10e-6),
}
KINDS_WITH_NEWS = "linear", "air", "auto"
# For outcomes, the second figure is for each value of the items that are predicted.
SUMMARIES, LEARNT = Allowance(trained=10e-6, forecast=0.5e-6), Allowance(trained=50e-6, forecast=2e-6)
OUTCOMES = [("regress", "windows", SUMMARIES), ("classify", "windows", SUMMARIES)] + [
    ("classify", family, LEARNT) for family in ("heuristics", "encoder", "stepwise", "blend")
]
OUTCOME_BUDGET_SECONDS = 3


def time_model(survey: Survey, daemon: Daemon, name: str, spec: dict[str, Any], training: float) -> None:
    spec = {"dataset": "d", "retrain": False, **spec}
    survey.time(daemon, f"{name} training", Call("PUT", MODEL, training, spec, {"wait": "true"}, once=True))


def time_answers(survey: Survey, daemon: Daemon, name: str, calls: dict[str, Call], training: float) -> None:
    backtest = Call("POST", f"{MODEL}/backtest", training, query={"folds": 1, "wait": "true"}, once=True)
    for work, call in {**calls, "backtest": backtest}.items():
        if survey.wants(f"{name} {work}"):
            survey.time(daemon, f"{name} {work}", call)
    daemon.send("DELETE", MODEL)


def forecast_calls(shop: Shop, allowance: Allowance, lookback: int, imputes: bool) -> dict[str, Call]:
    news = PER_DOCUMENT_READ * lookback * shop.documents_a_step
    series = PER_VALUE_READ * 2 * lookback + allowance.forecast * shop.horizon
    one, every, path = news + series, news + series * shop.items, allowance.drawn * shop.horizon
    some = min(shop.items, 20)
    forecast, item = f"{MODEL}/forecast", {"item": "i0"}
    plan = {"points": [{"item": "i0", "time": shop.time(shop.steps + 1), "price": 3}]}
    calls = {
        "one forecast": Call("GET", forecast, one, query=item),
        "all forecasts": Call("GET", forecast, every),
        "samples": Call(
            "GET", forecast, news + some * (series + SAMPLES * path), query={"samples": SAMPLES, "limit": some}
        ),
        "total": Call("GET", forecast, every + PATHS_OF_A_TOTAL * shop.items * path, query={"sum": "items"}),
        "explanation": Call("GET", f"{MODEL}/explain", 3 * one, query=item),
        "what-if": Call("POST", forecast, one, plan, item),
    }
    if imputes:
        gap = {"from": shop.time(shop.steps - 2 * shop.horizon), "to": shop.time(shop.steps - shop.horizon - 1)}
        query = {**item, **gap, "samples": SAMPLES}
        calls["imputation"] = Call("POST", f"{MODEL}/impute", one + SAMPLES * path, {"mask": [{**item, **gap}]}, query)
    return calls


def forecasters(survey: Survey, label: str, shop: Shop, kinds: list[str]) -> None:
    works = "training", "backtest", *forecast_calls(shop, DIRECT, 0, True)
    kinds = [kind for kind in kinds if survey.wants(*(f"{kind} {label} {work}" for work in works))]
    if not kinds:
        return
    with Daemon(*UNCACHED) as daemon:
        offered = {kind["name"]: kind for kind in daemon.call("GET", "/v1/kinds")}
        if missing := offered.keys() - KINDS.keys():
            raise RuntimeError(f"no limits are stated for {sorted(missing)}")
        shop.post(daemon)
        for kind in kinds:
            name, allowance = f"{kind} {label}", KINDS[kind]
            training = PER_TRAINING + PER_NETWORK_STEP * allowance.params.get("steps", 0)
            training += shop.steps * (
                2 * shop.items * allowance.trained + shop.documents_a_step * PER_DOCUMENT_TRAINED_ON
            )
            spec = {"kind": kind, "horizon": shop.horizon, "known": ["price"], "params": allowance.params}
            time_model(survey, daemon, name, {**spec, "budget_seconds": BUDGET_SECONDS}, training)
            lookback = min(shop.steps, daemon.call("GET", MODEL)["spec"]["lookback"])
            time_answers(
                survey, daemon, name, forecast_calls(shop, allowance, lookback, offered[kind]["imputes"]), training
            )


def outcome_calls(ward: Ward, allowance: Allowance) -> dict[str, Call]:
    one = ward.fields * ward.steps * (PER_VALUE_READ + allowance.forecast)
    return {
        "one prediction": Call("GET", f"{MODEL}/predictions", one, query={"item": "i0"}),
        "all predictions": Call("GET", f"{MODEL}/predictions", one * ward.items, query={"all": "true"}),
        "explanation": Call("GET", f"{MODEL}/explain", one + PER_ITEM_EXPLAINED, query={"item": "i0"}),
    }


def outcomes(survey: Survey, size: str, ward: Ward) -> None:
    works = "training", "backtest", *outcome_calls(ward, LEARNT)
    chosen = [row for row in OUTCOMES if survey.wants(*(f"{row[0]} {row[1]} {size} {work}" for work in works))]
    if not chosen:
        return
    with Daemon(*UNCACHED) as daemon:
        ward.post(daemon)
        for task, family, allowance in chosen:
            name = f"{task} {family} {size}"
            label, other = ("worse", "days") if task == "classify" else ("days", "worse")
            spec = {"task": task, "label": label, "ignore": [other], "params": {"features": family}}
            training = PER_TRAINING + ward.items * ward.fields * ward.steps * allowance.trained
            time_model(survey, daemon, name, {**spec, "budget_seconds": OUTCOME_BUDGET_SECONDS}, training)
            time_answers(survey, daemon, name, outcome_calls(ward, allowance), training)


def run(rows: str) -> None:
    survey = Survey(rows)
    for size in SHOPS:
        forecasters(survey, size, SHOPS[size], list(KINDS))
        forecasters(survey, f"news {size}", NEWS[size], list(KINDS_WITH_NEWS))
        outcomes(survey, size, WARDS[size])
    survey.show()

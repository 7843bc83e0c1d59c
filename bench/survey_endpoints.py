"""Every operation of openapi.yaml through HTTP, each beside a limit that follows from the sizes."""

import re
from dataclasses import replace
from functools import partial
from itertools import count

from client import ROOT, Daemon
from survey import PER_COMMIT, PER_VALUE_READ, UNCACHED, Call, Shop, Survey, Ward
from survey_kinds import DIRECT, KINDS, NETWORK, PER_TRAINING, SUMMARIES, forecast_calls, outcome_calls

TIMED_ELSEWHERE = {
    "postPoints": "ingest",
    "remoteWrite": "feeds",
    "writeLines": "feeds",
    "postHeartbeat": "workers",
    "leasePart": "workers",
    "returnPart": "workers",
    "getPartInput": "workers",
    "putPartResult": "workers",
    "openBatch": "workers",
    "closeBatch": "workers",
    "takeTurn": "workers",
    "collectResult": "workers",
}
# A shop, a ward, and how many more datasets and models there are.
SIZES = {
    "small": (Shop(3, 150, 24, 9, documents_a_step=1), Ward(40, 2, 11), 1),
    "large": (Shop(1500, 150, 24, 9, documents_a_step=200), Ward(3000, 4, 23), 200),
}
LIVE_STEPS = 12
DATASET, SCRATCH, MODEL = "/v1/datasets/d", "/v1/datasets/scratch", "/v1/models/m"
WAIT = {"wait": "true"}

# Seconds that are allowed, beside those of survey.py.
PER_ROW = 3e-6  # a series, document or attribute that is written or deleted
PER_RECORD = 20e-6  # a dataset, model, version or job that is described


def fill(daemon: Daemon, shop: Shop, ward: Ward, others: int) -> None:
    """The model m has a ledger, since its last steps come after its training."""
    replace(shop, steps=shop.steps - LIVE_STEPS).post(daemon)
    daemon.train(kind="theta", horizon=shop.horizon, known=["price"], documents=False)
    daemon.send("POST", f"{DATASET}/points", shop.points(shop.steps - LIVE_STEPS))
    ward.post(daemon, "ward")
    outcome = {"task": "regress", "label": "days", "params": {"features": "windows"}, "budget_seconds": 1}
    joint = {"dataset": "d", "kind": "tactis", "horizon": shop.horizon, "params": NETWORK.params, "budget_seconds": 2}
    specs = {"outcome": {"dataset": "ward", **outcome}, "joint": {**joint, "where": {"area": 40}}}
    for other in range(others):
        Shop(1, 30, 24, 2).post(daemon, f"other{other}")
        specs[f"other{other}"] = {"dataset": f"other{other}", "kind": "seasonal_naive", "horizon": 2}
    for name, spec in specs.items():
        daemon.send("PUT", f"/v1/models/{name}", {**spec, "retrain": False}, **WAIT)


def data_calls(daemon: Daemon, shop: Shop, ward: Ward, others: int) -> dict[str, Call]:
    tables = {"points": shop.points(), "documents": shop.documents(), "attributes": shop.attributes()}
    values = 2 * shop.items * shop.steps
    rows = {"points": 2 * shop.items, "documents": shop.steps * shop.documents_a_step, "attributes": 2 * shop.items}
    calls = {}

    def empty_scratch() -> None:
        daemon.send("PUT", SCRATCH, {})
        daemon.send("DELETE", SCRATCH)

    for table, body in tables.items():
        path, stored = f"{SCRATCH}/{table}", PER_VALUE_READ * values if table == "points" else 0
        writing, refill = PER_COMMIT + PER_ROW * rows[table] + stored, partial(daemon.send, "POST", path, body)
        calls[f"delete{table.title()}"] = Call(
            "DELETE", path, writing, query={"all": "true"}, prepare=refill, once=True
        )
        reading = stored or PER_VALUE_READ * rows[table]
        calls[f"list{table.title()}"] = Call("GET", f"{DATASET}/{table}", reading)
        if table == "points":
            calls["deleteDataset"] = Call("DELETE", SCRATCH, writing, prepare=refill, once=True)
        else:
            calls[f"post{table.title()}"] = Call("POST", path, writing, body, prepare=empty_scratch, once=True)
    lines = "".join(f"load,host=h{k} value={k}\n" for k in range(shop.items)).encode()
    summaries = outcome_calls(ward, SUMMARIES)["all predictions"].allowed
    return calls | {
        "listDatasets": Call("GET", "/v1/datasets", PER_RECORD * (others + 2)),
        "getDataset": Call("GET", DATASET, PER_VALUE_READ * sum(rows.values())),
        "configureDataset": Call("PUT", DATASET, PER_COMMIT + PER_VALUE_READ * sum(rows.values()), {"timezone": "UTC"}),
        "getFeatures": Call("GET", "/v1/datasets/ward/features", summaries),
        "writeLinesV2": Call("POST", "/api/v2/write", PER_COMMIT + PER_ROW * shop.items, lines, {"bucket": "feed"}),
        "runInfluxStatement": Call("POST", "/query", PER_RECORD * (others + 2), query={"q": "SHOW DATABASES"}),
        "getBackup": Call("GET", "/v1/backup", PER_COMMIT),
    }


def answer_calls(shop: Shop, ward: Ward) -> dict[str, Call]:
    shop = replace(shop, documents_a_step=0)
    direct, joint = (forecast_calls(shop, each, shop.steps, True) for each in (DIRECT, KINDS["tactis"]))
    every, impute = direct["all forecasts"], "/v1/models/joint/impute"
    ledger = PER_VALUE_READ * shop.items * LIVE_STEPS * shop.horizon
    training = PER_TRAINING + 2 * shop.items * shop.steps * DIRECT.trained
    table = {"horizon": shop.horizon, "known": "price", "kind": "theta"}
    gap = {"item": "i0", "from": shop.time(55), "to": shop.time(65)}
    return {
        "forecastTable": Call("POST", "/v1/forecast", training + every.allowed, shop.points(), table),
        "getForecast": every,
        "forecastWhatIf": replace(every, method="POST", body=direct["what-if"].body),
        "getExplanation": Call("GET", f"{MODEL}/explain", 3 * every.allowed),
        "getImputation": Call("GET", impute, joint["one forecast"].allowed, query=gap),
        "imputeWhatIf": replace(joint["imputation"], path=impute),
        "getPredictions": replace(
            outcome_calls(ward, SUMMARIES)["all predictions"], path="/v1/models/outcome/predictions"
        ),
        "getAccuracy": Call("GET", f"{MODEL}/accuracy", ledger),
        "listAnomalies": Call("GET", f"{MODEL}/anomalies", ledger),
        "trainModel": Call("POST", f"{MODEL}/train", training, query=WAIT, once=True),
        "backtestModel": Call("POST", f"{MODEL}/backtest", 3 * training, query=WAIT, once=True),
    }


def model_calls(daemon: Daemon, shop: Shop, others: int) -> dict[str, Call]:
    spec = {"dataset": "d", "kind": "seasonal_naive", "horizon": shop.horizon, "retrain": False}
    training, seeds = PER_TRAINING + 2 * shop.items * shop.steps * DIRECT.trained, count()
    spare, records = "/v1/models/spare", PER_RECORD * (others + 3)

    def train_spare() -> None:
        daemon.send("PUT", spare, {**spec, "seed": next(seeds)}, **WAIT)

    # Cancelling again a job that was cancelled succeeds, so the time of stopping its work is left out.
    slow = {**spec, "kind": "tsmixer", "params": {"steps": 10**6}}
    job = f"/v1/jobs/{daemon.call('PUT', '/v1/models/slow', slow)['job']['id']}"
    daemon.send("DELETE", job)
    return {
        "listModels": Call("GET", "/v1/models", records),
        "getModel": Call("GET", MODEL, PER_RECORD),
        "putModel": Call("PUT", spare, training, spec, WAIT, once=True),
        "deleteModel": Call("DELETE", spare, PER_COMMIT + PER_ROW * shop.items, prepare=train_spare, once=True),
        "listVersions": Call("GET", f"{MODEL}/versions", 2 * PER_RECORD),
        "setActiveVersion": Call("PUT", f"{MODEL}/active", PER_COMMIT, {"version": 1}),
        "listKinds": Call("GET", "/v1/kinds"),
        "listJobs": Call("GET", "/v1/jobs", records),
        "getJob": Call("GET", job, PER_RECORD),
        "cancelJob": Call("DELETE", job, PER_COMMIT),
        "listWorkers": Call("GET", "/v1/workers"),
        "getMetrics": Call("GET", "/metrics", records),
        "ping": Call("GET", "/ping"),
        "getHealth": Call("GET", "/healthz"),
        "getReadiness": Call("GET", "/readyz"),
        "getReference": Call("GET", "/openapi.yaml"),
        "getPageFile": Call("GET", "/ui/main.js"),
        "getIndex": Call("GET", "/"),
    }


def run(rows: str) -> None:
    survey = Survey(rows)
    operations = re.findall(r"operationId: (\w+)", (ROOT / "openapi.yaml").read_text())
    for size, (shop, ward, others) in SIZES.items():
        if not survey.wants(*(f"{operation} {size}" for operation in operations)):
            continue
        with Daemon(*UNCACHED) as daemon:
            fill(daemon, shop, ward, others)
            calls = (
                answer_calls(shop, ward) | model_calls(daemon, shop, others) | data_calls(daemon, shop, ward, others)
            )
            if untimed := set(operations) - calls.keys() - TIMED_ELSEWHERE.keys():
                raise RuntimeError(f"no section times {sorted(untimed)}")
            for operation, call in calls.items():
                if survey.wants(f"{operation} {size}"):
                    survey.time(daemon, f"{operation} {size}", call)
    survey.show()
    print("Timed in other sections:", ", ".join(f"{name} (`{where}`)" for name, where in TIMED_ELSEWHERE.items()))

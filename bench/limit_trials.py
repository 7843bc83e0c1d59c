"""Requests at and far past the limits, and what each must be answered."""

import base64
import gzip
import json
import math
import sqlite3
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from client import Daemon

POINTS = "POST /v1/datasets/d/points"
DOCUMENTS = "POST /v1/datasets/d/documents"
ATTRIBUTES = "POST /v1/datasets/d/attributes"
TRAIN = "PUT /v1/models/m?wait=true"
MODEL = "/v1/models/m"
MILLION = 1_000_000
START = datetime(2024, 1, 1)
SUCCEEDED = '"succeeded"'

Setup = Callable[[Daemon], object]


@dataclass
class Trial:
    name: str
    call: str  # a # stands for the client's number
    body: Callable[[], bytes] | bytes | dict[str, Any] | None
    status: int
    says: str = ""
    setup: Setup = lambda _: None
    clients: int = 1  # of several, all but one may get a 503


def swollen(head: bytes, piece: bytes, megabytes: int, tail: bytes = b"") -> Callable[[], bytes]:
    """Gzipped, with the piece repeated to about that size."""
    return lambda: (
        gzip.compress(head) + gzip.compress(piece * (MILLION // len(piece))) * megabytes + gzip.compress(tail)
    )


def lines(header: str, rows: Iterable[str]) -> bytes:
    return "\n".join([header, *rows, ""]).encode()


def wide(columns: int, rows: int = 1, first: str = "time") -> bytes:
    header = first + "".join(f",c{c}" for c in range(columns))
    return lines(header, (f"{START + timedelta(days=r)}" + ",1" * columns for r in range(rows)))


def seconds(count: int = 600, strays: Iterable[str] = ()) -> bytes:
    rows = [f"{START + timedelta(seconds=t)},{10 + math.sin(t * t):.2f}" for t in range(count)]
    return lines("time,y", rows + [f"{stray}-01-01 00:00:00,10" for stray in strays])


def panel(items: int, steps: int) -> bytes:
    return lines("item,step,y", (f"i{i},{t},{(i + t * t) % 17}" for i in range(items) for t in range(steps)))


def spec(**keys: Any) -> dict[str, Any]:
    return {"dataset": "d", "horizon": 5, "retrain": False, "budget_seconds": 2, **keys}


def stored(table: Callable[[], bytes], later: bytes = b"", **model: Any) -> Setup:
    """Posts the table, trains if there is a model, and then posts the later table."""

    def setup(daemon: Daemon) -> None:
        daemon.send("POST", "/v1/datasets/d/points", table())
        if model:
            daemon.train(**spec(**model))
        if later:
            daemon.send("POST", "/v1/datasets/d/" + ("documents" if b"text" in later else "points"), later)

    return setup


def crowded(insertion: str) -> Setup:
    """Writes 100,000 rows straight into the database, since posting them would take minutes."""

    def setup(daemon: Daemon) -> None:
        daemon.send("POST", "/v1/datasets/d/points", seconds())
        daemon.process.terminate()
        daemon.process.wait()
        with closing(sqlite3.connect(daemon.directory / "data/forecastd.db")) as database, database:
            database.executemany(insertion, ((f"n{k}",) for k in range(100_000)))
        daemon.start()

    return setup


def bodies() -> Iterator[Trial]:
    small = stored(seconds, kind="seasonal_naive")
    what_if = f"POST {MODEL}/forecast"
    yield Trial("10 GB of gzipped CSV", POINTS, swollen(b"step,y\n", b"1,1\n", 10_000), 413, "max-body")
    yield Trial("10 GB of gzipped lines", "POST /write?db=d", swollen(b"", b"m v=1\n", 10_000), 413, "max-body")
    yield Trial("4 GB in snappy", "POST /v1/datasets/d/prometheus", b"\xff\xff\xff\xff\x0f\0", 413, "max-body")
    yield Trial("16 gzip bombs at once", POINTS, swollen(b"step,y\n", b"1,1\n", 250), 413, "memory", clients=16)
    yield Trial("250 MB of tiny lines", "POST /write?db=d", swollen(b"", b"m a=1,b=1,c=1\n", 250), 413, "memory")
    yield Trial("A spec of a million {}", TRAIN, b'{"where":[' + b"{}," * MILLION + b"{}]}", 413, "1048576")
    yield Trial("A spec of 300,000 {}", TRAIN, b'{"where":[' + b"{}," * 300_000 + b"{}]}", 400, clients=16)
    yield Trial("A spec nested 500,000 deep", TRAIN, b'{"where":' + b"[" * 500_000, 400, "depth")
    yield Trial("A table nested 200 million deep", POINTS, swollen(b"", b"[", 200), 400)
    yield Trial("A what-if nested 200 million deep", what_if, swollen(b'{"points":', b"[", 200), 400, "nest", small)
    yield Trial("A what-if of a million {}", what_if, swollen(b'{"points":[', b"{},", 3, b"{}]}"), 200, "", small)


def tables() -> Iterator[Trial]:
    yield Trial("199,999 columns", POINTS, lambda: wide(199_999), 200)
    yield Trial("A million columns", POINTS, lambda: wide(MILLION), 413, "200000")
    yield Trial("A header of 200 MB of commas", POINTS, swollen(b"step,y", b",", 200, b"\n1,1\n"), 413, "200000")
    yield Trial("200 MB of empty cells", POINTS, swollen(b"step,y\n1,1\n", b",\n", 200), 200)
    yield Trial("A cell of 200 MB", POINTS, swollen(b"step,y\n1,1\n2,", b"1", 200, b"\n"), 400)
    yield Trial("A quoted cell of 200 MB", POINTS, swollen(b'step,y\n1,1\n2,"', b"a\n", 200, b'"\n'), 400)
    yield Trial("A time of 200 MB", POINTS, swollen(b"time,y\n", b"1 ", 200, b",1\n"), 400)
    yield Trial("A JSON string of 200 MB", POINTS, swollen(b'[{"step":1,"y":"', b"\\t1", 200, b'"}]'), 400)
    yield Trial("An item's name of 1,024 bytes", POINTS, lines("item,step,y", ["x" * 1024 + ",1,1"]), 200)
    yield Trial("An item's name of 10 MB", POINTS, swollen(b"item,step,y\n", b"x", 10, b",1,1\n"), 400, "1024")
    yield Trial("A column's name of 10 MB", POINTS, swollen(b"step,", b"x", 10, b"\n1,1\n"), 400, "1024")
    yield Trial("2,100,000 series", POINTS, lambda: panel(2_100_000, 1), 413, "2000000")
    sparse = (f'{{"step":{k},"c{k}":1}}' for k in range(100_000))
    yield Trial("100,000 rows, each with its own key", POINTS, lambda: lines("", sparse), 413, "400000000")
    for count, status in (10_000, 200), (200_000, 400):
        table = lines("step,c", (f"{k},c{k}" for k in range(count)))
        yield Trial(f"{count:,} categories", POINTS + "?categories=c", table, status, "10000")
    yield Trial("100,000 attributes of an item", ATTRIBUTES, lambda: wide(100_000, first="item"), 200)
    yield Trial("5 million attributes", ATTRIBUTES, lambda: wide(1000, 5000, "item"), 413, "pairs")


def documents() -> Iterator[Trial]:
    for width, status in (65_536, 200), (MILLION, 400):
        table = lines("time,embedding", ["2024-01-01," + base64.b64encode(struct.pack("f", 1) * width).decode()])
        yield Trial(f"An embedding of {width:,}", DOCUMENTS, table, status, "65536")
    vector = swollen(b'[{"time":"2024-01-01","embedding":[', b"1,", 200, b"1]}]")
    yield Trial("An embedding of 100 million", DOCUMENTS, vector, 400, "65536")
    for size, status, says in (16, 200, ""), (200, 400, "16777216"):
        text = swollen(b"time,text\n2024-01-01,", b"many words ", size, b"\n")
        yield Trial(f"A document of {size} MB", DOCUMENTS, text, status, says)
    yield Trial("10 million documents", DOCUMENTS, swollen(b"step,text\n", b"1,a\n", 40), 413, "2000000")


def models() -> Iterator[Trial]:
    small, long = stored(seconds), stored(lambda: panel(1, 30_000))
    yield Trial("A horizon of 10,000", TRAIN, spec(horizon=10_000), 200, SUCCEEDED, long)
    yield Trial("A horizon of a billion", TRAIN, spec(horizon=10**9), 422, "10000", small)
    yield Trial("A horizon of a century in seconds", TRAIN, spec(horizon="100y"), 422, "10000", small)
    yield Trial("A lookback of a billion", TRAIN, spec(lookback=10**9), 422, "20000", small)
    yield Trial("A season of a billion", TRAIN, spec(kind="ets", params={"season": 10**9}), 400, "season", small)
    yield Trial("A validation of 100 million", TRAIN, spec(validation=10**8), 200, SUCCEEDED, small)
    yield Trial("An issue lag of a century", TRAIN, spec(issue_lag="100y"), 200, SUCCEEDED, small)
    yield Trial(
        "A network a million wide", TRAIN, spec(kind="tsmixer", params={"hidden": MILLION}), 400, "hidden", small
    )


def counts() -> Iterator[Trial]:
    datasets = crowded("INSERT INTO datasets (name, created, revision) VALUES (?, 1, 1)")
    many = crowded(
        f"INSERT INTO models (name, dataset, spec, created, updated) VALUES (?, 'd', '{json.dumps(spec())}', 1, 1)"
    )
    yield Trial("A dataset after 100,000", "PUT /v1/datasets/e", {}, 422, "100000", datasets)
    yield Trial("A list of 100,000 datasets", "GET /v1/datasets", None, 200, "n0", datasets)
    yield Trial("A model after 100,000", TRAIN, spec(), 422, "100000", many)
    yield Trial("A list of 100,000 models", "GET /v1/models", None, 200, "n0", many)


def largest_models() -> Iterator[Trial]:
    """Each may train or be refused for its memory, but must keep near its budget of a second."""
    with Daemon() as daemon:
        kinds = daemon.call("GET", "/v1/kinds")
    long = stored(lambda: panel(3, 40_000))
    for kind in kinds:
        sizes = {param["name"]: int(param["max"]) for param in kind["params"] if param["type"] == "integer"}
        usual = spec(kind=kind["name"], budget_seconds=1)
        yield Trial(
            f"Longest windows: {kind['name']}", TRAIN, usual | {"horizon": 10_000, "lookback": 20_000}, 200, "", long
        )
        if "steps" in sizes:
            longer = usual | {"horizon": 1000, "lookback": 2000}
            yield Trial(f"Long windows: {kind['name']}", TRAIN, longer, 200, "", long)
            halves = {name: max(size // 2, 1) for name, size in sizes.items()}
            yield Trial(f"Large params: {kind['name']}", TRAIN, usual | {"params": halves}, 200, "", long)
        if sizes:
            yield Trial(f"Largest params: {kind['name']}", TRAIN, usual | {"params": sizes}, 200, "", long)


def forecasts() -> Iterator[Trial]:
    small = stored(seconds, kind="seasonal_naive", horizon=500)
    many = stored(lambda: panel(3000, 8), kind="seasonal_naive", horizon=1000)
    get = f"GET {MODEL}/forecast?"
    levels = "quantiles=" + ",".join(f"{k / 101:.3f}" for k in range(1, 101))
    yield Trial("100 quantiles", get + levels, None, 400, "99", small)
    yield Trial("A billion samples", get + "samples=1000000000", None, 400, "10000", small)
    yield Trial("8,000 samples of 500 steps", get + "samples=8000", None, 200, "", small)
    yield Trial("10,000 samples of 500 steps", get + "samples=10000", None, 422, "8000", small)
    yield Trial("A history of a billion", get + "history=1000000000", None, 400, "100000", small)
    yield Trial("3,000 items x 1,000 steps x 4,000 samples", get + "samples=4000", None, 422, "30000000", many)
    yield Trial("The total of those samples", get + "samples=4000&sum=items", None, 422, "draws", many)
    yield Trial("The same over time", get + "samples=4000&sum=time", None, 422, "draws", many)
    yield Trial("8 forecasts of 15 million values at once", get + "format=rows&offset=#", None, 200, "", many, 8)
    named = stored(lambda: panel(300, 8).replace(b"\ni", b"\n" + b"x" * 1000), kind="seasonal_naive", horizon=10_000)
    yield Trial("3 million rows with long names", get + "format=csv", None, 413, "memory", named)
    yield Trial(
        "The same from a table", "POST /v1/forecast?horizon=10000&kind=seasonal_naive", panel(3000, 8), 422, "30000000"
    )


def centuries() -> Iterator[Trial]:
    two = lines("time,y", ["1924-01-01 00:00:00,1", "2024-01-01 00:00:00,2"])
    instant, get = "POST /v1/forecast?horizon=5", f"GET {MODEL}/forecast?"
    early, late = stored(lambda: seconds(strays=["1924"])), stored(lambda: seconds(strays=["2124"]))
    for absent in "missing", "zero":
        grid = spec(frequency="1s", absent=absent)
        yield Trial(f"Century: two points, absent={absent}", TRAIN, grid, 200, SUCCEEDED, stored(lambda: two))
        yield Trial("Century: the same from a table", f"{instant}&frequency=1s&absent={absent}", two, 200)
    yield Trial("Century: a year mistyped early", TRAIN, spec(), 200, SUCCEEDED, early)
    yield Trial("Century: a year mistyped late", TRAIN, spec(), 200, "2124", late)
    yield Trial("Century: mistyped early in a table", instant, seconds(strays=["0024"]), 200, "2024-01-01T00:10:00")
    yield Trial("Century: mistyped late in a table", instant, seconds(strays=["9024"]), 422, "9024")
    yield Trial("Century: the summary", "GET /v1/datasets/d", None, 200, "", late)
    items = stored(lambda: seconds(strays=["1924", "2124"]).replace(b"\n", b",a\n").replace(b"y,a", b"y,item"))
    yield Trial("Century: window summaries", "GET /v1/datasets/d/features", None, 200, "", items)
    stray = lines("item,time,y", ["ended,1924-01-01 00:00:00,1", ",1924-01-01 00:00:00,1"])
    for absent in "missing", "zero":
        served = stored(seconds, stray, kind="ets", absent=absent)
        for query in "history=100000", "as_of=2100-01-01", "from=1900-01-01&to=2200-01-01", "format=svg&sum=items":
            yield Trial(f"Century: absent={absent}, {query}", get + query, None, 200, "", served)
        for call in "explain", "accuracy", "anomalies":
            yield Trial(f"Century: absent={absent}, {call}", f"GET {MODEL}/{call}", None, 200, "", served)
    ahead = stored(seconds, lines("time,y", ["2124-01-01 00:00:00,1"]), kind="ets")
    yield Trial("Century: mistyped late after training", get, None, 422, "2124", ahead)
    joint = stored(seconds, kind="tactis", budget_seconds=1)
    yield Trial("Century: imputed", f"GET {MODEL}/impute?from=1924-01-01&to=2124-01-01", None, 422, "10000", joint)
    yield Trial("Century: two times imputed", f"GET {MODEL}/impute?at=1924-01-01,2124-01-01", None, 200, "", joint)
    news = lines("time,about,text", [f"{START + timedelta(seconds=k * 7)},,news {k}" for k in range(80)])
    news += b"1924-01-01,2124-01-01,long foreseen\n2124-01-01,1924-01-01,long past\n"
    for kind in "auto", "air":
        yield Trial(f"Century: documents, {kind}", TRAIN, spec(kind=kind), 200, SUCCEEDED, stored(seconds, news))


def reads() -> Iterator[Trial]:
    get = "GET /v1/datasets/d/points?limit="
    named = stored(lambda: lines("step," + "x" * 1024, (f"{t},1" for t in range(400_000))))
    yield Trial("A page of a billion points", get + "1000000000", None, 400, "1000000", stored(seconds))
    yield Trial("8 pages of 400 MB at once", get + str(MILLION), None, 200, "", named, 8)


def trials() -> list[Trial]:
    parts = bodies, tables, documents, models, counts, largest_models, forecasts, centuries, reads
    return [trial for part in parts for trial in part()]

"""Made-up tables in every shape that can be posted, each with the SQLite table that would hold it."""

import base64
import gzip
import json
import random
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

POINTS = 1_000_000
ITEMS = 100
WIDTH = 384
ISO = "%Y-%m-%dT%H:%M:%SZ"
HEADER = ("series", "timestamp", "value")
LONG = "CREATE TABLE t (series TEXT, time {}, value REAL, PRIMARY KEY (series, time)) WITHOUT ROWID"
DOCUMENTS = "CREATE TABLE t (id TEXT PRIMARY KEY, time TEXT, content TEXT); CREATE INDEX by_time ON t (time)"

Row = Sequence[str]


@dataclass(frozen=True)
class Table:
    name: str
    body: bytes
    count: int = POINTS  # of points, documents or attributes
    resource: str = "points"
    query: dict[str, str] = field(default_factory=dict)
    charset: str = "utf-8"
    schema: str = LONG.format("TEXT")
    separator: str = ","
    plain: bytes | None = None  # what sqlite3 gets, if it cannot read the body
    beside: str | None = None  # for JSON: the CSV table of the same content
    before: bytes | None = None  # what is stored already


def lines(header: Row, rows: Iterable[Row], separator: str = ",") -> bytes:
    return "\n".join([separator.join(header), *map(separator.join, rows), ""]).encode()


def hours(count: int, pattern: str = ISO, zone: str = "UTC") -> list[str]:
    start, local = datetime(2020, 1, 1, tzinfo=UTC), ZoneInfo(zone)
    return [(start + timedelta(hours=k)).astimezone(local).strftime(pattern) for k in range(count)]


def long_rows(times: list[str], values: list[str]) -> list[Row]:
    names = [f"s{item}" for item in range(len(values) // len(times))]
    return list(zip([name for name in names for _ in times], times * len(names), values, strict=True))


def wide(name: str, columns: int, values: list[str]) -> Table:
    names = [f"s{item}" for item in range(columns)]
    rows = ([time, *values[k * columns : (k + 1) * columns]] for k, time in enumerate(hours(len(values) // columns)))
    schema = f"CREATE TABLE t (time TEXT PRIMARY KEY, {' REAL, '.join(names)} REAL)"
    return Table(name, lines(["timestamp", *names], rows), schema=schema)


def json_shapes(rows: list[Row]) -> Iterator[Table]:
    objects = [f'{{"series":"{name}","timestamp":"{time}","value":{value}}}' for name, time, value in rows]
    yield Table("JSON rows", f"[{','.join(objects)}]".encode(), beside="long")
    yield Table("NDJSON", "\n".join(objects).encode(), beside="long")
    names, times = (json.dumps([row[k] for row in rows], separators=(",", ":")) for k in (0, 1))
    columns = f'{{"series":{names},"timestamp":{times},"value":[{",".join(row[2] for row in rows)}]}}'
    yield Table("JSON columns", columns.encode(), beside="long")


def wide_json_shapes(table: Table) -> Iterator[Table]:
    header, *rows = (line.split(",") for line in table.body.decode().splitlines())
    keys = [f'"{name}":' for name in header]
    rows = [[f'"{row[0]}"', *row[1:]] for row in rows]
    objects = ("{" + ",".join(map(str.__add__, keys, row)) + "}" for row in rows)
    yield Table("JSON rows, wide", f"[{','.join(objects)}]".encode(), beside=table.name)
    columns = (f"{key}[{','.join(cells)}]" for key, cells in zip(keys, zip(*rows, strict=True), strict=True))
    yield Table("JSON columns, wide", f"{{{','.join(columns)}}}".encode(), beside=table.name)


def spellings(rows: list[Row], values: list[str]) -> Iterator[Table]:
    steps = POINTS // ITEMS
    yield Table("quoted", lines(HEADER, ([f'"{name}","{time}"', value] for name, time, value in rows)))
    swap = str.maketrans(",.", ".,")
    commas = [f"{float(value):,.2f}".translate(swap) for value in values]
    yield Table("European", lines(HEADER, long_rows(hours(steps, "%d.%m.%Y %H:%M"), commas), ";"), separator=";")
    # Ten minutes apart from April on, since the peer's key would refuse the hour that autumn repeats.
    local = [f"{datetime(2021, 4, 1) + timedelta(minutes=10 * k)}" for k in range(steps)]
    yield Table("local times", lines(HEADER, long_rows(local, values)), query={"timezone": "Europe/Berlin"})
    yield Table("offsets", lines(HEADER, long_rows(hours(steps, "%Y-%m-%d %H:%M:%S%z", "Europe/Berlin"), values)))
    epochs = [str(1_600_000_000_000 + 60_000 * k) for k in range(steps)]
    yield Table("epochs", lines(HEADER, long_rows(epochs, values)), schema=LONG.format("INTEGER"))


def points(draw: random.Random) -> Iterator[Table]:
    values = [f"{draw.uniform(0, 5000):.2f}" for _ in range(POINTS)]
    times = hours(POINTS // ITEMS)
    rows = long_rows(times, values)
    long = Table("long", lines(HEADER, rows))
    yield long
    yield from json_shapes(rows)
    yield Table("long, by time", lines(HEADER, (row for k in range(len(times)) for row in rows[k :: len(times)])))
    yield Table("long, shuffled", lines(HEADER, draw.sample(rows, len(rows))))
    yield Table("long, 100 MB", lines(HEADER, long_rows(times, values * 3)), 3 * POINTS)
    yield Table("50,000 short series", lines(HEADER, long_rows(times[:20], values)))
    yield replace(long, name="over other values", before=lines(HEADER, long_rows(times, values[::-1])))
    yield Table("gzip", gzip.compress(long.body, 1), plain=long.body)
    yield Table("UTF-16", long.body.decode().encode("utf-16"), charset="utf-16", plain=long.body)
    yield from spellings(rows, values)
    yield wide("wide, 8 columns", 8, values)
    yield (table := wide("wide, 100 columns", 100, values))
    yield from wide_json_shapes(table)


def documents(name: str, key: str, cells: list[str], in_json: str) -> Iterator[Table]:
    """`in_json` makes a JSON value of a cell."""
    rows = [(f"n{k}", time, cell) for k, (time, cell) in enumerate(zip(hours(len(cells)), cells, strict=True))]
    body = lines(["id", "time", key], ([number, time, f'"{cell}"'] for number, time, cell in rows))
    yield Table(name, body, len(rows), "documents", schema=DOCUMENTS)
    objects = (f'{{"id":"{number}","time":"{time}","{key}":{in_json.format(cell)}}}' for number, time, cell in rows)
    yield Table(f"JSON {name}", f"[{','.join(objects)}]".encode(), len(rows), "documents", beside=name)


def others(draw: random.Random) -> Iterator[Table]:
    words = ["".join(draw.choices("etaoinshrdlu", k=draw.randint(2, 9))) for _ in range(5000)]
    yield from documents("texts", "text", [" ".join(draw.choices(words, k=40)) for _ in range(50_000)], '"{}"')
    vectors = [[draw.gauss(0, 0.05) for _ in range(WIDTH)] for _ in range(500)]
    listed = [f"[{','.join(f'{number:.8f}' for number in vector)}]" for vector in vectors]
    yield from documents("embeddings", "embedding", listed * 10, "{}")
    packed = [base64.b64encode(struct.pack(f"<{WIDTH}f", *vector)).decode() for vector in vectors]
    yield from documents("base64 embeddings", "embedding", packed * 20, '"{}"')
    names = [f"{word}ia" for word in words]  # since "na" or "none" would be read as a gap
    rows = [[f"s{k}", draw.choice(names[:20]), draw.choice(names), f"{draw.random():.3f}"] for k in range(100_000)]
    schema = "CREATE TABLE t (item TEXT PRIMARY KEY, region TEXT, brand TEXT, size REAL) WITHOUT ROWID"
    yield Table("attributes", lines(["item", "region", "brand", "size"], rows), 300_000, "attributes", schema=schema)


def tables() -> Iterator[Table]:
    yield from points(random.Random(1))
    yield from others(random.Random(2))

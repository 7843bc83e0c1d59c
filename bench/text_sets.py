"""Public series that come with texts, read from the folder that docs/benchmarks.md describes."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from client import read_rows
from datasets import Series

# The source does not say when an event was announced.
EVENT_NOTICE = timedelta(days=7)
# A Time-MMD text is stamped with the end of the period that it covers, and reports appear up to this much later.
PUBLICATION_DELAY = "5w"


class TextSet(NamedTuple):
    series: Series
    documents: list[dict[str, str]]
    cut: str  # the last time that training sees, and the first origin
    horizon: int
    delay: str | None = None


def taxi(data: Path) -> TextSet:
    header, *days = read_rows(data / "nyc_taxi_events/pickups_daily.csv.gz")
    series = {
        venue: [(day[0], float(day[column])) for day in days if day[0] >= "2013"]
        for column, venue in enumerate(header[1:], 1)
    }
    documents = [
        {
            "time": str(datetime.fromisoformat(start) - EVENT_NOTICE),
            "about": start,
            "item": venue,
            "text": " ".join(text),
        }
        for start, venue, *text in read_rows(data / "nyc_taxi_events/events.csv.gz")[1:]
        if "2013" <= start < "2016-07"
    ]
    return TextSet(series, documents, cut="2015-12-31", horizon=1)


def stocks(data: Path) -> TextSet:
    series: Series = {}
    for stock, day, *_, adjusted_close, _ in read_rows(data / "stocknet/prices.csv.gz")[1:]:
        if "2014" <= day < "2016":
            series.setdefault(stock, []).append((day, float(adjusted_close)))
    _, *tweets = read_rows(data / "stocknet/texts.csv.gz")
    documents = [{"time": time, "item": stock, "text": text} for time, stock, text in tweets if text.strip()]
    return TextSet(series, documents, cut="2015-09-30", horizon=1)


def time_mmd(domain: str, horizon: int, data: Path) -> TextSet:
    """The domain's customary target, and the texts' facts without their outlooks."""
    points = [(row[0], float(row[1])) for row in read_rows(data / f"time_mmd/{domain}/series.csv.gz")[1:] if row[1]]
    _, *texts = read_rows(data / f"time_mmd/{domain}/texts.csv.gz")
    documents = [{"time": time, "text": facts} for time, _, _, facts, _ in texts if facts and time >= points[0][0]]
    cut = points[len(points) * 4 // 5 - 1][0]
    return TextSet({domain: points}, documents, cut, horizon, PUBLICATION_DELAY)


TEXT_SETS: dict[str, Callable[[Path], TextSet]] = {
    "taxi_events": taxi,
    "stock_tweets": stocks,
    "mmd_agriculture": partial(time_mmd, "Agriculture", 6),
    "mmd_energy": partial(time_mmd, "Energy", 12),
    "mmd_health": partial(time_mmd, "Health_US", 12),
}

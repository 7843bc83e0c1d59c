"""The made-up hourly series of the serving benchmarks."""

import math
import random
import time

from client import Daemon

HOUR = 3600
FORECAST = "/v1/models/m/forecast"
POINTS = "/v1/datasets/d/points"
POINTS_PER_POST = 1_000_000


def stamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def reading(second: int, draw: random.Random) -> float:
    """As wrk.lua goes on with it."""
    return round(100 + 20 * math.sin(second / 86400 * 2 * math.pi) + 6 * (draw.random() - 0.5), 2)


def table(items: range, hours: int, end: int) -> bytes:
    """The hours before the second `end`, of items called i0, i1 and so on."""
    draw = random.Random(items.start)
    seconds = range(end - hours * HOUR, end, HOUR)
    # Items draw from a pool of endings, since formatting each row would take longer than the benchmarks.
    pools = [[f",{stamp(second)},{reading(second, draw)}\n" for _ in range(min(len(items), 97))] for second in seconds]
    rows = (f"i{item}".join(["", *map(draw.choice, pools)]) for item in items)
    return ("item,time,value\n" + "".join(rows)).encode()


def fill(daemon: Daemon, items: int, hours: int, end: int) -> None:
    each = max(POINTS_PER_POST // hours, 1)
    for first in range(0, items, each):
        daemon.send("POST", POINTS, table(range(first, min(first + each, items)), hours, end))

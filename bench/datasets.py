"""Public data sets, read from the folder that docs/benchmarks.md describes."""

from pathlib import Path
from typing import NamedTuple

from client import read_rows

Series = dict[str, list[tuple[str, float]]]


class DataSet(NamedTuple):
    file: str
    horizon: int
    season: int
    windows: int = 1  # how many horizons at the end are forecast, one after another


DATA_SETS = {
    "m3_monthly": DataSet("m3/monthly", 18, 12),
    "m3_other": DataSet("m3/other", 8, 1),
    "tourism_quarterly": DataSet("tourism/quarterly", 8, 4),
    "tourism_yearly": DataSet("tourism/yearly", 4, 1),
    "m4_hourly": DataSet("m4/hourly", 48, 24),
    "carparts": DataSet("carparts/carparts", 12, 12),
    "fred_md": DataSet("fred_md/fred_md", 12, 12, 3),
    "electricity_weekly": DataSet("monash_weekly/electricity_weekly", 8, 1),
    "traffic_weekly": DataSet("monash_weekly/traffic_weekly", 8, 1),
    "exchange_rate": DataSet("exchange_rate/exchange_rate", 30, 1, 20),
    "etth1": DataSet("ett/ETTh1", 48, 24, 30),
    "vic_elec": DataSet("vic_elec/vic_elec", 48, 48, 60),
    "taxi_daily": DataSet("nyc_taxi_events/pickups_daily", 14, 7, 15),
}


def load(folder: Path, data_set: DataSet) -> Series:
    """Every series, whether the file is long or wide. Of a wide file, those that reach its last row."""
    header, *rows = read_rows(folder / f"{data_set.file}.csv.gz")
    series: Series = {}
    if header == ["series", "timestamp", "value"]:
        for name, time, value in rows:
            series.setdefault(name, []).append((time, float(value)))
        return series
    for column, name in enumerate(header[1:], 1):
        if rows[-1][column] and "holiday" not in name.lower():
            series[name] = [(row[0], float(row[column])) for row in rows if row[column]]
    return series


def time_unit(series: Series) -> dict[str, str]:
    """The query parameter that a table of these series needs."""
    return {"time_unit": "step"} if next(iter(series.values()))[0][0].isdigit() else {}

"""FastAPI's side of serving_fresh.py: one worker, which prints its port once it holds a fitted model."""

import argparse
import random
import socket
import sqlite3
from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from serving_data import FORECAST, HOUR, POINTS, reading

# From a window to its mean and its quantiles at 0.1, 0.5 and 0.9.
Forecaster = Callable[[Any], list[list[float]]]


class Point(BaseModel):
    item: str
    time: datetime
    value: float


def fit_ets(history: Any, lookback: int, horizon: int) -> Forecaster:
    from statsforecast.models import AutoETS

    model = AutoETS(season_length=24).fit(history[-lookback:])

    def forecast(window: Any) -> list[list[float]]:
        result = model.forward(window, horizon, level=[80])
        return [result[key].tolist() for key in ("mean", "lo-80", "mean", "hi-80")]

    return forecast


def fit_tsmixer(history: Any, lookback: int, horizon: int) -> Forecaster:
    """forecastd's default shape for one field: two blocks, with 32 hidden units. Bands come from past errors."""
    import torch
    from torch import Tensor, nn

    class Mixer(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.time = nn.Sequential(nn.LayerNorm(lookback), nn.Linear(lookback, lookback), nn.ReLU())
            self.norm = nn.LayerNorm(lookback)
            self.features = nn.Sequential(nn.Linear(1, 32), nn.ReLU(), nn.Linear(32, 1))

        def forward(self, x: Tensor) -> Tensor:
            x = x + self.time(x)
            mixed: Tensor = self.features(self.norm(x).unsqueeze(2))
            return x + mixed.squeeze(2)

    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = nn.Sequential(Mixer(), Mixer(), nn.Linear(lookback, horizon))
    level, spread = history.mean(), history.std()
    windows = torch.tensor((history - level) / spread, dtype=torch.float32).unfold(0, lookback + horizon, 25)
    past, future = windows[:32].split([lookback, horizon], 1)
    optimiser = torch.optim.Adam(network.parameters())
    for _ in range(20):
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.mse_loss(network(past), future))
        optimiser.step()
    errors = (future - network(past)).detach().numpy()
    offsets = np.vstack([np.zeros(horizon), np.quantile(errors, [0.1, 0.5, 0.9], axis=0)])
    network.eval()

    def forecast(window: Any) -> list[list[float]]:
        with torch.inference_mode():
            point = network(torch.from_numpy(((window - level) / spread).astype(np.float32)[None])).numpy()
        rows: list[list[float]] = ((point + offsets) * spread + level).tolist()
        return rows

    return forecast


def make_app(forecaster: Forecaster, first_window: Any, database: sqlite3.Connection) -> FastAPI:
    app = FastAPI()
    windows: dict[str, tuple[int, Any]] = {}

    # Handlers that are not async would each pay for a trip to a thread pool.
    async def post_points(points: list[Point]) -> JSONResponse:
        for point in points:
            window = windows[point.item][1] if point.item in windows else first_window
            windows[point.item] = int(point.time.timestamp()), np.append(window[1:], point.value)
        return JSONResponse({"points": len(points)})

    async def post_durably(points: list[Point]) -> JSONResponse:
        with database:
            database.executemany(
                "INSERT INTO points VALUES (?, ?, ?)", [(p.item, p.time.timestamp(), p.value) for p in points]
            )
        return await post_points(points)

    async def get_forecast(item: str) -> JSONResponse:
        newest, window = windows[item]
        mean, *quantiles = forecaster(window)
        seconds = (newest + HOUR * np.arange(1, len(mean) + 1)).astype("datetime64[s]")
        times = np.datetime_as_string(seconds, timezone="UTC").tolist()
        levels = dict(zip(("0.1", "0.5", "0.9"), quantiles, strict=True))
        return JSONResponse({"forecasts": [{"item": item, "time": times, "mean": mean, "quantiles": levels}]})

    app.add_api_route(FORECAST, get_forecast)
    app.add_api_route(POINTS, post_points, methods=["POST"])
    app.add_api_route(f"{POINTS}/durable", post_durably, methods=["POST"])
    return app


def main() -> None:
    fitters = {"ets": fit_ets, "tsmixer": fit_tsmixer}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=fitters)
    parser.add_argument("lookback", type=int)
    parser.add_argument("horizon", type=int)
    parser.add_argument("database")
    given = parser.parse_args()
    draw = random.Random(0)
    history = np.array([reading(hour * HOUR, draw) for hour in range(2400)])
    forecaster = fitters[given.kind](history, given.lookback, given.horizon)
    forecaster(history[-given.lookback :])  # the warm-up
    database = sqlite3.connect(given.database)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE points (item, time, value)"
    )
    app = make_app(forecaster, history[-given.lookback :], database)
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    settings = uvicorn.Config(app, loop="uvloop", http="httptools", log_level="warning", access_log=False)
    uvicorn.Server(settings).run([listener])


if __name__ == "__main__":
    main()

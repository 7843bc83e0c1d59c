"""What text costs: the built-in embedder beside scikit-learn, and models with ever more documents a step."""

import random
import time
from datetime import date, timedelta
from pathlib import Path
from statistics import median

from client import Daemon, ask_peer, show, show_header
from text import BUDGET_SECONDS, used_documents
from text_sets import TEXT_SETS

DAYS = [str(date(2024, 1, 1) + timedelta(days)) for days in range(365)]
EFFECTS = {"strike": -30, "storm": -15, "festival": 25, "meeting": 0}
FILLERS = [f"word{number}" for number in range(1000)]
TIMED_ORIGINS = 30


def post_made_up_news(daemon: Daemon, per_step: int) -> None:
    """Each day's headlines name a topic that moves the next day's value, so the documents are worth using."""
    rng = random.Random(1)
    topics = rng.choices(list(EFFECTS), k=len(DAYS))
    values = ((day, 100 + EFFECTS[topic] + rng.gauss(0, 3)) for day, topic in zip(DAYS[1:], topics, strict=False))
    daemon.post_points([("date", "sales"), *values])
    daemon.post_documents(
        [
            {"time": f"{day}T18:00:00Z", "text": " ".join([topic, *rng.sample(FILLERS, 4)])}
            for day, topic in zip(DAYS, topics, strict=True)
            for _ in range(per_step)
        ]
    )


def embedding_seconds(texts: list[str]) -> tuple[float, float]:
    """CPU seconds to store the texts as the last evening's news, and for the forecast that embeds them."""
    documents = [
        {"id": str(number), "time": f"{DAYS[-1]}T19:00:00Z", "text": text} for number, text in enumerate(texts)
    ]
    with Daemon() as daemon:
        post_made_up_news(daemon, 1)
        daemon.train(kind="linear", horizon=1)
        if used_documents(daemon) != "yes":
            raise RuntimeError("the model reads no documents, so its forecast would embed none")
        start = daemon.cpu_seconds()
        daemon.post_documents(documents)
        stored = daemon.cpu_seconds()
        daemon.forecast()
        return stored - start, daemon.cpu_seconds() - stored


def embedder(data: Path, sets: list[str]) -> None:
    show_header("CPU ms", "Texts", "MB", "Post", "Embed and forecast", "HashingVectorizer", "Ratio", "With the post")
    for name in sets:
        texts = [document["text"] for document in TEXT_SETS[name](data).documents]
        storing, embedding = embedding_seconds(texts)
        theirs = ask_peer("text_hashing_peer.py", texts)
        megabytes = sum(len(text.encode()) for text in texts) / 1e6
        times = (round(1000 * seconds) for seconds in (storing, embedding, theirs))
        ratios = theirs / embedding, theirs / (storing + embedding)
        show(name, len(texts), f"{megabytes:.1f}", *times, *(f"{ratio:.1f}" for ratio in ratios))


def forecast_milliseconds(daemon: Daemon, origin: str) -> float:
    started = time.perf_counter()
    daemon.forecast(as_of=origin)
    return 1000 * (time.perf_counter() - started)


def crowded_steps(kinds: list[str], budget_scale: float) -> None:
    """Each forecast is from another origin, so that none comes from the cache of replies."""
    show_header("Documents a step", "Kind", "Used", "Training, s", "Forecast, ms")
    for per_step in 1, 10, 300:
        with Daemon() as daemon:
            post_made_up_news(daemon, per_step)
            for kind in kinds:
                seconds = daemon.train(kind=kind, horizon=1, budget_seconds=BUDGET_SECONDS * budget_scale)
                typical = median(forecast_milliseconds(daemon, day) for day in DAYS[-TIMED_ORIGINS:])
                show(per_step, kind, used_documents(daemon), f"{seconds:.1f}", f"{typical:.1f}")
                daemon.send("DELETE", "/v1/models/m")

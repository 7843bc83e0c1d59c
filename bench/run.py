"""Runs forecastd's benchmarks and prints Markdown tables. Run nothing else meanwhile."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import accuracy
import covariates
import feeds
import ingest
import instant
import kills
import limits
import outcomes
import overload
import reads
import scale
import serving
import serving_fresh
import soak
import speed
import startup
import statistical
import survey_endpoints
import survey_kinds
import tactis_experiments
import tenfold
import text
import text_speed
import totals
import training
import waveform_experiments
import workers
from datasets import DATA_SETS
from text_sets import TEXT_SETS

USUAL_KINDS = ["seasonal_naive", "auto"]
TEXT_KINDS = ["auto", "air"]


def chosen_sets(given: argparse.Namespace, names: Iterable[str]) -> list[str]:
    return [name for name in names if name in given.sets]


def main() -> None:
    benchmarks: dict[str, Callable[[argparse.Namespace], None]] = {
        "training": lambda _: training.run(),
        "first_forecast": lambda given: speed.first_forecast(given.data),
        "memory": lambda given: speed.memory(given.data),
        "ingest": lambda _: ingest.run(),
        "feeds": lambda _: feeds.run(),
        "reads": lambda _: reads.run(),
        "startup": lambda _: startup.run(),
        "serving": lambda _: serving.run(),
        "fresh": lambda given: serving_fresh.beside_fastapi(given.kinds or serving_fresh.PEER_KINDS),
        "one_item": lambda _: serving_fresh.by_size(),
        "instant": lambda given: instant.latency(given.data),
        "first_version": lambda given: instant.first_version(given.data),
        "statistical": lambda given: statistical.run(given.data),
        "endpoints": lambda given: survey_endpoints.run(given.rows),
        "kinds": lambda given: survey_kinds.run(given.rows),
        "workers": lambda given: workers.run(given.rows),
        "kills": lambda _: kills.run(),
        "limits": lambda _: limits.run([]),
        "scale": lambda _: scale.run(),
        "overload": lambda _: overload.run(),
        "soak": lambda given: soak.run(given.minutes),
        "tenfold": lambda _: tenfold.run(),
        "totals": lambda given: totals.run(given.data, given.kinds or USUAL_KINDS),
        "tactis": lambda given: tactis_experiments.run(given.data, given.budget_scale),
        "waveform": lambda given: waveform_experiments.run(given.data, given.budget_scale),
        "covariates": lambda given: covariates.run(given.data, given.kinds, given.budget_scale),
        "outcomes": lambda given: outcomes.families(given.data, given.budget_scale),
        "outcome_latency": lambda given: outcomes.latency(given.data),
        "summaries": lambda given: outcomes.summaries(given.data),
        "accuracy": lambda given: accuracy.run(given.data, chosen_sets(given, DATA_SETS), given.kinds or USUAL_KINDS),
        "embedder": lambda given: text_speed.embedder(given.data, chosen_sets(given, TEXT_SETS)),
        "text_scale": lambda given: text_speed.crowded_steps(given.kinds or TEXT_KINDS, given.budget_scale),
        # Last, because it ends the run if text does harm.
        "text": lambda given: text.run(
            given.data,
            chosen_sets(given, TEXT_SETS),
            given.kinds or TEXT_KINDS,
            given.budget_scale,
            given.embedder_url,
            given.embedder_model,
        ),
    }
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets (docs/benchmarks.md)")
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    sets = [*DATA_SETS, *TEXT_SETS]
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets, help="for accuracy, embedder and text")
    parser.add_argument("--kinds", nargs="+", help="for accuracy, totals, covariates, fresh, text_scale and text")
    parser.add_argument(
        "--embedder-url", help="for text: a server's /v1/embeddings, to try beside the built-in embedder"
    )
    parser.add_argument("--embedder-model", default="all-MiniLM-L6-v2", help="the model to ask that server for")
    parser.add_argument("--rows", default="", help="for endpoints, kinds and workers: a pattern, such as 'ets large'")
    parser.add_argument("--budget-scale", type=float, default=1, help="times the budgets of the experiments")
    parser.add_argument(
        "--minutes", type=float, default=soak.MINUTES, help="for soak; under 4, warm-up looks like growth"
    )
    given = parser.parse_args()
    for name in given.only:
        benchmarks[name](given)


if __name__ == "__main__":
    main()

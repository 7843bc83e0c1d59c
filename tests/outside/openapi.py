#!/usr/bin/env python3
"""Holds a real daemon to openapi.yaml, with its examples, a tour of each sort of reply, and generated requests."""

import argparse
import copy
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import hypothesis
import openapi_spec_validator
import requests
import schemathesis
from hypothesis import strategies as st
from openapi_daemon import DATASETS, ENDLESS, MODELS, Daemon, day, remote_write, start_daemon
from openapi_reference import DOCUMENT, OPERATIONS, Node, Operation, examples, resolve
from openapi_workers import PROTOCOL, Script, start_nats
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi import checks

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
SCHEMA = schemathesis.openapi.from_dict(copy.deepcopy(DOCUMENT))
schemathesis.serializer.alias("application/x-protobuf", "application/octet-stream")

# Values that mean something to the fixtures, which no generator would hit on. Enums and booleans add their own.
LIKELY: dict[str, list[Any]] = {
    "item": ["north", "new"],
    "field": ["sales"],
    "where": ["region:coast"],
    "from": [day(12), 130],
    "to": [day(-2), 152],
    "at": [day(-1), 150],
    "as_of": [day(5), 145],
    "horizon": [1],
    "quantiles": ["", "0.025,0.975"],
    "samples": [2],
    "history": [12],
    "by": ["region"],
    "above": [100],
    "below": [90],
    "lead": [1, "1min"],
    "limit": [1],
    "version": [1],
}
NEEDS = {("by", "region"): {"sum": "items"}, ("lead", "1min"): {"format": "prometheus"}}
TABLE = "time,sales\n" + "".join(f"{day(d)},{100 + d % 7}\n" for d in range(30))


def is_write(operation: Operation) -> bool:
    stores_nothing = operation in PROTOCOL or operation.path.endswith(("/forecast", "/impute"))
    return operation.method != "GET" and not stores_nothing


def likely_values(operation: Operation) -> Iterator[tuple[str, Any]]:
    for parameter in operation.parameters:
        if parameter["in"] == "query":
            schema = resolve(parameter["schema"])
            listed = schema.get("items", schema).get("enum", ["true"] * (schema.get("type") == "boolean"))
            yield from ((parameter["name"], value) for value in listed + LIKELY.get(parameter["name"], []))


def keep_cheap(operation: Operation, query: Node, body: Any) -> None:
    if "budget_seconds" in query:
        query["budget_seconds"] = 0.1
    if operation.name == "putModel" and isinstance(body, dict):
        body["budget_seconds"] = 0.1


class Conformance:
    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self.faults: dict[str, str] = {}  # Each with the first request that showed it.
        self.successes = dict.fromkeys((operation.name for operation in OPERATIONS), 0)
        self.requests = 0

    def note(self, operation: Operation, fault: str, request: str = "") -> None:
        self.faults.setdefault(f"{operation.name}: {fault}", request)

    def judge(self, operation: Operation, reply: requests.Response) -> None:
        self.requests += 1
        self.successes[operation.name] += reply.status_code < 300
        request = f"{reply.request.method} {reply.request.path_url[:500]} {reply.request.body!r:.500}"
        if reply.status_code >= 500:
            request += f" gave {reply.text}"
        try:
            SCHEMA[operation.path][operation.method].Case(
                path_parameters=self.subjects(operation)[0]
            ).validate_response(reply, checks=CHECKS)
        except FailureGroup as group:
            for failure in group.exceptions:
                self.note(operation, f"{failure.title}: {failure.message[:200]}", request)
        for fault in operation.faults_of_reply(reply):
            self.note(operation, fault, request)

    def send(self, operation: Operation, subject: Node, query: Node, body: Any = None, **more: Any) -> Any:
        query = {name: str(value).lower() if isinstance(value, bool) else value for name, value in query.items()}
        reply = self.daemon.ask(operation.method, operation.path.format(**subject), body, params=query, **more)
        self.judge(operation, reply)
        return reply

    def subjects(self, operation: Operation) -> list[Node]:
        """The values of its path that name something real, the example first."""
        example = operation.example_values("path")
        choices: dict[str, list[Any]] = {
            "dataset": [*DATASETS, "hosts"],
            "model": [*MODELS],
            "id": [*range(2, len(MODELS) + 1)],
        }
        others = [example | {name: value} for name in example for value in choices.get(name, [])]
        return [example] if is_write(operation) else [example, *others]

    def run_examples(self, operation: Operation) -> Iterator[requests.Response]:
        bodies = [(kind, body) for kind, media in operation.bodies.items() for body in examples(media)]
        for kind, body in bodies or [(None, remote_write() if operation.name == "remoteWrite" else None)]:
            subject = operation.example_values("path")
            if operation.name == "cancelJob":
                subject["id"] = self.daemon.must("PUT", "/v1/models/endless", ENDLESS)["job"]["id"]
            if operation.name == "deleteDataset":
                self.daemon.ask("DELETE", "/v1/models/sales")
            reply = self.send(
                operation, subject, operation.example_values("query"), body, headers={"Content-Type": kind}
            )
            if not reply.ok:
                self.note(operation, f"its example is refused: {reply.text}", reply.request.path_url)
            yield reply
            if is_write(operation):
                self.daemon.restore()

    def tour(self, operation: Operation) -> None:
        """Each fixture as it is, and then with each likely value by itself."""
        for subject in self.subjects(operation)[1:] or self.subjects(operation):
            reply = self.send(operation, subject, {})
            if "ETag" in reply.headers:
                self.send(operation, subject, {}, headers={"If-None-Match": reply.headers["ETag"]})
            for name, value in likely_values(operation) if reply.ok else []:
                self.send(operation, subject, {name: value} | NEEDS.get((name, value), {}))

    def tour_the_rest(self) -> None:
        named = {operation.name: operation for operation in OPERATIONS}
        for model in ("sales", "news", "closures"):
            self.send(named["backtestModel"], {"model": model}, {"wait": True, "folds": 2})
        assert self.send(named["getIndex"], {}, {}, headers={"Accept": "text/html"}).ok
        for file in Path("api/ui").iterdir():
            self.send(named["getPageFile"], {"file": file.name}, {})
        storm = {"documents": [{"time": day(0), "about": day(-1), "embedding": [1, 0]}]}
        assert self.send(named["forecastWhatIf"], {"model": "news"}, {}, storm).ok
        for name, value in likely_values(named["forecastTable"]):
            self.send(
                named["forecastTable"], {}, {"horizon": 2, "kind": "theta", "budget_seconds": 0.1, name: value}, TABLE
            )
        for dataset, tables in DATASETS.items():
            for table, rows in tables.items():
                assert self.send(named[f"post{table.title()}"], {"dataset": dataset}, {"dry_run": True}, rows).ok

    def generate(self, operation: Operation, mode: schemathesis.GenerationMode, seed: int, count: int) -> None:
        cases = SCHEMA[operation.path][operation.method].as_strategy(generation_mode=mode)
        likely = list(likely_values(operation))
        bodies = [body for media in operation.bodies.values() for body in examples(media)]
        required = [each["name"] for each in operation.parameters if each.get("required")]

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(cases, st.randoms(use_true_random=True))
        def run(case: Any, rng: Any) -> None:
            # A request that is wild in every part is refused for the first, so most are wild in only a few.
            if rng.random() < 0.9:
                wild = list((case.query or {}).items())
                case.path_parameters = rng.choice(self.subjects(operation))
                case.query = {
                    name: value for name, value in operation.example_values("query").items() if name in required
                }
                case.query |= rng.sample(likely, min(len(likely), rng.randrange(4)))
                case.query |= rng.sample(wild, min(len(wild), rng.randrange(3)))
                if bodies and rng.random() < 0.5:
                    case.body = copy.deepcopy(rng.choice(bodies))
                    case.media_type = "text/plain" if isinstance(case.body, str) else "application/json"
                elif operation.name == "putModel" and isinstance(case.body, dict):
                    case.body = MODELS["sales"] | dict(rng.sample(list(case.body.items()), min(len(case.body), 2)))
            keep_cheap(operation, case.query or {}, case.body)
            request = case.as_transport_kwargs(base_url=self.daemon.url)
            assert request["url"].startswith(self.daemon.url + "/")
            try:
                reply = self.daemon.session.request(**request, timeout=60, allow_redirects=False)
            except requests.exceptions.InvalidHeader:
                hypothesis.reject()
            if re.fullmatch(re.sub(r"{\w+}", "[^/]+", operation.path), reply.request.path_url.split("?")[0]):
                self.judge(operation, reply)
            if operation.method == "DELETE" and reply.ok:
                self.daemon.restore()

        run()
        if is_write(operation):
            self.daemon.restore()

    def generate_for(self, operations: list[Operation], seed: int, count: int) -> None:
        for operation in operations:
            if count and (operation.parameters or operation.bodies):
                for mode in schemathesis.GenerationMode:
                    self.generate(operation, mode, seed, count)

    def tour_the_workers(self, seed: int, count: int) -> None:
        """On another daemon, since the fixtures' jobs would wait for workers that are made up."""
        with start_nats() as nats, start_daemon(f"--nats={nats}", "--worker-timeout=60") as self.daemon:
            self.daemon.post_dataset("chain")
            script = Script(self.daemon, nats, self.send)
            script.act_as_a_worker()
            script.hire_a_real_worker()
            self.generate_for(PROTOCOL, seed, count)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=8, help="valid requests for each operation, and invalid ones")
    options = parser.parse_args()
    openapi_spec_validator.validate(DOCUMENT)
    with start_daemon() as daemon:
        daemon.fill()
        test = Conformance(daemon)
        try:
            for operation in OPERATIONS:
                for fault in operation.faults_of_examples():
                    test.note(operation, fault)
                if operation not in PROTOCOL:
                    list(test.run_examples(operation))
            test.tour_the_rest()
            for operation in OPERATIONS:
                if operation.method == "GET":
                    test.tour(operation)
            test.generate_for([each for each in OPERATIONS if each not in PROTOCOL], options.seed, options.count)
            test.tour_the_workers(options.seed, options.count)
            for operation in OPERATIONS:
                if not test.successes[operation.name]:
                    test.note(operation, "never answered 2xx")
        finally:
            for fault, request in test.faults.items():
                print(f"{fault}\n    {request}".rstrip())
    print(f"{len(OPERATIONS)} operations, {test.requests} requests, {sum(test.successes.values())} of them 2xx")
    return 1 if test.faults else 0


if __name__ == "__main__":
    sys.exit(main())

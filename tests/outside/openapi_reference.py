"""Reads openapi.yaml, and holds replies to it more strictly than a client should."""

import copy
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema_rs
import yaml

Node = dict[str, Any]

# Headers of HTTP itself, which no operation lists.
PLAIN_HEADERS = {"date", "connection", "content-type", "content-length", "transfer-encoding", "x-content-type-options"}
PLAIN_HEADERS |= {"vary", "content-encoding", "cache-control"}
BINARY = {"format": "binary"}

DOCUMENT: Node = yaml.load(Path("openapi.yaml").read_text(), yaml.CSafeLoader)
del DOCUMENT["servers"]  # Someone's real daemon may be listening there.
PROBLEMS = DOCUMENT["components"]["responses"]["Problem"]["description"] + " "


def resolve(node: Node) -> Node:
    if "$ref" not in node:
        return node
    target = DOCUMENT
    for key in node["$ref"].split("/")[1:]:
        target = target[key]
    return target


def lists_properties(schema: Node) -> bool:
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, [])]
    return "properties" in schema or any(map(lists_properties, parts + [resolve(schema)] * ("$ref" in schema)))


def close(schema: Node, whole: bool = True) -> None:
    """Forbids unlisted keys. A part of a schema, or a named one, stays open, as others may add keys to it."""
    for value in [*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(value, dict):
            close(value)
    for key in ("allOf", "anyOf", "oneOf"):
        for part in schema.get(key, []):
            close(part, whole=False)
    if whole and lists_properties(schema):
        schema["unevaluatedProperties"] = False


CLOSED_SCHEMAS = copy.deepcopy(DOCUMENT["components"]["schemas"])
for named in CLOSED_SCHEMAS.values():
    close(named, whole=False)
VALIDATORS: dict[int, Any] = {}


def misfits(value: Any, schema: Node) -> Iterator[str]:
    if id(schema) not in VALIDATORS:
        closed = copy.deepcopy(schema)
        close(closed)
        closed["components"] = {"schemas": CLOSED_SCHEMAS}
        VALIDATORS[id(schema)] = jsonschema_rs.Draft202012Validator(closed, validate_formats=True)
    for error in VALIDATORS[id(schema)].iter_errors(value):
        yield from describe(error)


def describe(error: Any) -> Iterator[str]:
    branches = getattr(error.kind, "context", None)
    if branches:
        yield from (line for branch in branches for cause in branch for line in describe(cause))
    else:
        yield f"{'/'.join('*' if isinstance(key, int) else key for key in error.instance_path)}: {error.message[-150:]}"


def examples(holder: Node) -> list[Any]:
    """Those of a parameter or a media type."""
    named = [resolve(example)["value"] for example in holder.get("examples", {}).values()]
    return [holder["example"]] if "example" in holder else named


class Operation:
    def __init__(self, path: str, method: str) -> None:
        item = DOCUMENT["paths"][path]
        node = item[method]
        self.path, self.method, self.name = path, method.upper(), node["operationId"]
        self.tags = node["tags"]
        self.parameters = [resolve(each) for each in item.get("parameters", []) + node.get("parameters", [])]
        self.bodies: Node = resolve(node.get("requestBody", {})).get("content", {})
        self.responses = {status: resolve(response) for status, response in node["responses"].items()}

    def example_values(self, place: str) -> Node:
        return {each["name"]: examples(each)[0] for each in self.parameters if each["in"] == place and examples(each)}

    def faults_of_examples(self) -> Iterator[str]:
        successes = [each.get("content", {}) for status, each in self.responses.items() if status.startswith("2")]
        for content in [self.bodies, *successes]:
            texts = [media for media in content.values() if media.get("schema", BINARY).get("format") != "binary"]
            if texts and not any(map(examples, texts)):
                yield f"no example of {', '.join(content)}"
        replies = [media for each in self.responses.values() for media in each.get("content", {}).values()]
        for holder in [*self.parameters, *self.bodies.values(), *replies]:
            for example in examples(holder):
                yield from (f"an example is off its schema: {misfit}" for misfit in misfits(example, holder["schema"]))

    def faults_of_reply(self, reply: Any) -> Iterator[str]:
        """What schemathesis lets pass: a status that only `default` covers, and unlisted headers and keys."""
        status = str(reply.status_code)
        response = self.responses.get(status) or self.responses["default"]
        if status not in self.responses and status not in re.findall(
            r"\b[45]\d\d\b", PROBLEMS + response["description"]
        ):
            yield f"the status {status} is not documented"
        documented = PLAIN_HEADERS | {name.lower() for name in response.get("headers", {})}
        yield from (f"the header {name} is not documented" for name in reply.headers if name.lower() not in documented)
        media_type = reply.headers.get("Content-Type", "").split(";")[0]
        if "content" not in response and reply.content:
            yield f"the body of a {status} is not documented"
        elif media_type.endswith("json") and media_type in response.get("content", {}):
            yield from misfits(reply.json(), response["content"][media_type]["schema"])


OPERATIONS = [
    Operation(path, method)
    for path, item in DOCUMENT["paths"].items()
    for method in item
    if method in ("get", "put", "post", "delete", "patch")
]

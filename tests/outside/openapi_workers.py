"""A NATS server of the conformance test's own, and a worker that follows a script through the workers' protocol."""

import contextlib
import shutil
import socket
import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

from openapi_daemon import ENDLESS, MODELS, PROGRAM, Daemon, running
from openapi_reference import OPERATIONS, examples

NAMED = {operation.name: operation for operation in OPERATIONS}
PROTOCOL = [operation for operation in OPERATIONS if "workers" in operation.tags and operation.name != "listWorkers"]


@contextlib.contextmanager
def start_nats() -> Iterator[str]:
    program = shutil.which("nats-server") or "/usr/sbin/nats-server"
    command = [program, "--jetstream", "--store_dir={directory}", "--addr=127.0.0.1", "--port=-1"]
    # It ends with 1 on SIGTERM.
    with running(command, r"(?s)client connections on (127\.0\.0\.1:\d+)\n.*Server is ready", (0, 1)) as found:
        yield f"nats://{found[1]}"


def pull_id(nats: str, queue: str) -> int:
    address = urlsplit(nats)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        request = f"PUB $JS.API.CONSUMER.MSG.NEXT.forecastd.{queue} inbox 1"
        connection.sendall(f'CONNECT {{"verbose": false}}\r\nSUB inbox 1\r\n{request}\r\n1\r\n'.encode())
        with connection.makefile() as lines:
            next(line for line in lines if line.startswith("MSG "))
            return int(next(lines))


def example_body(name: str) -> Any:
    return examples(NAMED[name].bodies["application/json"])[0]


class Script:
    """Each call goes through `send`, which holds its reply to the reference."""

    def __init__(self, daemon: Daemon, nats: str, send: Callable[..., Any]) -> None:
        self.daemon, self.nats, self.send = daemon, nats, send

    def call(self, name: str, subject: int = 0, body: Any = None, status: int = 200, **query: Any) -> Any:
        reply = self.send(NAMED[name], {"id": subject}, query, body)
        assert reply.status_code == status, f"{name}: {reply.status_code} {reply.text}"
        return reply.json() if "json" in reply.headers.get("Content-Type", "") else reply.content

    def beat(self, **changes: Any) -> Any:
        return self.call("postHeartbeat", body=example_body("postHeartbeat") | changes)

    def await_places(self) -> None:
        deadline = time.monotonic() + 60
        while "\nforecastd_worker_places 0\n" in self.daemon.ask("GET", "/metrics").text:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def lease(self) -> int:
        """The queue may give an id twice."""
        while True:
            part = pull_id(self.nats, self.beat()["queue"])
            reply = self.send(NAMED["leasePart"], {"id": part}, {}, example_body("leasePart"))
            if reply.status_code != 409:
                return reply.json()["lease"]

    def share(self, lease: int) -> tuple[int, int]:
        """Posts the lease's own input as a batch of one part. Gives the batch, and a lease of that part."""
        return self.call("openBatch", lease, self.call("getPartInput", lease), first=0)["batch"], self.lease()

    def deliver_a_part(self, lease: int) -> None:
        batch, inner = self.share(lease)
        assert self.beat(leases=[{"id": inner, "progress": 0.5, "loss": 0.25}])["lost"] == []
        turn = self.call("takeTurn", batch)
        assert (turn["turn"], turn["loss"]) == ("wait", 0.25)
        self.call("putPartResult", inner, b"a result", 204)
        self.call("putPartResult", inner, b"another", 409)
        assert self.call("takeTurn", batch)["turn"] == "collect"
        assert self.call("collectResult", batch, index=0) == b"a result"
        self.call("closeBatch", batch, status=204)

    def return_a_part(self, lease: int) -> None:
        batch, inner = self.share(lease)
        self.call("returnPart", inner, status=204)
        assert self.call("takeTurn", batch)["turn"] == "run"

    def act_as_a_worker(self) -> None:
        self.beat()
        self.await_places()
        job = self.daemon.must("PUT", "/v1/models/endless", ENDLESS)["job"]["id"]
        lease = self.lease()
        self.deliver_a_part(lease)
        self.return_a_part(lease)
        assert [worker["parts_done"] for worker in self.call("listWorkers")] == [1]
        self.call("cancelJob", job)
        assert self.beat(leases=[{"id": lease, "progress": 0}], leaving=True)["lost"] == [lease]

    def hire_a_real_worker(self) -> None:
        """Only a true result puts a name into a job."""
        command = [PROGRAM, "--worker", f"--nats={self.nats}", f"--daemon-url={self.daemon.url}", "--threads=1"]
        with running(command, r"worker (\S+), with") as found:
            self.await_places()
            job = self.daemon.must("PUT", "/v1/models/gaps", MODELS["gaps"])["job"]["id"]
            assert self.call("getJob", job, wait=True)["worker"] == found[1]

"""Times training_speed and PyTorch in turns, and prints the table. training.py starts it."""

import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import mixer_torch
import recurrent_torch
import tactis_torch
import waveform_torch
from client import ROOT, show, show_header
from peer_torch import Peer
from training import GAIN_MARK, marked

TURNS, SECONDS_PER_TURN = 7, 0.4
SLOW_SECONDS = 4  # of its own on a number of cores, after which a slow peer gets no more turns
PEERS: dict[str, Callable[..., Peer]] = {
    "mixer": mixer_torch.peer,
    "recurrent": recurrent_torch.peer,
    "tactis": tactis_torch.peer,
    "waveform": waveform_torch.peer,
}
Sizes = dict[str, Any]
USUAL: Sizes = {"series": 7, "lookback": 512, "horizon": 96, "hidden": 64}
ODD: Sizes = {"series": 13, "lookback": 150, "horizon": 37, "hidden": 40, "dropout": 0.1}
RELEASED: Sizes = {"layers": 3, "channels": 32, "skip": 64, "head": 128, "released": True}
OUTCOME: Sizes = {"steps": 48, "inputs": 111, "units": 64}
# The name, the least ratio over PyTorch, the network and its sizes.
TASKS: list[tuple[str, int, str, Sizes]] = [
    ("`tsmixer`", 2, "mixer", USUAL | {"blocks": 2, "dropout": 0.5}),
    ("`tsmixer`, no dropout", 2, "mixer", USUAL | {"blocks": 2, "dropout": 0}),
    ("`tsmixer`, odd", 2, "mixer", ODD | {"blocks": 3}),
    ("`air`", 2, "mixer", USUAL | {"blocks": 2, "latents": 64, "components": 32, "dropout": 0}),
    ("`seq2seq`, GRU", 2, "mixer", USUAL | {"cell": "gru", "dropout": 0.1}),
    ("`seq2seq`, LSTM, odd", 2, "mixer", ODD | {"cell": "lstm"}),
    ("GRU alone", 2, "recurrent", OUTCOME | {"cell": "gru"}),
    ("LSTM alone", 2, "recurrent", OUTCOME | {"cell": "lstm"}),
    ("`waveform`, 7 series", 4, "waveform", RELEASED | {"series": 7}),
    ("`waveform`, 21 series", 4, "waveform", RELEASED | {"series": 21}),
    ("`waveform`, odd", 4, "waveform", {"series": 13, "layers": 2, "channels": 12, "skip": 24, "head": 40}),
    ("`tactis`, marginals", 5, "tactis", {"stage": "marginals"}),
    ("`tactis`, copula", 5, "tactis", {"stage": "copula"}),
    ("`tactis`, forecasts", 20, "tactis", {"stage": "sample"}),
]


def time_ours(task: Sizes, cores: int, weights: int | None = None) -> tuple[float, float]:
    """Samples a second, and flops a sample."""
    command = [str(ROOT / "build/bench/training_speed"), json.dumps(task), str(cores), str(SECONDS_PER_TURN)]
    speed, flops, found = subprocess.check_output(command).split()
    if weights and int(found) != weights:
        raise RuntimeError(f"{task}: {int(found)} weights here, and {weights} in PyTorch")
    return float(speed), float(flops)


def peer_speed(peer: Peer) -> float:
    steps, began = 0, time.perf_counter()
    while time.perf_counter() - began < SECONDS_PER_TURN:
        peer.step()
        steps += 1
    return peer.samples * steps / (time.perf_counter() - began)


@dataclass
class Turns:
    """Samples a second in each turn, on one number of cores."""

    cores: int
    ours: list[float] = field(default_factory=list)
    theirs: list[float] = field(default_factory=list)
    peer_seconds: float = 0
    flops: float = 0  # ours, a sample

    def time_peer(self, peer: Peer) -> None:
        if self.peer_seconds < SLOW_SECONDS:
            torch.set_num_threads(self.cores)
            began = time.perf_counter()
            self.theirs.append(peer_speed(peer))
            self.peer_seconds += time.perf_counter() - began

    def cells(self, mark: float) -> tuple[str, str, str]:
        ours, theirs = median(self.ours), max(self.theirs)
        return figure(ours), figure(theirs), marked(ours / theirs, mark)


def race(task: Sizes, peer: Peer) -> tuple[Turns, Turns]:
    """On one core and on two. Every turn has both, so that the machine's drift does not pass for a gain."""
    sides = Turns(1), Turns(2)
    for _ in range(TURNS):
        for side in sides:
            speed, side.flops = time_ours(task, side.cores, peer.weights)
            side.ours.append(speed)
        for side in sides:
            side.time_peer(peer)
    return sides


def flops_per_sample(peer: Peer) -> float:
    """Of the matrix products, from their shapes. Fused layers would hide theirs from the counter."""
    counter = FlopCounterMode(display=False)
    with torch.backends.mkldnn.flags(False, allow_tf32=None), sdpa_kernel(SDPBackend.MATH), counter:
        peer.step()
    return float(counter.get_total_flops()) / peer.samples


def figure(speed: float) -> str:
    return f"{speed:,.0f}" if speed >= 100 else f"{speed:.3g}"


def main() -> None:
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    peak, _ = time_ours({"network": "peak"}, 1)
    sides = ("1 core", "PyTorch", "Ratio", "2 cores", "PyTorch", "Ratio")
    show_header("Samples/s", "Mark", *sides, "Gain", "GFLOP/s, 1 core", f"Of the peak, {peak / 1e9:.0f}")
    for name, mark, network, sizes in TASKS:
        peer, trains = PEERS[network](**sizes), sizes.get("stage") != "sample"
        peer_flops = flops_per_sample(peer) if trains else 0
        peer.step()  # to touch its memory, as forecastd has: a slow peer is timed only once
        one, two = race({"network": network, **sizes}, peer)
        gain = median(b / a for a, b in zip(one.ours, two.ours, strict=True))
        # Each count is too high somewhere: ours has estimates for more than products, and the peer does needless ones.
        rate = median(one.ours) * min(one.flops, peer_flops)
        work = [marked(gain, GAIN_MARK), figure(rate / 1e9), f"{rate / peak:.0%}"]
        show(name, mark, *one.cells(mark), *two.cells(mark), *(work if trains else [""] * len(work)))


if __name__ == "__main__":
    main()

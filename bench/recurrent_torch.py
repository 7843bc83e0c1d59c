"""Times the training of recurrent_speed.c's networks in PyTorch, and prints samples a second."""

import argparse

import torch
from torch import nn

import peer_torch

BATCH, SEQUENCES, WARM_UP_STEPS = 32, 1024, 10
CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}
SIZES = {"outcome": (48, 111, 64), "forecast": (168, 8, 32)}  # steps, inputs, units


def samples_a_second(cell: str, size: str, seconds: float) -> float:
    steps, inputs, units = SIZES[size]
    sequences = torch.randn(steps, SEQUENCES, inputs)
    layer, head = CELLS[cell](inputs, units), nn.Linear(units, 1)
    optimiser = torch.optim.AdamW([*layer.parameters(), *head.parameters()], lr=1e-3, fused=True)

    def step() -> None:
        drawn = torch.randint(SEQUENCES, (BATCH,))
        states, _ = layer(sequences.index_select(1, drawn))
        loss = nn.functional.binary_cross_entropy_with_logits(head(states[-1])[:, 0], (drawn % 2).float())
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()

    return BATCH * peer_torch.calls_a_second(step, WARM_UP_STEPS, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=[f"{cell}-{size}" for cell in CELLS for size in SIZES])
    parser.add_argument("threads", type=int)
    parser.add_argument("seconds", type=float)
    arguments = parser.parse_args()
    peer_torch.start(arguments.threads)
    cell, size = arguments.task.split("-")
    print(f"{samples_a_second(cell, size, arguments.seconds):.0f}")


if __name__ == "__main__":
    main()

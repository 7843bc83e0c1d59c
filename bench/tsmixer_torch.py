"""Times the training of tsmixer_speed.c's network in PyTorch, and prints samples a second."""

import argparse

import torch
from torch import Tensor, nn

import peer_torch

CHANNELS, LOOKBACK, HORIZON, BLOCKS, HIDDEN, DROPOUT = 7, 512, 96, 2, 64, 0.5
BATCH, LENGTH, WARM_UP_STEPS = 32, 8640, 10


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.time = nn.Sequential(
            nn.LayerNorm([CHANNELS, LOOKBACK], eps=1e-3), nn.Linear(LOOKBACK, LOOKBACK), nn.ReLU(), nn.Dropout(DROPOUT)
        )
        self.feature_norm = nn.LayerNorm([CHANNELS, LOOKBACK], eps=1e-3)
        self.features = nn.Sequential(
            nn.Linear(CHANNELS, HIDDEN),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(HIDDEN, CHANNELS),
            nn.Dropout(DROPOUT),
        )

    def forward(self, x: Tensor) -> Tensor:
        """x is [batch, channels, lookback]."""
        x = x + self.time(x)
        mixed: Tensor = self.features(self.feature_norm(x).transpose(1, 2))
        return x + mixed.transpose(1, 2)


def samples_a_second(seconds: float, dropout: bool) -> float:
    windows = torch.randn(CHANNELS, LENGTH).unfold(1, LOOKBACK + HORIZON, 1).transpose(0, 1)
    network = nn.Sequential(*(Block() for _ in range(BLOCKS)), nn.Linear(LOOKBACK, HORIZON))
    network.train(dropout)
    optimiser = torch.optim.AdamW(network.parameters(), lr=1e-3, fused=True)

    def step() -> None:
        history, future = windows[torch.randint(len(windows), (BATCH,))].split([LOOKBACK, HORIZON], 2)
        mean = history.mean(2, keepdim=True)
        deviation = (history.var(2, keepdim=True, correction=0) + 1e-3).sqrt()
        loss = nn.functional.mse_loss(network((history - mean) / deviation) * deviation + mean, future)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()

    return BATCH * peer_torch.calls_a_second(step, WARM_UP_STEPS, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", type=int)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--no-dropout", action="store_true", help="less work than forecastd does")
    arguments = parser.parse_args()
    peer_torch.start(arguments.threads)
    print(f"{samples_a_second(arguments.seconds, not arguments.no_dropout):.0f}")


if __name__ == "__main__":
    main()

"""training_mixer.c's networks in PyTorch. Signals are [batch, series, steps].

The documents' tokens and the calendar are made beforehand here, where forecastd makes them for each batch.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from peer_torch import BATCH, CELLS, Peer, trainer

LENGTH, SEASON = 8640, 24
TOKENS, TIMING_WIDTH, ROUTER_WIDTH = 16, 26, 64
CALENDAR_WIDTH, CODE_WIDTH, MOST_ENCODER_STEPS = 11, 16, 32


@dataclass
class Design:
    series: int
    lookback: int
    horizon: int
    hidden: int
    dropout: float
    blocks: int = 0
    latents: int = 0
    components: int = 0
    cell: str = ""


class Routes(nn.Linear):
    def forward(self, news: Tensor) -> Tensor:
        return (super().forward(news).softmax(1) * self.out_features)[:, None]


class Block(nn.Module):
    def __init__(self, d: Design) -> None:
        super().__init__()
        self.time_norm, self.feature_norm = (nn.LayerNorm([d.series, d.lookback], eps=1e-3) for _ in range(2))
        self.to_latents = nn.Linear(d.lookback, d.latents) if d.latents else nn.Identity()
        self.time = nn.Sequential(nn.Linear(d.latents or d.lookback, d.lookback), nn.ReLU(), nn.Dropout(d.dropout))
        self.to_hidden = nn.Sequential(nn.Linear(d.series, d.hidden), nn.ReLU(), nn.Dropout(d.dropout))
        self.from_hidden = nn.Sequential(nn.Linear(d.hidden, d.series), nn.Dropout(d.dropout))
        if d.components:
            self.latent_routes, self.hidden_routes = Routes(ROUTER_WIDTH, d.latents), Routes(ROUTER_WIDTH, d.hidden)

    def forward(self, x: Tensor, news: Tensor | None) -> Tensor:
        branch = self.to_latents(self.time_norm(x))
        x = x + self.time(branch if news is None else branch * self.latent_routes(news))
        branch = self.to_hidden(self.feature_norm(x).transpose(1, 2))
        mixed: Tensor = self.from_hidden(branch if news is None else branch * self.hidden_routes(news))
        return x + mixed.transpose(1, 2)


class Router(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.tokens = functional.pad(torch.randn(LENGTH, TOKENS, width), (0, 0, 0, 1))
        self.query = nn.Parameter(torch.zeros(width))
        value, generator = nn.Linear(width, ROUTER_WIDTH), nn.Linear(ROUTER_WIDTH, ROUTER_WIDTH)
        self.layers = nn.Sequential(value, nn.LayerNorm(ROUTER_WIDTH, eps=1e-3), generator, nn.ReLU())

    def forward(self, origins: Tensor) -> Tensor:
        tokens = self.tokens[origins]
        news: Tensor = self.layers(((tokens @ self.query).softmax(1)[:, None] @ tokens)[:, 0])
        return news


class Mixer(nn.Module):
    """tsmixer, or with documents air."""

    def __init__(self, d: Design) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(d) for _ in range(d.blocks))
        self.router = Router(d.components + TIMING_WIDTH) if d.components else None
        self.head = nn.Linear(d.lookback, d.horizon)

    def forward(self, x: Tensor, origins: Tensor, _: Tensor) -> Tensor:
        news = self.router(origins) if self.router else None
        for block in self.blocks:
            x = block(x, news)
        forecast: Tensor = self.head(x)
        return forecast


class Influence(nn.Module):
    def __init__(self, d: Design) -> None:
        super().__init__()
        self.calendar = torch.randn(LENGTH, CALENDAR_WIDTH).unfold(0, d.lookback + d.horizon, 1).transpose(1, 2)
        self.codes = nn.Sequential(nn.Linear(CALENDAR_WIDTH, 32), nn.ReLU(), nn.Linear(32, CODE_WIDTH), nn.ReLU())
        self.scaled, self.fixed = nn.Linear(CODE_WIDTH, d.series), nn.Linear(CODE_WIDTH + CALENDAR_WIDTH, d.series)

    def forward(self, origins: Tensor, deviation: Tensor) -> tuple[Tensor, Tensor]:
        calendar = self.calendar[origins]
        codes = self.codes(calendar)
        return codes, self.scaled(codes).mT + self.fixed(torch.cat([codes, calendar], 2)).mT / deviation


class Seq2seq(nn.Module):
    def __init__(self, d: Design) -> None:
        super().__init__()
        self.design, self.patch = d, -(-d.lookback // MOST_ENCODER_STEPS)
        self.influence, self.head = Influence(d), nn.Linear(d.lookback, d.horizon)
        ahead = torch.arange(1, d.horizon + 1)
        self.positions = torch.stack([2 * ahead / d.horizon - 1, 2 / ahead], 1).expand(BATCH, -1, -1)
        self.last_cycle = d.lookback - SEASON + torch.arange(d.horizon) % SEASON
        cue_width = 2 * d.series + 2 + CODE_WIDTH
        self.encoder = CELLS[d.cell](d.series * self.patch, d.hidden, batch_first=True)
        self.decoder = CELLS[d.cell](cue_width, d.hidden, batch_first=True)
        self.query = nn.Linear(d.hidden, d.hidden)
        merge = nn.Linear(2 * d.hidden + cue_width, d.hidden)
        self.output = nn.Sequential(merge, nn.ReLU(), nn.Dropout(d.dropout), nn.Linear(d.hidden, d.series))

    def forward(self, x: Tensor, origins: Tensor, deviation: Tensor) -> Tensor:
        lookback = self.design.lookback
        codes, effects = self.influence(origins, deviation)
        effects = effects - effects[:, :, :lookback].mean(2, keepdim=True)
        x = x - effects[:, :, :lookback]
        draft: Tensor = self.head(x) + effects[:, :, lookback:]
        cues = torch.cat([draft.mT, x[:, :, self.last_cycle].mT, self.positions, codes[:, lookback:]], 2)
        patches = x[:, :, lookback % self.patch :].unflatten(2, (-1, self.patch))
        memory, start = self.encoder(patches.transpose(1, 2).flatten(2))
        states, _ = self.decoder(cues, (start[0], start[0]) if self.design.cell == "lstm" else start)
        recalled = (self.query(states) @ memory.mT / self.design.hidden**0.5).softmax(2) @ memory
        correction: Tensor = self.output(torch.cat([states, recalled, cues], 2))
        return draft + correction.mT


def peer(**sizes: Any) -> Peer:
    d = Design(**sizes)
    windows = torch.randn(d.series, LENGTH).unfold(1, d.lookback + d.horizon, 1).transpose(0, 1)
    network = Seq2seq(d) if d.cell else Mixer(d)

    def loss() -> Tensor:
        origins = torch.randint(len(windows), (BATCH,))
        history, future = windows[origins].split([d.lookback, d.horizon], 2)
        mean = history.mean(2, keepdim=True)
        deviation = (history.var(2, keepdim=True, correction=0) + 1e-3).sqrt()
        return functional.mse_loss(network((history - mean) / deviation, origins, deviation) * deviation + mean, future)

    return trainer(network, loss)

"""training_waveform.c's networks in PyTorch."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from peer_torch import BATCH, Peer, trainer

BANDS, KERNELS, HOPS, RETAINED, DROPOUT = (12, 12, 24, 48), (2, 3, 6, 7), 2, 0.05, 0.3
NODE_WIDTH, NEIGHBOURS, SATURATION = 40, 6, 3


@dataclass
class Shape:
    layers: int
    channels: int
    skip: int
    head: int
    released: bool


def reach(layers: int) -> int:
    return 1 + (KERNELS[-1] - 1) * ((1 << layers) - 1)


class Graph(nn.Module):
    def __init__(self, series: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(0.1 * torch.randn(2, series, NODE_WIDTH))
        self.maps = nn.ModuleList(nn.Linear(NODE_WIDTH, NODE_WIDTH) for _ in range(2))

    def forward(self) -> list[Tensor]:
        first, second = (torch.tanh(SATURATION * f(e)) for f, e in zip(self.maps, self.embeddings, strict=True))
        edges = torch.tanh(SATURATION * (first @ second.T - second @ first.T)).relu()
        kept = torch.zeros_like(edges).scatter(1, edges.topk(min(NEIGHBOURS, len(edges))).indices, 1)
        edges = edges * kept + torch.eye(len(edges))
        return [way / way.sum(1, keepdim=True) for way in (edges, edges.T)]


class Layer(nn.Module):
    """Activations are [batch, series, positions, channels], which is PyTorch's faster layout for convolutions."""

    def __init__(self, shape: Shape, series: int, positions: int, dilation: int) -> None:
        super().__init__()
        channels = shape.channels
        self.positions = positions
        self.branches = nn.ModuleList(
            nn.Conv2d(channels, 2 * channels // len(KERNELS), (1, taps), dilation=(1, dilation)) for taps in KERNELS
        )
        self.skip = nn.Linear(positions * channels, shape.skip)
        self.mixes = nn.ModuleList(nn.Linear((HOPS + 1) * channels, channels) for _ in range(2))
        self.norm = nn.LayerNorm([series, positions, channels] if shape.released else [positions, channels])

    def forward(self, h: Tensor, operators: list[Tensor]) -> tuple[Tensor, Tensor]:
        branches = [f(h.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, :, -self.positions :] for f in self.branches]
        filters, gates = (torch.cat(parts, 3) for parts in zip(*(b.chunk(2, 3) for b in branches), strict=True))
        z = nn.functional.dropout(filters.tanh() * gates.sigmoid(), DROPOUT, self.training)
        g = h[:, :, -self.positions :]
        for operator, mix in zip(operators, self.mixes, strict=True):
            states = [z]
            for _ in range(HOPS):
                spread = operator.expand(len(z), -1, -1) @ states[-1].flatten(2)
                states.append(torch.lerp(spread.view_as(z), z, RETAINED))
            g = g + mix(torch.cat(states, 3))
        return self.norm(g), self.skip(z.flatten(2))


class Band(nn.Module):
    def __init__(self, shape: Shape, series: int, size: int) -> None:
        super().__init__()
        depth = max(k for k in range(1, shape.layers + 1) if shape.released or reach(k) <= size)
        self.length = max(size, reach(depth))
        self.lift = nn.Linear(1, shape.channels)
        self.first_skip = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(self.length, shape.skip))
        self.layers = nn.ModuleList(Layer(shape, series, self.length + 1 - reach(k + 1), 1 << k) for k in range(depth))
        self.last_skip = nn.Linear((self.length + 1 - reach(depth)) * shape.channels, shape.skip)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(shape.skip, shape.head), nn.ReLU(), nn.Linear(shape.head, size))

    def forward(self, x: Tensor, operators: list[Tensor]) -> Tensor:
        x = nn.functional.pad(x, (self.length - x.shape[2], 0))
        total, h = self.first_skip(x), self.lift(x[..., None])
        for layer in self.layers:
            h, skip = layer(h, operators)
            total = total + skip
        predicted: Tensor = self.head(total + self.last_skip(h.flatten(2)))
        return predicted


def peer(series: int, layers: int, channels: int, skip: int, head: int, released: bool = False) -> Peer:
    shape = Shape(layers, channels, skip, head, released)
    graph, bands = Graph(series), nn.ModuleList(Band(shape, series, size) for size in BANDS)
    data = [torch.randn(2, 8 * BATCH, series, size) for size in BANDS]

    def loss() -> Tensor:
        operators, drawn = graph(), torch.randint(8 * BATCH, (BATCH,))
        pairs = zip(bands, data, strict=True)
        return torch.stack([nn.functional.mse_loss(f(x[0, drawn], operators), x[1, drawn]) for f, x in pairs]).sum()

    return trainer(nn.ModuleList([graph, bands]), loss)

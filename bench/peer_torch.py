"""What the peers that run on PyTorch share."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

BATCH = 32
CELLS: dict[str, type[nn.LSTM] | type[nn.GRU]] = {"lstm": nn.LSTM, "gru": nn.GRU}


@dataclass
class Peer:
    step: Callable[[], None]
    weights: int | None = None  # that forecastd's network must have
    samples: int = BATCH  # in a step


def count_weights(network: nn.Module) -> int:
    """A recurrent layer has two biases for each gate. forecastd keeps their sums, which come to four for a unit."""
    spare = sum(2 * len(m.bias_hh_l0) - 4 * m.hidden_size for m in network.modules() if isinstance(m, nn.RNNBase))
    return int(sum(weights.numel() for weights in network.parameters()) - spare)


def trainer(network: nn.Module, loss: Callable[[], Tensor], clip: float = 0) -> Peer:
    trained = [weights for weights in network.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=1e-3, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        torch.autograd.backward(loss())
        if clip:
            nn.utils.clip_grad_norm_(trained, clip)
        optimiser.step()

    return Peer(step, count_weights(network))

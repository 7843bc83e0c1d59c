"""training_recurrent.c's networks in PyTorch."""

import torch
from torch import Tensor, nn

from peer_torch import BATCH, CELLS, Peer, trainer

SEQUENCES = 1024


def peer(cell: str, steps: int, inputs: int, units: int) -> Peer:
    sequences = torch.randn(steps, SEQUENCES, inputs)
    layer, head = CELLS[cell](inputs, units), nn.Linear(units, 1)

    def loss() -> Tensor:
        drawn = torch.randint(SEQUENCES, (BATCH,))
        states, _ = layer(sequences.index_select(1, drawn))
        return nn.functional.binary_cross_entropy_with_logits(head(states[-1])[:, 0], (drawn % 2).float())

    return trainer(nn.ModuleList([layer, head]), loss)

"""training_tactis.c's tasks in the authors' `tactis` package."""

import torch
from tactis.model.tactis import TACTiS
from torch import Tensor

from peer_torch import BATCH, Peer, trainer

SERIES, LENGTH, HISTORY, HORIZON = 107, 728, 12, 12
BAG, PATHS = 20, 100


def build() -> TACTiS:
    encoder = {
        "attention_layers": 2,
        "attention_heads": 1,
        "attention_dim": 16,
        "attention_feedforward_dim": 16,
        "dropout": 0.0,
    }
    copula = {
        "attention_layers": 1,
        "attention_heads": 3,
        "attention_dim": 8,
        "mlp_layers": 2,
        "mlp_dim": 48,
        "resolution": 20,
        "dropout": 0.0,
        "attention_mlp_class": "_simple_linear_projection",
    }
    flow = {"mlp_layers": 2, "mlp_dim": 48, "flow_layers": 2, "flow_hid_dim": 8}
    return TACTiS(
        num_series=SERIES,
        flow_series_embedding_dim=5,
        copula_series_embedding_dim=5,
        flow_input_encoder_layers=2,
        copula_input_encoder_layers=2,
        bagging_size=BAG,
        data_normalization="standardization",
        loss_normalization="both",
        positional_encoding={"dropout": 0.0},
        flow_temporal_encoder=encoder,
        copula_temporal_encoder=encoder,
        copula_decoder={"min_u": 0.05, "max_u": 0.95, "attentional_copula": copula, "dsf_marginal": flow},
    )


def draw(walks: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The times and values of some windows' history, then of their future."""
    windows = walks.unfold(1, HISTORY + HORIZON, 1).transpose(0, 1)
    values = windows[torch.randint(len(windows), (count,))]
    times = torch.arange(HISTORY + HORIZON).expand(count, -1)
    return times[:, :HISTORY], values[:, :, :HISTORY], times[:, HISTORY:], values[:, :, HISTORY:]


def peer(stage: str) -> Peer:
    network, walks = build(), torch.randn(SERIES, LENGTH).cumsum(1)
    if stage != "marginals":
        network.requires_grad_(False)
        network.initialize_stage2()

    def loss() -> Tensor:
        log_density, copula_loss = network.loss(*draw(walks, BATCH))
        losses: Tensor = copula_loss if stage == "copula" else -log_density
        return losses.mean()

    def sample() -> None:
        with torch.inference_mode():
            network.eval().sample(PATHS, *draw(walks, 1)[:3])

    return Peer(sample, samples=1) if stage == "sample" else Peer(trainer(network, loss, clip=1000).step)

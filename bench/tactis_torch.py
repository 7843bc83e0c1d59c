"""Times tactis_speed.c's tasks in the authors' `tactis` package, and prints the same figures."""

import argparse

import torch
from tactis.model.tactis import TACTiS
from torch import Tensor

import peer_torch

SERIES, LENGTH, HISTORY, HORIZON = 107, 728, 12, 12
BATCH, BAG, PATHS, WARM_UP_STEPS = 32, 20, 100, 3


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


def samples_a_second(network: TACTiS, walks: Tensor, seconds: float) -> float:
    trained = [weights for weights in network.parameters() if weights.requires_grad]
    optimiser = torch.optim.Adam(trained, lr=1e-3, fused=True)

    def step() -> None:
        log_density, copula_loss = network.loss(*draw(walks, BATCH))
        optimiser.zero_grad()
        torch.autograd.backward((copula_loss if network.stage == 2 else -log_density).mean())
        torch.nn.utils.clip_grad_norm_(trained, 1000)
        optimiser.step()

    return BATCH * peer_torch.calls_a_second(step, WARM_UP_STEPS, seconds)


def forecasts_a_second(network: TACTiS, walks: Tensor, seconds: float) -> float:
    network.eval()
    with torch.inference_mode():
        return peer_torch.calls_a_second(lambda: network.sample(PATHS, *draw(walks, 1)[:3]), 1, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["marginals", "copula", "sample"])
    parser.add_argument("threads", type=int)
    parser.add_argument("seconds", type=float)
    arguments = parser.parse_args()
    peer_torch.start(arguments.threads)
    network = build()
    if arguments.task != "marginals":
        network.requires_grad_(False)
        network.initialize_stage2()
    speed = forecasts_a_second if arguments.task == "sample" else samples_a_second
    print(f"{speed(network, torch.randn(SERIES, LENGTH).cumsum(1), arguments.seconds):.6g}")


if __name__ == "__main__":
    main()

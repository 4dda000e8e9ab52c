"""What each part of `sidec` and of `auto` contributes, on a system where it could matter.

The parts of `auto` that are meant for short or slowly sampled data are measured by
`real_data.py --methods auto no-pairwise no-hubs no-same-step no-weights`.
"""

from functools import partial

from sidec_jax.auto import Choices
from sidec_jax.sweep.pipelines import run_auto, run_correlation, run_per_trajectory
from sidec_jax.sweep.runner import SIDEC_AND_AUTO, Experiment, Pipeline
from sidec_jax.terminal import short_errors
from sidec_jax.vde.settings import DEFAULT_VDE

OF_SIDEC: dict[str, Pipeline] = {
    "sidec-full": partial(run_correlation, vde=DEFAULT_VDE, joint=True),
    "per trajectory": partial(run_per_trajectory, vde=DEFAULT_VDE),
    "raw features": run_correlation,
}
OF_AUTO: list[tuple[str, int, dict[str, Pipeline]]] = [
    (
        "VN_NS",
        30,
        {"no own past": run_correlation, "no floor": partial(run_auto, choices=Choices(floor=False))},
    ),
    ("SN_SP", 50, {"one latent, no block": partial(run_auto, vde=DEFAULT_VDE)}),
    ("SN_NS", 60, {"no row weights": partial(run_auto, choices=Choices(weight_rows=False))}),
    ("TF", 8, {"one lag": partial(run_auto, choices=Choices(lags=1))}),
    ("LORENZ", 20, {"linear": partial(run_auto, choices=Choices(nonlinear=False))}),
]


def main() -> None:
    quick = {"trajectories": 600, "graphs": 1, "seeds": 2}
    experiment = Experiment(
        "ablations", __doc__, quick=quick, full={"trajectories": 12_000, "graphs": 3, "seeds": 3}
    )
    experiment.parse()
    results = [experiment.run(experiment.simulations(["VN_SP"], [15]), SIDEC_AND_AUTO | OF_SIDEC)]
    for dataset, nodes, variants in OF_AUTO:
        size = {"trajectories": 1, "frames": 1000} if dataset == "LORENZ" else {}
        results.append(
            experiment.run(experiment.simulations([dataset], [nodes], **size), {"auto": run_auto} | variants)
        )
    experiment.finish(*results, along="dataset")


if __name__ == "__main__":
    with short_errors():
        main()

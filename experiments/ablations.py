"""What each part of `sidec` and of `auto` contributes, on a system where it could matter."""

from typing import Any

from benchmarks.experiment import CAUSES, Experiment
from benchmarks.variants import Full, PerTrajectory
from sidec_jax.methods import configure
from sidec_jax.terminal import short_errors

OF_SIDEC = {"sidec-full": Full(), "per trajectory": PerTrajectory(), "raw features": "lagged-pcor"}
# Each system's nodes, and the variants to run on it.
VARIANTS: dict[str, tuple[int, dict[str, Any]]] = {
    "VN_SP": (15, {"sidec": "sidec", **OF_SIDEC}),
    "VN_NS": (30, {"no own past": "lagged-pcor", "no floor": configure("auto", floor=False)}),
    "SN_SP": (50, {"one latent, no block": CAUSES["auto, one latent"]}),
    "SN_NS": (60, {"no row weights": configure("auto", weight_rows=False)}),
    "TF": (8, {"one lag": configure("auto", lags=1)}),
    "lorenz96": (20, {"linear": configure("auto", nonlinear=False)}),
}


def main() -> None:
    quick = {"trajectories": 600, "graphs": 1, "seeds": 2}
    experiment = Experiment(
        "ablations", __doc__, quick=quick, full={"trajectories": 12_000, "graphs": 3, "seeds": 3}
    )
    experiment.parser.add_argument("--datasets", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    for dataset in experiment.parse().datasets:
        nodes, variants = VARIANTS[dataset]
        size = {"trajectories": 1} if dataset == "lorenz96" else {}
        experiment.run([dataset], {"auto": "auto"} | variants, nodes=nodes, **size)
    experiment.finish(along="dataset")


if __name__ == "__main__":
    with short_errors():
        main()

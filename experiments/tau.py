"""Accuracy on vascular networks against the VDE's forecast horizon. In the paper, it falls."""

from functools import partial

from sidec_jax import VdeSettings
from sidec_jax.sweep.pipelines import run_correlation
from sidec_jax.sweep.runner import SIDEC_AND_AUTO, Experiment, Pipeline
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [15], "trajectories": 600, "graphs": 1, "seeds": 3}
FULL = QUICK | {"trajectories": 12_000, "graphs": 3}


def methods(tau: int) -> dict[str, Pipeline]:
    sidec = partial(run_correlation, vde=VdeSettings(tau=tau))
    return SIDEC_AND_AUTO | {"sidec": sidec, "sidec, kernel shifted by tau": partial(sidec, shift=tau)}


def main() -> None:
    experiment = Experiment("tau", __doc__, quick=QUICK, full=FULL)
    experiment.parse()
    simulations = experiment.simulations(["VN_SP", "VN_NS"])
    results = [experiment.run(simulations, methods(tau)).assign(tau=tau) for tau in range(1, 11)]
    experiment.finish(*results, along="tau")


if __name__ == "__main__":
    with short_errors():
        main()

"""Accuracy on vascular networks against the level of observation noise. The paper loses under 10 points."""

from sidec_jax.sweep.runner import Experiment
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [15], "trajectories": 600, "graphs": 1, "seeds": 3}
FULL = QUICK | {"trajectories": 12_000, "graphs": 3}


def main() -> None:
    experiment = Experiment("noise", __doc__, quick=QUICK, full=FULL)
    experiment.parse()
    results = [
        experiment.run(experiment.simulations(["VN_SP", "VN_NS"], noise=float(level))).assign(noise=level)
        for level in range(6)
    ]
    experiment.finish(*results, along="noise")


if __name__ == "__main__":
    with short_errors():
        main()

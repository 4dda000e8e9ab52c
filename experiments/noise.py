"""Accuracy on vascular networks against the level of observation noise. The paper loses under 10 points."""

from benchmarks.experiment import Experiment
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [15], "trajectories": 600, "graphs": 1, "seeds": 3, "levels": [0, 1, 2, 3, 4, 5]}
FULL = QUICK | {"trajectories": 12_000, "graphs": 3}


def main() -> None:
    experiment = Experiment("noise", __doc__, quick=QUICK, full=FULL)
    for level in experiment.parse().levels:
        experiment.run(["VN_SP", "VN_NS"], noise=level)
    experiment.finish(along="noise")


if __name__ == "__main__":
    with short_errors():
        main()

"""Accuracy on vascular networks against the VDE's forecast horizon. In the paper, it falls."""

from benchmarks.experiment import Experiment
from benchmarks.variants import ShiftedByTau
from sidec_jax.methods import configure
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [15], "trajectories": 600, "graphs": 1, "seeds": 3, "taus": list(range(1, 11))}
FULL = QUICK | {"trajectories": 12_000, "graphs": 3}


def main() -> None:
    experiment = Experiment("tau", __doc__, quick=QUICK, full=FULL)
    methods = {}
    for tau in experiment.parse().taus:
        methods[f"sidec, tau {tau}"] = configure("sidec", tau=tau)
        methods[f"sidec, tau and shift {tau}"] = configure(ShiftedByTau(), tau=tau)
    experiment.run(["VN_SP", "VN_NS"], methods)
    experiment.finish(along="dataset")


if __name__ == "__main__":
    with short_errors():
        main()

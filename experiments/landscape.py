"""Undirected landscape networks (LN): `sidec`, `sidec-v`, `auto` and the correlation baselines."""

from benchmarks.experiment import CAUSES, SIDEC_AND_AUTO, Experiment
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [15, 50], "trajectories": 600, "graphs": 2, "seeds": 2}
FULL = {"nodes": [15, 30, 50, 100], "trajectories": 12_000, "graphs": 3, "seeds": 3}
BASELINES = ["pcor", "semi-partial", "low-order", "pearson", "distance"]


def main() -> None:
    experiment = Experiment("landscape", __doc__, quick=QUICK, full=FULL)
    experiment.parse()
    experiment.run(["LN_SP"], SIDEC_AND_AUTO | {"sidec-v": "sidec-v"} | CAUSES)
    experiment.run(["LN_NS"], ["sidec", "auto", "sidec-v", *BASELINES])
    # NetSims explodes on these graphs. The first frames alone show what that costs.
    experiment.run(["LN_NS"], ["sidec", "pcor"], frames=5)
    experiment.finish()


if __name__ == "__main__":
    with short_errors():
        main()

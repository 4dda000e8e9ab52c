"""Social networks (SN): `sidec` and `auto` beside the published AUROC.

Two more rows look for the cause of any gap: the same kernel on raw features, and the first frames alone.
"""

from benchmarks.experiment import Experiment
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [15, 50], "trajectories": 600, "graphs": 2, "seeds": 2}
FULL = {"nodes": [15, 30, 50, 100], "trajectories": 12_000, "graphs": 3, "seeds": 3}


def main() -> None:
    experiment = Experiment("social", __doc__, quick=QUICK, full=FULL)
    experiment.parse()
    experiment.run(["SN_SP", "SN_NS"], ["sidec", "auto", "lagged-pcor"])
    experiment.run(["SN_NS"], ["sidec"], frames=5)
    experiment.finish()


if __name__ == "__main__":
    with short_errors():
        main()

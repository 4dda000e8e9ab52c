"""Social networks (SN): `sidec` and `auto` beside the published AUROC.

Two more rows look for the cause of any gap: the same kernel on raw features, and the first frames alone.
"""

from sidec_jax.sweep.pipelines import run_correlation
from sidec_jax.sweep.runner import SIDEC_AND_AUTO, Experiment
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [15, 50], "trajectories": 600, "graphs": 2, "seeds": 2}
FULL = {"nodes": [15, 30, 50, 100], "trajectories": 12_000, "graphs": 3, "seeds": 3}


def main() -> None:
    experiment = Experiment("social", __doc__, quick=QUICK, full=FULL)
    experiment.parse()
    whole = experiment.run(
        experiment.simulations(["SN_SP", "SN_NS"]), SIDEC_AND_AUTO | {"lagged-pcor": run_correlation}
    )
    early = experiment.run(experiment.simulations(["SN_NS"], frames=5), {"sidec": SIDEC_AND_AUTO["sidec"]})
    experiment.finish(whole.assign(frames=49), early.assign(frames=5))


if __name__ == "__main__":
    with short_errors():
        main()

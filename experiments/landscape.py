"""Undirected landscape networks (LN): `sidec`, `sidec-v`, `auto` and the correlation baselines."""

from functools import partial

from sidec_jax.sweep.pipelines import run_correlation, run_distance
from sidec_jax.sweep.runner import CAUSES, SIDEC_AND_AUTO, Experiment
from sidec_jax.terminal import short_errors
from sidec_jax.vde.settings import DEFAULT_VDE

QUICK = {"nodes": [15, 50], "trajectories": 600, "graphs": 2, "seeds": 2}
FULL = {"nodes": [15, 30, 50, 100], "trajectories": 12_000, "graphs": 3, "seeds": 3}
METHODS = SIDEC_AND_AUTO | {"sidec-v": partial(run_correlation, kind="pcor", vde=DEFAULT_VDE)}
BASELINES = {
    kind: partial(run_correlation, kind=kind) for kind in ["pcor", "semi-partial", "low-order", "pearson"]
}


def main() -> None:
    experiment = Experiment("landscape", __doc__, quick=QUICK, full=FULL)
    experiment.parse()
    springs = experiment.run(experiment.simulations(["LN_SP"]), METHODS | CAUSES)
    netsims = experiment.run(
        experiment.simulations(["LN_NS"]), METHODS | BASELINES | {"distance": run_distance}
    )
    # NetSims explodes on these graphs. The first frames alone show what that costs.
    early = experiment.run(
        experiment.simulations(["LN_NS"], frames=5), {"sidec": METHODS["sidec"], "pcor": BASELINES["pcor"]}
    )
    experiment.finish(springs.assign(frames=49), netsims.assign(frames=49), early.assign(frames=5))


if __name__ == "__main__":
    with short_errors():
        main()

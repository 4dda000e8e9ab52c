"""SIDEC's table of vascular networks: `sidec` and `auto` beside the published AUROC.

A rerun skips what is finished and resumes what was interrupted.
"""

from dataclasses import replace
from functools import partial

from sidec_jax.sweep.pipelines import run_correlation
from sidec_jax.sweep.runner import SIDEC_AND_AUTO, Experiment
from sidec_jax.terminal import short_errors
from sidec_jax.vde.settings import DEFAULT_VDE, PAPER_VDE

QUICK = {"nodes": [15, 30, 50, 100], "trajectories": 600, "graphs": 3, "seeds": 3}
FULL = QUICK | {"nodes": [15, 30, 50, 100, 150, 200, 250], "trajectories": 12_000}


def main() -> None:
    experiment = Experiment("vn_sweep", __doc__, quick=QUICK, full=FULL, paper=FULL)
    experiment.parser.add_argument(
        "--datasets", nargs="+", default=["VN_SP", "VN_NS"], help="VN, SN or LN with SP or NS"
    )
    experiment.parser.add_argument(
        "--methods", nargs="+", choices=SIDEC_AND_AUTO, default=list(SIDEC_AND_AUTO)
    )
    experiment.parser.add_argument("--noise", type=int, choices=range(6), default=0)
    experiment.parser.add_argument("--tau", type=int, default=1)
    experiment.parser.add_argument("--latents", type=int, default=1)
    options = experiment.parse()

    vde = replace(
        PAPER_VDE if options.preset == "paper" else DEFAULT_VDE, tau=options.tau, latents=options.latents
    )
    methods = SIDEC_AND_AUTO | {"sidec": partial(run_correlation, vde=vde)}
    simulations = experiment.simulations(options.datasets, noise=float(options.noise))
    results = experiment.run(simulations, {name: methods[name] for name in options.methods})
    unusual = {
        name: vars(options)[name]
        for name, usual in [("noise", 0), ("tau", 1)]
        if vars(options)[name] != usual
    }
    experiment.finish(results.assign(**unusual))


if __name__ == "__main__":
    with short_errors():
        main()

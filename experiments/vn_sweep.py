"""SIDEC's table of vascular networks: `sidec` and `auto` beside the published AUROC.

A rerun skips what is finished and resumes what was interrupted.
"""

from typing import Any

from benchmarks.experiment import SIDEC_AND_AUTO, Experiment
from sidec_jax.methods import METHODS, configure
from sidec_jax.terminal import short_errors
from sidec_jax.vde.settings import DEFAULT_VDE, PAPER_VDE

QUICK = {"nodes": [15, 30, 50, 100], "trajectories": 600, "graphs": 3, "seeds": 3, "workers": 2}
FULL = QUICK | {"nodes": [15, 30, 50, 100, 150, 200, 250], "trajectories": 12_000}


def main() -> None:
    experiment = Experiment("vn_sweep", __doc__, quick=QUICK, full=FULL, paper=FULL)
    add = experiment.parser.add_argument
    add(
        "--datasets",
        nargs="+",
        default=["VN_SP", "VN_NS"],
        help="VN, SN or LN with SP or NS, or any other system",
    )
    add("--methods", nargs="+", choices=METHODS, default=list(SIDEC_AND_AUTO))
    add("--noise", type=int, choices=range(6), default=0)
    add("--tau", type=int, default=1)
    add("--latents", type=int, default=1)
    options = experiment.parse()

    changes = {name: vars(options)[name] for name in ("tau", "latents") if vars(options)[name] != 1}
    vde = PAPER_VDE if options.preset == "paper" else DEFAULT_VDE
    methods: dict[str, Any] = {}
    for name in options.methods:
        if "vde" in METHODS[name].options():
            label = ", ".join([name, *(f"{option} {value}" for option, value in changes.items())])
            methods[label] = configure(name, vde=vde, **changes)
        else:
            methods[name] = name
    experiment.run(options.datasets, methods, noise=options.noise)
    experiment.finish()


if __name__ == "__main__":
    with short_errors():
        main()

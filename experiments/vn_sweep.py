"""SIDEC's table of vascular networks: `sidec` and `auto` beside the published AUROC.

A rerun skips what is finished and resumes what was interrupted.
"""

import argparse
from functools import partial
from itertools import product
from pathlib import Path

from sidec_jax.auto import Choices
from sidec_jax.files import staged
from sidec_jax.sweep import published
from sidec_jax.sweep.pipelines import run_auto, run_sidec
from sidec_jax.sweep.runner import run_sweep
from sidec_jax.sweep.simulation import Case
from sidec_jax.sweep.summary import save_plot, summary_table
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache
from sidec_jax.vde.settings import DEFAULT_VDE, PAPER_VDE, VdeSettings

ALL_SIZES = [15, 30, 50, 100, 150, 200, 250]
PRESETS = {
    "quick": (ALL_SIZES[:4], 600, DEFAULT_VDE),
    "full": (ALL_SIZES, 12_000, DEFAULT_VDE),
    "paper": (ALL_SIZES, 12_000, PAPER_VDE),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    parser.add_argument("--out", type=Path, help="default: results/vn_sweep/PRESET")
    parser.add_argument(
        "--datasets", nargs="+", default=["VN_SP", "VN_NS"], help="VN, SN or LN with SP or NS"
    )
    parser.add_argument("--nodes", type=int, nargs="+", help="default: the preset's")
    parser.add_argument("--trajectories", type=int, help="default: the preset's")
    parser.add_argument("--graphs", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--noise", type=float, default=0.0, help="the benchmark has levels 1 to 5")
    parser.add_argument("--tau", type=int, default=1)
    parser.add_argument("--latents", type=int, default=1)
    parser.add_argument(
        "--methods", nargs="+", choices=["sidec", "sidec-v", "auto"], default=["sidec", "auto"]
    )
    options = parser.parse_args()
    if options.graphs < 1 or options.tau >= Case.frames:
        parser.error(f"--graphs must be at least 1, and --tau below {Case.frames}")

    sizes, trajectories, network = PRESETS[options.preset]
    trajectories = trajectories if options.trajectories is None else options.trajectories
    out = options.out or Path("results", "vn_sweep", options.preset)
    vde = VdeSettings(**vars(network) | {"tau": options.tau, "latents": options.latents})
    methods = {
        "sidec": partial(run_sidec, vde=vde),
        "sidec-v": partial(run_sidec, vde=vde, lag=0),
        "auto": partial(run_auto, choices=Choices()),
    }
    cases = [
        Case(dataset, nodes, graph, tuple(range(options.seeds)), trajectories, noise=options.noise)
        for dataset, nodes, graph in product(options.datasets, options.nodes or sizes, range(options.graphs))
    ]
    use_compilation_cache()
    with progress(log_in_pipe=True) as report:
        results = run_sweep(
            cases, {name: methods[name] for name in options.methods}, out / "checkpoints", report
        )

    paper = {} if options.noise else published.SIDEC
    with staged(out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
        save_plot(results, paper, scratch / "auroc.png")
    print_table(summary_table(results, paper))
    print(f"In %, over {options.graphs} graphs by {options.seeds} seeds, of {trajectories:,} trajectories.")
    print("The published figures come from 12,000 other trajectories: comparable, but not identical.")
    print(f"Wrote {out / 'results.csv'} and {out / 'auroc.png'}.")


if __name__ == "__main__":
    with short_errors():
        main()

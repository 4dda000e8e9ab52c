"""NRI and IPSI on springs, charged particles and Kuramoto oscillators, with a graph per trajectory.

`ipsi` starts from NRI's labels and `ipsi-meta` from the meta-dataset. `nri-long` trains for as long as `ipsi`
took. `ipsi-together` and `ipsi-mlp` are the ablations. The default preset is reduced; `paper` wants a GPU.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from benchmarks import relational as benchmark
from sidec_jax.host.files import staged
from sidec_jax.relational.fit import fit
from sidec_jax.relational.settings import DEFAULT_RELATIONAL, PAPER_RELATIONAL
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache

PRESETS = {"quick": (DEFAULT_RELATIONAL, 10_000, 1000), "paper": (PAPER_RELATIONAL, 50_000, 10_000)}
VARIANTS: dict[str, dict[str, Any]] = {"ipsi-together": {"together": True}, "ipsi-mlp": {"embedding": "mlp"}}
METHODS = ["nri", "ipsi", "ipsi-meta", "nri-long", *VARIANTS]
CASE, ERRORS = ["system", "nodes", "method"], [f"mse{horizon}" for horizon in benchmark.HORIZONS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    parser.add_argument("--out", type=Path, default=Path("results", "ipsi"))
    parser.add_argument("--systems", nargs="+", choices=benchmark.SYSTEMS, default=list(benchmark.SYSTEMS))
    parser.add_argument("--nodes", type=int, nargs="+", default=[5, 10])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS[:2])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--steps", type=int, help="of training each model; default: the preset's")
    parser.add_argument("--trajectories", type=int, help="to train and to test on; default: the preset's")
    options = parser.parse_args()
    base, trained, tested = PRESETS[options.preset]
    trained, tested = options.trajectories or trained, options.trajectories or tested
    use_compilation_cache()

    rows = []
    with progress(log_in_pipe=True) as report:
        for system, nodes, seed in product(options.systems, options.nodes, options.seeds):
            training_key, test_key = jax.random.split(jax.random.key(seed))
            frames = benchmark.FRAMES + 1 + max(benchmark.HORIZONS)
            series = np.asarray(benchmark.simulate(training_key, system, trained, nodes, benchmark.FRAMES)[0])
            test, truth = map(np.asarray, benchmark.simulate(test_key, system, tested, nodes, frames))
            # A step costs as much as there are pairs, so the quick preset takes fewer on larger systems.
            share = min(1, 5 / nodes) ** 2 if options.preset == "quick" else 1
            steps, prior_steps = options.steps or round(share * base.steps), round(share * base.prior_steps)
            settings = benchmark.as_published(system, replace(base, steps=steps, prior_steps=prior_steps))
            for method in options.methods:
                changes, checkpoints = VARIANTS.get(method, {}), options.out / "checkpoints"
                if method == "ipsi-meta":
                    if system not in benchmark.META_TYPES:
                        continue
                    changes = {"meta_types": benchmark.META_TYPES[system]}
                if method == "nri-long":
                    parts = fit(series, "ipsi", seed, settings, checkpoints, report)[1]
                    changes = {"steps": round(settings.steps * sum(parts.values()) / parts["NRI"])}
                model, parts = fit(
                    series, method.split("-")[0], seed, replace(settings, **changes), checkpoints, report
                )
                measures = benchmark.judge(model, test, truth, np.ptp(series, axis=(0, 1, 2)))
                rows.append((system, nodes, method, seed, *measures, sum(parts.values())))
                print(f"{system}, {nodes} nodes, seed {seed}, {method}: {measures[0]:.1f}%", flush=True)

    results = pd.DataFrame(rows, columns=[*CASE, "seed", "accuracy", *ERRORS, "seconds"])
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
    table = results.drop(columns="seed").groupby(CASE, sort=False).mean()
    table.insert(1, "published", [benchmark.PUBLISHED_ACCURACY.get(case, np.nan) for case in table.index])
    table[ERRORS] = table[ERRORS].map("{:.1e}".format)
    published = (benchmark.PUBLISHED_ERRORS.get(case, ()) for case in table.index)
    table["published mse"] = [" ".join(f"{error:.1e}" for error in errors) or "-" for errors in published]
    print_table(table.reset_index())
    print(f"Accuracy in %, with the {options.preset} preset. Wrote results.csv to {options.out}.")


if __name__ == "__main__":
    with short_errors():
        main()

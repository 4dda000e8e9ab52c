"""`pair-law` with its defaults, on systems with a graph per trajectory.

A law is fitted on one set of trajectories, and judged on another. Noise is a share of each feature's
deviation. The first fit of each size includes compilation.
"""

import argparse
import time
import warnings
from itertools import product
from pathlib import Path

import jax
import numpy as np
import pandas as pd

from benchmarks.relational import FRAMES, HORIZONS, PUBLISHED_ERRORS, forecast_errors
from sidec_jax import InputError, infer, score
from sidec_jax.host.files import staged
from sidec_jax.terminal import print_table, short_errors
from simulators import catalogue

# By label: the simulator, and the noise.
SYSTEMS = {
    "springs": ("nri-springs", 0.0),
    "charged": ("charged", 0.0),
    "kuramoto": ("nri-kuramoto", 0.0),
    "three-types": ("particles", 0.0),
    "noisy-charged": ("charged", 0.05),
}
OTHERS = ("morse", "lennard-jones", "gravity-3d", "friction", "unequal-masses", "flock", "one-way")
SYSTEMS |= {name: (name, 0.0) for name in OTHERS}
ERRORS = [f"mse{horizon}" for horizon in HORIZONS]


def run(label: str, nodes: int, seed: int, trained: int, tested: int) -> dict[str, float]:
    (name, noise), keys = SYSTEMS[label], jax.random.split(jax.random.key(seed), 3)
    system, size = catalogue.system(name), catalogue.Size(nodes, trained + tested, FRAMES + max(HORIZONS))
    with jax.enable_x64(True):
        truth = np.asarray(system.draw(keys[0], size), float)
        clean = np.asarray(jax.jit(system.simulate, static_argnums=2)(keys[1], truth, size))
    series = (
        clean + noise * clean.std(axis=(0, 1, 2)) * np.asarray(jax.random.normal(keys[2], clean.shape))
    )[:, :FRAMES]

    began = time.perf_counter()
    try:
        model = infer(series[:trained], "pair-law").model
    except InputError:  # too few frames for so many nodes
        model = None
    found = {"seconds": time.perf_counter() - began, "types": 0, "accuracy": np.nan}
    if model is None:
        return found
    accuracy = score(infer(series[trained:], "pair-law", model=model), truth[trained:]).accuracy
    ahead = model.forecast(series[trained:], max(HORIZONS))
    errors = forecast_errors(ahead, clean[trained:, FRAMES:], np.ptp(series[:trained], axis=(0, 1, 2)))
    return found | {
        "types": len(model.levels),
        "accuracy": 100 * accuracy,
        **dict(zip(ERRORS, errors, strict=True)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results", "pair_law"))
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--nodes", type=int, nargs="+", default=[5, 10])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--trajectories", type=int, nargs=2, default=[600, 300], help="to fit, and to test")
    options = parser.parse_args()

    rows = []
    with warnings.catch_warnings(action="ignore"):
        for nodes, label, seed in product(options.nodes, options.systems, options.seeds):
            rows.append(
                {"system": label, "nodes": nodes, "seed": seed}
                | run(label, nodes, seed, *options.trajectories)
            )
            print(f"{label}, {nodes} nodes, seed {seed}: {rows[-1]['accuracy']:.1f}%", flush=True)
    results = pd.DataFrame(rows)
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
    grouped = results.drop(columns="seed").groupby(["system", "nodes"], sort=False)
    table = grouped.mean().assign(lowest=grouped["accuracy"].min(), seconds=grouped["seconds"].max())
    best = (
        np.min(
            [errors for case, errors in PUBLISHED_ERRORS.items() if case[:2] == key]
            or [(np.nan, np.nan, np.nan)],
            axis=0,
        )
        for key in table.index
    )
    table["best published mse"] = [
        " ".join(f"{error:.1e}" for error in errors).replace("nan", "-") for errors in best
    ]
    print_table(table.reset_index())
    print(f"Means over the seeds, but for the slowest fit. Wrote results.csv to {options.out}.")


if __name__ == "__main__":
    with short_errors():
        main()

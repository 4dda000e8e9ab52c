"""Whether `auto`'s probabilities and error rate hold, on fresh simulations through `infer`.

The first rows are worlds like those that the judge was trained on. The next add, one at a time, a nuisance
that training left out, or in the last two cases draws seldom. The rest are clean autoregressions.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from benchmarks.reliability import count_calls, plot_reliability
from benchmarks.series import independent_series, sparse_autoregression
from sidec_jax import InputError, infer
from sidec_jax.host.files import staged
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache
from simulators import worlds

SHAPES = [(1, 700), (1, 700), (1, 250), (20, 25)]
Nuisance = Callable[[np.random.Generator, np.ndarray], np.ndarray]


def jittered(rng: np.random.Generator, values: np.ndarray) -> np.ndarray:
    """One clock for all nodes, which ticks unevenly."""
    share = rng.uniform(0, 0.8, (len(values), values.shape[1] - 1, 1))
    return (1 - share) * values[:, :-1] + share * values[:, 1:]


def crosstalk(rng: np.random.Generator, values: np.ndarray) -> np.ndarray:
    """Each sensor picks up a fifth of one other."""
    return values + 0.2 * values[..., rng.permutation(values.shape[2])]


NUISANCES: dict[str, Nuisance] = {
    "none": lambda _, values: values,
    "sensors clip at both ends": lambda _, values: values.clip(-1, 1),
    "values drop out to zero": lambda rng, values: (values + 2) * (rng.random(values.shape) > 0.15),
    "an uneven clock": jittered,
    "sensors echo their own past": lambda _, values: values[:, 3:] + 0.5 * values[:, :-3],
    "gains drift": lambda rng, values: (
        values * np.exp(np.linspace(0, 1, values.shape[1])[:, None] * rng.normal(size=values.shape[2]))
    ),
    "the mean of all nodes is subtracted": lambda _, values: (
        values - np.nanmean(values, axis=2, keepdims=True)
    ),
    "crosstalk": crosstalk,
}
# Nodes, steps and the two edge strengths.
SPARSE = [(20, 1000, (0.3, 0.3)), (100, 400, (0.3, 0.3)), (20, 3000, (0.5, 0.1))]

_draw = jax.jit(worlds.draw_world, static_argnums=(1, 2))
_simulate = jax.jit(worlds.simulate_world, static_argnums=(2, 3))


def fresh_worlds(count: int, sizes: list[int], nuisance: Nuisance) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for index in range(count):
        nodes, (runs, frames) = sizes[index % len(sizes)], SHAPES[index // len(sizes) % len(SHAPES)]
        world_key, key = jax.random.split(jax.random.fold_in(jax.random.key(2027), index))
        world = _draw(world_key, nodes, frames)
        values = np.asarray(_simulate(key, world, runs, frames), float)[..., 0]
        values = (values - np.nanmean(values, axis=(0, 1))) / (np.nanstd(values, axis=(0, 1)) + 1e-12)
        yield nuisance(np.random.default_rng(index), values), np.asarray(world.graph)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--worlds", type=int, default=1200, help="a nuisance gets a fifth, and a clean system a fortieth"
    )
    parser.add_argument("--nodes", type=int, nargs="+", default=[6, 10, 16])
    parser.add_argument("--only", type=int, help="run only this many of the table's rows")
    parser.add_argument("--out", type=Path, default=Path("results", "calibration"))
    options = parser.parse_args()
    use_compilation_cache()
    few = range(max(1, options.worlds // 40))
    settings: dict[str, Any] = {
        name: fresh_worlds(
            options.worlds if name == "none" else max(1, options.worlds // 5), options.nodes, nuisance
        )
        for name, nuisance in NUISANCES.items()
    }
    for nodes, steps, strengths in SPARSE:
        draw = partial(sparse_autoregression, nodes=nodes, steps=steps, strengths=strengths)
        settings[f"autoregression, {nodes} nodes, strengths {strengths}"] = map(draw, few)
    settings["independent random walks"] = (
        (independent_series(seed, 10, 500, 1), np.zeros((10, 10), bool)) for seed in few
    )

    rows: list[dict[str, Any]] = []
    curves: dict[str, list] = {}
    with progress(log_in_pipe=True) as report:
        for done, (name, systems) in enumerate(list(settings.items())[: options.only]):
            report(name, done / len(settings))
            for values, truth in systems:
                try:
                    graph = infer(values)
                except InputError:  # such as a world in which nothing varies
                    continue
                outside = graph.verdict is not None and graph.verdict.outside
                rows.append(
                    {
                        "nuisance": name,
                        "outside": outside,
                        **count_calls(graph.selected, graph.directed, truth),
                    }
                )
                if name in NUISANCES:
                    curves.setdefault(
                        "fresh worlds" if name == "none" else "with an added nuisance", []
                    ).append((graph.probability, truth))

    results = pd.DataFrame(rows)
    grouped = results.groupby("nuisance", sort=False)
    table = (
        grouped.sum()
        .eval("FDR = 1 - right / selected")
        .eval("recall = found / edges")
        .assign(runs=grouped.size())
    )
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
        plot_reliability(curves, scratch / "reliability.png")
    print_table(table[["runs", "outside", "selected", "FDR", "recall"]].round(3).reset_index())


if __name__ == "__main__":
    with short_errors():
        main()

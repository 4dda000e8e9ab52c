"""What comes after `auto`'s graph, on simulations: intervals, the user's knowledge, groups and changes."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import public_data, stories
from sidec_jax import Graph, infer, infer_groups
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache

Measures = dict[str, float]


def quality(graph: Graph, truth: np.ndarray, pairs: np.ndarray, label: str) -> Measures:
    """On the given pairs alone, so that ruling pairs out or in gains nothing by itself."""
    from sklearn.metrics import average_precision_score

    pairs = pairs & ~np.eye(len(truth), dtype=bool)
    called, true = (graph.selected & graph.directed)[pairs], truth[pairs]
    aupr, f1 = (
        average_precision_score(true, graph.scores[pairs]),
        2 * np.sum(called & true) / max(1, called.sum() + true.sum()),
    )
    return {f"AUPR {label}": 100 * aupr, f"F1 {label}": 100 * f1}


def intervals(rng: np.random.Generator) -> Measures:
    slopes = np.zeros((12, 6, 6))
    slopes[0] = 0.6 * np.eye(6)
    delays = rng.integers(12, size=5)
    slopes[delays, range(5), range(1, 6)] = 0.3
    graph, chain = infer(stories.simulate(rng, slopes, 1500)), (range(5), range(1, 6))
    assert graph.effect_intervals is not None and graph.delays is not None
    low, high = graph.effect_intervals
    return {
        "effects within their 95% interval": 100 * np.mean((low[chain] < 0.3) & (high[chain] > 0.3)),
        "delays exact": 100 * np.mean(graph.delays[chain] == delays + 1),
        "a change reported without one": 100 * (len(graph.changes) > 0),
    }


def drivers(rng: np.random.Generator) -> Measures:
    series, truth = stories.driven(rng)
    others = np.outer(*[np.arange(10) >= 2] * 2)
    return quality(infer(series), truth, others, "without") | quality(
        infer(series, drivers=[0, 1]), truth, others, "with"
    )


def known(rng: np.random.Generator) -> Measures:
    series, truth = stories.driven(rng)
    told = truth & (rng.random(truth.shape) < 0.4)
    rest = ~told & ~told.T
    return quality(infer(series), truth, rest, "without") | quality(
        infer(series, known=told), truth, rest, "with"
    )


def knockouts(rng: np.random.Generator) -> Measures:
    runs, truth, chosen = stories.knocked_out(rng)
    every = np.ones_like(truth)
    return quality(infer(runs), truth, every, "without") | quality(
        infer(runs, perturbed=chosen), truth, every, "with"
    )


def groups(rng: np.random.Generator) -> Measures:
    subjects, edge = stories.two_groups(rng)
    found = infer_groups(subjects, np.arange(50) // 25).differences.query("differs")
    hit = (found["source"] == str(edge[0])) & (found["target"] == str(edge[1]))
    return {
        "the missing edge is found": 100 * hit.any(),
        "false among those found": 100 * (~hit).sum() / max(1, len(hit)),
    }


def changes(rng: np.random.Generator) -> Measures:
    before = stories.random_slopes(rng, 8, 0.3)
    after, (source, target) = before.copy(), rng.choice(np.argwhere(stories.edges_of(before)))
    after[0, source, target] = 0
    found = infer(np.r_[stories.simulate(rng, before, 700), stories.simulate(rng, after, 500)]).changes
    hit = found[(found["source"] == str(source)) & (found["target"] == str(target))]
    return {"the edge is named": 100 * len(hit), "median miss in frames": abs(hit["frame"] - 700).mean()}


def halves(data: Path, seeds: int) -> Iterator[Measures]:
    """The fMRI subjects share one graph, so random halves must not differ."""
    subjects = public_data.read_suite(data)["fmri_pooled"][0].data
    for seed in range(seeds):
        began = time.perf_counter()
        infer(subjects)
        pooled = time.perf_counter()
        found = infer_groups(subjects, np.random.default_rng(seed).permutation(50) % 2).differences
        cost = (time.perf_counter() - pooled) / (pooled - began)
        yield {"no difference": 100 * (not found["differs"].any()), "median time over the pooled fit's": cost}


STUDIES: dict[str, Callable[[np.random.Generator], Measures]] = {
    study.__name__: study for study in (intervals, drivers, known, knockouts, groups, changes)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="*", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument("--data", type=Path, help="the folder of public data, to split the fMRI subjects too")
    options = parser.parse_args()
    use_compilation_cache()

    runs = {
        name: map(STUDIES[name], map(np.random.default_rng, range(options.seeds))) for name in options.studies
    }
    rows = []
    with progress(log_in_pipe=True) as report, warnings.catch_warnings(action="ignore"):
        for done, (name, found) in enumerate(
            (runs | ({"fMRI halves": halves(options.data, options.seeds)} if options.data else {})).items()
        ):
            report(name, done / (len(runs) + 1))
            for measure, values in pd.DataFrame(found).items():
                rows.append(
                    (name, measure, values.median() if "median" in measure else values.mean(), values.sem())
                )
    print_table(pd.DataFrame(rows, columns=["study", "measure", "value", "standard error"]).round(1))


if __name__ == "__main__":
    with short_errors():
        main()

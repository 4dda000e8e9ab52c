"""DREAM4's five networks of 100 genes: the time-varying report's Methods 1 to 5 beside ours.

`time-varying` fits a graph per four steps, which is several times faster than one per step.
Finished runs are kept under --out, and a rerun skips them.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import public_data, report_methods
from benchmarks.dream4_score import significance
from sidec_jax import DagSettings, infer
from sidec_jax.host.files import staged
from sidec_jax.results.metrics import ranking_scores
from sidec_jax.results.ranking import from_ranking
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache
from sidec_jax.training.keys import source_digest
from sidec_jax.training.stages import Stage

PUBLISHED = {"method 1": 0.30, "method 2": 0.30, "method 3": 0.37, "method 4": 0.42, "method 5": 0.33}
# The report quotes these from Pirgazi and Khanteymoori (2018). The last is the static GENIE3's.
PUBLISHED |= {"aracne": 131, "clr": 149, "tigress": 153, "dyngenie3": 151}
CODE = source_digest(), source_digest(Path(__file__).parent)
SCALES = ["raw", "standardised"]
Ranker = Callable[[np.ndarray], dict[str, np.ndarray]]


def ours(method: str, **options: Any) -> Ranker:
    def rank(series: np.ndarray) -> dict[str, np.ndarray]:
        graph = infer(series, method, **options)
        return {method: graph.scores, "selected": graph.selected}

    return rank


RANKERS: dict[str, Ranker] = {
    "1": report_methods.pooled,
    "2": report_methods.per_time,
    "3-4": report_methods.side_by_side,
    "5": report_methods.stacked,
    "dynotears": ours("dynotears"),
    "time-varying": ours("time-varying", dag=DagSettings(constraint="log-det", window=4)),
    **{
        name: ours(name)
        for name in ("ppcor", "aracne", "clr", "pidc", "tigress", "scribe", "dyngenie3", "xgbgrn")
    },
    "sidec": ours("sidec"),
    "auto": ours("auto"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/results.md")
    parser.add_argument("--out", type=Path, default=Path("results", "dream4"))
    parser.add_argument("--methods", nargs="+", choices=RANKERS, default=list(RANKERS))
    parser.add_argument("--networks", type=int, nargs="+", choices=range(1, 6), default=range(1, 6))
    parser.add_argument("--scales", nargs="+", choices=SCALES, default=SCALES)
    options = parser.parse_args()
    problems = public_data.read_files(options.data, "dream4")
    use_compilation_cache()

    cases, rows = list(product(options.methods, options.scales, options.networks)), []
    with progress(log_in_pipe=True) as report:
        for done, (ranker, data, network) in enumerate(cases):
            report(f"{ranker}, {data}, network {network}", done / len(cases))
            series, truth = problems[network - 1].data.values[..., 0], problems[network - 1].truth
            series = series if data == "raw" else series / series.std(axis=(0, 1))
            stage = Stage(options.out / "checkpoints", ranker, {"data": series, "code": CODE})
            rankings = stage.result(partial(RANKERS[ranker], series))
            seconds = float(rankings.pop("seconds"))
            selected = rankings.pop("selected", None)
            for method, scores in rankings.items():
                areas = 100 * np.array(ranking_scores(scores, truth))
                called = from_ranking(scores).selected if selected is None else selected
                f1 = 200 * np.sum(called & truth) / (called.sum() + truth.sum())
                rows.append(
                    (method, data, network, *areas, f1, *np.mean(significance(scores, truth), 1), seconds)
                )

    measures = ["auroc", "aupr", "f1", "score", "extrapolated score", "seconds"]
    results = pd.DataFrame(rows, columns=["method", "data", "network", *measures])
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
    means = results.groupby(["method", "data"], sort=False)[measures].mean().round(2).reset_index()
    print_table(means.assign(**{"published score": means["method"].map(PUBLISHED)}))
    print(
        "The score counts 10,000 random rankings, so it stops at 4. Beyond that, it rests on a fitted tail."
    )


if __name__ == "__main__":
    with short_errors():
        main()

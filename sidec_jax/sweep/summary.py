"""A sweep's results as a table and a plot, beside the published figures."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

Published = Mapping[str, Mapping[int, float]]


def summary_table(results: pd.DataFrame, published: Published) -> pd.DataFrame:
    """Mean and standard deviation of AUROC over graphs and seeds, and the mean AUPR."""
    groups = results.groupby(["dataset", "nodes", "method"], sort=False)
    auroc = groups["auroc"].agg(lambda values: f"{values.mean():.1f} ± {values.std(ddof=0):.1f}")
    aupr = groups["aupr"].agg(lambda values: f"{values.mean():.1f}")
    table = auroc.unstack(sort=False).add_suffix(" AUROC")
    table["published sidec"] = [
        str(published.get(dataset, {}).get(nodes, "-")) for dataset, nodes in table.index
    ]
    return table.join(aupr.unstack(sort=False).add_suffix(" AUPR")).reset_index()


def save_plot(results: pd.DataFrame, published: Published, path: Path) -> None:
    from matplotlib.figure import Figure

    datasets = results.groupby("dataset", sort=False)
    figure = Figure(figsize=(1 + 4 * len(datasets), 3.6), layout="constrained")
    panels = figure.subplots(1, len(datasets), sharey=True, squeeze=False)[0]
    for axes, (dataset, rows) in zip(panels, datasets, strict=True):
        for method, runs in rows.groupby("method", sort=False):
            auroc = runs.groupby("nodes")["auroc"]
            axes.errorbar(
                auroc.mean().index, auroc.mean(), auroc.std(ddof=0), marker="o", capsize=3, label=method
            )
        paper = {
            nodes: value for nodes, value in published.get(dataset, {}).items() if nodes in set(rows["nodes"])
        }
        if paper:
            axes.plot(list(paper), list(paper.values()), "s--", color="0.4", label="sidec, published")
        axes.set(title=dataset, xlabel="nodes")
        axes.legend(frameon=False)
    panels[0].set_ylabel("AUROC (%)")
    figure.savefig(path, dpi=150)

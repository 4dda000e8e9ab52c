"""A sweep's results as a table and a plot, beside the published figures."""

from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax.sweep.published import PUBLISHED

RUN_COLUMNS = ["graph", "seed", "auroc", "aupr", "seconds"]


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """A row per setting and method: AUROC's mean and deviation over graphs and seeds, and the mean AUPR."""
    settings = [column for column in results if column not in [*RUN_COLUMNS, "method"]]
    table = results.groupby([*settings, "method"], sort=False).agg(
        auroc=("auroc", "mean"), spread=("auroc", lambda values: values.std(ddof=0)), aupr=("aupr", "mean")
    )
    table = table.reset_index()
    published = [
        PUBLISHED.get(row.method, {}).get(row.dataset, {}).get(row.nodes, np.nan)
        for row in table.itertuples()
    ]
    # The paper's tables are for whole, noise-free runs and a tau of 1.
    as_published = np.all(
        [
            table.get(name, pd.Series(value, table.index)) == value
            for name, value in [("noise", 0), ("tau", 1), ("frames", 49)]
        ],
        axis=0,
    )
    return table.assign(published=np.where(as_published, published, np.nan))


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=["auroc", "spread", "aupr", "published"]).assign(
        AUROC=[f"{row.auroc:.1f} ± {row.spread:.1f}" for row in table.itertuples()],
        published=table["published"].map("{:.1f}".format, na_action="ignore"),
        AUPR=table["aupr"].map("{:.1f}".format),
    )


def save_plot(table: pd.DataFrame, along: str, path: Path) -> None:
    """AUROC along one column, with a panel for each value of the other settings."""
    from matplotlib.figure import Figure

    others = [name for name in table.columns[: table.columns.get_loc("method")] if name != along]
    panels = [("", table)] if along == "dataset" else list(table.groupby(others, sort=False))
    figure = Figure(figsize=(2 + 4 * len(panels), 3.8), layout="constrained")
    lines = {}
    colours = {method: f"C{place % 10}" for place, method in enumerate(table["method"].unique())}
    for axes, (values, rows) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels, strict=True
    ):
        for method, runs in rows.groupby("method", sort=False):
            style = {"color": colours[method], "linestyle": "" if along == "dataset" else "-"}
            lines[method] = axes.errorbar(
                runs[along], runs["auroc"], runs["spread"], marker="o", capsize=3, **style
            )
            if runs["published"].notna().any():
                (lines[f"{method}, published"],) = axes.plot(
                    runs[along], runs["published"], "s", color=colours[method], fillstyle="none"
                )
        title = ", ".join(
            str(value) if name == "dataset" else f"{name} {value}"
            for name, value in zip(others, values, strict=False)
        )
        axes.set(title=title, xlabel=along)
    figure.axes[0].set_ylabel("AUROC (%)")
    figure.legend(lines.values(), lines, loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=130)

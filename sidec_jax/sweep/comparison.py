"""A comparison's runs, and their summaries: means with errors, paired tests, LaTeX and a plot."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from filelock import FileLock
from scipy import stats

from sidec_jax.host.errors import DataWarning, InputError, some
from sidec_jax.host.files import staged, writing
from sidec_jax.results.edge_table import write_csv
from sidec_jax.sweep.ledger import LABELS, METRICS, OUTDATED, RESULTS, SETTING, earlier_runs, sort_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGNIFICANT = 0.05
TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
TEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}"} | {
    mark: "\\" + mark for mark in "&%$#_{}"
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What ``compare`` returns.

    Attributes:
        runs: A row per system, size, method, graph and seed, with the columns of results.csv. The metrics
            are in percent. ``seconds`` is a run's share of the time that its group of seeds took.
    """

    runs: pd.DataFrame

    def summary(self, against: str | None = None) -> pd.DataFrame:
        """A row per setting and method: each metric's mean, and under ``_error`` its standard error.

        Seeds that share a graph are not independent, so if there are several graphs, each counts once.

        Args:
            against: A method's label. Each metric then also gets ``_gain``, the mean difference from that
                method on the same data, and ``_p``, the two-sided p-value of a paired t test.
        """
        if against is not None and against not in set(self.runs["method"]):
            raise InputError(
                f"No method is labelled {against!r}. There are {some(self.runs['method'].unique())}."
            )
        rows = []
        for setting, runs in self.runs.groupby(SETTING, sort=False, dropna=False):
            unit = "graph" if runs["graph"].nunique() > 1 else "seed"
            values = runs.set_index(["method", "graph", "seed"])[list(METRICS)].sort_index()
            for method in runs["method"].unique():
                means = values.loc[method].groupby(unit).mean()
                row = dict(zip(SETTING, setting, strict=True)) | {
                    "method": method,
                    "runs": len(values.loc[method]),
                }
                for name in METRICS:
                    row |= {name: means[name].mean(), f"{name}_error": means[name].sem()}
                    if against in set(runs["method"]):
                        gains = (
                            (values.loc[method, name] - values.loc[against, name])
                            .groupby(unit)
                            .mean()
                            .dropna()
                        )
                        row |= {f"{name}_gain": gains.mean(), f"{name}_p": _paired_p(gains)}
                rows.append(row)
        return pd.DataFrame(rows)

    def formatted(self, against: str | None = None, plus_minus: str = " ± ", star: str = "*") -> pd.DataFrame:
        """The summary as text, with only the settings that vary. ``star`` marks a paired p below 0.05."""
        summary = self.summary(against)
        table = summary[[*self._varying(summary), "method"]].copy()
        for name, title in METRICS.items():
            mean, error = (summary[column].map("{:.1f}".format) for column in (name, f"{name}_error"))
            table[title] = mean.where(summary[f"{name}_error"].isna(), mean + plus_minus + error).replace(
                "nan", "-"
            )
            if against is not None:
                table[title] += np.where(summary[f"{name}_p"] < SIGNIFICANT, star, "")
        return table

    def to_latex(self, against: str | None = None) -> str:
        """A ``tabular`` of means and standard errors, for a document that loads booktabs.

        With ``against``, a star marks a difference from that method at a paired p below 0.05.
        """
        table = self.formatted(against, r" $\pm$ ", "$^*$")
        for column in LABELS:
            table[column] = [label.translate(str.maketrans(TEX)) for label in table[column]]
        alignment = "".join("l" if column in LABELS else "r" for column in table)
        head, *body = (" & ".join(map(str, row)) + r" \\" for row in [table.columns, *table.to_numpy()])
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([*lines, r"\end{tabular}", ""])

    def plot(self, path: str | os.PathLike[str] | None = None, along: str = "nodes") -> "Figure":
        """Means and standard errors, with a row of panels per metric and a column per other setting.

        Args:
            path: Where to save it too. A name that ends in .pdf or .svg gives a vector drawing.
            along: The horizontal axis: "nodes", "dataset", "trajectories", "frames" or "noise".
        """
        from matplotlib.figure import Figure

        if along not in SETTING:
            raise InputError(f"along must be one of {', '.join(SETTING)}, not {along!r}.")
        summary = self.summary()
        others = [] if along == "dataset" else [name for name in self._varying(summary) if name != along]
        panels = list(summary.groupby(others, sort=False, dropna=False)) if others else [((), summary)]
        figure = Figure((2 + 3.2 * len(panels), 6.5), layout="constrained")
        grid = figure.subplots(len(METRICS), len(panels), sharex="col", sharey="row", squeeze=False)
        colours, lines = (
            {method: f"C{place % 10}" for place, method in enumerate(summary["method"].unique())},
            {},
        )
        for column, (values, rows) in zip(grid.T, panels, strict=True):
            for method, points in rows.sort_values(along, kind="stable").groupby("method", sort=False):
                style = {
                    "color": colours[method],
                    "linestyle": "" if along == "dataset" else "-",
                    "capsize": 3,
                }
                for axes, name in zip(column, METRICS, strict=True):
                    lines[method] = axes.errorbar(
                        points[along], points[name], points[f"{name}_error"], marker="o", **style
                    )
            title = ", ".join(
                str(value) if name == "dataset" else f"{name} {value:g}"
                for name, value in zip(others, values, strict=True)
            )
            column[0].set_title(title, parse_math=False)
            column[-1].set_xlabel(along)
            if along != "dataset":
                column[-1].set_xticks(rows[along].dropna().unique())
        for axes, title in zip(grid[:, 0], METRICS.values(), strict=True):
            axes.set_ylabel(f"{title} (%)")
        legend = figure.legend(lines.values(), [" "] * len(lines), loc="outside right upper", frameon=False)
        for text, method in zip(legend.get_texts(), lines, strict=True):
            text.set(text=method, parse_math=False)
        if path is not None:
            figure.savefig(path)
        return figure

    def save(self, folder: str | os.PathLike[str], along: str = "nodes") -> "Comparison":
        """Add these runs to the folder's results.csv, and write table.tex and plot.pdf of all that it holds.

        Returns:
            All those runs. A run replaces an earlier one of the same setting, label, graph and seed. Rows of
            a method or a system that has changed since are moved to outdated.csv.
        """
        folder = Path(folder)
        with writing(folder), FileLock(folder / ".results.lock"):
            runs, outdated = self.runs, self.runs[:0]
            if (earlier := earlier_runs(folder)) is not None:
                kept, outdated = sort_out(earlier, runs)
                runs = pd.concat([kept, runs], ignore_index=True) if len(kept) else runs
            whole = Comparison(runs)
            with staged(folder) as scratch:
                write_csv(runs, LABELS, scratch / RESULTS)
                if len(outdated):
                    write_csv(
                        pd.concat([earlier_runs(folder, OUTDATED), outdated]), LABELS, scratch / OUTDATED
                    )
                (scratch / "table.tex").write_text(whole.to_latex(), "utf-8")
                whole.plot(scratch / "plot.pdf", along)
        if len(outdated):
            moved = f"{len(outdated)} earlier rows were moved to {folder / OUTDATED}"
            warnings.warn(f"A method or a system has changed, so {moved}.", DataWarning, stacklevel=2)
        return whole

    @staticmethod
    def _varying(summary: pd.DataFrame) -> list[str]:
        """The system and its size, and whichever other settings differ within one of those."""
        distinct = summary.groupby(SETTING[:2])[SETTING[2:]].nunique(dropna=False).max()
        return [*SETTING[:2], *distinct.index[distinct > 1]]

    def __repr__(self) -> str:
        return self.formatted().to_string(index=False)


def _paired_p(gains: pd.Series) -> float:
    if len(gains) < 2 or not gains.any():
        return 1.0 if len(gains) > 1 else np.nan
    return float(2 * stats.t.sf(abs(gains.mean()) / gains.sem(), len(gains) - 1)) if gains.sem() else 0.0

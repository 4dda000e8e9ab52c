from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sidec_jax import Comparison
from sidec_jax.sweep.ledger import COLUMNS

ODD = r"50% of a_b & $\x"


@pytest.fixture
def table(rng):
    runs = pd.DataFrame(product(["VN_SP"], [15, 30], [ODD, "auto"], range(4), range(3)), columns=COLUMNS[:5])
    for name in "auroc", "aupr", "f1":
        runs[name] = rng.normal(70, 3, len(runs)) + 20 * (runs["method"] == "auto") * (name == "f1")
    return Comparison(runs.assign(trajectories=10, frames=49, noise=0.0).reindex(columns=COLUMNS))


def test_errors_and_paired_tests_count_each_graph_once(table):
    mine, auto = table.runs["aupr"].to_numpy()[:24].reshape(2, 4, 3).mean(axis=2)
    row = table.summary(against="auto").iloc[0]
    expected = mine.mean(), stats.sem(mine), np.mean(mine - auto), stats.ttest_rel(mine, auto).pvalue
    assert tuple(row[["aupr", "aupr_error", "aupr_gain", "aupr_p"]]) == pytest.approx(expected)


def test_on_one_graph_the_seeds_count(table):
    one = Comparison(table.runs.query("graph == 0"))
    assert one.summary()["f1_error"][0] == pytest.approx(stats.sem(one.runs["f1"][:3]))


def test_latex_and_the_plot_keep_labels_as_text(table, tmp_path):
    line = table.to_latex(against="auto").splitlines()[4]
    assert line.startswith(r"VN\_SP & 15 & 50\% of a\_b \& \$\textbackslash{}x & ") and line.endswith(
        r"$^*$ \\"
    )
    figure = table.plot(tmp_path / "plot.svg")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [ODD, "auto"]
    np.testing.assert_allclose(figure.axes[2].lines[0].get_ydata().astype(float), table.summary()["f1"][::2])
    assert "<image" not in (tmp_path / "plot.svg").read_text()


def test_a_table_without_the_newer_columns_is_added_to(table, tmp_path):
    table.runs[COLUMNS[:8]].to_csv(tmp_path / "results.csv", index=False)
    whole = Comparison(table.runs.query("nodes == 30")).save(tmp_path).runs
    assert (
        whole["auroc"].tolist() == pytest.approx(table.runs["auroc"].tolist())
        and whole["f1"].isna().sum() == 24
    )

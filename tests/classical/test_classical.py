"""The files in references come from R's ppcor, parmigene and lars, and from dit."""

import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sidec_jax import InputError, compare, infer, score
from sidec_jax.information import pairwise, pidc
from sidec_jax.information.scribe import directed_information
from sidec_jax.regression import tigress, trees
from sidec_jax.results.findings import Findings
from sidec_jax.stats.transforms import equal_count_bins

CHAIN = np.eye(4, k=1, dtype=bool)
QUICK = {"tigress": {"splits": 10}, "dyngenie3": {"trees": 20}, "xgbgrn": {"trees": 20}}


def reference(name):
    return np.loadtxt(Path(__file__).parent / "references" / f"{name}.csv", delimiter=",")


def test_ppcor_is_r_s():
    np.testing.assert_allclose(
        infer(reference("rows"), "ppcor").weights, reference("ppcor") - np.eye(8), atol=1e-8
    )


def test_aracne_is_parmigene_s(x64):
    found = pairwise.aracne(pairwise.gaussian_information(reference("rows")), 0.1)
    np.testing.assert_allclose(found, reference("aracne"), atol=1e-8)
    assert 10 < np.count_nonzero(found) < 50


def test_clr_follows_from_scipy_s_ranks_and_z_scores():
    rows = reference("rows")[:81]
    binned = (stats.rankdata(rows, axis=0) - 1) // 9
    information = -np.log(1 - stats.spearmanr(binned).statistic ** 2 * (1 - np.eye(8))) / 2
    z = np.maximum(stats.zscore(information, axis=1, ddof=1), 0)
    np.testing.assert_allclose(infer(rows, "clr").scores, np.hypot(z, z.T), atol=1e-8)


def test_pidc_s_shares_are_dit_s_and_its_context_scipy_s(x64, rng):
    bins = equal_count_bins(reference("rows")[:, :4], 3)
    np.testing.assert_allclose(
        pidc.unique_shares(pidc.specific_information(bins, 3)), reference("pidc"), atol=1e-6
    )
    shares = rng.gamma(2, size=(6, 6))
    shares = (shares + shares.T) * (1 - np.eye(6))
    below = np.array([stats.gamma.cdf(row, *stats.gamma.fit(row[row > 0], floc=0)) for row in shares])
    np.testing.assert_allclose(pidc.in_context(shares), below + below.T, atol=1e-6)


def test_tigress_takes_the_steps_of_r_s_lars():
    rows = reference("rows") - reference("rows").mean(axis=0)
    found = tigress.first_steps(rows[:, 1:].T @ rows[:, 1:], rows[:, 1:].T @ rows[:, 0])
    np.testing.assert_array_equal(found, reference("lars") != 0)


def test_scribe_gives_a_gaussian_s_conditional_information(rng):
    z, other, noise = rng.normal(size=(3, 4000))
    before = np.c_[z + other, z, rng.normal(size=4000)]
    after = np.c_[0 * z, before[:, 0] + 0.5 * z + noise, 0 * z]
    assert directed_information(before, after, 1, 5) == pytest.approx([np.log(2) / 2, 0, 0], abs=0.05)


def test_a_decay_rate_is_that_of_an_exponential():
    run = np.c_[np.exp(-0.3 * np.arange(10)), np.r_[0, np.ones(9)]]
    assert trees.decay_rates([run, np.full((1, 2), np.nan)])[0] == pytest.approx(0.3)


@pytest.fixture(scope="module")
def long_chain(autoregression):
    return autoregression(0.5 * np.eye(4) + 0.6 * CHAIN, 600)


@pytest.mark.parametrize("method", ["scribe", "dyngenie3", "xgbgrn"])
def test_the_parent_leads_on_a_linear_chain_with_gaps_and_two_features(long_chain, method):
    values = np.stack([long_chain, 3 * long_chain + 1], axis=-1)
    values[100, 2] = np.nan
    scores = infer(np.split(values, 3), method, transform="standardised", **QUICK.get(method, {})).scores
    assert list(scores.argmax(axis=0)[1:]) == [0, 1, 2]


@pytest.mark.parametrize("method", ["ppcor", "aracne", "clr", "pidc", "tigress"])
def test_links_within_a_frame_rank_first(rng, method):
    rows = rng.normal(size=(2000, 9)) @ np.linalg.inv(np.eye(9) - 0.8 * np.eye(9, k=1))
    assert (
        score(infer(rows, method, **QUICK.get(method, {})), np.abs(np.eye(9, k=1) + np.eye(9, k=-1))).auroc
        > 0.97
    )


@given(seed=st.integers(0, 2**16), method=st.sampled_from(["ppcor", "aracne", "clr", "pidc"]))
def test_rank_methods_ignore_monotone_scales_and_the_order_of_nodes(seed, method):
    rows, order = reference("rows"), np.random.default_rng(seed).permutation(8)
    expected = infer(rows, method).scores[np.ix_(order, order)]
    np.testing.assert_allclose(infer(np.exp(rows[:, order]), method).scores, expected, atol=1e-7)


def test_without_xgboost_the_error_says_how_to_get_it(long_chain, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r'pip install "sidec-jax\[xgboost\]"'):
        infer(long_chain, "xgbgrn")


def test_the_authors_scoring_counts_the_diagonal_and_averages_over_trajectories():
    right, wrong = np.array([[0, 0.9], [0.1, 0]]), np.array([[0, 0.1], [0.9, 0]])
    types = np.array([[(1 - each) * (each > 0), each] for each in (right, right, wrong)])
    graph = Findings(("0", "1"), right, right > 0.5, right >= 0, type_probabilities=types)
    assert score(graph, right > 0.5).auroc == 1
    assert score(graph, right > 0.5, "authors").auroc == pytest.approx((1 + 1 + 2 / 3) / 3)

    def looped(key, nodes):
        return np.random.default_rng(0).normal(size=(20, 2)), np.array([[1, 1], [0, 0]])

    runs = compare({"mine": lambda _: right}, {"looped": looped}, 2, 1, scoring="authors").runs
    assert (runs["method"][0], runs["auroc"][0]) == ("mine, authors' scoring", 62.5)


def test_dyngenie3_is_near_its_authors_figure_on_dream4(public_data):
    from benchmarks.public_data import read_files

    data, truth = read_files(public_data, "dream4")[0]
    assert score(infer(data, "dyngenie3", trees=30), truth).auroc > 0.68

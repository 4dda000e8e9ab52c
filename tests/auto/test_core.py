from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

from sidec_jax import infer
from sidec_jax.auto import Choices, accumulate, make_plan, weigh_evidence
from sidec_jax.stats.regression import SampleRows
from sidec_jax.stats.selection import select
from sidec_jax.stats.weighting import first_design

pytestmark = pytest.mark.usefixtures("x64")


def scorer(runs, **choices):
    plan = make_plan(runs, Choices(**choices)).plan
    plan = replace(plan, design=replace(plan.design, dtype=None))  # all in float64, for finite differences
    return lambda chunk: weigh_evidence(plan, accumulate(plan.design, chunk)).scores


def test_the_core_is_what_infer_runs_and_works_under_vmap(chain):
    chunk = chain[None, ..., None]
    scores = jax.jit(jax.vmap(scorer(chunk)))(np.stack([chunk, chunk[:, ::-1]]))
    np.testing.assert_allclose(scores[0], infer(chain).scores, rtol=1e-3)
    assert scores[1, 1, 0] > scores[1, 0, 1]


def test_gradients_match_finite_differences_and_survive_degenerate_data(chain):
    chunk = jnp.asarray(chain[None, :100, :, None])
    scores = scorer(np.asarray(chunk), conditioning="sparse", lags=2)
    total = jax.jit(lambda values: jnp.sum(scores(values) * jnp.arange(9).reshape(3, 3)))
    check_grads(total, (chunk,), order=1, modes=["rev"], eps=1e-6)
    degenerate = chunk.at[:, :, 0].set(1.0).at[:, 1:, 2].set(chunk[:, :-1, 1]).at[:, 50].set(jnp.nan)
    assert np.isfinite(jax.grad(total)(degenerate)).all()


def test_forward_selection_matches_brute_force(autoregression, rng):
    chunk = autoregression(0.3 * (rng.random((8, 8)) < 0.3), 1000)[None, ..., None]
    rows = SampleRows(first_design(chunk, None)[0], chunk)

    def error(target, columns):
        return np.linalg.lstsq(rows.values[:, columns], rows.values[:, rows.targets[target]])[1][0]

    chosen = select(rows, ~np.eye(8, dtype=bool)).columns
    assert (chosen >= 0).sum() > 16
    for target, columns in enumerate(chosen):
        for step in range(1, (columns >= 0).sum()):
            before = list(columns[:step])
            assert columns[step] == min(
                set(range(8)) - set(before), key=lambda j: error(target, [*before, j])
            )


def test_wide_data_gets_fewer_views_and_each_pair_is_judged_alone(autoregression, monkeypatch):
    truth = np.eye(14, k=1, dtype=bool)
    for limit in "DELAYS", "SURPRISES", "BROAD":
        monkeypatch.setattr(f"sidec_jax.auto.planner.MOST_FOR_{limit}", 10)
    monkeypatch.setattr("sidec_jax.auto.judge.ruling.MOST_NODES_AT_ONCE", 10)
    # Neither JAX nor the store of traces would notice the patches, so this takes programs of its own.
    monkeypatch.setattr("sidec_jax.auto.programs.small_size", lambda *_: None)
    monkeypatch.setattr("sidec_jax.auto.programs.stored", partial)
    graph = infer(autoregression(0.4 * np.eye(14) + 0.4 * truth, 2000))
    assert "14 columns" in graph.settings["choices"]["long_delays"]["reason"]
    assert graph.scores[truth].min() > graph.scores[~truth].max() and not graph.selected[~truth].any()

import jax
import numpy as np
from scipy.special import logit

from benchmarks.traps import NO_EDGE
from sidec_jax import Graph, infer
from sidec_jax.auto import accumulate, make_plan, weigh_evidence
from sidec_jax.auto.judge import ruling


def test_clean_data_shows_its_graph_and_the_verdict_comes_first(chain, tmp_path):
    graph = infer(chain)
    assert graph.verdict.found_share > 0.9 and not graph.verdict.outside and not graph.verdict.limits
    graph.save(tmp_path)
    report = (tmp_path / "report.html").read_text()
    assert Graph.load(tmp_path).verdict == graph.verdict and report.index(
        graph.verdict.summary
    ) < report.index("<svg")


def test_the_limits_are_named(chain, rng):
    assert "few rows" in infer(chain[:60]).verdict.limits
    driven = infer(NO_EDGE["hidden driver"](rng)).verdict
    assert "common driver" in driven.limits and "no edge that can be believed" in driven.summary


def test_outside_what_the_judge_has_seen_probabilities_shrink_in_the_same_order(chain, x64):
    plan, judge = make_plan([chain[..., None]]).plan, ruling.packaged_weights()
    sums, narrow = accumulate(plan.design, chain[None, ..., None]), judge.seen.copy()
    narrow[0, 0] = np.log(20_000)  # as if it had only seen long recordings
    inside, outside = (
        jax.device_get(weigh_evidence(plan, sums, judge=each))
        for each in (judge, judge._replace(seen=narrow))
    )
    assert inside.novelty.max() == 0 < outside.novelty.max()
    excess, novelty = logit(inside.probability.max()) + np.log(3), outside.novelty.max()
    assert (outside.probability <= inside.probability).all()
    np.testing.assert_allclose(logit(outside.probability.max()) + np.log(3), excess**2 / (excess + novelty))
    np.testing.assert_array_equal(np.argsort(outside.scores, None), np.argsort(inside.scores, None))


def test_the_weights_are_small():
    assert ruling.WEIGHTS.stat().st_size < 2e6

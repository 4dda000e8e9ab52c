from itertools import product

import jax
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from simulators import GENE_NETWORKS, boolode, gene_network
from simulators.genes import regulation

pytestmark = pytest.mark.usefixtures("x64")
KEY = jax.random.key(0)


def test_the_six_networks_have_the_published_sizes():
    sizes = [(len(net.names), net.graph.sum(), np.trace(net.graph)) for net in GENE_NETWORKS.values()]
    assert sizes == [(7, 8, 1), (18, 19, 1), (6, 6, 0), (7, 12, 2), (8, 20, 3), (10, 18, 3)]


@pytest.mark.parametrize("rule", ["(a or HIF-1) and not 3p", "!3p & (a || HIF-1)", "NOT (3p OR ~a & ~HIF-1)"])
def test_regulation_is_boolode_s_sum_over_regulator_sets(rng, rule):
    network = gene_network({"a": "a", "HIF-1": "a", "3p": "not a", "x": rule})
    protein = rng.uniform(7, 13, (4, 1))
    odds = (protein[:3, 0] / 10) ** 10
    total = sum(
        np.prod(odds ** np.array(on)) for on in product([0, 1], repeat=3) if (on[0] or on[1]) and not on[2]
    )
    assert regulation(network, protein)[3, 0] == pytest.approx(total / np.prod(1 + odds))


@pytest.mark.parametrize(
    "rule", ["__import__('os').getcwd()", "a(b)", "a b", "a and", "", "()", "(" * 500 + "a"]
)
def test_a_rule_is_never_run(rule):
    with pytest.raises(ValueError, match="The rule for x"):
        gene_network({"x": rule})


def test_without_noise_it_follows_the_differential_equations():
    network = gene_network({"a": "not b", "b": "a"}, on=["a"], duration=2.01)

    def velocity(_, state):
        on = 1 / (1 + (10 / state[2:]) ** 10)
        return np.r_[20 * np.array([1 - on[1], on[0]]) - 10 * state[:2], 10 * state[:2] - state[2:]]

    expected = (
        solve_ivp(velocity, (0, 2.02), [1, 0.01, 10, 0.1], t_eval=np.arange(1, 11) * 0.201, rtol=1e-9).y[:2].T
    )
    np.testing.assert_allclose(boolode(KEY, network, 1, 10, noise=0.0)[0, ..., 0], expected, atol=0.06)


def test_an_active_gene_has_the_closed_form_mean_and_variance():
    levels = jax.jit(jax.vmap(lambda key: boolode(key, gene_network({"a": "a | !a"}), 200, 8)))(
        jax.random.split(KEY, 3)
    )
    # x' = 0.9 x + 0.2 + 0.1 sqrt(x) noise
    assert (levels.mean(), levels.var()) == pytest.approx((2, 0.02 / 0.19), rel=0.06)


def test_the_gradient_in_the_threshold_matches_finite_differences():
    network = gene_network({"a": "not b", "b": "a"}, duration=1)
    level = jax.jit(jax.value_and_grad(lambda threshold: boolode(KEY, network, 3, 3, 1.0, threshold).mean()))
    np.testing.assert_allclose(level(10.0)[1], (level(10 + 1e-6)[0] - level(10 - 1e-6)[0]) / 2e-6, rtol=1e-4)


@pytest.mark.parametrize(("name", "rivals"), [("BF", ["g4", "g6"]), ("TF", ["g4", "g5", "g6"])])
def test_branching_networks_reach_every_fate(name, rivals):
    network = GENE_NETWORKS[name]
    final = np.asarray(boolode(KEY, network, 300))[
        :, -5:, [network.names.index(gene) for gene in rivals], 0
    ].mean(axis=1)
    committed = (final > 1).sum(axis=1) == 1
    assert (
        committed.mean() > 0.9
        and np.bincount(final[committed].argmax(axis=1), minlength=len(rivals)).min() > 30
    )


def test_runs_that_fall_silent_are_drawn_again():
    switch = gene_network({"a": "a"}, duration=4)  # starts on its threshold, so many runs die
    assert (boolode(KEY, switch, 300, 399).min(axis=1) >= 0.2).mean() > 0.95

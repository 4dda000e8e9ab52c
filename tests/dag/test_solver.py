import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.optimize import minimize
from sklearn.linear_model import Lasso

from benchmarks.notears_reference import objective, reference_notears
from benchmarks.series import linear_dag
from sidec_jax.dag import (
    Penalties,
    log_determinant,
    make_problem,
    random_walk_distance,
    solve,
    trace_exponential,
)
from sidec_jax.dag.chain import chain_step
from sidec_jax.pcor import row_moments

pytestmark = pytest.mark.usefixtures("x64")
SEEDS = st.integers(0, 10_000)


def problem_of(rows, **options):
    moments = jax.vmap(row_moments, (0, None))(np.array(rows, ndmin=3), np.ones(rows.shape[-2]))
    return make_problem(moments, **options)


def is_acyclic(weights):
    return nx.is_directed_acyclic_graph(nx.DiGraph(np.asarray(weights) != 0))


@pytest.fixture(scope="module")
def lagged_rows():
    """(slice, row, [x(t), x(t - 1)]), with another graph in each slice."""
    rng = np.random.default_rng(0)
    past = rng.normal(size=(4, 50, 3))
    return np.concatenate([past @ rng.normal(size=(4, 3, 3)) + rng.normal(size=past.shape), past], axis=-1)


@pytest.mark.parametrize("nodes", [5, 40])
def test_constraints_match_scipy(rng, nodes):
    squares = rng.random((2, nodes, nodes)) / nodes
    identity = np.eye(nodes)
    walks, inverse = expm(squares), np.linalg.inv(identity - squares)
    expected = [
        np.trace(walks - identity, axis1=1, axis2=2),
        walks.mT,
        np.log(np.linalg.det(inverse)),
        inverse.mT,
    ]
    found = jax.jit(lambda squares: (*trace_exponential(squares), *log_determinant(squares)))
    for ours, theirs in zip(found(squares), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-8)
    acyclic, outside = found(np.stack([9 * np.triu(squares[0], 1), 9 * squares[0]]))[2]
    assert abs(acyclic) < 1e-12 and outside == np.inf


@given(SEEDS, st.sampled_from([0.1, 10, 1e4]))
def test_the_chain_step_meets_its_optimality_conditions(seed, stiffness):
    rng = np.random.default_rng(seed)
    start, gradient = rng.normal(size=(2, 12, 30))
    curvature, springs = 0.1 + rng.random((12, 30)), stiffness * rng.random((11, 30))
    result = np.asarray(jax.jit(chain_step)(start, gradient, curvature, springs, np.full((12, 30), 0.4)))
    tension = np.pad(springs * np.diff(result - start, axis=0), ((1, 1), (0, 0)))
    slope = gradient + curvature * (result - start) - np.diff(tension, axis=0)
    np.testing.assert_allclose(slope[result != 0], -0.4 * np.sign(result[result != 0]), atol=1e-7)
    assert (np.abs(slope) <= 0.4 + 1e-7).all()


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_both_constraints_do_as_well_as_the_scipy_reference(seed):
    rows, truth = linear_dag(seed, 20, 20, 1000)
    covariance = np.cov(rows.T, bias=True)
    reference = objective(covariance, reference_notears(covariance, 0.1), 0.1)
    for constraint in "trace-exp", "log-det":
        fit = solve(problem_of(rows), Penalties(0.1), constraint)
        weights = np.asarray(fit.coefficients[0, :-1])
        assert fit.converged and is_acyclic(weights)
        assert objective(covariance, weights, 0.1) == pytest.approx(fit.objective)
        assert fit.objective < 1.01 * reference
        called = np.abs(weights) >= 0.3
        assert 2 * np.sum(called & (truth != 0)) / (called.sum() + 20) >= 0.9


@given(SEEDS)
def test_a_fit_is_acyclic_even_if_it_is_cut_short(seed):
    rng = np.random.default_rng(seed)
    fit = solve(problem_of(rng.normal(size=(30, 6)) @ rng.normal(size=(6, 6))), Penalties(0.01), most_steps=2)
    assert is_acyclic(fit.coefficients[0, :-1]) and not fit.converged


def test_vmap_over_seeds_and_penalties_equals_a_loop():
    problems = [problem_of(linear_dag(seed, 5, 5, 200)[0]) for seed in range(2)]
    stacked, penalties = jax.tree.map(lambda *leaves: jnp.stack(leaves), *problems), np.array([0.05, 0.5])
    together = jax.vmap(jax.vmap(solve, (None, 0)), (0, None))(
        stacked, Penalties(penalties, *np.zeros((2, 2)))
    )
    for seed, place in np.ndindex(2, 2):
        alone = solve(problems[seed], Penalties(penalties[place]))
        np.testing.assert_allclose(together.coefficients[seed, place], alone.coefficients, atol=1e-4)


@pytest.mark.parametrize("distance", ["squared", "l1"])
def test_smoothing_runs_from_independent_lassos_to_one(lagged_rows, distance):
    def lasso(rows):
        return Lasso(0.1, tol=1e-12).fit(rows[:, 3:], rows[:, :3]).coef_.T

    problem = problem_of(lagged_rows, lags=1, same_step=False)
    none, most = (solve(problem, Penalties(0.0, 0.1, each), None, distance) for each in (0.0, 1e6))
    assert none.converged and most.converged
    np.testing.assert_allclose(none.coefficients[:, 3:6], list(map(lasso, lagged_rows)), atol=1e-4)
    np.testing.assert_allclose(most.coefficients[:, 3:6], [lasso(np.vstack(lagged_rows))] * 4, atol=1e-4)


@pytest.mark.parametrize("distance", ["squared", random_walk_distance])
def test_smoothing_in_between_matches_a_general_minimiser(lagged_rows, distance):
    rows = lagged_rows - lagged_rows.mean(axis=1, keepdims=True)
    between = distance if callable(distance) else lambda one, other: jnp.sum((one - other) ** 2)

    @jax.jit
    @jax.value_and_grad
    def loss(flat):
        weights = flat.reshape(4, 3, 3)
        errors = rows[..., :3] - rows[..., 3:] @ weights
        return jnp.sum(errors**2) / 400 + 0.02 * jax.vmap(between)(weights[:-1], weights[1:]).sum()

    fit = solve(problem_of(rows, lags=1, same_step=False), Penalties(0.0, 0.0, 0.02), None, distance)
    assert fit.converged and fit.objective == pytest.approx(loss(fit.coefficients[:, 3:6].ravel())[0])
    assert fit.objective == pytest.approx(minimize(loss, np.zeros(36), jac=True).fun, rel=1e-6)


def test_the_random_walk_distance_counts_walks():
    path = np.eye(3, k=1)
    assert random_walk_distance(path, 0 * path) == 2 + 0.5 and random_walk_distance(path, path) == 0

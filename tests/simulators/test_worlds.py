import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from simulators import worlds
from simulators.worlds import dynamics, sensors


@pytest.fixture(scope="module")
def batch():
    def one(key):
        world = worlds.draw_world(key, 6, 200)
        return world, worlds.simulate_world(jax.random.fold_in(key, 1), world, 2, 200)

    return jax.device_get(jax.jit(jax.vmap(one))(jax.random.split(jax.random.key(0), 300)))


def test_worlds_run_under_vmap_and_their_order_says_nothing(batch):
    world, values = batch
    assert (
        values.shape == (300, 2, 200, 6, 1) and not np.isinf(values).any() and np.isnan(values).mean() < 0.02
    )
    assert set(world.kind) == set(range(6)) and not np.einsum("wii->wi", world.graph).any()
    assert stats.binomtest(int(np.triu(world.graph).sum()), int(world.graph.sum())).pvalue > 0.001


def test_the_stated_graph_is_the_one_that_acts(batch):
    acting = jax.tree.map(lambda part: part[:40], batch[0].dynamics)
    drive = np.random.default_rng(0).normal(size=(240, 1, 6)).astype(np.float32)

    def respond(dynamic, source):
        return dynamics.evolve(dynamic, drive + 0.5 * (jnp.arange(6) == source), 0.01 * (drive > 0), 200)

    responses = jax.jit(jax.vmap(jax.vmap(respond, (None, 0)), (0, None)))(acting, jnp.arange(7))
    moved = np.abs(responses[:, :6] - responses[:, 6:]).max(axis=(2, 3)) > 1e-7
    for graph, changed, rate in zip(batch[0].graph, moved, acting.event_rate, strict=False):
        reachable = np.linalg.matrix_power(graph + np.eye(6), 6) > 0
        assert not (changed & ~reachable).any() and (rate.any() or changed[graph].all())


@pytest.mark.parametrize("rate", [0.1, 2.0, 30.0])
def test_counts_are_poisson(rate):
    counts = sensors._poisson(jnp.full(10_000, rate), jnp.linspace(5e-5, 1 - 5e-5, 10_000))
    assert (counts.mean(), counts.var()) == pytest.approx((rate, rate), rel=0.03)


def test_thespectral_radius_is_numpy_s(rng):
    matrix = rng.random((8, 8)) * (rng.random((8, 8)) < 0.4)
    assert dynamics.spectral_radius(matrix) == pytest.approx(
        np.abs(np.linalg.eigvals(matrix)).max(), rel=0.03
    )
    assert dynamics.spectral_radius(np.triu(matrix, 1)) == 0


def test_flows_act_within_a_step_and_fields_mostly_both_ways():
    keys, draw = (
        jax.random.split(jax.random.key(0), 100),
        jax.jit(jax.vmap(worlds.draw_world, (0, None, None, None)), static_argnums=(1, 2, 3)),
    )
    flows, fields = (jax.device_get(draw(keys, 6, 200, kind)) for kind in ("flow", "field"))
    assert np.mean(flows.dynamics.at_once[flows.graph] != 0) > 0.8
    assert np.mean(fields.graph.mT[fields.graph]) > 0.8

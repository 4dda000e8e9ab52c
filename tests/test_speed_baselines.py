"""A race is fair only if the baseline computes what we do."""

import jax
import numpy as np
import pytest

import simulators
from benchmarks import numpy_loops
from sidec_jax.pcor import lagged_moments, shifted_pcor

pytestmark = pytest.mark.usefixtures("x64")


def test_both_numpy_kernels_give_our_partial_correlations(chain):
    moments = lagged_moments(chain[None])
    for theirs in (
        numpy_loops.paper_loop(chain),
        numpy_loops.by_inversions(np.array(moments.scatter), range(3)),
    ):
        np.testing.assert_allclose(theirs, jax.jit(shifted_pcor)(moments), atol=1e-8)


def test_both_numpy_loops_give_our_trajectories_through_a_bounce(rng):
    starts, graph = rng.normal(size=(2, 3, 4)), np.eye(3, k=1)
    starts[0, 0, ::2] = 4.9, 2
    couplings = np.array(simulators.charge_couplings(jax.random.key(0), 2, 3), float)
    np.testing.assert_allclose(
        numpy_loops.springs_loop(starts, graph, 3), simulators.springs_from(starts, graph, 3), atol=1e-9
    )
    np.testing.assert_allclose(
        numpy_loops.charged_loop(starts, couplings, 3),
        simulators.particles_from(starts, couplings, 3, 1.0, 3),
        atol=1e-9,
    )

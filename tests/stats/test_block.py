import jax
import numpy as np
import pytest

from sidec_jax.stats import block_regression as block

pytestmark = pytest.mark.usefixtures("x64")
NODES, BLOCK, FEATURES = 4, 3, 2
WIDTH = NODES * BLOCK
SETS = np.array([[0, 2, -1], [1, -1, -1], [2, 0, 3], [3, 1, -1]])
OWNERS = np.array([[[1, 2], [0, 0]], [[3, 3], [-1, -1]], [[-1, -1], [-1, -1]], [[0, 1], [1, 2]]])


@pytest.mark.parametrize("terms", [0, 2])
@pytest.mark.parametrize("sets", [None, SETS], ids=["dense", "sparse"])
def test_effects_and_residuals_match_separate_least_squares_fits(rng, sets, terms):
    outputs = WIDTH + np.arange(NODES * (terms + FEATURES)).reshape(NODES, -1)
    rows = rng.normal(size=(200, outputs.max() + 1))
    rows += 0.3 * rows @ rng.normal(size=(rows.shape[1],) * 2)
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0) / np.sqrt(len(rows))
    floor, owners = rng.random((NODES, FEATURES)) / 10, OWNERS[:, :terms]

    @jax.jit
    def run(correlation):
        if sets is None:
            regression = block.dense_regression(correlation, outputs, BLOCK)
        else:
            regression = block.sparse_regression(
                correlation, jax.numpy.asarray(outputs), BLOCK, jax.numpy.asarray(sets)
            )
        return block.block_effects(regression, floor, owners)

    def residual(target, nodes, without=None):
        columns = [node * BLOCK + lag for node in nodes for lag in range(BLOCK)]
        columns += [
            outputs[target, k]
            for k in range(terms)
            if owners[target, k, 0] >= 0 and without not in owners[target, k].tolist()
        ]
        outcome = rows[:, outputs[target, terms:]]
        return outcome - rows[:, columns] @ np.linalg.lstsq(rows[:, columns], outcome)[0]

    effects = run(rows.T @ rows)
    given = [set(range(NODES)) if sets is None else set(sets[target]) - {-1} for target in range(NODES)]
    for source, target in np.argwhere(~np.eye(NODES, dtype=bool)):
        full, reduced = (
            residual(target, given[target] | {source}),
            residual(target, given[target] - {source}, source),
        )
        gain = reduced.T @ reduced - full.T @ full
        expected = np.trace(gain @ np.linalg.inv(full.T @ full + np.diag(floor[target])))
        assert effects[source, target] == pytest.approx(expected, rel=1e-7)

import numpy as np
import pandas as pd
from scipy.linalg import expm

from sidec_jax import infer, score
from sidec_jax.cleaning.uneven import equal_steps

HOURS = np.array([0, 0.25, 0.5, 1, 2, 4, 8, 24, 48, 72])


def test_a_straight_course_has_the_same_change_in_every_pair():
    pairs, step = equal_steps([3 * HOURS[:, None, None]], [HOURS])
    before, after = np.array(pairs)[..., 0, 0].T
    np.testing.assert_allclose((after - before) / before * 3 * (HOURS[:-1] - HOURS[:-1].mean()), 3 * step)


def test_the_real_step_lengths_reveal_a_chain_that_equal_steps_blur(rng):
    truth, runs = np.eye(8, k=1), 24
    states = [2 * rng.normal(size=(runs, 8))]
    for step in np.diff(HOURS):
        noise = np.sqrt(1 - np.exp(-step / 5)) * rng.normal(size=(runs, 8))
        states.append(states[-1] @ expm((0.8 * truth - np.eye(8)) * step / 10) + noise)
    table = pd.DataFrame(np.concatenate(states)).assign(hour=HOURS.repeat(runs), run=np.tile(range(runs), 10))
    timed, untimed = infer(table, bootstrap=2), infer(np.stack(states, axis=1))
    assert score(timed, truth).aupr > max(0.9, score(untimed, truth).aupr)
    assert not timed.selected[truth == 0].any() and "real length" in " ".join(timed.problems)

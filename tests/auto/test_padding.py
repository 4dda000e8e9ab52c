import jax
import numpy as np
import pytest

from benchmarks.traps import delayed
from sidec_jax import infer
from sidec_jax.auto import programs

CASES = {
    "delays and products": lambda rng: delayed(rng, 1, np.square)[:400],
    "three nodes with loud rows": lambda rng: rng.standard_t(1.5, (300, 3)),
    "sparse, with features": lambda rng: rng.normal(size=(2, 30, 5, 2)).cumsum(axis=2),
}


@pytest.mark.parametrize("case", CASES)
def test_padding_changes_no_result(rng, monkeypatch, case):
    values = CASES[case](rng)
    padded = infer(values, known=[("0", "2")])
    monkeypatch.setattr(programs, "small_size", lambda _frames, nodes, _features: nodes)
    for name, array in infer(values, known=[("0", "2")]).arrays().items():
        np.testing.assert_allclose(1.0 * padded.arrays()[name], 1.0 * array, atol=1e-4, err_msg=name)


def test_small_data_of_a_new_shape_compiles_nothing(rng, caplog):
    infer(rng.normal(size=(400, 5)))
    with jax.log_compiles():
        infer(rng.normal(size=(900, 11)))
    assert "Compiling" not in caplog.text

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np


def test_batched_reductions_compile_correctly(rng):
    """jaxlib 0.10.2 gets this about 100% wrong on CPU, and only for large batches."""
    matrix, points = rng.normal(size=(3, 3)), rng.normal(size=(40_000, 3))
    with jax.default_matmul_precision("highest"):
        result = jax.jit(
            jax.vmap(lambda point: jnp.sum((jnp.asarray(matrix) @ point) ** 2)),
            compiler_options={"xla_backend_optimization_level": 3},
        )(points)
    np.testing.assert_allclose(result, np.sum((points @ matrix.T) ** 2, axis=1), rtol=1e-3, atol=1e-5)


def test_importing_and_inferring_change_no_global_setting():
    program = """
import jax, numpy as np
before = dict(jax.config.values)
import sidec_jax, simulators
sidec_jax.infer(np.random.default_rng(0).normal(size=(100, 3)))
assert before == {name: jax.config.values[name] for name in before}
"""
    subprocess.run([sys.executable, "-c", program], check=True)

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from sidec_jax.host import limits
from sidec_jax.terminal import short_errors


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


def test_a_damaged_compiled_program_is_replaced_and_a_bucket_is_left_alone(tmp_path):
    program = """
import jax, logging
from sidec_jax.terminal import use_compilation_cache
use_compilation_cache()
assert logging.getLogger("jax").isEnabledFor(logging.WARNING)
print(jax.config.jax_compilation_cache_dir, jax.config.jax_compilation_cache_max_size)
if "://" not in jax.config.jax_compilation_cache_dir:
    jax.jit(jax.numpy.tanh)(1.0).block_until_ready()
"""

    def run(**changes):
        environment = {name: value for name, value in os.environ.items() if "CACHE" not in name} | changes
        return subprocess.run(
            [sys.executable, "-c", program],
            env=environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )

    assert run(JAX_COMPILATION_CACHE_DIR="gs://bucket/cache").stdout.startswith("gs://") and not any(
        tmp_path.iterdir()
    )
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert run(**home).stdout.split()[-1] == str(2**28)
    (entry,) = tmp_path.rglob("jit_tanh-*-cache")
    entry.write_bytes(entry.read_bytes()[:50])
    assert "Error reading" not in run(**home).stderr and entry.stat().st_size > 50


def test_memory_is_that_of_the_tightest_control_group(tmp_path, monkeypatch):
    (tmp_path / "job" / "step").mkdir(parents=True)
    for file, text in {
        "own": "0::/job/step",
        "job/memory.max": "1000000",
        "job/step/memory.max": "max",
    }.items():
        (tmp_path / file).write_text(text + "\n")
    monkeypatch.setattr(limits, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "GROUPS", tmp_path)
    assert limits.machine_memory() == 1_000_000


def test_a_device_out_of_memory_is_a_short_error(capsys):
    with pytest.raises(SystemExit), short_errors():
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory while trying to allocate")
    assert "device ran out of memory" in capsys.readouterr().err

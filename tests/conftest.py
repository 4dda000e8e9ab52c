import gc
import os
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from sidec_jax.compiling.options import OPTIONS, PARTS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=10, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Nearly all the time would go to optimising machine code for tiny arrays. test_environment.py opts out.
os.environ.setdefault(
    "XLA_FLAGS",
    " ".join(f"--{name}={value}".lower() for name, value in (OPTIONS["light"] | PARTS).items()),
)
# Tracing makes so many objects that scanning them would take a good part of the time.
gc.set_threshold(100_000)
# Test processes share one GPU, if there is one.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(tmp_path_factory):
    """One cache for all workers and the commands they start, away from the user's own."""
    shared = "PYTEST_XDIST_WORKER" in os.environ
    base = tmp_path_factory.getbasetemp()
    folder = os.environ.setdefault(
        "JAX_COMPILATION_CACHE_DIR", str((base.parent if shared else base) / "compiled")
    )
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


@pytest.fixture(autouse=True)
def bounded_memory_maps():
    """Compiled programs hold memory maps, and XLA crashes once a process has Linux's limit of 65,530."""
    maps = Path("/proc/self/maps")
    if maps.exists() and maps.read_bytes().count(b"\n") > 40_000:
        jax.clear_caches()
        gc.collect()


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the repository."""
    folder = Path(os.environ.get("SIDEC_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        if os.environ.get("SIDEC_REQUIRE_DATA"):
            pytest.fail(f"SIDEC_REQUIRE_DATA is set, but {folder} does not exist")
        pytest.skip("public data not found; set SIDEC_DATA")
    return folder


@pytest.fixture(scope="session")
def autoregression():
    """Simulates x(t) = sum over k of x(t - k) @ coefficients[k - 1] + unit noise, as (time, node)."""

    def simulate(coefficients, steps, seed=0):
        coefficients = np.array(coefficients, float, ndmin=3)
        lags, nodes, _ = coefficients.shape
        series = np.random.default_rng(seed).normal(size=(steps + 200, nodes))
        for t in range(lags, len(series)):
            series[t] += sum(series[t - k - 1] @ coefficients[k] for k in range(lags))
        return series[200:]

    return simulate


@pytest.fixture(scope="session")
def chain(autoregression):
    """600 steps of a -> b -> c."""
    return autoregression([[0.5, 0.7, 0], [0, 0.4, -0.7], [0, 0, 0.3]], 600)

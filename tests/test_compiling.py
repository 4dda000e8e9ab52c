"""What shortens a first call changes no result, and is never served stale."""

import jax
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.traps import delayed
from sidec_jax import Trajectories, infer
from sidec_jax.auto import accumulate, make_plan, weigh_evidence
from sidec_jax.cleaning.nodes import reduce_nodes
from sidec_jax.compiling import large, stored, traces
from sidec_jax.host.threads import at_most_threads

TRACED = []


def powers(tree, power):
    TRACED.append(power)
    return {"result": (tree["values"] ** power, None)}


@pytest.fixture
def cache_folder(tmp_path):
    before = jax.config.jax_compilation_cache_dir
    jax.config.update("jax_compilation_cache_dir", str(tmp_path))
    yield tmp_path
    jax.config.update("jax_compilation_cache_dir", before)


def test_a_stored_trace_serves_only_the_same_code_types_and_settings(cache_folder, monkeypatch):
    def is_traced(values, power):
        TRACED.clear()
        # A new function stands in for a new process.
        found = jax.jit(lambda tree: stored(powers)(tree, power))({"values": values})
        np.testing.assert_allclose(found["result"][0], values**power)
        return bool(TRACED)

    values = np.arange(3.0)
    assert is_traced(values, 2) and not is_traced(values + 1, 2)
    assert is_traced(values, 3) and is_traced(values[1:], 2) and is_traced(values.astype(int), 2)
    with jax.default_matmul_precision("bfloat16"):
        assert is_traced(values, 2)
    for entry in cache_folder.rglob("output.pkl"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert is_traced(values, 2) and not is_traced(values, 2)
    monkeypatch.setattr(traces, "CODE", "edited")
    assert is_traced(values, 2)


def test_values_are_never_stored_with_a_trace(cache_folder):
    """JAX calls a function on plain arrays when it looks for a NaN, and large ones all print alike."""
    for middle in 1, 2:
        values = np.insert(np.zeros(5000), 2500, middle)
        assert stored(powers)({"values": values}, 2)["result"][0].sum() == middle**2


def test_any_edit_changes_the_digest_of_the_code(tmp_path):
    (tmp_path / "inner").mkdir()
    digests = set()
    for text in "x = 1", "x = 2":
        (tmp_path / "inner" / "a.py").write_text(text)
        digests.add(traces.code_digest(tmp_path))
    assert len(digests) == 2


def test_the_views_compile_ahead_and_stored_traces_change_no_result(rng, caplog, monkeypatch):
    values = rng.normal(size=(1, 60, 23, 3))
    with jax.log_compiles():
        kept = infer(values)
    # Only this thread logs.
    assert (
        caplog.text.count("Compiling jit(_decide)") == 1 and "compilation of jit(_decide)" not in caplog.text
    )
    monkeypatch.setattr("sidec_jax.auto.programs.stored", lambda function: function)
    np.testing.assert_allclose(infer(values).scores, kept.scores, rtol=1e-5)


def test_the_core_can_be_stored_for_a_gpu(chain, x64):
    """JAX refuses to export a call of a library routine whose interface it does not vouch for."""
    plan = make_plan([np.tile(chain, 6)[..., None] + np.random.default_rng(0).normal(size=(600, 18, 1))]).plan
    scores = jax.jit(lambda chunk: weigh_evidence(plan, accumulate(plan.design, chunk)).scores)
    assert jax.export.export(scores, platforms=["cuda"])(np.zeros((1, 600, 18, 1))).platforms == ("cuda",)


def test_a_compiled_plan_is_that_of_numpy(rng, monkeypatch):
    values = delayed(rng, 1, np.square)[:700]
    values[:, -1], values[300] = values[:, -2] + 0.01 * rng.normal(size=700), np.nan
    planned = make_plan([values[..., None]])
    monkeypatch.setattr(large, "LARGE_FOR_CPU", 0)
    found = []
    jax.jit(lambda: found.append(make_plan([values[..., None]])))()
    assert found[0].decisions == planned.decisions and planned.decisions["nonlinear"].value
    assert planned.collinear.any() and (found[0].collinear == planned.collinear).all()
    jax.tree.map(np.testing.assert_allclose, found[0].plan, planned.plan)


def test_compiled_checks_of_nodes_survive_features_that_are_always_zero(rng, monkeypatch):
    monkeypatch.setattr(large, "LARGE_FOR_CPU", 0)
    values = rng.normal(size=(300, 5, 2)) * [1, 0]
    values[:, 1], values[:, 2] = 2 * values[:, 0], values[:, 3] + 1e-3 * values[:, 2]
    data, reduction = reduce_nodes(Trajectories([values], tuple("abcde")))
    assert reduction.stand_in.tolist() == [0, 0, 1, 2, 3]
    assert make_plan(data.runs).collinear.tolist() == [False, True, True, False]


def test_overlapping_limits_on_threads_leave_none_behind():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = at_most_threads(1), at_most_threads(1)
        assert counts() == {1}
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert counts() == {2}

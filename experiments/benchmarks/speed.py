"""Races between our code and a baseline that does the same work, on the same machine."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import jax
import numpy as np
from threadpoolctl import threadpool_limits

import simulators
from benchmarks import numpy_loops, peers, public_data
from benchmarks.notears_reference import reference_notears
from benchmarks.series import linear_dag, sparse_autoregression
from sidec_jax import infer
from sidec_jax.core import edge_scores
from sidec_jax.dag import Penalties, make_problem, solve
from sidec_jax.devices import stream_moments
from sidec_jax.pcor import lagged_moments, shifted_pcor
from simulators.integrator import initial_state

FRAMES, SAMPLE = 49, 20
MOST_REPEATS, PATIENCE = 9, 4.0


class Timing(NamedTuple):
    """Seconds: the first call, which compiles, and the median of the later ones."""

    first: float
    warm: float


class Race(NamedTuple):
    work: str
    baseline: str
    ours: Timing
    theirs: float
    target: float


def seconds(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    jax.block_until_ready(work())
    return time.perf_counter() - began


def typical(work: Callable[[], Any]) -> float:
    """The median of as many calls as fit in a few seconds."""
    times = [seconds(work)]
    while len(times) < MOST_REPEATS and sum(times) < PATIENCE:
        times.append(seconds(work))
    return float(np.median(times))


def timed(work: Callable[[], Any]) -> Timing:
    return Timing(seconds(work), typical(work))


def kernel() -> Iterator[Race]:
    for nodes, target in [(250, 100), (1000, 500)]:
        moments = lagged_moments(jax.random.normal(jax.random.key(0), (1, 4 * nodes, nodes)))
        some = range(min(nodes, 100_000 // nodes))
        theirs = typical(partial(numpy_loops.by_inversions, np.asarray(moments.scatter), some))
        ours = timed(partial(jax.jit(shifted_pcor), moments))
        yield Race(f"shifted PCOR, n = {nodes}", "n inversions", ours, theirs * nodes / len(some), target)


def auto() -> Iterator[Race]:
    series, _ = sparse_autoregression(0, 250, 2000, (0.3, 0.3))
    theirs = typical(lambda: numpy_loops.paper_loop(series))
    yield Race("auto, 250 by 2,000", "the paper's loop", timed(lambda: infer(series)), theirs, 2)


def moments() -> Iterator[Race]:
    """The baseline is the time that all rows * width^2 products take at the rate of a square product."""
    square = jax.random.normal(jax.random.key(0), (2000, 2000))
    rate = len(square) ** 3 / timed(partial(jax.jit(jax.numpy.matmul), square, square)).warm
    for nodes in (100, 250, 1000):
        chunks = np.random.default_rng(0).normal(size=(10_000 // nodes, 42, FRAMES, nodes))
        products = chunks[:, :, 1:, 0].size * (2 * nodes) ** 2
        ours = timed(partial(stream_moments, lagged_moments, chunks))
        yield Race(f"moments, n = {nodes}", "a matrix product", ours, products / rate, 0.8)


def particles() -> Iterator[Race]:
    key = jax.random.key(0)
    graph, couplings = simulators.vascular_graph(key, 100), simulators.charge_couplings(key, 10_000, 5)
    chunk = jax.jit(partial(simulators.springs, graph=graph, trajectories=100))
    ours = timed(lambda: [seconds(partial(chunk, each)) for each in jax.random.split(key, 120)])
    starts = np.asarray(initial_state(key, SAMPLE, 100, 0.5))
    theirs = typical(lambda: numpy_loops.springs_loop(starts, np.asarray(graph, float), FRAMES))
    yield Race("springs, 100 by 12,000", "a NumPy loop", ours, theirs * 12_000 / SAMPLE, 300)

    ours = timed(partial(jax.jit(simulators.charged), key, couplings))
    starts = np.asarray(initial_state(key, SAMPLE, 5, 1.0))
    theirs = typical(lambda: numpy_loops.charged_loop(starts, np.asarray(couplings, float), FRAMES))
    yield Race("charges, 5 by 10,000", "a NumPy loop", ours, theirs * 10_000 / SAMPLE, 300)


def notears() -> Iterator[Race]:
    """Both sides take the published penalty of 0.1 and threshold of 0.3."""
    rows, weights = linear_dag(0, 100, 200, 1000)
    found: dict[str, Any] = {}

    def f1(side: str) -> str:
        called, true = np.abs(found[side]) > 0.3, weights != 0
        return f"F1 {2 * (called & true).sum() / (called.sum() + true.sum()):.2f}"

    def fit(constraint: str) -> None:
        problem = make_problem(lagged_moments(jax.device_put(rows[None]), 0))
        found["ours"] = np.asarray(solve(problem, Penalties(0.1), constraint).coefficients[0, :-1])

    with threadpool_limits(1):  # on matrices this small, more threads slow the reference down
        theirs = seconds(lambda: found.update(theirs=reference_notears(np.cov(rows.T, bias=True), 0.1)))
    for constraint in ("log-det", "trace-exp"):
        ours = timed(partial(fit, constraint))
        yield Race(f"notears, {constraint}, {f1('ours')}", f"L-BFGS-B, {f1('theirs')}", ours, theirs, 10)


_PEER = """
import sys, sidec_jax
from benchmarks.peers import Pcmci
sidec_jax.infer(sys.argv[1], Pcmci(lags=int(sys.argv[2])))
"""


def public(folder: Path) -> Iterator[Race]:
    """Our whole process also writes its report. Its first run starts from an empty compilation cache."""
    for name, lags in ("dream4", 1), ("rivers", 3):
        problem, file = (
            public_data.read_files(folder, name)[0],
            folder.resolve() / public_data.FILES[name][0][0],
        )
        theirs = seconds(partial(infer, problem.data, peers.Pcmci(lags=lags)))
        yield Race(f"infer, {name}", "PCMCI", timed(partial(infer, problem.data)), theirs, 100)
        with TemporaryDirectory() as scratch:
            ours = timed(
                partial(python, scratch, "-m", "sidec_jax", "infer", file, "--out", f"{scratch}/out")
            )
            theirs = seconds(partial(python, scratch, "-c", _PEER, file, lags))
        yield Race(f"sidec infer, {name}", "a PCMCI process", ours, theirs, 10)


def python(cache: str, *arguments: Any) -> None:
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
    subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=environment,
        cwd=Path(__file__).parents[1],
        check=True,
        capture_output=True,
    )


def seeds() -> Iterator[Race]:
    """What a sweep does for each seed: simulate, take moments, and score."""
    graph, keys = simulators.vascular_graph(jax.random.key(0), 15), jax.random.split(jax.random.key(1), 64)

    def run(key: jax.Array) -> jax.Array:
        return edge_scores(simulators.springs(key, graph, 100))

    one = jax.jit(run)
    theirs = timed(lambda: [one(key) for key in keys]).warm
    yield Race("64 vmapped seeds", "a loop", timed(partial(jax.jit(jax.vmap(run)), keys)), theirs, 1)

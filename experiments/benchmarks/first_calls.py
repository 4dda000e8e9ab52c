"""Races on first calls: new shapes in a started process, and each feature through both interfaces."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jax
import numpy as np

from benchmarks import peers, public_data, stories
from benchmarks.series import sparse_autoregression
from benchmarks.speed import Race, Timing, python, seconds, timed
from sidec_jax import infer, infer_groups
from simulators import catalogue

SHAPES = [(5, 300), (7, 1200), (9, 450), (13, 800), (18, 2500), (23, 600), (31, 1500), (44, 1000)]
# The suite's families on which PCMCI+ takes over 100 seconds a case.
SLOW_FAMILIES = ("feedback_fmri", "finance", "fmri_pooled", "lathe", "rivers", "spikes", "traffic")


def _series(nodes: int, steps: int) -> np.ndarray:
    return sparse_autoregression(nodes, nodes, steps, (0.3, 0.3))[0]


def new_shapes() -> Iterator[Race]:
    """The ratio is the warm time's share of the first."""
    infer(_series(4, 200))
    datasets = [_series(*shape) for shape in SHAPES]
    first, warm = timed(lambda: list(map(infer, datasets)))
    yield Race("eight new shapes", "their warm time", Timing(first, first), warm, 1 / 8)


def _particles(nodes: int, count: int) -> np.ndarray:
    system, size, key = catalogue.system("charged"), catalogue.Size(nodes, count, 49), jax.random.key(nodes)
    return np.asarray(system.simulate(key, system.draw(key, size), size))


# By feature: its small and its large input, the call, and the command's words after the file.
FEATURES: dict[str, tuple[Any, Any, str]] = {
    "auto": ([partial(_series, 11, 700), partial(_series, 140, 9000)], infer, "infer"),
    "groups": (
        [lambda each=each: stories.two_groups(np.random.default_rng(1), each)[0] for each in (5, 50)],
        infer_groups,
        "groups",
    ),
}
FEATURES |= {
    name: (inputs, partial(infer, method=name), f"infer --method {name}")
    for name, inputs in [
        ("sidec", FEATURES["auto"][0]),
        ("pidc", FEATURES["auto"][0]),
        ("dynotears", [partial(_series, 11, 700), partial(_series, 40, 9000)]),
        ("pair-law", [partial(_particles, 4, 100), partial(_particles, 9, 1000)]),
    ]
}


def features(names: list[str]) -> Iterator[Race]:
    """Without a baseline. The command writes its report, and its first run has an empty cache."""
    for name in names:
        inputs, call, words = FEATURES[name]
        for values in (make() for make in inputs):
            work = f"{name}, {' by '.join(map(str, values.shape))}"
            yield Race(
                f"{work}, Python",
                "-",
                Timing(*(seconds(partial(call, values)) for _ in range(2))),
                np.nan,
                np.nan,
            )
            with TemporaryDirectory() as scratch:
                np.save(file := Path(scratch, "data.npy"), values)
                runs = [
                    partial(
                        python, scratch, "-m", "sidec_jax", *words.split(), file, "--out", f"{scratch}/{run}"
                    )
                    for run in range(2)
                ]
                yield Race(f"{work}, command", "-", Timing(*map(seconds, runs)), np.nan, np.nan)


def growth() -> Iterator[Race]:
    """Ten times the data, against ten times the time of the smaller."""
    long = _series(12, 200_000)
    subjects = stories.two_groups(np.random.default_rng(2), 100)[0]
    cases: list[Any] = [
        ("rows", infer, long[:20_000], long),
        ("runs", infer, long[:20_000].reshape(-1, 50, 12), long.reshape(-1, 50, 12)),
        ("subjects", infer_groups, subjects[:20], subjects),
    ]
    for what, call, small, large in cases:
        tenfold = 10 * timed(partial(call, small)).warm
        yield Race(f"ten times the {what}", "ten times the time", timed(partial(call, large)), tenfold, 1)


def suite(folder: Path) -> Iterator[Race]:
    cases = [
        case.data
        for family, own in public_data.read_suite(folder).items()
        if family not in SLOW_FAMILIES
        for case in own
    ]
    theirs = seconds(lambda: [infer(data, peers.PcmciPlus()) for data in cases])
    yield Race(
        f"{len(cases)} cases of the suite", "PCMCI+", timed(lambda: list(map(infer, cases))), theirs, 50
    )

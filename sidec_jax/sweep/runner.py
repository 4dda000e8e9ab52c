"""``compare``: every method on every system, through the same path as ``infer``."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.devices import from_all_hosts, my_share
from sidec_jax.host.errors import InputError, as_input_error, check_count
from sidec_jax.inference import analyse
from sidec_jax.methods import Method, configure
from sidec_jax.methods.function import Function, pure_program
from sidec_jax.results.findings import Findings
from sidec_jax.results.metrics import score
from sidec_jax.sweep import systems as sources
from sidec_jax.sweep.comparison import COLUMNS, Comparison, earlier_runs
from sidec_jax.sweep.systems import Draw, Problem
from sidec_jax.terminal import Report, silent
from sidec_jax.training.keys import source_digest
from sidec_jax.training.stages import Stage, timed
from simulators import catalogue

MEASURED = ["auroc", "aupr", "f1", "precision", "recall", "seconds", "trajectories", "frames"]


class Case(NamedTuple):
    """Draws of one system at one size, which are simulated and analysed together."""

    dataset: str
    nodes: int
    draws: Sequence[Draw]
    simulate: Callable[[Sequence[Draw]], list[Problem]]


def compare(
    methods: Mapping[str, Any] | Iterable[str],
    systems: Mapping[str, Any] | Iterable[str],
    nodes: int | Iterable[int] | None = None,
    seeds: int = 3,
    out: str | os.PathLike[str] | None = None,
    *,
    graphs: int | None = None,
    trajectories: int | None = None,
    frames: int | None = None,
    noise: float = 0.0,
    report: Report = silent,
) -> Comparison:
    """Run every method on every system, and score it against the true graph.

    Under ``jax.distributed`` the hosts share the work, and each gets the whole table.

    Args:
        methods: Labels, each for a method's name, a ``Method``, or a function from
            ``(trajectory, time, node, feature)`` values to ``[source, target]`` scores. Or just names.
        systems: Labels, each for a key of ``simulators.catalogue.SYSTEMS``, a ``System``, or a function
            ``(key, nodes) -> (trajectories, graph)``. Or just names.
        nodes: The sizes to run. By default a named system's usual one.
        seeds: Runs per size. Each draws a graph, trajectories and a method's own randomness.
        out: A folder for results.csv, table.tex, plot.pdf and the stages that a rerun skips or resumes.
            The rows that results.csv holds already are kept, unless they are run again.
        graphs: Draw this many graphs instead, and run every seed on each. Like the next three, this is for
            named systems.
        trajectories: Per run. By default the system's usual number.
        frames: Per trajectory, likewise.
        noise: The level of observation noise; each adds a deviation of 0.02.
        report: Called with the current activity and the share of the work that is done.

    Returns:
        The runs of this call, with their summaries.
    """
    chosen = {label: configure(method) for label, method in _labelled(methods, "method").items()}
    check_count("seeds", seeds, 1)
    draws = [Draw(seed, seed) for seed in range(seeds)]
    if graphs is not None:
        check_count("graphs", graphs, 1)
        draws = [Draw(graph, seed) for graph in range(graphs) for seed in range(seeds)]
    sizes: list[Any] = [nodes] if nodes is None or isinstance(nodes, Integral) else list(dict.fromkeys(nodes))  # type: ignore[arg-type]
    checkpoints = None if out is None else Path(out) / "checkpoints"
    if out is not None:
        earlier_runs(Path(out))  # a file that could not be added to is refused before the work, not after

    with jax.enable_x64(True):
        cases = [
            case
            for label, system in _labelled(systems, "system").items()
            for size in sizes
            for case in _cases(label, system, size, trajectories, frames, noise, draws, seeds)
        ]
        measured = [np.zeros((len(chosen), len(case.draws), len(MEASURED))) for case in cases]
        for done, case in my_share(enumerate(cases)):
            title = f"{case.dataset}, {case.nodes} nodes"
            report(f"{title}: simulating", done / len(cases))
            problems = case.simulate(case.draws)
            for place, (label, method) in enumerate(chosen.items()):
                within = partial(_report_within, report, f"{title}, {label}", done / len(cases))
                try:
                    measured[done][place] = measure(
                        method, problems, [draw.seed for draw in case.draws], checkpoints, within
                    )
                except InputError as error:
                    raise type(error)(f"{title}, {label}: {error}") from None
        values = from_all_hosts(np.concatenate([each.reshape(-1, len(MEASURED)) for each in measured])).sum(
            axis=0
        )

    labels = [
        (case.dataset, case.nodes, label, *draw) for case in cases for label in chosen for draw in case.draws
    ]
    runs = pd.DataFrame(labels, columns=COLUMNS[:5]).join(pd.DataFrame(values, columns=MEASURED))
    named = [label for label, system in _labelled(systems, "system").items() if not callable(system)]
    runs["noise"] = float(noise) * runs["dataset"].isin(named)
    table = Comparison(runs.astype({"trajectories": int, "frames": int})[COLUMNS])
    if out is not None and jax.process_index() == 0:
        table.save(out)
    return table


def measure(
    method: Method,
    problems: Sequence[Problem],
    seeds: Sequence[int],
    checkpoints: Path | None,
    report: Report,
) -> np.ndarray:
    """The values of ``MEASURED`` for each problem. The method never sees a true graph."""
    datasets = [problem.data for problem in problems]

    def run() -> dict[str, np.ndarray]:
        graphs = [
            each.graph() for each in analyse(method, datasets, seeds, checkpoints=checkpoints, report=report)
        ]
        return {name: np.stack([getattr(graph, name) for graph in graphs]) for name in ("scores", "selected")}

    if checkpoints is None or (identity := _identity(method, datasets)) is None:
        found = timed(run)
    else:
        key = {"method": identity, "data": [data.digest for data in datasets], "seeds": list(seeds)}
        found = Stage(checkpoints, "infer", key | {"code": source_digest()}).result(run)
    rows = []
    for (data, truth), scores, selected in zip(problems, found["scores"], found["selected"], strict=True):
        result = score(Findings(data.names, scores, selected, np.ones_like(selected)), truth)
        shares = [100 * getattr(result, name) for name in MEASURED[:5]]
        rows.append([*shares, found["seconds"] / len(problems), *data.shape[:2]])
    return np.array(rows)


def _identity(method: Method, datasets: Sequence[Trajectories]) -> Any:
    """What decides a method's result, or ``None`` if that cannot be known and it must be run again."""
    if type(method) is Function and method.encoder is None:
        programs = [
            pure_program(method.function, shape) for shape in sorted({data.shape for data in datasets})
        ]
        return programs if all(programs) else None
    ours = type(method).__module__.startswith("sidec_jax.")
    return {"name": method.name, "options": method} if ours and _is_plain(method) else None


def _is_plain(value: Any) -> bool:
    """Whether a setting is all numbers and words, with no function or model whose content could change."""
    if is_dataclass(value) and not callable(value):
        return all(map(_is_plain, vars(value).values()))
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)


def _labelled(given: Any, what: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        names = list(given) if isinstance(given, list | tuple) else [given]
        if not all(isinstance(name, str) for name in names):
            raise InputError(f"Give each {what} a label, as in {{'mine': my_{what}}}.")
        given = dict(zip(names, names, strict=True))
    if not given:
        raise InputError(f"There is no {what} to compare.")
    return {str(label): value for label, value in given.items()}


def _cases(
    label: str,
    system: Any,
    nodes: int | None,
    trajectories: int | None,
    frames: int | None,
    noise: float,
    draws: Sequence[Draw],
    most: int,
) -> Iterator[Case]:
    """Groups of at most ``most`` draws, and at least one for every host."""
    if callable(system):
        if nodes is None:
            raise InputError(f"The system {label!r} is a function, so say how many nodes it should have.")
        simulate = partial(sources.call, system, nodes)
    else:
        with as_input_error():
            system = system if isinstance(system, catalogue.System) else catalogue.system(system)
        if system.graph_per != "system":
            raise InputError(
                f"{label} has a graph per {system.graph_per}, and compare scores one graph per run."
            )
        size = sources.sized(system, nodes, trajectories, frames)
        nodes, most = size.nodes, min(most, sources.seeds_at_once(system, size))
        simulate = partial(sources.simulate, system, size, float(noise))
    most = min(most, -(-len(draws) // jax.process_count()))
    for start in range(0, len(draws), most):
        yield Case(label, nodes, draws[start : start + most], simulate)


def _report_within(report: Report, title: str, share: float, activity: str, _: float | None) -> None:
    report(f"{title}: {activity.lower()}", share)

"""``compare``: every method on every system, through the same path as ``infer``."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from sidec_jax.checkpoints import fingerprint
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.devices import from_all_hosts, my_share
from sidec_jax.host.errors import InputError, as_input_error, check_count
from sidec_jax.inference import analyse
from sidec_jax.methods import Method, configure
from sidec_jax.methods.function import Function, traced
from sidec_jax.results.findings import Findings
from sidec_jax.results.metrics import authors_scores, check_scoring, each_ranking, score
from sidec_jax.sweep import systems as sources
from sidec_jax.sweep.comparison import Comparison
from sidec_jax.sweep.ledger import COLUMNS, earlier_runs
from sidec_jax.sweep.systems import Draw, Problem
from sidec_jax.sweep.workers import run_jobs
from sidec_jax.terminal import Report, silent
from sidec_jax.training.keys import source_digest
from sidec_jax.training.stages import Stage, timed
from simulators import catalogue

MOST_RANKINGS = 200
MEASURED = ["auroc", "aupr", "f1", "precision", "recall", "seconds", "trajectories", "frames", "fingerprint"]


class Case(NamedTuple):
    """Draws of one system at one size, which are simulated and analysed together."""

    dataset: str
    nodes: int
    draws: Sequence[Draw]
    simulate: Callable[[Sequence[Draw], Report], list[Problem]]


class Store(NamedTuple):
    """Where results are kept, and what they all depend on. Their seconds depend on the workers."""

    folder: Path
    code: str
    workers: int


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
    scoring: str = "pooled",
    workers: int = 1,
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
        scoring: As for ``score``. With "authors", each method's label says so.
        workers: How many groups of seeds run at once, in threads. They share the memory and the cores, so
            ``seconds`` grows. Your own methods and systems must then be safe to call from two threads.
        report: Called with the current activity and the share of the work that is done.

    Returns:
        The runs of this call, with their summaries.
    """
    suffix = ", authors' scoring" * (check_scoring(scoring) == "authors")
    chosen = {label + suffix: configure(method) for label, method in _labelled(methods, "method").items()}
    check_count("seeds", seeds, 1)
    check_count("workers", workers, 1)
    draws = [Draw(seed, seed) for seed in range(seeds)]
    if graphs is not None:
        check_count("graphs", graphs, 1)
        draws = [Draw(graph, seed) for graph in range(graphs) for seed in range(seeds)]
    sizes = list(dict.fromkeys(nodes)) if isinstance(nodes, Iterable) else [nodes]
    systems = _labelled(systems, "system")
    named = [label for label, system in systems.items() if not callable(system)]
    if not named and (graphs, trajectories, frames, noise) != (None, None, None, 0):
        raise InputError("graphs, trajectories, frames and noise are for named systems, and there is none.")
    if out is not None:
        earlier_runs(Path(out))  # a file that could not be added to is refused before the work, not after

    with jax.enable_x64(True):
        cases = [
            case
            for label, system in systems.items()
            for size in sizes
            for case in _cases(label, system, size, trajectories, frames, noise, draws, seeds, workers)
        ]
        measured = [np.zeros((len(chosen), len(case.draws), len(MEASURED))) for case in cases]
        levels = dict.fromkeys(systems, 0.0) | dict.fromkeys(named, float(noise))
        # Groups of one size share their programs, so two workers should not start on them together.
        order = sorted(my_share(range(len(cases))), key=lambda place: cases[place].draws[0])
        store = None if out is None else Store(Path(out) / "checkpoints", source_digest(), workers)
        jobs = [partial(_run, cases[place], chosen, measured[place], scoring, store) for place in order]
        try:
            run_jobs(jobs, workers, report)
        except BaseException:
            finished = _table(cases, chosen, _rows(measured), levels)
            if out is not None and len(finished.runs):
                finished.save(out)
            raise
        table = _table(cases, chosen, from_all_hosts(_rows(measured)).sum(axis=0), levels)
    if out is not None and jax.process_index() == 0:
        table.save(out)
    return table


def _run(
    case: Case,
    methods: Mapping[str, Method],
    into: np.ndarray,
    scoring: str,
    store: Store | None,
    report: Report,
) -> None:
    """Fill in each method's values as it finishes."""
    with _titled(f"{case.dataset}, {case.nodes} nodes", report) as within:
        problems = case.simulate(case.draws, within)
    for place, (label, method) in enumerate(methods.items()):
        with _titled(f"{case.dataset}, {case.nodes} nodes, {label}", report) as within:
            into[place] = measure(
                method, problems, [draw.seed for draw in case.draws], store, within, scoring
            )


def _rows(measured: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([each.reshape(-1, len(MEASURED)) for each in measured])


def _table(
    cases: Sequence[Case], methods: Iterable[str], values: np.ndarray, noise: Mapping[str, float]
) -> Comparison:
    """Of the runs that have values."""
    labels = [
        (case.dataset, case.nodes, label, *draw) for case in cases for label in methods for draw in case.draws
    ]
    runs = pd.DataFrame(labels, columns=COLUMNS[:5]).join(pd.DataFrame(values, columns=MEASURED))
    runs = runs.assign(noise=runs["dataset"].map(noise)).astype({"trajectories": int, "frames": int})
    return Comparison(runs.loc[runs["trajectories"] > 0, COLUMNS])


def measure(
    method: Method,
    problems: Sequence[Problem],
    seeds: Sequence[int],
    store: Store | None,
    report: Report,
    scoring: str = "pooled",
) -> np.ndarray:
    """The values of ``MEASURED`` for each problem. The method never sees a true graph."""
    datasets, checkpoints = [problem.data for problem in problems], None if store is None else store.folder

    def run() -> dict[str, np.ndarray]:
        graphs = [
            each.graph(follow_up=False)
            for each in analyse(method, datasets, seeds, checkpoints=checkpoints, report=report)
        ]
        found = {
            name: np.stack([getattr(graph, name) for graph in graphs]) for name in ("scores", "selected")
        }
        return found | {
            f"rankings{place}": each_ranking(graph)[:MOST_RANKINGS]
            for place, graph in enumerate(graphs)
            if graph.type_probabilities is not None
        }

    if store is None or (identity := _identity(method, datasets)) is None:
        found = timed(run)
    else:
        key = {"method": identity, "data": [data.digest for data in datasets], "seeds": list(seeds)}
        found = Stage(store.folder, "infer", key | {"code": store.code, "workers": store.workers}).result(run)
    rows = []
    for place, (data, truth) in enumerate(problems):
        scores, selected = found["scores"][place], found["selected"][place]
        result = score(Findings(data.names, scores, selected, np.ones_like(selected)), truth)
        shares = [100 * getattr(result, name) for name in MEASURED[:5]]
        if scoring == "authors":
            shares[:2] = [
                100 * area for area in authors_scores(found.get(f"rankings{place}", scores[None]), truth)
            ]
        # Unlike a hash, this is the same for data that differs only by rounding.
        summary = np.nanmean(np.abs(data.runs[-1])) + np.sqrt(np.flatnonzero(truth)).sum() / truth.size
        rows.append([*shares, found["seconds"] / len(problems), *data.shape[:2], summary])
    return np.array(rows)


def _identity(method: Method, datasets: Sequence[Trajectories]) -> Any:
    """What decides a method's result, or ``None`` if that cannot be known and it must be run again."""
    if type(method) is Function and method.encoder is None:
        programs = [traced(method.function, shape) for shape in sorted({data.shape for data in datasets})]
        if not all(programs):
            return None
        # The trace does not show what a function does after it has swallowed the tracers' error.
        first = np.asarray(method.function(jnp.asarray(datasets[0].values)))
        return [fingerprint(first), *(program.digest for program in programs if program)]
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
        names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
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
    workers: int,
) -> Iterator[Case]:
    """Groups of at most ``most`` draws, and at least one for every host."""
    if callable(system):
        if nodes is None:
            raise InputError(f"The system {label!r} is a function, so say how many nodes it should have.")
        check_count("nodes", nodes, 2)
        simulate = partial(sources.call, system, nodes)
    else:
        if isinstance(system, catalogue.System):
            # JAX remembers a trace by the function's identity, and would miss a changed global.
            system = system._replace(draw=partial(system.draw), simulate=partial(system.simulate))
        else:
            with as_input_error():
                system = catalogue.system(system)
        if system.graph_per != "system":
            raise InputError(
                f"{label} has a graph per {system.graph_per}, and compare scores one graph per run."
            )
        size = sources.sized(system, nodes, trajectories, frames)
        nodes, most = size.nodes, min(most, max(1, sources.seeds_at_once(system, size) // workers))
        simulate = partial(sources.simulate, system, size, float(noise))
    most = min(most, -(-len(draws) // jax.process_count()))
    for start in range(0, len(draws), most):
        yield Case(label, nodes, draws[start : start + most], simulate)


@contextmanager
def _titled(title: str, report: Report) -> Iterator[Report]:
    """Put the title before every activity and every error."""
    try:
        yield lambda activity, share: report(f"{title}: {activity.lower()}", share)
    except InputError as error:
        raise type(error)(f"{title}: {error}") from None

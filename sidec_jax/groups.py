"""``infer_groups``: each subject's graph, the graph of all, and the edges that differ between subjects."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import jax
import numpy as np
import pandas as pd

from sidec_jax.auto import make_plan
from sidec_jax.auto.plan import Plan
from sidec_jax.auto.planner import with_repairs
from sidec_jax.auto.programs import Programs
from sidec_jax.compiling import compiled
from sidec_jax.data.loading import load
from sidec_jax.data.pooling import pooled
from sidec_jax.data.runs import lengths
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.effects.differences import slope_test, subject_effects
from sidec_jax.effects.refit import windows_of
from sidec_jax.host.errors import DataWarning, InputError, some
from sidec_jax.inference import Analysis, analyse, told_about
from sidec_jax.methods import configure
from sidec_jax.methods.auto import as_evidence
from sidec_jax.methods.follow_up import series_for
from sidec_jax.results.graph import Graph
from sidec_jax.stats.moments import merge_all
from sidec_jax.stats.significance import step_up
from sidec_jax.stats.transforms import standardised
from sidec_jax.terminal import Report, silent

FEWEST_SUBJECTS, PLANNED_SUBJECTS = 3, 8
# An edge is compared if its probability in all the data, or its mean over subjects, exceeds this.
CANDIDATE, MOST_SOURCES = 0.15, 8


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """What ``infer_groups`` returns.

    Attributes:
        graph: Of all subjects together.
        subjects: Each subject's own. Its ``effects`` are those of the edges that were compared.
    """

    graph: Graph
    subjects: list[Graph]

    @property
    def differences(self) -> pd.DataFrame:
        """A row per edge that was compared, the clearest first. ``differs`` marks those to report."""
        return pd.DataFrame(self.graph.tables.get("differences", []))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """The files of ``Graph.save``, with differences.csv and subjects.csv."""
        self.graph.save(folder)

    def __repr__(self) -> str:
        differing = sum(row["differs"] for row in self.graph.tables.get("differences", []))
        return f"Groups({len(self.subjects)} subjects, {differing} edges differ)"


def infer_groups(
    subjects: Any,
    labels: Iterable[Any] | None = None,
    *,
    forbidden: Any = None,
    sources: Any = None,
    drivers: Any = None,
    known: Any = None,
    report: Report = silent,
    **options: Any,
) -> Groups:
    """Run ``auto`` on every subject and on all together, and test each edge's effect against the labels.

    Args:
        subjects: A list with anything that ``load`` takes for each, or data whose runs are the subjects.
        labels: One per subject: two names of groups, or a number such as an age.
        options: As for ``infer``, like the other keywords. ``fdr`` also holds for the differences.
    """
    method: Any = configure("auto", **options)
    data, subject_of_run = _together(subjects)
    covariate, levels = _covariate(labels, subject_of_run.max() + 1)
    if data.features != 1 or data.times is not None or method.encoder is not None:
        raise InputError("Subjects are compared on one feature per node, at equal time steps.")
    data, told = told_about(data, method, forbidden, sources, drivers, known)
    (analysis,) = analyse(method, [data], [0], told, report=report)
    graph, subject_of_run = analysis.graph(), analysis.context.repaired.by_piece(subject_of_run)

    plan, evidence = _each_subject(analysis, subject_of_run)
    edges, effects = _effects(analysis, graph, evidence, plan, subject_of_run)
    graphs = [
        analysis.as_graph(replace(each, effects=matrix * edges))
        for each, matrix in zip(evidence, effects, strict=True)
    ]
    names, (source, target) = np.array(analysis.data.names, object), np.nonzero(edges)
    pairs = pd.DataFrame({"source": names[source], "target": names[target]})
    probabilities = np.array([each.probability[edges] for each in evidence])
    rows = [
        pairs.assign(subject=subject, probability=probabilities[subject], effect=effects[subject][edges])
        for subject in range(len(evidence))
    ]
    tables = {
        **graph.tables,
        "subjects": pd.concat(rows)[["subject", *pairs, "probability", "effect"]].to_dict("records"),
    }
    if covariate is not None:
        tables["differences"] = _differences(pairs, effects[:, edges], covariate, levels, method.fdr).to_dict(
            "records"
        )
    for problem in graph.problems:
        warnings.warn(problem, DataWarning, stacklevel=2)
    return Groups(replace(graph, tables=tables), graphs)


def _together(subjects: Any) -> tuple[Trajectories, np.ndarray]:
    """All runs, and the subject of each."""
    if isinstance(subjects, list | tuple) and len(subjects) > 1:
        parts = list(map(load, subjects))
        data = pooled(parts, [f"subject {place}" for place in range(len(parts))])
        return data, np.arange(len(parts)).repeat([len(part.runs) for part in parts])
    data = load(subjects)
    return data, np.arange(len(data.runs))


def _covariate(labels: Iterable[Any] | None, count: int) -> tuple[np.ndarray | None, list[Any]]:
    """A number per subject, and the two groups' names if those are 0 and 1."""
    if count < 2:
        raise InputError("There is only one subject. Give a list of them, or data with a run for each.")
    if labels is None:
        return None, []
    given = pd.Series(list(labels)).replace([np.inf, -np.inf], np.nan)
    if len(given) != count or given.isna().any():
        raise InputError(f"There are {count} subjects, and {given.notna().sum()} labels.")
    codes, levels = pd.factorize(given, sort=True)
    if len(levels) == 2 and np.bincount(codes).min() >= FEWEST_SUBJECTS:
        return 1.0 * codes, levels.tolist()
    if len(levels) > 2 and count >= 2 * FEWEST_SUBJECTS and pd.api.types.is_numeric_dtype(given):
        return given.to_numpy(float), []
    raise InputError(
        f"The labels must name two groups of at least {FEWEST_SUBJECTS} subjects, or be a number for each of "
        f"at least {2 * FEWEST_SUBJECTS}. They are {some(levels)}."
    )


def _each_subject(analysis: Analysis, subject_of_run: np.ndarray) -> tuple[Plan, list[Any]]:
    """One plan for a typical subject, and every subject's evidence under it."""
    method: Any = analysis.method
    context, count = analysis.context, subject_of_run.max() + 1
    own = [
        _standardised(analysis.data, np.flatnonzero(subject_of_run == subject)) for subject in range(count)
    ]
    frames, evidence = int(np.median([each.frames for each in own])), []
    sample = [run for each in own[:: -(-count // PLANNED_SUBJECTS)] for run in each.runs]
    plan = with_repairs(make_plan(sample, method, context.allowed, frames).plan, context.repaired)
    plan = replace(plan, fitted=np.maximum(1, plan.fitted / count), known=context.known)
    with jax.enable_x64(True):
        programs = Programs(plan, analysis.data.frames)
        # Streaming through the devices would cost more than a subject's sums do.
        take = partial(compiled(programs.accumulate), programs.plan.design)
        for done, each in enumerate(own):
            context.report("Judging each subject", done / count)
            sight = programs.look(merge_all(map(take, programs.chunks(each))))
            evidence.append(as_evidence(programs.weigh(sight, method.fdr)))
    return plan, evidence


def _standardised(data: Trajectories, indices: np.ndarray) -> Trajectories:
    runs = [data.runs[index] for index in indices]
    return Trajectories(
        np.split(standardised(np.concatenate(runs)), np.cumsum(lengths(runs))[:-1]), data.names
    )


def _effects(
    analysis: Analysis, graph: Graph, evidence: list[Any], plan: Plan, subject_of_run: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The edges to compare, and ``(subject, source, target)`` effects. No choice here reads the labels."""
    assert graph.probability is not None and graph.lags is not None
    kept, each = np.ix_(*[analysis.reduction.kept] * 2), np.array([one.probability for one in evidence])
    chance = np.maximum(np.maximum(graph.probability, graph.selected)[kept], each.mean(axis=0))
    edges = (chance > CANDIDATE) & (np.argsort(np.argsort(-chance, axis=0), axis=0) < MOST_SOURCES)
    # Effects of opposite signs cancel in all the data, so the surest subject then gives the lag.
    surest = np.take_along_axis(np.array([one.lags for one in evidence]), each.argmax(axis=0)[None], axis=0)[
        0
    ]
    anchors = np.where(graph.probability[kept] > CANDIDATE, graph.lags[kept], surest)
    series = series_for(analysis.data, analysis.context, plan, every_run=True)._replace(subjects=len(each))
    effects, fixed = np.zeros(each.shape), analysis.method.options()["lags"] is not None
    for target in np.flatnonzero(edges.any(axis=0)).tolist():
        windows = windows_of(series, target, edges, anchors, plan.design.rows.lags, fixed)
        effects[:, edges[:, target], target] = subject_effects(series, windows, subject_of_run)
    return edges, effects


def _differences(
    pairs: pd.DataFrame, effects: np.ndarray, covariate: np.ndarray, levels: list[Any], fdr: float
) -> pd.DataFrame:
    slope, error, p = slope_test(effects, covariate)
    means = {
        f"effect in {level}": effects[covariate == code].mean(axis=0) for code, level in enumerate(levels)
    }
    columns = (means or {"effect": effects.mean(axis=0)}) | {"difference" if levels else "slope": slope}
    q = step_up(p)
    table = pairs.assign(**columns, error=error, p=p, q=q, differs=q <= fdr)
    return table.sort_values("p", kind="stable")

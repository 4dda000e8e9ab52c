"""Several inputs as one: runs of the same nodes, or series that share their times."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from sidec_jax.data.columns import Roles
from sidec_jax.data.dates import Time
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, some


def are_series(tables: list[Roles]) -> bool:
    """Whether timed tables have no column in common, or just one column each, over the same period."""
    if len(tables) < 2 or any(table.node is not None or table.run is not None for table in tables):
        return False
    stamps = [table.time.stamps for table in tables if table.time is not None]
    if len(stamps) < len(tables) or max(map(min, stamps)) >= min(map(max, stamps)):
        return False
    names = [name for table in tables for name in table.values]
    return len(set(names)) == len(names) or len(names) == len(tables)


def side_by_side(tables: list[Roles], labels: list[str], as_features: bool) -> Roles:
    """Join tables on their times. If their columns' names clash, the labels name the nodes."""
    times = [table.time for table in tables if table.time is not None]
    if len(times) < len(tables) or any(table.node is not None or table.run is not None for table in tables):
        raise InputError("To be a node, each file needs a time column, and none for trajectories or nodes.")
    for time, label in zip(times, labels, strict=True):
        if not time.stamps.is_unique:
            raise InputError(
                f"{label}: row {time.stamps.duplicated().idxmax()} repeats an earlier row's time."
            )
    parts = [table.values.set_axis(time.stamps) for table, time in zip(tables, times, strict=True)]
    joined, pairs = pd.concat(parts, axis=1).sort_index(), {}
    if as_features or joined.columns.has_duplicates:
        owners = [(label, name) for label, part in zip(labels, parts, strict=True) for name in part]
        pairs = {
            label if len(owners) == len(parts) else f"{label} {name}": (label, name) for label, name in owners
        }
        joined = joined.set_axis(list(pairs) if len(pairs) == len(owners) else joined.columns, axis=1)
    notes = [
        "Each file holds other nodes, matched by time.",
        *chain.from_iterable(table.notes for table in tables),
    ]
    problems = chain.from_iterable(table.problems for table in tables)
    time = Time(pd.Series(joined.index, name=times[0].stamps.name), times[0].kind)
    values = joined.reset_index(drop=True)
    return Roles(
        time, None, None, values, list(dict.fromkeys(notes)), list(dict.fromkeys(problems)), None, pairs
    )


def pooled(parts: list[Trajectories], labels: list[str]) -> Trajectories:
    """Pool runs, matching nodes and features by name."""
    first = parts[0]
    runs: list[np.ndarray] = []
    for part, label in zip(parts, labels, strict=True):
        for what, ours, theirs in [
            ("node", first.names, part.names),
            ("feature", first.feature_names, part.feature_names),
        ]:
            if odd := sorted(set(ours) ^ set(theirs)):
                raise InputError(f"Only one of {labels[0]} and {label} has the {what} {some(odd)}.")
        if first.step and part.step and not np.isclose(first.step, part.step, rtol=0.2, atol=0):
            raise InputError(
                f"{labels[0]} has time steps of {first.step:.4g}, but {label} of {part.step:.4g}."
            )
        if (part.names, part.feature_names) == (first.names, first.feature_names):
            runs += part.runs
        else:
            nodes = pd.Index(part.names).get_indexer(first.names)
            features = (
                pd.Index(part.feature_names).get_indexer(first.feature_names)
                if first.feature_names
                else slice(None)
            )
            runs += [run[:, nodes][..., features] for run in part.runs]
    if any(part.times is not None for part in parts):
        each = (part.times or [(part.step or 1) * np.arange(len(run)) for run in part.runs] for part in parts)
        first = replace(first, times=list(chain.from_iterable(each)), step=None)
    notes = dict.fromkeys(note for part in parts for note in part.notes)
    problems = dict.fromkeys(problem for part in parts for problem in part.problems)
    return (
        first if len(parts) == 1 else replace(first, runs=runs, notes=tuple(notes), problems=tuple(problems))
    )

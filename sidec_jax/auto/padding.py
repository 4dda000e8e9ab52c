"""On the host: constant nodes that fill small data up to one of a few sizes, which share their programs.

A padding node is never observed and has no allowed edge. Whatever counts or averages nodes leaves it out,
so it changes no result.
"""

from dataclasses import replace
from typing import Any

import jax
import numpy as np

from sidec_jax.auto.plan import Plan
from sidec_jax.stats.design import Design

SIZES = (16, 48)
# Beyond these, running a program costs more than compiling it.
MOST_SMALL_COLUMNS, MOST_SMALL_CELLS = 64, 2**18
# Of the chunks of small or scattered data, which then need only one program.
CHUNK_FRAMES = 512


def small_size(frames: int, nodes: int, features: int) -> int | None:
    """The number of nodes to pad to, if the data is small."""
    most = min(MOST_SMALL_COLUMNS, MOST_SMALL_CELLS / frames) / features
    return next((size for size in SIZES if nodes <= size <= most), None)


def grown(values: Any, size: int, *axes: int, fill: float = 0) -> np.ndarray:
    """``values``, with each of those axes filled up to ``size``."""
    shape = [size if axis in axes else length for axis, length in enumerate(values.shape)]
    larger = np.full(shape, fill, values.dtype)
    larger[tuple(map(slice, values.shape))] = values
    return larger


def padded_plan(plan: Plan, size: int) -> Plan:
    lens, columns = plan.design, size * plan.design.rows.origin.shape[1]
    whitening = jax.tree.map(lambda part: grown(part, columns, part.ndim - 1), lens.whitening)
    lens = replace(
        lens,
        rows=_padded_design(lens.rows, size),
        terms=lens.terms and _padded_design(lens.terms, size),
        whitening=whitening and whitening._replace(scale=np.where(whitening.scale == 0, 1, whitening.scale)),
    )
    return replace(
        plan,
        design=lens,
        allowed=grown(plan.allowed, size, 0, 1),
        observed=grown(plan.observed, size, 0),
        terms=None if plan.terms is None else grown(plan.terms, size, 0, fill=-1),
        known=None if plan.known is None else grown(plan.known, size, 0, 1),
    )


def _padded_design(design: Design, size: int) -> Design:
    # A step's size is a mean over all nodes, which the padding dilutes.
    unit = grown(design.weighting.unit * np.sqrt(len(design.origin) / size), size, 0, fill=1)
    return replace(
        design,
        origin=grown(design.origin, size, 0),
        scale=grown(design.scale, size, 0, fill=1),
        weighting=design.weighting._replace(unit=unit),
    )

"""Nodes that cannot be analysed as they stand: constant ones, empty ones, and copies of others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from sidec_jax.compiling import compiled_if_large, with_spare_rows
from sidec_jax.data.runs import derive, stacks
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, some
from sidec_jax.stats.design import AnyArray
from sidec_jax.stats.moments import gram, positive_or_one
from sidec_jax.stats.sampling import sample_runs, scattered_frames
from sidec_jax.stats.weighting import quiet_unit

FEWEST_VALUES = 8
DUPLICATE = 1e-9
DUPLICATE_STEPS = 1e-5


class Census(NamedTuple):
    """Per node: how many frames hold all its features, and whether any feature varies."""

    observed: np.ndarray
    varies: np.ndarray
    frames: int
    complete_frames: int


class Reduction(NamedTuple):
    """How the analysed nodes stand for the user's.

    Attributes:
        kept: The positions of the analysed nodes.
        stand_in: For each node, which analysed node answers for it, or -1.
        slope: Of each node against its stand-in.
    """

    kept: np.ndarray
    stand_in: np.ndarray
    slope: np.ndarray

    @staticmethod
    def none(nodes: int) -> "Reduction":
        """Every node stands for itself."""
        return Reduction(np.arange(nodes), np.arange(nodes), np.ones(nodes))

    def expand(self, matrix: np.ndarray, fill: np.ndarray) -> np.ndarray:
        """Give a copy its original's edges, and ``fill`` to pairs that were not analysed."""
        return np.where(self._analysed(), matrix[..., self.stand_in[:, None], self.stand_in], fill)

    def contract(self, allowed: np.ndarray) -> np.ndarray:
        sources, targets = np.nonzero(allowed & self._analysed())
        result = np.zeros((len(self.kept),) * 2, bool)
        result[self.stand_in[sources], self.stand_in[targets]] = True
        return result

    def _analysed(self) -> np.ndarray:
        return np.outer(self.stand_in >= 0, self.stand_in >= 0) & (self.stand_in[:, None] != self.stand_in)


def census(runs: Sequence[np.ndarray]) -> Census:
    """``frames`` leaves out gaps, in which nothing was observed."""
    observed, frames, complete = np.zeros(runs[0].shape[1], int), 0, 0
    low, high = np.full((2, *runs[0].shape[1:]), np.nan)
    for stack in stacks(runs):
        run = stack.reshape(-1, *low.shape)
        # NumPy reduces a short last axis slowly.
        seen = ~reduce(np.logical_or, np.isnan(run).transpose(2, 0, 1))
        observed += seen.sum(axis=0)
        frames, complete = frames + int(seen.any(axis=1).sum()), complete + int(seen.all(axis=1).sum())
        low, high = np.fmin(low, np.fmin.reduce(run)), np.fmax(high, np.fmax.reduce(run))
    return Census(observed, (high - low > 8 * np.spacing(np.abs(high))).any(axis=1), frames, complete)


def reduce_nodes(data: Trajectories) -> tuple[Trajectories, Reduction]:
    """Leave out the nodes that say nothing, and keep one of each set of copies. ``problems`` names them."""
    counts = census(data.runs)
    if counts.frames < FEWEST_VALUES:
        raise InputError(
            f"Too few rows: the data has {counts.frames} frames, and {FEWEST_VALUES} is the least."
        )
    names, empty = np.array(data.names, object), counts.observed < FEWEST_VALUES
    problems = [
        f"Left out as {what}: {some(names[which], most=50)}."
        for what, which in [("nearly empty", empty), ("constant", ~empty & ~counts.varies)]
        if which.any()
    ]
    usable = np.flatnonzero(~empty & counts.varies)
    group, slope = _copies(data, usable)
    for label in np.flatnonzero(np.bincount(group) > 1):
        copies = some(names[usable[group == label]], most=50)
        problems.append(
            f"{copies} are duplicates up to units. Nothing can tell them apart, so they share their edges."
        )
    first = np.unique(group, return_index=True)[1]
    if len(first) < 2:
        raise InputError(" ".join(["A graph needs at least two distinct nodes that vary.", *problems]))
    stand_in, slopes = np.full(data.nodes, -1), np.ones(data.nodes)
    stand_in[usable], slopes[usable] = group, slope
    kept = usable[first]
    runs = data.runs if len(kept) == data.nodes else derive(data.runs, lambda run: run[:, kept])
    reduced = replace(data, runs=runs, names=tuple(names[kept]), problems=(*data.problems, *problems))
    return reduced, Reduction(kept, stand_in, slopes)


def _copies(data: Trajectories, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Label the nodes so that affine copies share a label; also each node's slope against its first."""
    if not nodes.size:
        return nodes, nodes
    frames = scattered_frames(data.runs)[:, nodes]
    similarity = _similarity(frames)
    same = np.abs(similarity) > 1 - DUPLICATE
    suspects = np.flatnonzero(same.sum(axis=1) > 1)
    if suspects.size:
        sample = [run[:, nodes[suspects]] for run in sample_runs(data.runs)]
        steps = np.concatenate([np.diff(run, axis=0) for run in sample])
        # Growth or one wild row can make all nodes look alike, so suspects must match in small steps too.
        logarithmic = np.nan_to_num(np.arcsinh(steps / quiet_unit(np.abs(steps), np.abs(steps) > 0)))
        products = np.einsum("taf,tbf->ab", logarithmic, logarithmic, optimize=True) / len(steps)
        distance = np.diag(products)[:, None] + np.diag(products) - 2 * np.abs(products)
        same[np.ix_(suspects, suspects)] &= distance < DUPLICATE_STEPS
        # Growth can be so fast that only the runs' first frames tell nodes apart.
        starts = _similarity(np.stack([run[0] for run in sample]))
        telling = np.outer(np.diag(starts), np.diag(starts)) > 0.5
        same[np.ix_(suspects, suspects)] &= ~telling | (np.abs(starts) > 1 - DUPLICATE_STEPS)
    group = connected_components(same, directed=False)[1]
    first, slope = np.unique(group, return_index=True)[1][group], np.ones(len(nodes))
    for copy in np.flatnonzero(first != np.arange(len(nodes))):
        own, original = (np.nanstd(frames[:, each], axis=0).sum() for each in (copy, first[copy]))
        slope[copy] = np.copysign(own / original, similarity[first[copy], copy])
    return group, slope


def _similarity(frames: np.ndarray) -> np.ndarray:
    """The correlation between nodes, averaged over features."""
    return _correlation(with_spare_rows(frames, np.nan))


@compiled_if_large
def _correlation(frames: AnyArray) -> AnyArray:
    xp = frames.__array_namespace__()
    seen = ~xp.isnan(frames)
    centred = xp.where(seen, frames - xp.nansum(frames, axis=0) / xp.maximum(seen.sum(axis=0), 1), 0)
    centred /= positive_or_one(xp.abs(centred).max(axis=0))
    centred /= positive_or_one(xp.linalg.norm(centred, axis=0))
    flat = centred.mT.reshape(-1, frames.shape[1])
    return gram(flat / positive_or_one(xp.linalg.norm(flat, axis=0)))

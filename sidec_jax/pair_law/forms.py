"""A form says which features a law moves, and between which features it measures distance."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.stats.transforms import ranks

GEOMETRIES = ("flat", "angle", "loop")
FLAT, ANGLE, LOOP = range(3)
MOST_DIMENSIONS = 3


class Form(NamedTuple):
    """Its fields are arrays, so that all forms of one dimension share a compiled program.

    Attributes:
        target: The features that the law moves.
        space: As many features, between which distance is measured.
        order: Which time derivative of the target the law gives: 0, 1 or 2.
        geometry: An index into ``GEOMETRIES``. An angle is in radians. A loop is a feature that goes up and
            down with a hidden phase, as its sine does.
        aligns: Whether a source pulls towards its own target values, and not towards its place.
        smoothing: If the target is the rate of the space: how much of its weight a frame passes on to the
            next, when noisy places are averaged along the path that the rates give.
    """

    target: Any
    space: Any
    order: Any
    geometry: Any = FLAT
    aligns: Any = False
    smoothing: Any = 0.0

    def as_arrays(self) -> "Form":
        return Form(*map(np.asarray, self))

    def describe(self, names: Sequence[str]) -> str:
        target, space = (", ".join(names[place] for place in block) for block in (self.target, self.space))
        what = ("", "the rate of change of ", "the acceleration of ")[self.order]
        by = (
            f"distance in ({space})",
            f"difference in the angle {space}",
            f"difference in the phase of {space}",
        )
        way = ", towards the source's own values" if self.aligns else ""
        return f"Sources set {what}({target}) by their {by[self.geometry]}{way}."


def candidate_forms(values: np.ndarray) -> list[Form]:
    """For ``(window, time, node, feature)`` values.

    A block holds neighbours among the features that move, or every other one, as in x, vx, y, vy. It does
    not mix a feature with its rate of change, which would count the same evidence twice.
    """
    features, rates = np.flatnonzero(np.ptp(values, axis=1).any(axis=(0, 1))).tolist(), _rates(values)
    blocks = {
        tuple(features[first::stride][:size])
        for first, stride, size in product(range(len(features)), (1, 2), range(1, MOST_DIMENSIONS + 1))
    }
    alike = sorted(block for block in blocks if len(set(rates[list(block)])) == 1)
    forms = (form for pair in product(alike, repeat=2) for form in _forms_of(*pair))
    return [form.as_arrays() for form in forms if not (form.order == 2 and rates[form.target[0]])]


def _rates(values: np.ndarray) -> np.ndarray:
    """Whether each feature adds up, over a few frames, to the change of another."""
    span = min(8, values.shape[1] - 1)
    added, changed = np.trapezoid(values[:, : span + 1], axis=1), values[:, span] - values[:, 0]
    added, changed = (ranks(each.reshape(-1, each.shape[-1])) - 0.5 for each in (added, changed))
    agree = added.T @ changed > 0.9 * np.outer(*(np.linalg.norm(each, axis=0) for each in (added, changed)))
    return (agree & ~np.eye(len(agree), dtype=bool)).any(axis=1)


def _forms_of(target: tuple[int, ...], space: tuple[int, ...]) -> Iterator[Form]:
    single = len(space) == 1
    if target == space:
        yield from (Form(target, space, *rest) for rest in product((1, 2), (FLAT, ANGLE)[: 1 + single]))
    elif len(target) == len(space) and not set(target) & set(space):
        yield from (
            Form(target, space, *rest) for rest in product((0, 1), (FLAT, ANGLE, LOOP)[: 1 + 2 * single])
        )
        yield Form(target, space, 1, aligns=True)


def wrapped(angles: Array) -> Array:
    return angles - 2 * jnp.pi * jnp.round(angles / (2 * jnp.pi))


def others(nodes: int) -> np.ndarray:
    """``(slot, target)``: each target's sources, which are all nodes but itself."""
    return (np.arange(nodes) + np.arange(1, nodes)[:, None]) % nodes


def separations(form: Form, states: Array, sources: Array) -> tuple[Array, Array]:
    """Distances ``(..., slot, target)``, and the vectors along which sources pull, with a last axis more.

    Both arguments are ``(..., node, feature)``, with a loop's feature replaced by its phase.
    """

    def gaps(block: Array) -> Array:
        return sources[..., block][..., others(states.shape[-2]), :] - states[..., None, :, :][..., block]

    gap = jnp.where(form.geometry == FLAT, gaps(form.space), wrapped(gaps(form.space)))
    distance = jnp.sqrt(jnp.sum(gap**2, axis=-1) + jnp.finfo(gap.dtype).tiny ** 0.25)
    return distance, jnp.where(form.aligns, gaps(form.target), gap / distance[..., None])

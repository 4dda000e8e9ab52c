"""Runs in which some nodes were set from outside. Such a node is still a source there, but no target."""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.auto.sums import Sums
from sidec_jax.auto.views import Sight
from sidec_jax.stats.moments import merge_all


def views_without_perturbed(
    look: Callable[[Sums], Sight], sums: Sequence[Sums], perturbed: np.ndarray
) -> Sight:
    """Each target's views from the groups of runs that leave it alone. ``perturbed`` is ``(group, node)``."""
    sight = look(merge_all(sums))
    for groups in np.unique(perturbed, axis=1).T:
        if groups.any() and not groups.all():
            own = look(merge_all((each for each, left in zip(sums, groups, strict=True) if not left)))
            sight = _for_targets((groups == perturbed.T).all(axis=1), own, sight)
    return sight


@jax.jit
def _for_targets(targets: Array, own: Sight, others: Sight) -> Sight:
    return jax.tree.map(lambda new, old: jnp.where(targets, new, old) if new.ndim else old, own, others)

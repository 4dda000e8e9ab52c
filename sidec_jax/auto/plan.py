"""What ``auto`` decides before it reads the data in full, and what a user can decide for it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import numpy as np

from sidec_jax.host.errors import InputError, check_count
from sidec_jax.stats.design import AnyArray, Design


@dataclass(frozen=True)
class Choices:
    """Overrides. Each ``None`` is decided from the data. See ``sidec_jax.infer``."""

    lags: int | None = None
    conditioning: str | None = None
    nonlinear: bool | None = None
    same_step: bool | None = None
    pairwise: float | None = None
    hubs: bool | None = None
    weight_rows: bool | None = None
    detrend: bool | None = None
    despike: bool | None = None
    floor: bool | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.generic):  # NumPy's False is not Python's
                object.__setattr__(self, name, value.item())
        if self.lags is not None:
            check_count("lags", self.lags, 1)
        if self.conditioning not in (None, "dense", "sparse"):
            raise InputError(f"conditioning must be 'dense' or 'sparse', not {self.conditioning!r}.")
        if self.pairwise is not None and not 0 <= self.pairwise <= 1:
            raise InputError(f"pairwise must be a share between 0 and 1, not {self.pairwise!r}.")


class SameStep(NamedTuple):
    """Which pairs may be linked within a step, and the log odds that the link runs source to target."""

    pairs: AnyArray
    orientation: AnyArray


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Plan:
    """Everything that the pure core needs besides the data. A part that is ``None`` is switched off.

    Attributes:
        design: How frames become rows.
        sets: Each target's conditioning nodes, ``(target, slot)``, padded with -1; ``None`` for all.
        terms: Each target's rows of ``design.products``, ``(target, slot)``, padded with -1.
        pairwise: The share of the ranking that comes from the pairwise test.
        same_step: The use of dependence within a step.
        hubs: Whether sources with many strong edges are favoured where evidence is weak.
        allowed: The edges that may exist, ``[source, target]``.
        observed: The share of each node's values that were measured, not imputed.
        fitted: How many offset, trend and cycle parameters were fitted to each series; at least 1.
    """

    design: Design
    sets: AnyArray | None
    terms: AnyArray
    pairwise: AnyArray | None
    same_step: SameStep | None
    hubs: bool = field(metadata={"static": True})
    allowed: AnyArray
    observed: AnyArray
    fitted: AnyArray

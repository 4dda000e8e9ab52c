"""What ``auto`` decides before it reads the data in full, and what a user can decide for it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax

from sidec_jax.host.errors import InputError, check_count
from sidec_jax.stats.design import AnyArray, Design

STATIC = {"static": True}


@dataclass(frozen=True)
class Choices:
    """Overrides. Each ``None`` is decided from the data.

    Attributes:
        lags: How many past frames to use. No longer delay is then searched for.
        conditioning: "dense" to condition the test on all nodes, or "sparse" on a few per target.
        nonlinear: Whether to look for squares and products.
        same_step: Whether to use dependence within one step.
        weight_rows: Whether to weight down unusually large steps.
        detrend: Whether to remove run offsets, trends and cycles.
        despike: Whether to treat isolated wild values as missing.
        floor: Whether to keep residual variances above 1% of the increments'.
    """

    lags: int | None = None
    conditioning: str | None = None
    nonlinear: bool | None = None
    same_step: bool | None = None
    weight_rows: bool | None = None
    detrend: bool | None = None
    despike: bool | None = None
    floor: bool | None = None

    def __post_init__(self) -> None:
        for name in ("nonlinear", "same_step", "weight_rows", "detrend", "despike", "floor"):
            if (value := getattr(self, name)) is not None:
                if value not in (True, False):
                    raise InputError(f"{name} must be true or false, not {value!r}.")
                object.__setattr__(self, name, bool(value))
        if self.lags is not None:
            check_count("lags", self.lags, 1)
        if self.conditioning not in (None, "dense", "sparse"):
            raise InputError(f"conditioning must be 'dense' or 'sparse', not {self.conditioning!r}.")


class Whitening(NamedTuple):
    """How a column becomes its *level*, of unit variance, and its *surprise*, which its own past leaves.

    Attributes:
        origin: ``(column,)``, like the others but ``taps``. The level is ``(value - origin) / scale``.
        scale: Negative where that makes the column's bursts point upwards.
        taps: ``(lag, column)``: the surprise's weights on the level at lags 0 and up.
        drift: What is then subtracted, to centre it.
        square_mean: The mean of the level's square.
        square_slope: The part of that square which is linear in the level.
    """

    origin: AnyArray
    scale: AnyArray
    taps: AnyArray
    drift: AnyArray
    square_mean: AnyArray
    square_slope: AnyArray


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Lens:
    """Which sums to take of the data. A part that is ``None`` is left out.

    Attributes:
        rows: The lagged rows, whose moments every linear view reads.
        terms: Rows of one lag, with the squares and products that some target needs.
        whitening: For the sums of surprises, which go beyond second moments.
        delays: The longest delay at which surprises are compared, or 0.
        dtype: Of the surprises and the judge, which need less precision than moments. By default the data's.
    """

    rows: Design
    terms: Design | None = None
    whitening: Whitening | None = None
    delays: int = field(default=0, metadata=STATIC)
    dtype: Any = field(default=None, metadata=STATIC)

    @property
    def reach(self) -> int:
        """How many earlier frames the sums of one frame read."""
        lags = self.rows.lags
        return lags if self.whitening is None else len(self.whitening.taps) - 1 + max(lags, self.delays)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Plan:
    """Everything that the pure core needs besides the data.

    Attributes:
        design: Which sums to take.
        allowed: The edges that may exist, ``[source, target]``.
        observed: The share of each node's values that were measured, not imputed; 0 for padding.
        fitted: How many offset, trend and cycle parameters were fitted to each series; at least 1.
        terms: Each target's rows of ``design.terms.products``, ``(target, slot)``, padded with -1.
        known: The edges that are known to exist, if any.
        dense: Whether the conditional test is given every node, and not a few per target.
        broad: Whether there is memory for the linear views beyond that test.
        same_step: Whether dependence within a step is used.
        nonlinear: Whether even couplings are looked for.
    """

    design: Lens
    allowed: AnyArray
    observed: AnyArray
    fitted: AnyArray = 1.0
    terms: AnyArray | None = None
    known: AnyArray | None = None
    dense: bool = field(default=True, metadata=STATIC)
    broad: bool = field(default=True, metadata=STATIC)
    same_step: bool = field(default=True, metadata=STATIC)
    nonlinear: bool = field(default=True, metadata=STATIC)

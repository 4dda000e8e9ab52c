"""What a user can decide for ``notears``, ``dynotears`` and ``time-varying``."""

import math
from dataclasses import dataclass
from numbers import Real

from sidec_jax.dag.acyclicity import CONSTRAINTS
from sidec_jax.dag.smoothness import DISTANCES, Distance
from sidec_jax.host.errors import InputError, check_count


@dataclass(frozen=True)
class DagSettings:
    """Each ``None`` is decided from the data. The last four apply to ``time-varying`` alone.

    Attributes:
        penalty: The weight of the edges' L1 norm, in the data's squared units.
        lagged_penalty: The same for lagged edges, if it is to differ.
        constraint: "trace-exp" (NOTEARS) or "log-det" (DAGMA).
        standardise: Whether to scale each variable to variance 1 first.
        threshold: Select weights of at least this size, instead of by an information criterion.
        smoothing: The weight of the distance between consecutive graphs.
        distance: "squared" for drift, "l1" for jumps, or a differentiable function of two matrices.
            It is "squared" if only ``smoothing`` is given.
        window: How many consecutive frames share a graph.
        max_offset: How far a trial's clock may be shifted, in frames. By default a sixth of its length.
    """

    penalty: float | None = None
    lagged_penalty: float | None = None
    constraint: str = "trace-exp"
    standardise: bool = False
    threshold: float | None = None
    smoothing: float | None = None
    distance: Distance | None = None
    window: int = 1
    max_offset: int | None = None

    def __post_init__(self) -> None:
        for name in ("penalty", "lagged_penalty", "threshold", "smoothing"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise InputError(f"{name} must be a finite number, at least 0, not {value!r}.")
        check_count("window", self.window, 1)
        check_count("max_offset", self.max_offset or 0)
        if self.constraint not in CONSTRAINTS:
            raise InputError(f"constraint must be {' or '.join(CONSTRAINTS)}, not {self.constraint!r}.")
        if not callable(self.distance) and self.distance not in (None, *DISTANCES):
            raise InputError(f"distance must be {', '.join(DISTANCES)} or a function, not {self.distance!r}.")


DEFAULT_DAG = DagSettings()

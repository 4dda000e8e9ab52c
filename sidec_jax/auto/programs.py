"""On the host: the pure core, compiled for one plan."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from sidec_jax.auto.evidence import Weighed, read_views, weigh_views
from sidec_jax.auto.padding import CHUNK_FRAMES, MOST_SMALL_COLUMNS, grown, padded_plan, small_size
from sidec_jax.auto.plan import Plan
from sidec_jax.auto.sums import Sums, accumulate_continued
from sidec_jax.auto.views import Sight, take_views
from sidec_jax.auto.views.linear import linear_views
from sidec_jax.auto.views.surprises import surprise_views
from sidec_jax.compiling import Jit, compiled, on_device, rehearse, stored
from sidec_jax.data.trajectories import Trajectories

# These are long programs with little work, so optimising them pays only for wider data than the others.
MOST_LIGHT_COLUMNS: dict[Any, int] = {linear_views: 128, surprise_views: 512, read_views: 256}


class Programs:
    """Small data is padded on the way in, and the result is cut back to its nodes."""

    accumulate = staticmethod(stored(accumulate_continued))

    def __init__(self, plan: Plan, frames: int) -> None:
        self.nodes, features = plan.design.rows.origin.shape
        size = small_size(frames, self.nodes, features)
        self.small, self.size = size is not None, size or self.nodes
        self.plan = on_device(padded_plan(plan, self.size) if self.size > self.nodes else plan)
        self._jit = _for_plan(compiled, self.plan)

    def chunks(self, data: Trajectories, short: bool = False) -> Iterator[np.ndarray]:
        """For ``accumulate`` with this plan's design."""
        chunks = data.chunks(self.plan.design.reach, CHUNK_FRAMES if short or self.small else None)
        return (grown(chunk, self.size, 2) for chunk in chunks) if self.small else chunks

    def look(self, sums: Sums) -> Sight:
        sums = on_device(sums)
        rehearse(_look_and_weigh, self.plan, sums)
        return take_views(self.plan, sums, self._jit)

    def weigh(self, sight: Sight, fdr: float) -> Weighed:
        weighed: Any = jax.device_get(weigh_views(self.plan, sight, fdr, jit=self._jit))
        return jax.tree.map(
            lambda part: part[: self.nodes, : self.nodes] if part.ndim == 2 else part, weighed
        )


def _for_plan(jit: Jit, plan: Plan) -> Jit:
    """A program's work depends on the plan's width alone, however many rows were summed."""
    nodes, features = plan.design.rows.origin.shape

    def for_function(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
        most = MOST_LIGHT_COLUMNS.get(function, MOST_SMALL_COLUMNS)
        return jit(stored(function), "light" if nodes * features <= most else "usual", **options)

    return for_function


def _look_and_weigh(jit: Jit, plan: Plan, sums: Sums) -> None:
    jit = _for_plan(jit, plan)
    weigh_views(plan, take_views(plan, sums, jit), 0.05, jit=jit)

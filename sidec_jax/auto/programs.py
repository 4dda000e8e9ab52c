"""On the host: the pure core, compiled for one plan."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import numpy as np

from sidec_jax.auto.evidence import Weighed, weigh_views
from sidec_jax.auto.padding import CHUNK_FRAMES, grown, padded_plan, small_size
from sidec_jax.auto.plan import Plan
from sidec_jax.auto.sums import Sums
from sidec_jax.auto.views import Sight, take_views
from sidec_jax.compiling import compiled
from sidec_jax.data.trajectories import Trajectories


class Programs:
    """Small data is padded on the way in, and the result is cut back to its nodes."""

    def __init__(self, plan: Plan, frames: int) -> None:
        self.nodes, features = plan.design.rows.origin.shape
        size = small_size(frames, self.nodes, features)
        self.small, self.size = size is not None, size or self.nodes
        self.plan = jax.device_put(padded_plan(plan, self.size))
        self._jit = partial(compiled, small=self.small)

    def chunks(self, data: Trajectories, short: bool = False) -> Iterator[np.ndarray]:
        """For ``accumulate_continued`` with this plan's design."""
        chunks = data.chunks(self.plan.design.reach, CHUNK_FRAMES if short or self.small else None)
        return (grown(chunk, self.size, 2) for chunk in chunks) if self.small else chunks

    def look(self, sums: Sums) -> Sight:
        return take_views(self.plan, sums, self._jit)

    def weigh(self, sight: Sight, fdr: float) -> Weighed:
        weighed: Any = jax.device_get(weigh_views(self.plan, sight, fdr, jit=self._jit))
        return jax.tree.map(
            lambda part: part[: self.nodes, : self.nodes] if part.ndim == 2 else part, weighed
        )

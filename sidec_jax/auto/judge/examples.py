"""On the host: the judge's examples. Each is a simulated system, seen exactly as ``infer`` would see it."""

import warnings
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sidec_jax.auto.judge.inputs import NAMES, Stacked, padded, stack
from sidec_jax.auto.judge.sources import Source
from sidec_jax.auto.padding import CHUNK_FRAMES
from sidec_jax.auto.plan import Choices
from sidec_jax.auto.planner import make_plan, repairs_for, with_repairs
from sidec_jax.auto.sums import accumulate_continued
from sidec_jax.auto.views import take_views
from sidec_jax.auto.views.names import OF_PAIRS
from sidec_jax.cleaning.nodes import census
from sidec_jax.cleaning.repair import repair
from sidec_jax.data.loading import load
from sidec_jax.host.errors import InputError
from sidec_jax.stats.moments import merge_all


class Example(NamedTuple):
    views: Stacked
    graph: Any
    limits: Any


def examples(source: Source, count: int, seed: Any) -> list[Example]:
    """A system that ``infer`` would refuse, or take nodes out of, is passed over."""
    rng, found = np.random.default_rng(seed), list[Example]()
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for values, graph, limits in source.draw(rng, source.size):
            if (views := _views(rng, _cropped(rng, values))) is not None:
                if source.lacks:
                    views = jax.device_get(views.without(jnp.asarray(np.isin(NAMES, source.lacks))))
                found.append(Example(views, graph & ~np.eye(len(graph), dtype=bool), limits))
            if len(found) >= count:
                break
    return found


def _cropped(rng: np.random.Generator, values: np.ndarray) -> np.ndarray:
    """Few sizes are compiled, and all those between come from cutting them."""
    runs, frames = values.shape[:2]
    kept_runs, kept_frames = (
        runs * max(1 / runs, 0.06) ** rng.random(),
        frames * max(4 / frames, 0.25 if frames > 60 else 0.5) ** rng.random(),
    )
    return np.asarray(values[: round(kept_runs), : round(kept_frames)], float)


def _views(rng: np.random.Generator, values: np.ndarray) -> Stacked | None:
    # Users set the lags, and wide data gets few.
    choices = Choices(lags=int(rng.choice([1, 2])) if rng.random() < 0.12 else None)
    try:
        data = load(values)
        if not census(data.runs).varies.all():
            return None
        data, repaired = repair(data, repairs_for(choices))
        plan = with_repairs(make_plan(data.runs, choices).plan, repaired)
    except InputError:
        return None
    with jax.enable_x64(True):
        chunks = data.chunks(plan.design.reach, CHUNK_FRAMES)
        sums = merge_all(accumulate_continued(plan.design, chunk) for chunk in chunks)
        views = jax.device_get(_stack(take_views(plan, sums).views))
    return views if all(np.isfinite(part).all() for part in views) else None


@jax.jit
def _stack(views: Any) -> Stacked:
    stacked = stack(views, np.float32)
    return stacked._replace(pairs=padded(stacked.pairs, len(OF_PAIRS)).astype(np.float16))

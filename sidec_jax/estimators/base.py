"""What every method takes and returns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sidec_jax.auto.plan import Choices
from sidec_jax.dag.settings import DagSettings
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.devices import my_share, stream_moments
from sidec_jax.pcor.moments import Moments
from sidec_jax.relational.settings import RelationalSettings
from sidec_jax.terminal import Report
from sidec_jax.vde.settings import VdeSettings


@dataclass(frozen=True)
class Request:
    """The arguments of ``infer`` that a method may read. ``allowed`` is ``[source, target]``."""

    seed: int
    fdr: float
    min_effect: float
    allowed: np.ndarray
    choices: Choices
    vde: VdeSettings
    kernel: str
    dag: DagSettings
    relational: RelationalSettings
    model: Any
    checkpoints: Any
    across_hosts: bool
    report: Report

    def moments(self, function: Callable[..., Moments], chunks: Iterable[Any], *arguments: Any) -> Moments:
        """Every host has all the data, and takes its share of the chunks. An empty one keeps it in step."""
        if self.across_hosts:
            first = next(chunks := iter(chunks))
            chunks = chain([np.nan * np.asarray(first)], my_share(chain([first], chunks)))
        return stream_moments(function, chunks, *arguments, across_hosts=self.across_hosts)


class Prepared(NamedTuple):
    """A method with all its data-dependent choices made.

    Attributes:
        data: What to apply it to: the input after any repairs.
        apply: From such data, or a resampling of it, to a ``Graph``'s matrices by name.
        reach: How many steps back a row looks.
        settings: What to record with the result.
        model: What was trained, if it is of use for other data.
    """

    data: Trajectories
    apply: Callable[[Trajectories], Mapping[str, Any]]
    reach: int
    settings: dict[str, Any]
    model: Any = None

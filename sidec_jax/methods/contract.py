"""What a method is: its options, its traits, and one function that prepares it on data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sidec_jax.cleaning.nodes import Reduction
from sidec_jax.cleaning.repair import Repaired, Repairs
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.devices import my_share, stream_moments
from sidec_jax.host.errors import InputError
from sidec_jax.results.evidence import Evidence
from sidec_jax.terminal import Report
from sidec_jax.vde.settings import VdeSettings


@dataclass(frozen=True)
class Traits:
    """What ``infer`` must know of a method.

    Attributes:
        directed: Whether it can tell an edge from its reverse.
        p_values: Whether it gives p and q.
        resamplable: Whether ``Prepared.apply`` takes other runs of the same nodes, as the bootstrap needs.
        repairs: What is done to the data first.
        distinct_nodes: Whether constant, nearly empty and duplicate nodes are taken out first.
        trains: Whether it trains a network, and so can use ``Context.checkpoints``.
        per_trajectory: Whether each trajectory gets a graph of its own.
        uses_knowledge: Whether it reads ``Context.known`` and ``Context.perturbed``.
        across_hosts: Whether its work goes through ``Context.moments``, which hosts can share.
    """

    directed: bool = True
    p_values: bool = False
    resamplable: bool = True
    repairs: Repairs = field(default_factory=Repairs)
    distinct_nodes: bool = True
    trains: bool = False
    across_hosts: bool = False
    per_trajectory: bool = False
    uses_knowledge: bool = False


@dataclass(frozen=True)
class Context:
    """What every method is told, whatever its options.

    Attributes:
        seed: The source of all its randomness.
        allowed: The edges that may exist, ``[source, target]``.
        repaired: What the repairs found.
        checkpoints: A folder in which to save and resume training.
        across_hosts: Whether every host of the job is making the same call.
        report: Takes the current activity and, if known, the share of it that is done.
        names: All the user's nodes.
        reduction: How the analysed nodes stand for those.
        known: The edges that are known to exist, if any.
        perturbed: ``(run, node)``: where a node was set from outside, if anywhere.
    """

    seed: int
    allowed: np.ndarray
    repaired: Repaired
    checkpoints: Path | None
    across_hosts: bool
    report: Report
    names: tuple[str, ...]
    reduction: Reduction
    known: np.ndarray | None = None
    perturbed: np.ndarray | None = None

    def moments(self, function: Callable[..., Any], chunks: Iterable[Any], *arguments: Any) -> Any:
        """``stream_moments``, shared among the hosts if asked. An empty chunk keeps an idle one in step."""
        if self.across_hosts:
            first = next(chunks := iter(chunks))
            chunks = chain([np.nan * np.asarray(first)], my_share(chain([first], chunks)))
        return stream_moments(function, chunks, *arguments, across_hosts=self.across_hosts)


class Prepared(NamedTuple):
    """A method with all its data-dependent choices made.

    Attributes:
        apply: From the data, or a resampling of it, to the evidence.
        reach: How many steps back a row looks.
        settings: What to record with the result, as JSON values.
        problems: What the user should be warned of.
        model: What was trained, if it is of use for other data. It has a ``file`` name and ``save(path)``.
        follow_up: Adds to the evidence of the data itself. Resamplings and sweeps do without it.
    """

    apply: Callable[[Trajectories], Evidence]
    reach: int = 1
    settings: Mapping[str, Any] = MappingProxyType({})
    problems: Sequence[str] = ()
    model: Any = None
    follow_up: Callable[[Evidence], Evidence] | None = None


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A frozen dataclass whose fields are its options.

    Attributes:
        encoder: Replaces each node's features before anything else: the settings of a VDE to train, or a
            function that maps ``(..., node, feature)`` to ``(..., node, latent)`` one frame at a time.
    """

    encoder: VdeSettings | Callable[[Any], Any] | None = None

    name: ClassVar[str] = "custom"
    traits: ClassVar[Traits] = Traits()
    # Fields of its settings objects that only related methods read.
    unread: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        """Make every choice that depends on the data. This runs on the host, with float64 enabled."""

    def prepare_all(self, datasets: Sequence[Trajectories], contexts: Sequence[Context]) -> list[Prepared]:
        """``prepare`` for each seed of a sweep. Override it to put their work under one ``vmap``."""
        return [self.prepare(data, context) for data, context in zip(datasets, contexts, strict=True)]

    def repairs(self) -> Repairs:
        """Override this if an option changes the repairs."""
        return self.traits.repairs

    def options(self) -> dict[str, Any]:
        """Every option's value. A field of a settings object goes by its path, as in ``dag.penalty``."""
        found = {}
        for each in fields(self):
            found[each.name] = value = getattr(self, each.name)
            if is_dataclass(each.default):
                inner = {name: part for name, part in vars(value).items() if name not in self.unread}
                found |= {f"{each.name}.{name}": part for name, part in inner.items()}
        return found

    def __post_init__(self) -> None:
        if not (self.encoder is None or isinstance(self.encoder, VdeSettings) or callable(self.encoder)):
            raise InputError(f"encoder must be VdeSettings or a function, not {self.encoder!r}.")
        for each in fields(self):
            value = getattr(self, each.name)
            if isinstance(value, np.generic):  # NumPy's False is not Python's
                object.__setattr__(self, each.name, value.item())
            if is_dataclass(each.default) and not isinstance(value, kind := type(each.default)):
                raise InputError(f"{each.name} must be {kind.__name__}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class WithErrorRate(Method):
    """A method that selects edges at a stated error rate.

    Attributes:
        fdr: The false discovery rate: the share of the selected edges that may be false.
    """

    fdr: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.fdr, float) or not 0 < self.fdr < 1:
            raise InputError(f"fdr must lie between 0 and 1, not {self.fdr!r}.")


def given_model(model: Any, kind: Any, with_settings: bool) -> Any:
    """The option ``model`` as an instance of ``kind``, read from its file if need be."""
    if with_settings:
        raise InputError("A trained model brings its own settings, so give either the model or settings.")
    if isinstance(model, str | PathLike):
        return kind.load(model)
    if not isinstance(model, kind):
        raise InputError(f"model must be a {kind.__name__} or a path, not {type(model).__name__}.")
    return model

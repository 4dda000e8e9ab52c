"""SIDEC and the paper's baselines on the host: correlations of raw features or of a VDE's latents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from sidec_jax.compiling import Work, compiled
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError
from sidec_jax.methods.contract import Context, Prepared, Traits, WithErrorRate, given_model
from sidec_jax.pcor.pairs import (
    PairEvidence,
    channel_correlations,
    channel_moments,
    distance_evidence,
    pair_evidence,
)
from sidec_jax.pcor.shifted import KERNELS
from sidec_jax.results.evidence import Evidence
from sidec_jax.stats.lagged import complete_rows
from sidec_jax.stats.persistence import rows_per_independent_row
from sidec_jax.stats.sampling import sample_runs
from sidec_jax.vde.settings import DEFAULT_VDE, VdeSettings

SPARE_ROWS = 3
MOST_LOW_ORDER_NODES = 400
DISTANCE_FRAMES, MOST_RANKED = 2000, 2**24
# Whole runs are taken until about this many frames show the autocorrelations.
PERSISTENCE_FRAMES = 4096
SYMMETRIC = Traits(directed=False, p_values=True, across_hosts=True)

_moments = cache(lambda lag: partial(channel_moments, lag=lag))
_distance = compiled(distance_evidence)


@dataclass(frozen=True, kw_only=True)
class Pcor(WithErrorRate):
    """Partial correlation within a frame, given all other nodes. The other correlations vary this."""

    name = "pcor"
    traits = SYMMETRIC
    # The most nodes that one correlation involves, and the frames between source and target.
    involved: ClassVar[float] = np.inf
    shift: ClassVar[int] = 0
    # Up to these, optimising its programs would take longer than running them.
    most_light_nodes: ClassVar[int] = 128

    @property
    def kind(self) -> str:
        """A key of ``CORRELATIONS``."""
        return self.name

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        return self.correlate(data, context, np.asarray)

    def correlate(self, data: Trajectories, context: Context, channels: Callable[[Any], Any]) -> Prepared:
        """``channels`` maps a chunk's features to what is correlated."""
        involved = int(min(data.nodes, self.involved))
        _require_rows(complete_rows(data.runs, self.shift), involved)

        sample = sample_runs(data.runs)
        sample = sample[:: max(1, sum(map(len, sample)) // PERSISTENCE_FRAMES)]
        encoded = np.asarray(channels(np.concatenate(sample)[None]))[0]
        inflation = rows_per_independent_row(np.split(encoded, np.cumsum(list(map(len, sample)))[:-1]))

        def apply(data: Trajectories) -> Evidence:
            moments = context.moments(_moments(self.shift), map(channels, data.chunks(self.shift)))
            dof = np.maximum((float(moments.rows.min()) - involved + 2) / inflation - 2, 1)
            work: Work = "light" if data.nodes <= self.most_light_nodes else "usual"
            correlations = compiled(channel_correlations, work, static_argnames="kind")(moments, self.kind)
            found = compiled(pair_evidence, work)(correlations, dof, context.allowed, self.fdr)
            return _with_timing(found, self.shift)

        return Prepared(apply, self.shift, {"fdr": self.fdr} | ({"kernel": self.kind} if self.shift else {}))


class Ppcor(Pcor):
    """The same on each column's ranks, as R's ppcor gives it with Spearman's method."""

    name = "ppcor"

    @property
    def kind(self) -> str:
        return "pcor"

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        """Beyond ``MOST_RANKED`` values, a rank is that among a sample."""
        frames = np.concatenate(sample_runs(data.runs, MOST_RANKED)).reshape(-1, data.nodes * data.features)
        ordered = np.sort(np.ascontiguousarray(frames[~np.isnan(frames).any(axis=1)].T))

        def ranked(chunk: np.ndarray) -> np.ndarray:
            ranks = list(map(_ranks_among, ordered, chunk.reshape(-1, len(ordered)).T))
            return np.where(np.isnan(chunk), np.nan, np.transpose(ranks).reshape(chunk.shape))

        return self.correlate(data, context, ranked)


def _ranks_among(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Twice the mean rank of ties. A search is several times quicker for values that are in order."""
    order, ranks = np.argsort(values), np.empty(len(values))
    ranks[order] = sum(np.searchsorted(ordered, values[order], side) for side in ("left", "right"))
    return ranks


class Pearson(Pcor):
    """Plain correlation."""

    name = "pearson"
    involved = 2


class SemiPartial(Pcor):
    """The correlation of one node with what the rest leave of the other."""

    name = "semi-partial"


class LowOrder(Pcor):
    """The weakest partial correlation given up to two other nodes."""

    name = "low-order"
    involved = 4
    most_light_nodes = 0

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        if data.nodes > MOST_LOW_ORDER_NODES:
            raise InputError(
                f"low-order takes n^4 time, so its limit is {MOST_LOW_ORDER_NODES} nodes. Use pcor or auto."
            )
        return super().prepare(data, context)


@dataclass(frozen=True, kw_only=True)
class LaggedPcor(Pcor):
    """SIDEC's lag-shifted partial correlation, on the raw features.

    Attributes:
        kernel: "closed-form", or the paper's "literal" n inversions, which give the same numbers.
    """

    kernel: str = "closed-form"

    name = "lagged-pcor"
    traits = replace(SYMMETRIC, directed=True)
    shift = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kernel not in KERNELS:
            raise InputError(f"There is no kernel {self.kernel!r}. Choose from {', '.join(KERNELS)}.")

    @property
    def kind(self) -> str:
        return self.kernel


@dataclass(frozen=True, kw_only=True)
class SidecV(Pcor):
    """Partial correlation of a VDE's latents within a frame.

    Attributes:
        vde: The network and its training.
        model: A trained encoder to use instead: ``Graph.model``, or where it was saved.
    """

    vde: VdeSettings = DEFAULT_VDE
    model: Any = None

    name = "sidec-v"
    traits = replace(SYMMETRIC, trains=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model is not None:
            from sidec_jax.vde.trained import VdeModel

            object.__setattr__(self, "model", given_model(self.model, VdeModel, self.vde != DEFAULT_VDE))

    @property
    def kind(self) -> str:
        return "pcor"

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        return self.prepare_all([data], [context])[0]

    def prepare_all(self, datasets: Sequence[Trajectories], contexts: Sequence[Context]) -> list[Prepared]:
        from sidec_jax.vde.fit import fit_vdes

        models = [self.model] * len(datasets)
        if self.model is None:
            seeds, first = [context.seed for context in contexts], contexts[0]
            models = fit_vdes(datasets, seeds, self.vde, first.checkpoints, first.report)
        return list(map(self._through, models, datasets, contexts))

    def _through(self, model: Any, data: Trajectories, context: Context) -> Prepared:
        order = data.feature_order(model.feature_names)
        channels = model.on_host if order == sorted(order) else lambda chunk: model.on_host(chunk[..., order])
        prepared = self.correlate(data, context, channels)
        return prepared._replace(settings={"vde": model.settings.record(), **prepared.settings}, model=model)


@dataclass(frozen=True, kw_only=True)
class Sidec(LaggedPcor, SidecV):
    """The paper's method: the kernel of ``LaggedPcor`` on the latents of ``SidecV``, with their options."""

    name = "sidec"
    traits = replace(LaggedPcor.traits, trains=True)


class Distance(WithErrorRate):
    """Distance correlation, on at most ``DISTANCE_FRAMES`` complete frames that are evenly spread."""

    name = "distance"
    traits = replace(SYMMETRIC, across_hosts=False)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        def apply(data: Trajectories) -> Evidence:
            frames = np.concatenate(sample_runs(data.runs))
            frames = frames[~np.isnan(frames).any(axis=(1, 2))]
            _require_rows(len(frames), 2)
            spread = np.linspace(0, len(frames) - 1, min(len(frames), DISTANCE_FRAMES)).astype(int)
            inflation = rows_per_independent_row([frames[spread]])
            return _with_timing(_distance(frames[spread], inflation, context.allowed, self.fdr), 0)

        return Prepared(apply, 0, {"fdr": self.fdr, "most_frames": DISTANCE_FRAMES})


def _with_timing(found: PairEvidence, shift: int) -> Evidence:
    shape = found.scores.shape
    return Evidence(**found._asdict(), directed=np.full(shape, shift > 0), lags=np.full(shape, shift))


def _require_rows(rows: int, involved: int) -> None:
    if rows < involved + SPARE_ROWS:
        raise InputError(
            f"Too few rows: {rows} complete ones, and this method needs {involved + SPARE_ROWS}. "
            "The method 'auto' can work with fewer rows than nodes, and with missing values."
        )

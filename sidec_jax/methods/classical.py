"""The classical methods that the SIDEC paper compares with. All but ``ppcor`` only rank."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, ClassVar

import jax
import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, check_count, import_extra
from sidec_jax.information.pairwise import aracne, clr, gaussian_information
from sidec_jax.information.pidc import pidc
from sidec_jax.methods.contract import Context, Method, Prepared, Traits
from sidec_jax.regression import tigress
from sidec_jax.regression.trees import boosted_importances, decay_rates, forest_importances
from sidec_jax.results.evidence import Evidence
from sidec_jax.results.ranking import from_ranking
from sidec_jax.stats.sampling import end_to_end, sample_runs
from sidec_jax.stats.transforms import TRANSFORMS, equal_count_bins, ranks

MOST_CELLS, FEWEST_ROWS = 2**24, 8
# Less work than this many seconds, roughly, is not worth starting processes for.
PARALLEL_SECONDS = 5

_information, _aracne, _clr = jax.jit(gaussian_information), jax.jit(aracne), jax.jit(clr)
_pidc = jax.jit(pidc, static_argnums=1)


@dataclass(frozen=True, kw_only=True)
class Classical(Method):
    """A ranking from frames that are held in memory. Beyond ``MOST_CELLS`` values, runs are thinned.

    Attributes:
        transform: Applied first: "none", "ranks", "symlog", "unit-frames" or "standardised".
    """

    transform: str = "none"

    traits = Traits(directed=False)
    most_nodes: ClassVar[int] = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.transform not in TRANSFORMS:
            raise InputError(f"transform must be one of {', '.join(TRANSFORMS)}, not {self.transform!r}.")
        for name in {"trees", "splits", "neighbours", "most_rows"} & vars(self).keys():
            check_count(name, getattr(self, name), FEWEST_ROWS if name == "most_rows" else 1)

    @abstractmethod
    def rank(self, frames: np.ndarray, context: Context) -> np.ndarray:
        """Scores from ``(frame, node, feature)`` values, in which an empty frame parts two runs."""

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        if data.nodes > self.most_nodes:
            raise InputError(f"{self.name} takes at most {self.most_nodes:,} nodes. Use the method 'auto'.")

        def apply(data: Trajectories) -> Evidence:
            frames = TRANSFORMS[self.transform](end_to_end(sample_runs(data.runs, MOST_CELLS))[0])
            return from_ranking(self.rank(frames, context), context.allowed)

        options = {name: value for name, value in asdict(self).items() if name != "encoder"}
        return Prepared(apply, 1, options)


def _complete(*arrays: np.ndarray, most: int | None = None) -> list[np.ndarray]:
    """The rows that all have, or a seeded random sample of them if there are too many."""
    rows = np.flatnonzero(~np.any([np.isnan(each).any(axis=(1, 2)) for each in arrays], axis=0))
    if len(rows) < FEWEST_ROWS:
        raise InputError(f"Too few rows: {len(rows)} complete ones, and this method needs {FEWEST_ROWS}.")
    if most is not None and len(rows) > most:
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    return [each[rows] for each in arrays]


def _mean_over_features(rank: Callable[..., Any], *arrays: np.ndarray) -> np.ndarray:
    return np.mean(
        [rank(*(each[..., feature] for each in arrays)) for feature in range(arrays[0].shape[-1])], axis=0
    )


def _each(function: Callable[[Any], Any], items: Iterable[Any], seconds: float) -> np.ndarray:
    from joblib import Parallel, delayed

    return np.array(Parallel(-1 if seconds > PARALLEL_SECONDS else 1)(map(delayed(function), items)))


def _spearman_information(rows: np.ndarray) -> jax.Array:
    return _information(ranks(equal_count_bins(rows, round(len(rows) ** 0.5))))


@dataclass(frozen=True, kw_only=True)
class Aracne(Classical):
    """Mutual information, without the weakest link of each triangle.

    Attributes:
        tolerance: By how much, in nats, a link may be weaker than a path and stay.
    """

    tolerance: float = 0.1

    name = "aracne"

    def rank(self, frames: np.ndarray, context: Context) -> np.ndarray:
        return _mean_over_features(
            lambda rows: _aracne(_spearman_information(rows), self.tolerance), *_complete(frames)
        )


class Clr(Classical):
    """Mutual information, against the background of both nodes' other links."""

    name = "clr"

    def rank(self, frames: np.ndarray, context: Context) -> np.ndarray:
        return _mean_over_features(lambda rows: _clr(_spearman_information(rows)), *_complete(frames))


class Pidc(Classical):
    """The unique part of the information in binned values."""

    name = "pidc"
    most_nodes = 500

    def rank(self, frames: np.ndarray, context: Context) -> np.ndarray:
        count = max(2, round(frames.shape[1] ** 0.5))
        return _mean_over_features(
            lambda rows: _pidc(equal_count_bins(rows, count), count), *_complete(frames)
        )


@dataclass(frozen=True, kw_only=True)
class Tigress(Classical):
    """Stability selection by the lasso's first five steps, within a frame.

    Attributes:
        splits: How often the rows are halved.
        weakest: Each source is scaled by a random factor between this and 1.
    """

    transform: str = "symlog"
    splits: int = 500
    weakest: float = 0.5

    name = "tigress"
    traits = Traits()
    most_nodes = 500

    def rank(self, frames: np.ndarray, context: Context) -> np.ndarray:
        def of_rows(rows: np.ndarray) -> np.ndarray:
            rng, parts = np.random.default_rng(context.seed), np.array_split(np.arange(self.splits), 20)
            shares = partial(tigress.selection_shares, tigress.block_sums(rows, rng))
            jobs = zip(map(len, parts), [self.weakest] * len(parts), rng.spawn(len(parts)), strict=True)
            return (
                _each(lambda job: shares(*job), jobs, 1e-3 * self.splits * rows.shape[1]).sum(axis=0)
                / self.splits
            )

        return _mean_over_features(of_rows, *_complete(frames))


@dataclass(frozen=True, kw_only=True)
class Scribe(Classical):
    """Directed information over one step, from nearest neighbours.

    Attributes:
        neighbours: How many.
        most_rows: More steps than this are sampled.
    """

    transform: str = "unit-frames"
    neighbours: int = 5
    most_rows: int = 2000

    name = "scribe"
    traits = Traits()
    most_nodes = 500

    def rank(self, frames: np.ndarray, context: Context) -> np.ndarray:
        from sidec_jax.information.scribe import directed_information

        def of_rows(before: np.ndarray, after: np.ndarray) -> np.ndarray:
            rows, nodes = before.shape
            of_target = partial(
                directed_information, before, after, neighbours=min(self.neighbours, rows - 1)
            )
            return _each(of_target, range(nodes), 5e-6 * rows * nodes**2).T

        return _mean_over_features(of_rows, *_complete(frames[:-1], frames[1:], most=self.most_rows))


@dataclass(frozen=True, kw_only=True)
class DynGenie3(Classical):
    """The importance of each source to a random forest of the target's production.

    Attributes:
        trees: Per target.
        most_rows: More steps than this are sampled.
    """

    trees: int = 1000
    most_rows: int = 2000

    name = "dyngenie3"
    traits = Traits()
    reads_itself: ClassVar[bool] = True

    def importances(self) -> Callable[..., np.ndarray]:
        return forest_importances

    def rank(self, frames: np.ndarray, context: Context) -> np.ndarray:
        _, nodes, features = frames.shape
        columns = frames.reshape(len(frames), -1)
        decay = decay_rates(np.split(columns, np.flatnonzero(np.isnan(columns).all(axis=1))))
        before, after = (
            each.reshape(len(each), -1) for each in _complete(frames[:-1], frames[1:], most=self.most_rows)
        )
        production, owner = after - before + decay * before, np.arange(nodes).repeat(features)
        importances, count, reads_itself, seed = (
            self.importances(),
            self.trees,
            self.reads_itself,
            context.seed,
        )

        def of_column(column: int) -> np.ndarray:
            read = reads_itself | (owner != owner[column])
            found = importances(before[:, read], production[:, column], count, (seed + column) % 2**31)
            return np.bincount(owner[read], found, nodes)

        found = _each(of_column, range(len(owner)), 3e-6 * count * before.size)
        return found.reshape(nodes, features, nodes).mean(axis=1).T


@dataclass(frozen=True, kw_only=True)
class Xgbgrn(DynGenie3):
    """The same from gradient-boosted trees, which do not read the target itself. It needs XGBoost."""

    transform: str = "unit-frames"
    trees: int = 100
    most_rows: int = 20_000

    name = "xgbgrn"
    reads_itself = False

    def importances(self) -> Callable[..., np.ndarray]:
        import_extra("xgboost", self.name)
        return boosted_importances

"""The one container that every reader fills and every method reads."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from sidec_jax.data.runs import Derived, all_blocks, blocks, derive, lengths
from sidec_jax.host.errors import InputError, some
from sidec_jax.host.limits import check_size

CELLS_PER_CHUNK = 2**21
# With fewer frames in a chunk than this, or than columns, merging moments would cost more than taking them.
FEWEST_FRAMES = 2048
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, eq=False, repr=False)
class Trajectories:
    """Runs of the same nodes, sampled at equal steps unless ``times`` says otherwise.

    Attributes:
        runs: One ``(time, node, feature)`` array per trajectory; lengths may differ. NaN marks a
            missing value, and a frame that is all NaN is a gap in time.
        names: The nodes' names.
        notes: How the input was understood.
        problems: What is wrong with it, and what was done about that.
        feature_names: The features' names, if a long table gave any.
        step: The time between frames, if it is known and constant.
        in_seconds: Whether the input had dates or clock times, so that ``step`` is in seconds.
        times: Of an uneven design: the time of each frame of each run.
    """

    runs: Sequence[np.ndarray]
    names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    feature_names: tuple[str, ...] = ()
    step: float | None = None
    in_seconds: bool = False
    times: Sequence[np.ndarray] | None = None
    _checked: object = None  # the runs, once they have passed, so that ``replace`` need not read them again

    def __post_init__(self) -> None:
        unchecked = self.runs if self.runs is not self._checked and not isinstance(self.runs, Derived) else []
        object.__setattr__(self, "_checked", self.runs)
        if not len(self.runs) or not all(run.size for run in unchecked):
            raise InputError("The data is empty, or has an empty trajectory.")
        check_size(self.frames, self.nodes, self.features)
        if unprintable := [name for name in self.names if CONTROL_CHARACTER.search(name)]:
            raise InputError(f"Node names cannot hold control characters: {some(unprintable)}.")
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"More than one node is named {some(repeated)}.")
        for index, run in enumerate(unchecked):
            if run.ndim != 3 or run.shape[1:] != (self.nodes, self.features):
                raise InputError(
                    f"Trajectory {index} has shape {run.shape}, "
                    f"not (time, {self.nodes} nodes, {self.features} features)."
                )
            if any(np.isinf(block).any() for block in blocks(run)):
                time, node, _ = np.argwhere(np.isinf(run))[0]
                raise InputError(
                    f"Node {self.names[node]!r} has an infinite value at frame {time} of trajectory {index}. "
                    "Use NaN for a missing value."
                )

    @property
    def nodes(self) -> int:
        return len(self.names)

    @cached_property
    def features(self) -> int:
        return self.runs[0].shape[-1]

    @cached_property
    def frames(self) -> int:
        """The number of frames in all runs together."""
        return int(lengths(self.runs).sum())

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """That of ``values``."""
        return len(self.runs), int(lengths(self.runs).max()), self.nodes, self.features

    @property
    def values(self) -> np.ndarray:
        """A ``(trajectory, time, node, feature)`` copy, with shorter runs padded by NaN."""
        padded = np.full(self.shape, np.nan)
        for row, run in zip(padded, self.runs, strict=True):
            row[: len(run)] = run
        return padded

    def feature_order(self, names: Sequence[str]) -> list[int]:
        """Where each of a model's features is. If either side has no names, they go by position."""
        if not (names and self.feature_names) or self.features == 1:
            return list(range(self.features))
        if set(names) != set(self.feature_names):
            raise InputError(f"The model reads the features {some(names)}, not {some(self.feature_names)}.")
        return list(map(self.feature_names.index, names))

    def with_features(self, names: tuple[str, ...]) -> "Trajectories":
        """The same data, with its features in a model's order."""
        if (order := self.feature_order(names)) == sorted(order):
            return self
        return replace(self, runs=derive(self.runs, lambda run: run[..., order]), feature_names=names)

    def suited_to(self, features: int, names: tuple[str, ...], step: float | None) -> "Trajectories":
        """As ``with_features``, for a model of pairs that knows one time step."""
        if self.features != features or self.nodes < 2:
            raise InputError(
                f"The model reads two or more nodes of {features} features, "
                f"and the data has {self.nodes} of {self.features}."
            )
        if self.step and step and not np.isclose(self.step, step, rtol=0.2, atol=0):
            raise InputError(f"The model knows time steps of {step:.4g}, not of {self.step:.4g}.")
        return self.with_features(names)

    def chunks(self, reach: int, frames: int | None = None) -> Iterator[np.ndarray]:
        """Equal ``(1, time, node, feature)`` float64 pieces that hold each span of ``reach`` steps once.

        Runs are laid end to end with ``reach`` gaps between them, which no row can bridge. Few piece
        lengths exist, so data of a new length rarely needs a new compilation. ``frames`` fixes the length.
        """
        columns = self.nodes * self.features
        most = max(FEWEST_FRAMES, columns, CELLS_PER_CHUNK // columns)
        total = self.frames + reach * (len(self.runs) - 1)
        # Even shares, so that the last piece is not nearly all padding.
        wanted = -(-total // -(-total // most))
        grain = max(256, 2 ** (wanted.bit_length() - (2 if total <= most else 3)))
        shape = (reach + (frames or max(1, -(-wanted // grain)) * grain), self.nodes, self.features)
        gap = np.full((reach, *shape[1:]), np.nan)
        chunk, filled = np.full(shape, np.nan), 0
        for rest in (part for run in self.runs for part in chain([gap], blocks(run))):
            while len(rest):
                if filled == len(chunk):
                    yield chunk[None]
                    overlap, chunk, filled = chunk[filled - reach :], np.full(shape, np.nan), reach
                    chunk[:reach] = overlap
                taken, rest = rest[: len(chunk) - filled], rest[len(chunk) - filled :]
                chunk[filled : filled + len(taken)] = taken
                filled += len(taken)
        yield chunk[None]

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the names and values, whatever file format they came in."""
        digest = hashlib.sha256(json.dumps([self.names, self.features, lengths(self.runs).tolist()]).encode())
        for block in chain(all_blocks(self.runs), self.times or ()):
            values = block.astype("<f8", order="C")
            values[np.isnan(values)] = np.nan  # one bit pattern
            digest.update(values.data)
        return digest.hexdigest()

    def __repr__(self) -> str:
        return (
            f"Trajectories({len(self.runs)} runs, {self.frames} frames, "
            f"{self.nodes} nodes, {self.features} features)"
        )


def numbered(count: int) -> tuple[str, ...]:
    """The names of unnamed nodes."""
    return tuple(map(str, range(count)))

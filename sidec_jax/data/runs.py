"""Going through runs in bounded memory, whether they are arrays, views of a mapped file, or derived ones."""

import math
import mmap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from tempfile import TemporaryFile
from typing import Any

import numpy as np

CELLS_PER_BLOCK, CELLS_PER_STACK = 2**20, 2**17
LARGEST_COPY = LONGEST_RUN = 2**24


@dataclass(frozen=True)
class Derived(Sequence[np.ndarray]):
    """Runs that are computed from others, frame for frame, each time that they are read."""

    source: Sequence[np.ndarray]
    function: Callable[[np.ndarray], np.ndarray]

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Derived(self.source[index], self.function)
        result = self.function(run := self.source[index])
        release(run)
        return result


def derive(runs: Sequence[np.ndarray], function: Callable[[np.ndarray], np.ndarray]) -> Sequence[np.ndarray]:
    """``function`` of every run: at once if the data is small, and otherwise on demand."""
    originals = undisturbed(runs)
    small = sum(run.size for run in originals) <= LARGEST_COPY
    return list(map(function, runs)) if small else Derived(runs, function)


def in_pieces(runs: Sequence[np.ndarray]) -> tuple[Sequence[np.ndarray], np.ndarray | None]:
    """With each run that is too long to copy cut into views; and then each one's run and first frame."""
    if isinstance(runs, Derived):
        pieces, origins = in_pieces(runs.source)
        return Derived(pieces, runs.function), origins
    counts = [
        1 if run.size <= LONGEST_RUN else min(len(run), -(-4 * run.size // LONGEST_RUN)) for run in runs
    ]
    if max(counts) == 1:
        return runs, None
    parts = [np.array_split(run, count) for run, count in zip(runs, counts, strict=True)]
    starts = [np.cumsum([0, *map(len, part[:-1])]) for part in parts]
    return list(chain(*parts)), np.array([np.arange(len(runs)).repeat(counts), np.concatenate(starts)])


def stored(pieces: Iterator[np.ndarray], frames: int) -> np.ndarray:
    """About ``frames`` frames, end to end: in memory if they are few, else mapped from a temporary file."""
    first = next(pieces)
    if frames * first[0].size <= 4 * LARGEST_COPY:
        return np.concatenate([first, *pieces])
    with TemporaryFile() as file:
        for piece in chain([first], pieces):
            piece.tofile(file)
        return np.asarray(np.memmap(file, first.dtype, "r")).reshape(-1, *first.shape[1:])


def undisturbed(runs: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
    """The stored runs that these come from, whose lengths cost nothing to read."""
    return undisturbed(runs.source) if isinstance(runs, Derived) else runs


def lengths(runs: Sequence[np.ndarray]) -> np.ndarray:
    return np.fromiter(map(len, undisturbed(runs)), int)


def blocks(run: np.ndarray, overlap: int = 0) -> Iterator[np.ndarray]:
    """Bounded stretches of one run, each of which repeats the last ``overlap`` frames of the one before."""
    frames = max(1 + overlap, CELLS_PER_BLOCK // run[0].size)
    for start in range(0, max(1, len(run) - overlap), frames):
        yield run[start : start + frames + overlap]
        release(run)


def all_blocks(runs: Sequence[np.ndarray], overlap: int = 0) -> Iterator[np.ndarray]:
    return (block for run in runs for block in blocks(run, overlap))


def stacks(runs: Sequence[np.ndarray], overlap: int = 0) -> Iterator[np.ndarray]:
    """``all_blocks`` as ``(block, time, node, feature)``, in which short ones of one length go together."""
    for shape, alike in groupby(all_blocks(runs, overlap), np.shape):
        while some := list(islice(alike, max(1, CELLS_PER_STACK // math.prod(shape)))):
            yield np.stack(some) if len(some) > 1 else some[0][None]


def copied(frames: np.ndarray, which: Any = slice(None)) -> np.ndarray:
    """Some frames of a run in float64, without keeping a file's pages in memory."""
    result = np.array(frames[which], float)
    release(frames)
    return result


def release(values: Any) -> None:
    """Let go of the pages that were read from a file that is mapped read-only. They load again on demand."""
    while isinstance(values, np.ndarray):
        values = values.base
    if isinstance(values, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED") and memoryview(values).readonly:
        values.madvise(mmap.MADV_DONTNEED)


def unbroken_stretches(run: np.ndarray) -> np.ndarray:
    """The start and end of each stretch of frames without a missing value."""
    return np.flatnonzero(np.diff(np.r_[0, ~np.isnan(run).any(axis=(1, 2)), 0])).reshape(-1, 2)

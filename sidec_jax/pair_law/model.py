"""A fitted law: types, couplings and forecasts for new trajectories, and its file."""

import os
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import jax
import numpy as np

from sidec_jax.data.loading import load
from sidec_jax.data.saved import PAIR_LAW_FILE, read_model, write_model
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, check_count
from sidec_jax.pair_law import spline
from sidec_jax.pair_law.choosing import FITTED, assign, beam_for, solve
from sidec_jax.pair_law.edge_types import Couplings, Types
from sidec_jax.pair_law.fit import LOOSE, SOLVES, Law, Solution
from sidec_jax.pair_law.forms import Form, others
from sidec_jax.pair_law.motion import Bonds, Motion, forecast_all
from sidec_jax.pair_law.scene import Scales, Windows
from sidec_jax.pair_law.windows import SHORTEST, check_pairs, cut, in_batches, pool, take
from sidec_jax.training.stages import flatten, unflatten

FORMAT, FORMAT_VERSION = "sidec_jax pair law", 1


class Reading(NamedTuple):
    """What a law says of each trajectory. One without a usable window has zeros.

    Attributes:
        type_probabilities: ``(trajectory, type, source, target)``.
        couplings: ``(trajectory, source, target)``, whatever the types. The strongest type's is 1 or -1.
        coupling_errors: Their standard errors.
    """

    type_probabilities: np.ndarray
    couplings: np.ndarray
    coupling_errors: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class PairLawModel:
    """What ``pair-law`` leaves in ``Graph.model``. Its data may be anything that ``load`` takes.

    Attributes:
        law: For the pure functions of ``sidec_jax.pair_law``.
        types: The types' levels, in the law's own units, and how they pair up.
        motion: How the other features follow the law.
        frames: The length of the windows that it reads.
        feature_names: Those of the training data, if it had any. New data is matched to them.
        time_step: Its time between frames, if known.
    """

    law: Law
    types: Types
    motion: Motion
    frames: int
    feature_names: tuple[str, ...] = ()
    time_step: float | None = None

    file: ClassVar[str] = PAIR_LAW_FILE
    method: ClassVar[str] = "pair-law"

    @property
    def levels(self) -> np.ndarray:
        """Each type's coupling. The strongest is 1 or -1, and a type that does nothing has 0."""
        return np.asarray(self.types.levels) / self._unit

    @property
    def type_names(self) -> tuple[str, ...]:
        """What each type does, with its strength if two do the same."""
        curve = self.pull(self.distances)
        signs = np.sign(curve[np.abs(curve) > 0.1 * np.abs(curve).max()])
        verbs = {1: "aligns", -1: "opposes"} if self.law.form.aligns else {1: "attracts", -1: "repels"}

        def name(level: float) -> str:
            near, far = (verbs[int(np.sign(level) * sign)] for sign in (signs[0], signs[-1]))
            return near if near == far else f"{near} near, {far} far"

        names = [name(level) if level else "none" for level in self.levels]
        return tuple(
            f"{each} ({abs(level):.2f})" if names.count(each) > 1 else each
            for each, level in zip(names, self.levels, strict=True)
        )

    @property
    def distances(self) -> np.ndarray:
        """A grid over the distances that the law was fitted on."""
        return np.geomspace(self.law.scales.span[0], self.law.scales.span[1], 200)

    @property
    def description(self) -> str:
        numbered = [f"feature {place}" for place in range(len(self.law.scales.centre))]
        return self.law.form.describe(self.feature_names or numbered)

    def pull(self, distance: Any) -> np.ndarray:
        """The law at a coupling of 1, positive towards the source, in the data's units.

        Time is counted in frames, unless the training data had a time column.
        """
        with jax.enable_x64(True):
            place = spline.place(jax.numpy.asarray(distance, float), self.law.scales.span)
            shape = np.asarray(spline.evaluate(jax.numpy.asarray(self.motion.shape), place))
        return shape * self._unit * self.law.scales.size / (self.time_step or 1) ** self.law.form.order

    def read(self, data: Any) -> Reading:
        """Types and couplings. Each trajectory is read on its own."""
        data = self._suitable(data)
        read, couplings, probabilities, _ = self._typed(*cut(data.runs, self.frames))
        variances = np.diagonal(couplings.covariance, axis1=-2, axis2=-1)
        # The prior's share of a variance does not grow with the misfit.
        noise = 1 + ((couplings.misfit / couplings.weight)[..., None] - 1) * (1 - variances)

        def as_matrices(values: np.ndarray) -> np.ndarray:
            matrices = np.zeros((len(data.runs), data.nodes, data.nodes, *values.shape[3:]))
            matrices[read[:, None, None], others(data.nodes).T, np.arange(data.nodes)[:, None]] = values
            return matrices

        return Reading(
            np.moveaxis(as_matrices(probabilities), -1, 1),
            as_matrices(couplings.mean / self._unit),
            as_matrices(np.sqrt(variances * noise) / self._unit),
        )

    def type_probabilities(self, data: Any) -> np.ndarray:
        """``(trajectory, type, source, target)``."""
        probabilities = self.read(data).type_probabilities
        if not (read := probabilities.any(axis=(1, 2, 3))).all():
            raise InputError(f"Trajectory {read.argmin()} has no {SHORTEST} complete frames in a row.")
        return probabilities

    def forecast(self, data: Any, steps: int) -> np.ndarray:
        """The ``steps`` frames after each trajectory's last, ``(trajectory, time, node, feature)``."""
        check_count("steps", steps, 1)
        given = load(data)
        data = self._suitable(given)
        for index, run in enumerate(data.runs):
            if len(run) < SHORTEST or np.isnan(run[-SHORTEST:]).any():
                raise InputError(f"Trajectory {index} does not end in {SHORTEST} complete frames.")
        windows, owners = cut(data.runs, self.frames)
        last = np.flatnonzero(np.diff(owners, append=-1))
        with jax.enable_x64(True):
            ahead = in_batches(
                lambda batch: forecast_all(self.law, self.motion, *batch, int(steps)),
                (self.bonds(windows, owners), *take(windows, last)),
                _batch_size(data.nodes),
            )
        return ahead[..., np.argsort(given.feature_order(self.feature_names))]

    def bonds(self, windows: Windows, owners: np.ndarray) -> Bonds:
        """Of each run, with the constants that suit its last window."""
        _, _, probabilities, (gains, solution) = self._typed(windows, owners)
        levels, last = (
            probabilities @ self.types.levels,
            take(solution, np.flatnonzero(np.diff(owners, append=-1))),
        )
        slots = levels.shape[-1]
        apart = (gains[..., None] * levels - last.mean[..., :slots])[..., None]
        shift = last.covariance[..., slots:, :slots] @ np.linalg.solve(
            last.covariance[..., :slots, :slots], apart
        )
        return Bonds(levels.swapaxes(1, 2), gains, LOOSE * (last.mean[..., slots:] + shift[..., 0]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one .npz file."""
        record = {"format": FORMAT, "format_version": FORMAT_VERSION, "frames": self.frames}
        record |= {"feature_names": self.feature_names, "time_step": self.time_step}
        law = self.law._asdict() | {"form": self.law.form._asdict(), "scales": self.law.scales._asdict()}
        write_model(
            path,
            record,
            flatten({"law": law, "types": self.types._asdict(), "motion": self.motion._asdict()}),
        )

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "PairLawModel":
        """Read a model's file, or the model in a result folder."""
        with read_model(path, PAIR_LAW_FILE, FORMAT, FORMAT_VERSION) as (record, arrays):
            tree = unflatten(arrays)
            law = tree["law"] | {
                "form": Form(**tree["law"]["form"]),
                "scales": Scales(**tree["law"]["scales"]),
            }
            parts = Law(**law), Types(**tree["types"]), Motion(**tree["motion"])
            return PairLawModel(*parts, record["frames"], tuple(record["feature_names"]), record["time_step"])

    @property
    def _unit(self) -> float:
        return float(np.abs(self.types.levels).max())

    def _typed(
        self, windows: Windows, owners: np.ndarray
    ) -> tuple[np.ndarray, Couplings, np.ndarray, tuple[np.ndarray, Solution]]:
        """The runs that have a window; their couplings and types; and their gains and windows' solutions."""
        if not len(owners):
            raise InputError(f"No trajectory has {SHORTEST} complete frames in a row.")
        size, (read, places) = _batch_size(windows.values.shape[2]), np.unique(owners, return_inverse=True)
        with jax.enable_x64(True):
            solution = in_batches(lambda batch: solve(self.law, batch, SOLVES, False), windows, size)
            couplings = pool(solution, places)
            beam = beam_for(self.types, couplings)
            probabilities, gains = in_batches(
                lambda batch: assign(self.types, batch, beam)[:2], couplings, size
            )
        return read, couplings, probabilities, (gains, solution)

    def _suitable(self, data: Any) -> Trajectories:
        data = load(data).suited_to(len(self.law.scales.centre), self.feature_names, self.time_step)
        check_pairs(data)
        return data

    def __repr__(self) -> str:
        return f"PairLawModel({', '.join(map(repr, self.type_names))})"


def _batch_size(nodes: int) -> int:
    """That of the fit, whose program is then compiled already."""
    return max(2, FITTED // nodes)

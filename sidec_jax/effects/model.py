"""The sparse linear model on a graph's edges: responses, forecasts, and its file."""

import os
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from sidec_jax.cleaning.drift import FRAMES_PER_PARAMETER, Drift
from sidec_jax.data.loading import load
from sidec_jax.data.names import label_text
from sidec_jax.data.saved import LINEAR_FILE, read_model, write_model
from sidec_jax.data.trajectories import Trajectories, numbered
from sidec_jax.host.errors import InputError, check_count, some

FORMAT, FORMAT_VERSION = "sidec_jax linear model", 1
DRAWS = 400


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel:
    """What ``auto`` leaves in ``Graph.model``: x_i(t) = constant_i + sum of slope * x_source(t - lag).

    Terms are in the data's units, and number the analysed nodes, which leave out constants and copies.

    Attributes:
        names: All nodes of the data.
        stand_in: For each, the analysed node that answers for it, or -1.
        factor: Its slope against that node.
        terms: ``(3, term)``: the source, the target and the lag.
        slopes: ``(term,)``.
        root: ``(3, entry)``: the rows, columns and values of a sparse R, with R R' the slopes' covariance.
        constants: Of each analysed node.
        gains: Its held-out skill: 1 less its squared error over that of a model of its own past.
        drift: What was removed from each run first.
        time_step: The time between frames, if known.
    """

    names: tuple[str, ...]
    stand_in: np.ndarray
    factor: np.ndarray
    terms: np.ndarray
    slopes: np.ndarray
    root: np.ndarray
    constants: np.ndarray
    gains: np.ndarray
    drift: Drift
    time_step: float | None

    file: ClassVar[str] = LINEAR_FILE

    @property
    def skill(self) -> pd.Series:
        """By node, one step ahead on the last fifth of the data. 0 is no better than the node's own past."""
        return pd.Series(
            np.where(self.stand_in >= 0, self.gains[self.stand_in], np.nan), self.names, name="skill"
        )

    def profile(self, source: Any, target: Any) -> pd.DataFrame:
        """An edge's coefficient at each lag that was fitted, with its standard error."""
        (first, scale), (second, other) = self._analysed(source), self._analysed(target)
        terms = np.flatnonzero((self.terms[0] == first) & (self.terms[1] == second))
        columns = {
            "coefficient": self.slopes[terms] * other / scale,
            "error": self.errors[terms] * abs(other / scale),
        }
        return pd.DataFrame(columns, pd.Index(self.terms[2, terms], name="lag"))

    @cached_property
    def errors(self) -> np.ndarray:
        return np.sqrt(np.bincount(self.root[0].astype(int), self.root[2] ** 2, len(self.slopes)))

    def response(self, node: Any, steps: int) -> pd.DataFrame:
        """Each node's change at steps 0 to ``steps``, after one unit is added to ``node`` at step 0."""
        return self._table(self._responses(node, steps, self.slopes[None])[:, 0])

    def response_interval(self, node: Any, steps: int, level: float) -> tuple[pd.DataFrame, pd.DataFrame]:
        """From models that are drawn around the fitted one."""
        if not 0 < level < 1:
            raise InputError(f"level must lie between 0 and 1, not {level!r}.")
        root = sparse.coo_array((self.root[2], self.root[:2].astype(int)), (len(self.slopes),) * 2)
        drawn = self.slopes + (root @ np.random.default_rng(0).normal(size=(len(self.slopes), DRAWS))).T
        low, high = np.quantile(
            self._responses(node, steps, drawn), [(1 - level) / 2, (1 + level) / 2], axis=1
        )
        return self._table(low), self._table(high)

    def forecast(self, data: Any, steps: int) -> np.ndarray:
        """The ``steps`` frames after each trajectory's last, ``(trajectory, time, node, 1)``.

        Removed cycles go on, and a removed trend stays where it ended.
        """
        check_count("steps", steps, 1)
        data = load(data)
        order, reach = self._order_in(data), int(self.terms[2].max())
        kept = np.unique(self.stand_in, return_index=True)[1][int((self.stand_in < 0).any()) :]
        needed, ahead = max(reach, FRAMES_PER_PARAMETER * (self.drift.parameters - 1)), []
        for index, given in enumerate(data.runs):
            run = np.asarray(given, float)[:, order, 0]
            if len(run) < needed or np.isnan(run[-reach:, kept]).any():
                raise InputError(
                    f"Trajectory {index} needs {needed} frames, of which the last {reach} are complete."
                )
            past, course = (
                self.drift.remove(run[:, kept, None])[-reach:, :, 0],
                self.drift.ahead(run[:, kept], steps),
            )
            pushes = np.broadcast_to(self.constants, (steps, 1, len(kept)))
            change = self._run(past[:, None], pushes, self.slopes[None])[:, 0] + course - run[-1, kept]
            ahead.append((run[-1] + self._for_all(change))[:, np.argsort(order)])
        return np.array(ahead)[..., None]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one .npz file."""
        parts = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
        record = {name: part for name, part in parts.items() if name not in arrays}
        write_model(path, {"format": FORMAT, "format_version": FORMAT_VERSION, **record}, arrays)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "LinearModel":
        """Read a model's file, or the model in a result folder."""
        with read_model(path, LINEAR_FILE, FORMAT, FORMAT_VERSION) as (record, arrays):
            drift = Drift(record["drift"][0], tuple(record["drift"][1]))
            return LinearModel(tuple(record["names"]), **arrays, drift=drift, time_step=record["time_step"])

    def _responses(self, node: Any, steps: int, slopes: np.ndarray) -> np.ndarray:
        check_count("steps", steps)
        (place, factor), shape = self._analysed(node), (len(slopes), len(self.constants))
        pushes = np.zeros((steps + 1, *shape))
        pushes[0, :, place] = 1 / factor
        return self._for_all(self._run(np.zeros((self.terms[2].max(), *shape)), pushes, slopes))

    def _run(self, past: np.ndarray, pushes: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """``(time, model, node)`` values from those before them, for ``(model, term)`` slopes."""
        (source, target, lag), values = self.terms, np.concatenate([past, pushes])
        gather = sparse.csr_array(
            (np.ones(len(lag)), (target, np.arange(len(lag)))), (values.shape[2], len(lag))
        )
        for time, push in enumerate(pushes, len(past)):
            # Edges within a step form no cycle, so each round settles one more node of every path.
            for _ in range(1 + np.sum(lag == 0)):
                before = values[time].copy()
                values[time] = push + (gather @ (slopes.T * values[time - lag, :, source])).T
                if (values[time] == before).all():
                    break
        return values[len(past) :]

    def _for_all(self, changes: np.ndarray) -> np.ndarray:
        return changes[..., self.stand_in] * self.factor * (self.stand_in >= 0)

    def _table(self, changes: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(changes + 0.0, pd.RangeIndex(len(changes), name="step"), self.names)

    def _analysed(self, node: Any) -> tuple[int, float]:
        name = label_text(node)
        if name not in self.names:
            raise InputError(f"There is no node named {name!r}. There are {some(self.names)}.")
        place = self.names.index(name)
        if self.stand_in[place] < 0:
            raise InputError(f"{name!r} was left out as constant or nearly empty.")
        return int(self.stand_in[place]), float(self.factor[place])

    def _order_in(self, data: Trajectories) -> list[int]:
        """Where the model's nodes are. If either side has no names, they go by position."""
        unnamed = numbered(data.nodes) in (data.names, self.names)
        if data.shape[2:] != (len(self.names), 1) or not (unnamed or set(data.names) == set(self.names)):
            raise InputError(
                f"The model reads one feature of the nodes {some(self.names)}, not {some(data.names)}."
            )
        if data.times is not None:
            raise InputError("A forecast needs equal time steps.")
        data.suited_to(1, (), self.time_step)
        return list(range(data.nodes)) if unnamed else list(map(data.names.index, self.names))

    def __repr__(self) -> str:
        return f"LinearModel({len(self.names)} nodes, {len(self.slopes)} terms)"

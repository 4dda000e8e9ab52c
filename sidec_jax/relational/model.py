"""A trained model: edge types and forecasts for new trajectories, and its file."""

import os
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import jax
import numpy as np
from scipy.special import softmax

from sidec_jax.data.loading import load
from sidec_jax.data.saved import RELATIONAL_FILE, read_model, write_model
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError
from sidec_jax.relational.backbone import Backbone
from sidec_jax.relational.family import FAMILY
from sidec_jax.relational.ipsi import Networks
from sidec_jax.relational.limits import check_pairs
from sidec_jax.relational.settings import RelationalSettings
from sidec_jax.relational.trainer import in_batches
from sidec_jax.relational.windows import Units, cut_windows
from sidec_jax.training.stages import flatten, unflatten

FORMAT, FORMAT_VERSION = "sidec_jax relational model", 2
# A type that moves its targets less than this share of what the strongest does is no edge.
NEGLIGIBLE = 0.15
# Types that lower the forecast error by less than this share tell nothing.
LEAST_GAIN, PROBED_WINDOWS = 0.01, 256


@jax.jit(static_argnums=0)
@jax.default_matmul_precision("highest")
def predict(backbone: Backbone, variables: Any, *arguments: Any) -> Any:
    return backbone.apply(variables, *arguments, method="predict")


@dataclass(frozen=True, eq=False, repr=False)
class RelationalModel:
    """What a neural method leaves in ``Graph.model``. Its data may be anything that ``load`` takes.

    Attributes:
        networks: The backbone and its variables.
        units: The training data's scales.
        frames: The length of the windows that it reads.
        effects: How far each edge type moves its target's forecast, relative to the strongest.
        feature_names: Those of the training data, if it had any. New data is matched to them.
        time_step: Its time between frames, if known.
        method: The name of the method that trained it.
    """

    networks: Networks
    units: Units
    frames: int
    effects: np.ndarray
    feature_names: tuple[str, ...] = ()
    time_step: float | None = None
    method: str = "nri"

    file: ClassVar[str] = RELATIONAL_FILE

    @property
    def settings(self) -> RelationalSettings:
        return self.networks.backbone.settings

    @property
    def known_graph(self) -> Any:
        """The pairs that ``isidg`` and ``rcsi`` have not ruled out, or ``None``."""
        return self.networks.backbone.known_graph(self.networks.variables.get("batch_stats"))

    @property
    def is_edge(self) -> np.ndarray:
        """For each type, whether it acts."""
        return self.effects > NEGLIGIBLE

    def type_probabilities(self, data: Any, skip_short: bool = False) -> np.ndarray:
        """``(trajectory, type, source, target)``: the mean over each trajectory's windows.

        A trajectory without a complete window is an error, or with ``skip_short`` gets zeros.
        """
        data = self._suitable(data)
        windows, owners = cut_windows(data.runs, self.frames)
        counts = np.bincount(owners, minlength=len(data.runs))
        if not (counts.any() if skip_short else counts.all()):
            raise InputError(f"Trajectory {counts.argmin()} has no {self.frames} complete frames in a row.")
        with jax.enable_x64(False):
            logits = self.networks.logits(self.units.apply(windows), self.units.step)
        means = np.zeros((len(counts), *logits.shape[1:]))
        np.add.at(means, owners, softmax(logits.astype(float), axis=-1) / counts[owners, None, None, None])
        return np.moveaxis(means, -1, 1) * ~np.eye(data.nodes, dtype=bool)

    def types_help(self, data: Any) -> bool:
        """Whether forecasts are clearly worse when each pair takes another pair's type."""
        windows, _ = cut_windows(self._suitable(data).runs[:PROBED_WINDOWS], self.frames)
        series = self.units.apply(windows[:PROBED_WINDOWS])
        with jax.enable_x64(False):
            types = self.networks.logits(series, self.units.step).argmax(axis=-1)
        others = ~np.eye(types.shape[1], dtype=bool)
        shuffled = types.copy()
        shuffled[:, others] = (
            np.random.default_rng(0).permutation(types[:, others].ravel()).reshape(len(types), -1)
        )
        real, sham = (
            np.abs(
                teacher_forced(self.networks, self.units, series, each, self.frames)[:, :-1] - series[:, 1:]
            )
            for each in (types, shuffled)
        )
        real, sham = (
            np.log1p(each / (self.units.step + 1e-12)).mean(axis=(1, 2, 3)) for each in (real, sham)
        )
        gains = sham - real
        return bool(gains.mean() > max(LEAST_GAIN * real.mean(), 3 * gains.std() / np.sqrt(len(gains))))

    def forecast(self, data: Any, steps: int, edge_types: np.ndarray | None = None) -> np.ndarray:
        """The ``steps`` frames after each trajectory's last, ``(trajectory, time, node, feature)``.

        ``edge_types``, ``(trajectory, source, target)``, replaces the likeliest ones.
        """
        given = load(data)
        data = self._suitable(given)
        if not isinstance(steps, int | np.integer) or steps < 1:
            raise InputError(f"steps must be a whole number, at least 1, not {steps!r}.")
        types = self.type_probabilities(data).argmax(axis=1) if edge_types is None else np.asarray(edge_types)
        shape = (len(data.runs), data.nodes, data.nodes)
        if types.shape != shape or not np.isin(types, range(self.settings.types)).all():
            raise InputError(
                f"edge_types must have shape {shape}, and count from 0 to {self.settings.types - 1}."
            )
        known = self.frames if self.settings.decoder == "rnn" else 1
        if unusable := [
            i for i, run in enumerate(data.runs) if len(run) < known or np.isnan(run[-known:]).any()
        ]:
            raise InputError(f"Trajectory {unusable[0]} does not end in {known} complete frames.")
        history = self.units.apply(np.array([run[-known:] for run in data.runs]))
        series = np.pad(history, ((0, 0), (0, steps - 1), (0, 0), (0, 0)))
        ahead = teacher_forced(self.networks, self.units, series, types.astype(int), known)[:, -steps:]
        return (ahead * self.units.spread + self.units.origin)[
            ..., np.argsort(given.feature_order(self.feature_names))
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one .npz file."""
        networks = self.networks
        record = {"format": FORMAT, "format_version": FORMAT_VERSION, "frames": self.frames}
        record |= {"backbone": type(networks.backbone).__name__, "settings": asdict(self.settings)}
        record |= {"feature_names": self.feature_names, "time_step": self.time_step, "method": self.method}
        tree = {"variables": networks.variables, "prior": networks.prior, "effects": self.effects}
        write_model(path, record, flatten(tree | {"units": self.units._asdict()}))

    @staticmethod
    def load(path: str | os.PathLike[str], backbone: type[Backbone] | None = None) -> "RelationalModel":
        """Read a model's file, or the model in a result folder."""
        with read_model(path, RELATIONAL_FILE, FORMAT, FORMAT_VERSION) as (record, arrays):
            return _from_record(record, unflatten(arrays), backbone)

    def _suitable(self, data: Any) -> Trajectories:
        data = load(data).suited_to(len(self.units.step), self.feature_names, self.time_step)
        if self.known_graph is not None and len(self.known_graph) != data.nodes:
            raise InputError(
                f"A model of {self.method} knows its {len(self.known_graph)} nodes, and no others."
            )
        check_pairs(data.nodes, self.frames, self.settings)
        return data

    def __repr__(self) -> str:
        return f"RelationalModel({self.method!r}, {self.settings.types} edge types)"


def _from_record(
    record: dict[str, Any], tree: dict[str, Any], backbone: type[Backbone] | None
) -> RelationalModel:
    method = record["method"] if record["format_version"] > 1 else "ipsi" if "prior" in tree else "nri"
    backbone = backbone or FAMILY[method].backbone
    if record["backbone"] != backbone.__name__:
        raise InputError(f"Its backbone is {record['backbone']}: pass that class to RelationalModel.load.")
    networks = Networks(
        backbone(RelationalSettings(**record["settings"])), tree["variables"], tree.get("prior")
    )
    units, names = Units(**tree["units"]), tuple(record["feature_names"])
    return RelationalModel(
        networks, units, record["frames"], tree["effects"], names, record["time_step"], method
    )


def teacher_forced(
    networks: Networks, units: Units, series: np.ndarray, types: np.ndarray, known: int
) -> np.ndarray:
    """The forecast after each frame, of which only the first ``known`` are read."""
    edges = np.eye(networks.backbone.settings.types, dtype=np.float32)[types]
    observed = np.arange(series.shape[1]) < known
    with jax.enable_x64(False):
        arguments = networks.backbone, jax.device_put(networks.variables)
        return in_batches(
            lambda batch: predict(*arguments, batch["series"], units.step, observed, batch["edges"]),
            {"series": series, "edges": edges},
        )

"""``notears``, ``dynotears`` and ``time-varying`` on the host: slice, tune, solve, and say what was found."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import jax
import numpy as np

from sidec_jax.cleaning.repair import Repairs
from sidec_jax.dag.calling import Edges, fitted_edges
from sidec_jax.dag.offsets import learn_offsets
from sidec_jax.dag.problem import Penalties
from sidec_jax.dag.settings import DEFAULT_DAG, DagSettings
from sidec_jax.dag.slices import FOLDS, Slicing
from sidec_jax.dag.smoothness import Distance
from sidec_jax.dag.solver import Fit, solve
from sidec_jax.dag.tuning import Folds, choose_penalties, make_folds
from sidec_jax.data.runs import lengths
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.host.errors import InputError, check_count
from sidec_jax.host.limits import check_working_memory
from sidec_jax.methods.contract import Context, Method, Prepared, Traits
from sidec_jax.results.evidence import Evidence
from sidec_jax.stats.lagged import complete_rows

MOST_VARIABLES = 500
FEWEST_ROWS = 2 * FOLDS
# Beside lagged weights, a same-step one ranks at this share of its size, since its direction is a guess.
SAME_STEP_WORTH = 0.25
HELD_OUT = f"The lowest held-out error over {FOLDS} folds."
OVER_TIME = ("smoothing", "distance", "window", "max_offset")


@dataclass(frozen=True, kw_only=True)
class Notears(Method):
    """One acyclic graph within a frame.

    Attributes:
        dag: The penalties, the constraint and the calling rule.
        despike: Whether to treat isolated wild values as missing.
    """

    dag: DagSettings = DEFAULT_DAG
    despike: bool = True

    name = "notears"
    traits = Traits(repairs=Repairs(wild=True))
    unread: ClassVar[tuple[str, ...]] = ("lagged_penalty", *OVER_TIME)

    def repairs(self) -> Repairs:
        return Repairs(wild=self.despike)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        return _prepare(data, context, self.dag, lags=0, same_step=True, varying=False)


@dataclass(frozen=True, kw_only=True)
class Dynotears(Notears):
    """The same with lagged edges.

    Attributes:
        lags: How many past frames to use. It may be 0.
        same_step: Whether to fit edges within a frame.
    """

    lags: int = 1
    same_step: bool = True

    name = "dynotears"
    unread: ClassVar[tuple[str, ...]] = OVER_TIME

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("lags", self.lags)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        return _prepare(data, context, self.dag, self.lags, self.same_step, varying=False)


class TimeVarying(Dynotears):
    """Such a graph for every step, and a time offset for every trial."""

    name = "time-varying"
    traits = replace(Notears.traits, resamplable=False)
    unread = ()

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        return _prepare(data, context, self.dag, self.lags, self.same_step, varying=True)


def _prepare(
    data: Trajectories, context: Context, settings: DagSettings, lags: int, same_step: bool, varying: bool
) -> Prepared:
    report = context.report
    if not lags and not same_step:
        raise InputError("With no lags and no same-step edges, no edge is left to fit.")
    slicing = _slicing(data, lags, settings.window if varying else None)
    if callable(settings.distance):
        _check_distance(settings.distance, data.nodes * data.features)

    def folds_of(slicing: Slicing, data: Trajectories = data) -> Folds:
        return make_folds(slicing.moments(data.runs), lags, same_step, context.allowed, data.features)

    def fit_edges(folds: Folds, penalties: Penalties) -> tuple[Fit, Edges]:
        constraint = settings.constraint if same_step else None
        fit = solve(folds.problem, penalties, constraint, distance)
        return fit, fitted_edges(folds.problem, fit, float(folds.rows), settings.threshold)

    report("Choosing the penalties", None)
    folds = folds_of(slicing)
    if settings.standardise:
        variances = np.asarray(folds.problem.variances)[: len(slicing.scale)]
        slicing = slicing._replace(scale=np.sqrt(np.where(variances > 0, variances, 1)))
        folds = folds_of(slicing)
    # Trials align best against sharp changes, so the L1 distance comes first.
    open_choice = varying and settings.distance is None and settings.smoothing is None and not folds.large
    distances: list[Distance] = ["l1", "squared"] if open_choice else [settings.distance or "squared"]
    first = choose_penalties(folds, settings, distances[0])
    length = int(lengths(data.runs).max())
    most_offset = min(length // 6 if settings.max_offset is None else settings.max_offset, length)
    if varying and most_offset and len(data.runs) > 1:
        report("Aligning the trials", None)
        slicing = learn_offsets(data.runs, slicing, first, most_offset, folds_of, distances[0])
        if slicing.offsets.any():
            first = choose_penalties(folds := folds_of(slicing), settings, distances[0])
    candidates = [first, *(choose_penalties(folds, settings, other) for other in distances[1:])]
    distance, tuned = min(zip(distances, candidates, strict=True), key=lambda pair: float(pair[1].deviance))
    report("Fitting the graph", None)
    fit, edges = fit_edges(folds, tuned.penalties)

    def apply(resampled: Trajectories) -> Evidence:
        found = edges
        if resampled is not data:
            unshifted = slicing._replace(offsets=np.zeros(len(resampled.runs), int))
            found = fit_edges(folds_of(unshifted, resampled), tuned.penalties)[1]
        matrices = _matrices(found, np.asarray(folds.problem.shares), slicing, varying)
        return Evidence(**matrices, weight_unit="none" if settings.standardise else "target per source")

    record: dict[str, Any] = {"lags": lags, "same_step": same_step, "converged": bool(fit.converged)}
    record |= {name: getattr(settings, name) for name in ("constraint", "standardise", "threshold")}
    choices = {"penalty": _chosen(tuned.penalties.same_step, settings.penalty)}
    if settings.lagged_penalty is not None:
        choices["lagged_penalty"] = Decision(settings.lagged_penalty, BY_USER)
    if varying:
        name = distance if isinstance(distance, str) else "the user's function"
        reason = HELD_OUT if open_choice else BY_USER if settings.distance else "The usual one."
        choices["distance"] = Decision(name, reason)
        record |= {"window": settings.window, "max_offset": most_offset}
        choices["smoothing"] = _chosen(tuned.penalties.smoothing, settings.smoothing)
    record["choices"] = {name: each._asdict() for name, each in choices.items()}
    return Prepared(apply, lags, record, _problems(data, folds, fit, edges, settings))


def _check_distance(distance: Callable[..., Any], variables: int) -> None:
    """Every fit starts from equal graphs."""
    empty = np.zeros((variables, variables))
    if np.shape(distance(empty, empty)) or not np.isfinite(jax.grad(distance)(empty, empty)).all():
        raise InputError(
            "distance must return one number, with a finite gradient for two equal graphs. "
            "A norm has none there: use its square."
        )


def _chosen(value: Any, given: float | None) -> Decision:
    return Decision(float(value), HELD_OUT if given is None else BY_USER)


def _slicing(data: Trajectories, lags: int, window: int | None) -> Slicing:
    """``window`` is ``None`` for one graph."""
    variables, length = data.nodes * data.features, int(lengths(data.runs).max())
    if variables > MOST_VARIABLES:
        raise InputError(
            f"The NOTEARS family takes thousands of n^3 steps, so its limit is {MOST_VARIABLES} nodes times "
            f"features, and this has {variables:,}. Use the method 'auto'."
        )
    rows = complete_rows(data.runs, lags)
    if rows < FEWEST_ROWS:
        raise InputError(f"Too few rows: {rows} complete ones, and this method needs {FEWEST_ROWS}.")
    count = 1 if window is None else (length - lags) // window
    if window is not None and count < 2:
        raise InputError(
            f"The trajectories have at most {length} frames, too few for two graphs of {window} each "
            f"after {lags} lags. For one graph, use the method 'dynotears'."
        )
    if rows < FOLDS * count:
        raise InputError(
            f"Too few trials for a graph per {'step' if window == 1 else 'window'}: {len(data.runs)} give "
            f"{rows / count:.3g} complete rows for each, and {FOLDS} is the least. Let frames share a graph "
            f"with a window of at least {-(-FOLDS * (length - lags) // rows)}, or use the method 'dynotears'."
        )
    width = variables * (lags + 1)
    check_working_memory(
        8 * count * width * (5 * FOLDS * width + 60 * variables),
        f"{count:,} graphs of {variables:,} variables and {lags} lags",
        "Use fewer lags, a wider window or the method 'auto'.",
    )
    return Slicing(lags, window or length, count, np.zeros(len(data.runs), int), np.ones(variables))


def _matrices(edges: Edges, shares: np.ndarray, slicing: Slicing, varying: bool) -> dict[str, Any]:
    """A pair's weight and lag are those of its strongest lag, among the selected ones if there are any."""
    selected = edges.selected.max(axis=0)
    evidence = edges.scores.copy()
    evidence[:, 0] *= SAME_STEP_WORTH if slicing.lags else 1
    strength, lag_weights = np.tensordot(shares, evidence, 1), np.tensordot(shares, edges.weights, 1)
    lags = np.where(selected | ~selected.any(axis=0), strength, -1).argmax(axis=0)
    scores = np.linalg.norm(evidence, axis=1)
    matrices = {
        "scores": np.tensordot(shares, scores, 1),
        "selected": selected.any(axis=0),
        "directed": selected[1:].any(axis=0) | (lags > 0),
        "weights": np.take_along_axis(lag_weights, lags[None], axis=0)[0],
        "lags": lags,
        "lag_weights": lag_weights,
    }
    if not varying:
        return matrices
    return matrices | {
        "times": slicing.lags + slicing.window * np.arange(slicing.count),
        "offsets": slicing.offsets,
        "scores_over_time": scores,
        "selected_over_time": edges.selected.any(axis=1),
        "weights_over_time": edges.weights,
    }


def _problems(data: Trajectories, folds: Folds, fit: Fit, edges: Edges, settings: DagSettings) -> list[str]:
    problems = []
    if not fit.converged:
        problems.append(
            f"The solver had not converged after {int(fit.steps):,} steps, so the weights are approximate. "
            "Nearly collinear nodes, or very different scales, cause this."
        )
    if not edges.selected.any():
        problems.append(_why_empty(edges, settings))
    if len(pairs := np.argwhere(edges.selected[:, 0].any(axis=0))):
        variances = jax.device_get(folds.problem.variances)[: folds.problem.variables]
        source, target = variances.reshape(data.nodes, -1).sum(axis=1)[pairs.T]
        problems.append(
            f"The directions of the {len(pairs)} same-step edges rest on the data's units. They hold only "
            "if every node's own noise is equally large"
            + (
                " after standardising, which is unlikely."
                if settings.standardise
                else f"; {np.sum(source < target)} point from the smaller variance to the larger."
            )
        )
    return problems


def _why_empty(edges: Edges, settings: DagSettings) -> str:
    largest = np.abs(edges.weights).max()
    if not largest and (settings.penalty or settings.lagged_penalty):
        return (
            f"The penalty of {settings.penalty or settings.lagged_penalty:g} empties the graph. It is in the "
            "data's squared units: lower it, or leave it to be chosen."
        )
    if largest and settings.threshold:
        return (
            f"The threshold of {settings.threshold:g} empties the graph: the largest weight is {largest:.2g}."
        )
    return "The graph is empty: no edge improves the forecasts by more than chance would."

"""``infer``, and the one path from data to a ``Graph`` that it shares with ``compare``."""

import platform
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from sidec_jax.cleaning.nodes import Reduction, reduce_nodes
from sidec_jax.cleaning.repair import repair
from sidec_jax.data.designs import perturbed_nodes
from sidec_jax.data.loading import load
from sidec_jax.data.priors import Knowledge, allowed_edges
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.data.truth import load_truth
from sidec_jax.devices import from_all_hosts
from sidec_jax.host.errors import DataWarning, InputError, check_count, some
from sidec_jax.host.limits import check_memory
from sidec_jax.host.threads import threads_for
from sidec_jax.host.version import __version__
from sidec_jax.methods import Context, Evidence, Method, Prepared, configure
from sidec_jax.methods.bootstrap import stability
from sidec_jax.methods.encoding import encode_all
from sidec_jax.results.graph import Graph
from sidec_jax.terminal import Report, silent
from sidec_jax.vde.settings import VdeSettings

PREVIEW_FRAMES, PREVIEW_POINTS = 4000, 500


def infer(
    data: Any,
    method: str | Method | Callable[..., Any] = "auto",
    seed: int = 0,
    *,
    bootstrap: int = 0,
    forbidden: Any = None,
    sources: Any = None,
    drivers: Any = None,
    known: Any = None,
    perturbed: Any = None,
    checkpoints: str | PathLike[str] | None = None,
    across_hosts: bool = False,
    report: Report = silent,
    **options: Any,
) -> Graph:
    """Recover who influences whom. Statistics are in float64, whatever JAX's global setting.

    Args:
        data: An array, a list of arrays, a DataFrame, a path or ``Trajectories``: see ``load``.
        method: A key of ``sidec_jax.methods.METHODS``, a ``Method``, or a function from
            ``(trajectory, time, node, feature)`` values to ``[source, target]`` scores.
        seed: Draws a network's weights and the bootstrap. ``auto`` itself uses no randomness.
        bootstrap: How many resamplings ``Graph.stability`` is computed from.
        forbidden: Edges that cannot exist, in any form that ``score`` takes for a truth.
        sources: The only nodes that may have outgoing edges: names, or the ``Path`` of a file of names.
        drivers: Nodes that no other node here influences, such as rain or a stimulus; given like ``sources``.
        known: For ``auto``: edges that are known to exist, given like ``forbidden``.
        perturbed: For ``auto``: the nodes that were knocked out or set from outside in each run, as a list
            with names for every run, a dictionary by the run's number, or a file of run and node.
        checkpoints: A folder in which a network's training is saved, and from which a rerun resumes it.
        across_hosts: Share the moments pass among the processes of ``jax.distributed``, which must all
            make this call with the same data.
        report: Called with the current activity and, if known, the share of it that is done.
        options: Set the method's fields of the same names, such as ``fdr``, ``lags``, ``encoder``, ``vde``,
            ``dag``, ``relational`` or ``model``. ``help(METHODS[name])`` describes them.

    Returns:
        A ``Graph``, whose matrices are ``[source, target]`` in the order of the data's nodes.

    Raises:
        InputError: If the data or a setting cannot be used, or the method lacks an option.
    """
    method = configure(method, **options)
    check_count("seed", seed)
    check_count("bootstrap", bootstrap)
    if bootstrap and not method.traits.resamplable:
        raise InputError(f"{method.name} cannot be bootstrapped.")
    if across_hosts and not method.traits.across_hosts:
        raise InputError(f"{method.name} cannot share its work among hosts, so across_hosts does not apply.")
    if checkpoints is not None and not (method.traits.trains or isinstance(method.encoder, VdeSettings)):
        raise InputError(f"{method.name} trains nothing, so checkpoints does not apply.")
    data = load(data)
    check_memory(data.frames, data.nodes, data.features)
    if across_hosts:
        digests = from_all_hosts(np.frombuffer(bytes.fromhex(data.digest), np.uint8))
        if (digests != digests[0]).any():
            raise InputError("across_hosts needs the same data on every host.")
    if bootstrap and perturbed is not None:
        raise InputError("Runs with perturbations cannot be bootstrapped.")
    data, told = told_about(data, method, forbidden, sources, drivers, known, perturbed)
    folder = None if checkpoints is None else Path(checkpoints)
    (analysis,) = analyse(method, [data], [int(seed)], told, folder, across_hosts, report)
    graph = analysis.graph(int(bootstrap))
    for problem in graph.problems:
        warnings.warn(problem, DataWarning, stacklevel=2)
    return graph


def told_about(
    data: Trajectories,
    method: Method,
    forbidden: Any,
    sources: Any,
    drivers: Any,
    known: Any,
    perturbed: Any = None,
) -> tuple[Trajectories, Knowledge]:
    """What the user knows as matrices, and the data with any warning about that."""
    allowed, problems = allowed_edges(data.names, forbidden, sources, drivers)
    if not (method.traits.uses_knowledge or (known is None and perturbed is None)):
        raise InputError(f"{method.name} cannot use known edges or perturbations. The method 'auto' can.")
    if perturbed is not None:
        perturbed = perturbed_nodes(perturbed, data.names, len(data.runs))
        allowed &= ~perturbed.all(axis=0)
    if known is not None:
        known = load_truth(known, data.names) & ~np.eye(data.nodes, dtype=bool)
        if clashes := [
            f"{data.names[source]} -> {data.names[target]}"
            for source, target in np.argwhere(known & ~allowed)
        ]:
            raise InputError(f"These edges are both known and ruled out: {some(clashes)}.")
    return replace(data, problems=(*data.problems, *problems)), Knowledge(allowed, known, perturbed)


class Analysis(NamedTuple):
    """A method that is prepared on one data set: the user's, and what the encoder and repairs made of it."""

    method: Method
    allowed: np.ndarray
    given: Trajectories
    reduction: Reduction
    data: Trajectories
    context: Context
    prepared: Prepared

    @property
    def problems(self) -> tuple[str, ...]:
        return (*self.data.problems, *self.prepared.problems)

    def graph(self, bootstrap: int = 0, follow_up: bool = True) -> Graph:
        """Apply the method, and give its evidence the user's nodes."""
        seed, report = self.context.seed, self.context.report
        report("Testing every pair", None)
        with jax.enable_x64(True):
            evidence = self.prepared.apply(self.data)
            if not isinstance(evidence, Evidence):
                raise InputError(f"Prepared.apply must return Evidence, not {type(evidence).__name__}.")
            evidence.check_shapes(self.data.nodes)
            if bootstrap:
                evidence = replace(
                    evidence, stability=stability(self.prepared, self.data, bootstrap, seed, report)
                )
        if not follow_up or self.prepared.follow_up is None:
            return self.as_graph(evidence, bootstrap=bootstrap)
        report("Fitting the effects", None)
        preview, frames = _preview(self.given)
        return self.as_graph(
            replace(self.prepared.follow_up(evidence), preview=preview),
            bootstrap=bootstrap,
            previewed_frames=frames,
        )

    def as_graph(self, evidence: Evidence, **more: Any) -> Graph:
        settings, encoder = {"seed": self.context.seed, **more, **self.prepared.settings}, self.method.encoder
        arrays = _for_all_nodes(evidence, self.reduction, self.allowed)
        if excluded := int(self.allowed.size - len(self.allowed) - self.allowed.sum()):
            settings["excluded_pairs"], arrays["allowed"] = excluded, self.allowed
        if self.context.known is not None:
            settings["known_edges"] = int(self.context.known.sum())
        if self.context.perturbed is not None:
            settings["perturbed_runs"] = int(self.context.perturbed.any(axis=1).sum())
        if encoder is not None:
            settings["encoder"] = (
                encoder.record() if isinstance(encoder, VdeSettings) else "the user's function"
            )
        return Graph(
            self.given.names,
            **arrays,
            method=self.method.name,
            settings=settings,
            provenance=_provenance(self.given),
            notes=self.given.notes,
            problems=self.problems,
            model=evidence.model or self.prepared.model,
            tables=evidence.tables,
            verdict=evidence.verdict,
        )


def analyse(
    method: Method,
    datasets: Sequence[Trajectories],
    seeds: Sequence[int],
    told: Knowledge | None = None,
    checkpoints: Path | None = None,
    across_hosts: bool = False,
    report: Report = silent,
) -> list[Analysis]:
    """Encode, repair and prepare data sets of the same nodes, each with its seed."""
    allowed, known, perturbed = told or Knowledge(~np.eye(datasets[0].nodes, dtype=bool))
    repairs = method.repairs()
    if perturbed is not None:
        # The levels that perturbations bring about are the evidence, and each run must stay one run.
        repairs = replace(repairs, drift=bool(repairs.drift), uneven=False)
    reductions, repaired, contexts = [], [], []
    with jax.enable_x64(True):
        encoded = datasets
        if method.encoder is not None:
            encoded = encode_all(datasets, seeds, method.encoder, checkpoints, report)
        report("Checking the data", None)
        for data, seed in zip(encoded, seeds, strict=True):
            with threads_for(data.nodes * data.features):
                data, reduction = (
                    reduce_nodes(data) if method.traits.distinct_nodes else (data, Reduction.none(data.nodes))
                )
                if not (usable := reduction.contract(allowed)).any():
                    raise InputError("No edge is left to test: every pair of usable nodes is ruled out.")
                data, found = repair(data, repairs)
            reductions.append(reduction)
            repaired.append(data)
            facts = (
                None if known is None else reduction.contract(known),
                None if perturbed is None else found.by_piece(perturbed)[:, reduction.kept],
            )
            contexts.append(
                Context(
                    seed,
                    usable,
                    found,
                    checkpoints,
                    across_hosts,
                    report,
                    datasets[0].names,
                    reduction,
                    *facts,
                )
            )
        prepared = method.prepare_all(repaired, contexts)
    if not isinstance(prepared[0], Prepared):
        raise InputError(f"prepare must return Prepared(apply), not {type(prepared[0]).__name__}.")
    parts = zip(datasets, reductions, repaired, contexts, prepared, strict=True)
    return [Analysis(method, allowed, *part) for part in parts]


def _for_all_nodes(evidence: Evidence, reduction: Reduction, allowed: np.ndarray) -> dict[str, Any]:
    """A copy gets its original's edges, and a pair that was not tested ranks last."""
    arrays = evidence.arrays()
    for name, array, about in evidence.by_pair():
        array = array.astype(about["kind"] or array.dtype, copy=False)
        fill = np.asarray(about["untested"], array.dtype)
        arrays[name] = np.where(allowed, reduction.expand(array, fill), fill)
        if not np.isfinite(arrays[name]).all():
            raise InputError(
                f"The {name} are not all finite. Do the values span too many orders of magnitude?"
            )
        in_units = about["in_units"] or (about["signed"] and evidence.weight_unit != "none")
        slope = np.sign(reduction.slope) ** about["signed"] * np.abs(reduction.slope) ** in_units
        if (slope != 1).any():
            arrays[name] = arrays[name] * slope / slope[:, None]
    tested = allowed & reduction.expand(np.ones_like(evidence.scores, bool), np.array(False))
    if (lowest := arrays["scores"][tested].min()) < 0:
        arrays["scores"][~tested] = lowest - 1
        np.fill_diagonal(arrays["scores"], 0)
    return arrays


def _preview(data: Trajectories) -> tuple[np.ndarray, int]:
    """The start of the data in at most ``PREVIEW_POINTS`` means, and how many frames that covers."""
    values = next(data.chunks(1, min(data.frames + len(data.runs) - 1, PREVIEW_FRAMES)))[0, 1:, :, 0]
    starts, seen = np.arange(0, len(values), -(-len(values) // PREVIEW_POINTS)), ~np.isnan(values)
    counts = np.add.reduceat(1.0 * seen, starts)
    means = np.add.reduceat(np.where(seen, values, 0), starts) / np.where(counts > 0, counts, np.nan)
    return means, int(seen.any(axis=1).sum())


def _provenance(data: Trajectories) -> dict[str, Any]:
    sizes = {
        "trajectories": len(data.runs),
        "frames": data.frames,
        "nodes": data.nodes,
        "features": data.features,
    }
    versions = {"sidec_jax": __version__, "python": platform.python_version()}
    versions |= {"jax": jax.__version__, "numpy": np.__version__}
    return {
        "input": {"sha256": data.digest, **sizes},
        "versions": versions,
        "device": jax.local_devices()[0].device_kind,
    }

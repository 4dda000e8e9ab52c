"""``infer``: the one entry point to every method."""

import platform
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from sidec_jax import __version__
from sidec_jax.auto.calling import MINIMUM_EFFECT
from sidec_jax.auto.plan import Choices
from sidec_jax.bootstrap import stability
from sidec_jax.cleaning.nodes import reduce_nodes
from sidec_jax.dag.settings import DEFAULT_DAG, DagSettings
from sidec_jax.data.loading import load
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.data.truth import edge_matrix, load_truth
from sidec_jax.devices import from_all_hosts
from sidec_jax.errors import DataWarning, InputError
from sidec_jax.estimators.auto import prepare_auto
from sidec_jax.estimators.base import Prepared, Request
from sidec_jax.estimators.checks import DEFAULT_FDR, check_request
from sidec_jax.estimators.correlation import prepare_correlation, prepare_distance
from sidec_jax.estimators.dag import prepare_dag
from sidec_jax.estimators.encoding import EncodeFn, encoded, train_encoder
from sidec_jax.estimators.relational import prepare_relational
from sidec_jax.graph import NOT_BY_PAIR, Graph
from sidec_jax.limits import check_memory
from sidec_jax.relational.settings import DEFAULT_RELATIONAL, RelationalSettings
from sidec_jax.terminal import Report, silent
from sidec_jax.vde.settings import DEFAULT_VDE, VdeSettings

if TYPE_CHECKING:
    from sidec_jax.relational.model import RelationalModel

METHODS: dict[str, Callable[[Trajectories, Request], Prepared]] = {
    "auto": prepare_auto,
    "sidec": partial(prepare_correlation, kind="shifted", encoded=True),
    "sidec-v": partial(prepare_correlation, kind="pcor", encoded=True),
    "lagged-pcor": partial(prepare_correlation, kind="shifted"),
    **{
        kind: partial(prepare_correlation, kind=kind)
        for kind in ("pcor", "pearson", "low-order", "semi-partial")
    },
    "distance": prepare_distance,
    "notears": partial(prepare_dag, lagged=False),
    "dynotears": partial(prepare_dag, lagged=True),
    "time-varying": partial(prepare_dag, lagged=True, varying=True),
    "nri": partial(prepare_relational, method="nri"),
    "ipsi": partial(prepare_relational, method="ipsi"),
}
# What a pair holds if it is forbidden or cannot be analysed. Every other matrix holds zero.
UNTESTED = {"p": 1.0, "q": 1.0, "directed": True}


def infer(
    data: Any,
    method: str = "auto",
    seed: int = 0,
    *,
    fdr: float = DEFAULT_FDR,
    bootstrap: int = 0,
    forbidden: Any = None,
    sources: Iterable[str] | None = None,
    lags: int | None = None,
    conditioning: str | None = None,
    nonlinear: bool | None = None,
    same_step: bool | None = None,
    pairwise: float | None = None,
    hubs: bool | None = None,
    weight_rows: bool | None = None,
    detrend: bool | None = None,
    despike: bool | None = None,
    floor: bool | None = None,
    min_effect: float = MINIMUM_EFFECT,
    encoder: VdeSettings | EncodeFn | None = None,
    vde: VdeSettings = DEFAULT_VDE,
    kernel: str = "closed-form",
    dag: DagSettings = DEFAULT_DAG,
    relational: RelationalSettings = DEFAULT_RELATIONAL,
    model: "RelationalModel | str | PathLike[str] | None" = None,
    checkpoints: str | PathLike[str] | None = None,
    across_hosts: bool = False,
    report: Report = silent,
) -> Graph:
    """Recover who influences whom. Statistics are in float64, whatever JAX's global setting.

    Args:
        data: An array, a list of arrays, a DataFrame, a path or ``Trajectories``: see ``load``.
        method: A key of ``METHODS``.
        seed: Draws a network's weights and the bootstrap. ``auto`` itself uses no randomness.
        fdr: The false discovery rate at which edges are selected.
        bootstrap: How many resamplings ``Graph.stability`` is computed from.
        forbidden: Edges that cannot exist, in any form that ``score`` takes for a truth.
        sources: The only nodes that may have outgoing edges.
        lags: How many past frames to use. This and the next nine override choices of ``auto``.
            ``dynotears`` and ``time-varying`` read it too (1 by default; it may be 0), and ``same_step``.
        conditioning: "dense" to condition on all nodes, or "sparse" on a few per target.
        nonlinear: Whether to look for squares and products.
        same_step: Whether to use dependence within one step.
        pairwise: The share of the ranking that comes from the pairwise test.
        hubs: Whether to favour sources with many strong edges where evidence is weak.
        weight_rows: Whether to weight down unusually large steps.
        detrend: Whether to remove run offsets, trends and cycles.
        despike: Whether to treat isolated wild values as missing.
        floor: Whether to keep residual variances above 1% of the increments'.
        min_effect: ``auto`` does not call an edge that explains less than this share of what the
            strong edges around it do.
        encoder: Replaces each node's features before any method runs: settings of a VDE to train, or a
            function that maps ``(..., node, feature)`` to ``(..., node, latent)`` one frame at a time.
        vde: The encoder of ``sidec`` and ``sidec-v``.
        kernel: "closed-form" or "literal", for ``sidec`` and ``lagged-pcor``.
        dag: The settings of ``notears``, ``dynotears`` and ``time-varying``.
        relational: The settings of ``nri`` and ``ipsi``.
        model: A model of theirs to use instead of training one: ``Graph.model``, or where it was saved.
        checkpoints: A folder in which their training is saved, and from which a rerun resumes it.
        across_hosts: Share the moments pass among the processes of ``jax.distributed``, which must all
            make this call with the same data.
        report: Called with the current activity and, if known, the share of it that is done.

    Raises:
        InputError: If the data or a setting cannot be used.
    """
    choices = Choices(
        lags, conditioning, nonlinear, same_step, pairwise, hubs, weight_rows, detrend, despike, floor
    )
    request = Request(
        seed,
        fdr,
        min_effect,
        np.empty(0),
        choices,
        vde,
        kernel,
        dag,
        relational,
        model,
        checkpoints,
        across_hosts,
        report,
    )
    check_request(method, METHODS, request, bootstrap, encoder is not None)
    data = load(data)
    check_memory(data.frames, data.nodes, data.features, min(lags or 1, data.frames))
    provenance = _provenance(data)
    if across_hosts:
        digests = from_all_hosts(np.frombuffer(bytes.fromhex(provenance["input"]["sha256"]), np.uint8))
        if (digests != digests[0]).any():
            raise InputError("across_hosts needs the same data on every host.")
    allowed = _allowed_edges(data.names, forbidden, sources)
    with jax.enable_x64(True):
        encode_fn = (
            train_encoder(data, encoder, seed, report) if isinstance(encoder, VdeSettings) else encoder
        )
        usable, reduction = reduce_nodes(encoded(data, encode_fn) if encode_fn else data)
    request = replace(request, allowed=reduction.contract(allowed))
    if not request.allowed.any():
        raise InputError("No edge is left to test: every pair of usable nodes is ruled out.")

    with jax.enable_x64(True):
        prepared = METHODS[method](usable, request)
        report("Testing every pair", None)
        found = prepared.apply(prepared.data)
        matrices = {name: np.asarray(matrix) for name, matrix in found.items() if matrix is not None}
        if bootstrap:
            matrices["stability"] = stability(prepared, bootstrap, seed, report)
    if not all(np.isfinite(matrix).all() for matrix in matrices.values()):
        raise InputError("The computation overflowed: the values span more orders of magnitude than float64.")

    # Regression coefficients are in the nodes' units, and correlations are not.
    slope = reduction.slope if "lag_weights" in matrices and not dag.standardise else np.sign(reduction.slope)
    for name in matrices.keys() - NOT_BY_PAIR:
        fill = np.asarray(UNTESTED.get(name, 0), matrices[name].dtype)
        matrices[name] = np.where(allowed, reduction.expand(matrices[name], fill), fill)
        if "weights" in name:
            matrices[name] *= slope / slope[:, None]
    settings: dict[str, Any] = {"seed": int(seed), "bootstrap": int(bootstrap)}
    settings |= ({"fdr": float(fdr)} if "q" in matrices else {}) | prepared.settings
    if forbidden is not None or sources is not None:
        settings["excluded_pairs"] = int(allowed.size - len(allowed) - allowed.sum())
    if encoder is not None:
        settings["encoder"] = asdict(encoder) if isinstance(encoder, VdeSettings) else "the user's function"
    for problem in prepared.data.problems:
        warnings.warn(problem, DataWarning, stacklevel=2)
    return Graph(
        data.names,
        **matrices,
        method=method,
        settings=settings,
        provenance=provenance,
        notes=data.notes,
        problems=prepared.data.problems,
        model=prepared.model,
    )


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
        "input": {"sha256": data.digest(), **sizes},
        "versions": versions,
        "device": jax.devices()[0].device_kind,
    }


def _allowed_edges(names: Sequence[str], forbidden: Any, sources: Iterable[str] | None) -> np.ndarray:
    allowed = ~np.eye(len(names), dtype=bool)
    if forbidden is not None:
        allowed &= ~load_truth(forbidden, names)
    if sources is not None:
        listed = [sources] if isinstance(sources, str) else sources
        allowed &= edge_matrix([(name, name) for name in listed], names).any(axis=1, keepdims=True)
    return allowed

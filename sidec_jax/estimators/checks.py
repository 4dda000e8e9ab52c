"""Refusing settings that are impossible, or that the chosen method would ignore."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

from sidec_jax.auto.calling import MINIMUM_EFFECT
from sidec_jax.dag.settings import DEFAULT_DAG, OF_TIME_VARYING
from sidec_jax.errors import InputError
from sidec_jax.estimators.base import Request
from sidec_jax.pcor.shifted import KERNELS
from sidec_jax.relational.settings import DEFAULT_RELATIONAL, OF_IPSI
from sidec_jax.vde.settings import DEFAULT_VDE

DEFAULT_FDR = 0.05
DAG, RELATIONAL = ["notears", "dynotears", "time-varying"], ["nri", "ipsi"]
OF_MOMENTS = ["auto", "sidec", "sidec-v", "lagged-pcor", "pcor", "pearson", "low-order", "semi-partial"]


def check_request(
    method: str, methods: Iterable[str], request: Request, bootstrap: int, encoded: bool
) -> None:
    for what, name, known in [("method", method, list(methods)), ("kernel", request.kernel, list(KERNELS))]:
        if name not in known:
            raise InputError(f"There is no {what} {name!r}. Choose from {', '.join(known)}.")
    for what, count in [("seed", request.seed), ("bootstrap", bootstrap)]:
        if not isinstance(count, Integral) or not 0 <= count < 2**63:
            raise InputError(f"{what} must be a whole number, at least 0, not {count!r}.")
    if not 0 < request.fdr < 1:
        raise InputError(f"fdr must lie between 0 and 1, not {request.fdr}.")
    if not 0 <= request.min_effect <= 1:
        raise InputError(f"min_effect must lie between 0 and 1, not {request.min_effect}.")
    for name, readers in _given(request):
        if method not in readers:
            raise InputError(f"{name} is a setting of {' and '.join(readers)}, not of {method}.")
    if method in DAG + RELATIONAL and request.fdr != DEFAULT_FDR:
        raise InputError(f"{method} has no p-values, so fdr does not apply.")
    if method in ("time-varying", *RELATIONAL) and bootstrap:
        raise InputError(f"{method} cannot be bootstrapped.")
    if method in RELATIONAL and encoded:
        raise InputError(f"A model of {method} would be saved without your encoder. Encode the data first.")
    if request.model is not None and request.relational != DEFAULT_RELATIONAL:
        raise InputError("A trained model brings its own settings, so give either the model or settings.")


def _given(request: Request) -> Iterator[tuple[str, list[str]]]:
    """Each setting that differs from its default, and the methods that read it."""

    def changed(settings: Any, defaults: Any) -> list[str]:
        return [name for name, value in vars(settings).items() if value != getattr(defaults, name)]

    for name in changed(request.choices, type(request.choices)()):
        yield name, ["auto", *{"lags": DAG[1:], "same_step": DAG[1:], "despike": DAG}.get(name, [])]
    for name in changed(request.dag, DEFAULT_DAG):
        yield name, DAG[2:] if name in OF_TIME_VARYING else DAG[1:] if name == "lagged_penalty" else DAG
    for name in changed(request.relational, DEFAULT_RELATIONAL):
        yield name, RELATIONAL[1:] if name in OF_IPSI else RELATIONAL
    for name, default, readers in [
        ("min_effect", MINIMUM_EFFECT, ["auto"]),
        ("vde", DEFAULT_VDE, ["sidec", "sidec-v"]),
        ("kernel", "closed-form", ["sidec", "lagged-pcor"]),
        ("across_hosts", False, OF_MOMENTS),
        ("model", None, RELATIONAL),
        ("checkpoints", None, RELATIONAL),
    ]:
        if getattr(request, name) != default:
            yield name, readers

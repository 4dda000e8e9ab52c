"""The methods by name, and the one path by which options reach them."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from sidec_jax.host.errors import InputError
from sidec_jax.methods import classical, correlation, dag, relational
from sidec_jax.methods.auto import Auto
from sidec_jax.methods.contract import Method
from sidec_jax.methods.function import Function
from sidec_jax.methods.pair_law import PairLaw

METHODS: dict[str, Method] = {
    method.name: method
    for method in [
        Auto(),
        correlation.Sidec(),
        correlation.SidecV(),
        correlation.LaggedPcor(),
        correlation.Pcor(),
        correlation.Pearson(),
        correlation.LowOrder(),
        correlation.SemiPartial(),
        correlation.Distance(),
        correlation.Ppcor(),
        classical.Aracne(),
        classical.Clr(),
        classical.Pidc(),
        classical.Tigress(),
        classical.Scribe(),
        classical.DynGenie3(),
        classical.Xgbgrn(),
        dag.Notears(),
        dag.Dynotears(),
        dag.TimeVarying(),
        PairLaw(),
        relational.Nri(),
        relational.Ipsi(),
        relational.Acd(),
        relational.Mpm(),
        relational.IpsiMpm(),
        relational.Isidg(),
        relational.Rcsi(),
    ]
}


def register(method: Method) -> None:
    """Let ``infer`` and ``compare`` find your method by its ``name``. Ours cannot be replaced."""
    if _as_method(method) is not method:
        raise InputError("register takes a Method. A function needs no name: pass it to infer or compare.")
    if method.name in METHODS and type(METHODS[method.name]).__module__.startswith("sidec_jax."):
        raise InputError(f"There is already a method {method.name!r}. Give yours another name.")
    METHODS[method.name] = method


def configure(method: str | Method | Callable[..., Any], /, **options: Any) -> Method:
    """A method with some options changed.

    Args:
        method: A key of ``METHODS``, a ``Method``, or a function from ``(trajectory, time, node, feature)``
            values to ``[source, target]`` scores.
        options: Its fields by name. A field of a settings object goes by its own name, as ``penalty``, or
            by its path, as ``dag.penalty``. ``None`` leaves an option as it is.

    Raises:
        InputError: For an option that the method would ignore.
    """
    method = _as_method(method)
    given = {name: value for name, value in options.items() if value is not None}
    paths = {name: _path(method, name) for name in given}
    for name, value in given.items():
        if not paths[name] and not _is_a_default(name, value):
            raise _refusal(method, name)
    changes = {path: given[name] for name, path in paths.items() if path}
    outer = {path: value for path, value in changes.items() if "." not in path}
    for path in changes.keys() - outer.keys():
        parent = path.split(".")[0]
        inner = {
            each.split(".")[1]: value for each, value in changes.items() if each.startswith(f"{parent}.")
        }
        outer[parent] = replace(outer.get(parent, getattr(method, parent)), **inner)
    method = replace(method, **outer) if outer else method
    _refuse_unread(method)
    return method


def _as_method(method: Any) -> Method:
    if isinstance(method, Method):
        return method
    if isinstance(method, type):
        raise InputError(f"Pass an instance, {method.__name__}(), and not the class.")
    if callable(method):
        return Function(function=method)
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[method]


def _path(method: Method, name: str) -> str | None:
    paths = method.options()
    return name if name in paths else next((path for path in paths if path.endswith(f".{name}")), None)


def _is_a_default(name: str, value: Any) -> bool:
    """Stating the default that all an option's owners share asks for nothing, so any method accepts it."""
    defaults = [method.options()[path] for method in METHODS.values() if (path := _path(method, name))]
    return bool(defaults) and all(type(default) is type(value) and default == value for default in defaults)


def _refuse_unread(method: Method) -> None:
    for each in fields(method):
        for name in method.unread:
            if hasattr(each.default, name) and getattr(getattr(method, each.name), name) != getattr(
                each.default, name
            ):
                raise _refusal(method, name)


def _refusal(method: Method, name: str) -> InputError:
    if owners := [other.name for other in METHODS.values() if _path(other, name)]:
        return InputError(f"{name} is a setting of {', '.join(owners)}; not of {method.name}.")
    if name in type(method).__annotations__ and "__dataclass_fields__" not in vars(type(method)):
        return InputError(f"{name} is no option until its class has @dataclass(frozen=True, kw_only=True).")
    return InputError(f"{method.name} has no option {name!r}. It has {', '.join(method.options())}.")

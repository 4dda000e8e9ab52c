"""On the host: what shortens a first call, in which tracing and compiling outlast the work."""

from sidec_jax.compiling.ahead import on_device, rehearse
from sidec_jax.compiling.large import compiled_if_large, with_spare_rows
from sidec_jax.compiling.options import Jit, Work, compiled
from sidec_jax.compiling.traces import stored

__all__ = [
    "Jit",
    "Work",
    "compiled",
    "compiled_if_large",
    "on_device",
    "rehearse",
    "stored",
    "with_spare_rows",
]

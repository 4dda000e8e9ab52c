"""Every method behind one contract. To add your own, subclass ``Method``, and perhaps ``register`` it."""

from sidec_jax.cleaning.repair import Repairs
from sidec_jax.methods.contract import Context, Method, Prepared, Traits
from sidec_jax.methods.registry import METHODS, configure, register
from sidec_jax.results.evidence import Evidence
from sidec_jax.results.ranking import from_ranking

__all__ = [
    "METHODS",
    "Context",
    "Evidence",
    "Method",
    "Prepared",
    "Repairs",
    "Traits",
    "configure",
    "from_ranking",
    "register",
]

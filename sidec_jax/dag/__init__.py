"""NOTEARS, DYNOTEARS and their time-varying form: one solver, which reads only moments."""

from sidec_jax.dag.acyclicity import log_determinant, trace_exponential
from sidec_jax.dag.problem import Penalties, Problem, make_problem
from sidec_jax.dag.smoothness import random_walk_distance
from sidec_jax.dag.solver import Fit, solve

__all__ = [
    "Fit",
    "Penalties",
    "Problem",
    "log_determinant",
    "make_problem",
    "random_walk_distance",
    "solve",
    "trace_exponential",
]

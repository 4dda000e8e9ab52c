"""One interaction law for all pairs, and couplings for each trajectory. These are its pure functions."""

from sidec_jax.pair_law.fit import Law, Solution, fit_law, solve_couplings
from sidec_jax.pair_law.forms import Form
from sidec_jax.pair_law.scene import Windows

__all__ = ["Form", "Law", "Solution", "Windows", "fit_law", "solve_couplings"]

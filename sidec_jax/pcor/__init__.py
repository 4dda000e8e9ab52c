"""The pure core: moments of lagged rows, and the tests that read them.

Everything here works under ``jit``, ``vmap`` and ``grad``, in the precision of its input.
"""

from sidec_jax.pcor.shifted import shifted_pcor, shifted_pcor_literal, symmetric_pcor
from sidec_jax.stats.moments import Moments, lagged_moments, merge, row_moments
from sidec_jax.stats.significance import Significance, false_discovery_q, fisher_log_p, pcor_significance

__all__ = [
    "Moments",
    "Significance",
    "false_discovery_q",
    "fisher_log_p",
    "lagged_moments",
    "merge",
    "pcor_significance",
    "row_moments",
    "shifted_pcor",
    "shifted_pcor_literal",
    "symmetric_pcor",
]

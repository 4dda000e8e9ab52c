"""The default estimator.

On the host, ``make_plan`` looks at a bounded sample and fixes every choice. The pure core then applies
that ``Plan``: ``accumulate`` turns a chunk into moments, and ``weigh_evidence`` turns merged moments
into scores and calls. Both work under ``jit``, ``vmap`` and ``grad``.
"""

from sidec_jax.auto.evidence import Weighed, weigh_evidence
from sidec_jax.auto.plan import Choices, Plan
from sidec_jax.auto.planner import make_plan
from sidec_jax.stats.design import accumulate

__all__ = ["Choices", "Plan", "Weighed", "accumulate", "make_plan", "weigh_evidence"]

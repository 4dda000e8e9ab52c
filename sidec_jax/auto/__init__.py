"""The default method.

On the host, ``make_plan`` looks at a bounded sample and fixes every shape. The pure core then applies that
``Plan``: ``accumulate`` turns a chunk into sums, and ``weigh_evidence`` turns merged sums into views, and
those into probabilities and calls. Both work under ``jit``, ``vmap`` and ``grad``.
"""

from sidec_jax.auto.evidence import Weighed, weigh_evidence
from sidec_jax.auto.plan import Choices, Plan
from sidec_jax.auto.planner import make_plan
from sidec_jax.auto.sums import accumulate

__all__ = ["Choices", "Plan", "Weighed", "accumulate", "make_plan", "weigh_evidence"]

"""Views of each pair: a few dozen statistics, free of units, from which the judge decides.

Most are partial correlations, which differ in what they are given. An artefact moves them in other
patterns than an edge does.
"""

from typing import NamedTuple

import jax
from jax import Array

from sidec_jax.auto.plan import Plan
from sidec_jax.auto.sums import Sums
from sidec_jax.auto.views import conditional, delays, linear, surprises
from sidec_jax.auto.views.conditional import Test
from sidec_jax.auto.views.names import GROUPS, Views
from sidec_jax.compiling import Jit


class Sight(NamedTuple):
    """The views, the conditional test that gives p, and what the search for long delays found."""

    views: Views
    test: Test
    delays: tuple[Array, Array] | None


def take_views(plan: Plan, sums: Sums, jit: Jit = jax.jit) -> Sight:
    """Every view that the plan and the sums allow. Each part is compiled on its own, for plans to share."""
    lens, allowed = plan.design, plan.allowed
    context = allowed, plan.observed, plan.fitted, plan.dense
    test, views = jit(conditional.linear_test, static_argnames="dense")(lens.rows, sums.moments, *context)
    longest = None
    if lens.terms is not None:
        test, of_terms = jit(conditional.test_with_terms, static_argnames="dense")(
            lens.terms, sums.terms, plan.terms, test, *context
        )
        views |= of_terms
    if plan.broad:
        views |= jit(linear.linear_views)(lens.rows, sums.moments, allowed, plan.observed)
    if sums.surprises is not None and lens.whitening is not None:
        views |= jit(surprises.surprise_views)(sums.surprises, plan.observed)
        if lens.delays:
            of_delays, longest = jit(delays.delay_views)(
                sums.surprises, allowed, lens.whitening.scale, lens.rows.lags
            )
            views |= of_delays
    unwanted = {
        *(() if plan.same_step else GROUPS["same_step"]),
        *(() if plan.nonlinear else GROUPS["nonlinear"]),
    }
    return Sight({name: view for name, view in views.items() if name not in unwanted}, test, longest)

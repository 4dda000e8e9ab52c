"""``make_plan``: every data-dependent choice of ``auto``, made on the host from a bounded sample."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from sidec_jax.auto.budget import unaffordable
from sidec_jax.auto.conditioning import (
    TRUSTED,
    choose_conditioning,
    collinear_nodes,
    is_deterministic,
    variance_inflation,
)
from sidec_jax.auto.lag_order import choose_lags
from sidec_jax.auto.orientation import orient
from sidec_jax.auto.plan import Choices, Plan, SameStep
from sidec_jax.auto.terms import dominant_terms, find_terms
from sidec_jax.data.runs import lengths
from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.stats.lagged import require_rows
from sidec_jax.stats.regression import SampleRows
from sidec_jax.stats.sampling import end_to_end, sample_runs, scattered_frames
from sidec_jax.stats.selection import conditioning_sets, select
from sidec_jax.stats.weighting import first_design

DETERMINISTIC = Choices(
    lags=1, conditioning="dense", nonlinear=False, same_step=False, pairwise=0, hubs=False
)


class Planning(NamedTuple):
    """A plan, the reason for each of its choices, and which nodes are collinear."""

    plan: Plan
    decisions: dict[str, Decision]
    collinear: np.ndarray


def make_plan(
    runs: Sequence[np.ndarray],
    choices: Choices | None = None,
    allowed: np.ndarray | None = None,
    frames: int | None = None,
) -> Planning:
    """Decide how to analyse ``runs``, each a ``(time, node, feature)`` array.

    Args:
        runs: The data, or a sample of it.
        choices: What the user has decided already.
        allowed: The edges that may exist, ``[source, target]``; by default all.
        frames: The number of frames in all the data, if ``runs`` is only a sample.
    """
    choices = choices or Choices()
    sample = sample_runs(runs)
    chunk = end_to_end(sample)
    nodes = chunk.shape[2]
    allowed = ~np.eye(nodes, dtype=bool) & (True if allowed is None else allowed)
    growth = (frames or lengths(runs).sum()) / sum(map(len, sample))
    require_rows(chunk, choices.lags or 1)

    design, weighted = first_design(chunk, choices.weight_rows)
    design = replace(design, floor=np.float64(0 if choices.floor is False else design.floor))
    rows = SampleRows(design, chunk)
    # In explosive data one growing mode dominates every node, which is not what collinear means here.
    inflation = (
        np.ones(nodes) if design.weighting.decay > 2 else variance_inflation(design, scattered_frames(runs))
    )
    collinear = collinear_nodes(inflation)
    given = unaffordable(*design.origin.shape) | _as_decisions(choices, BY_USER)
    if not collinear.any() and is_deterministic(rows):
        given = _as_decisions(DETERMINISTIC, "One linear map explains the steps almost exactly.") | given
    else:
        collinear = collinear_nodes(inflation, len(rows.values) * growth)

    # Terms come before lags, or long linear filters would stand in for them.
    nonlinear, terms = given.get("nonlinear"), rows.terms
    if nonlinear is None or nonlinear.value:
        products, terms = find_terms(rows, select(rows, allowed), allowed, eager=nonlinear is not None)
        design = replace(design, products=products)
    lags = given.get("lags") or choose_lags(design, chunk, terms, allowed)
    if lags.value > 1 or terms.size:
        rows = SampleRows(design := replace(design, lags=int(lags.value)), chunk, terms)
    if lags.value > 2 and terms.size and nonlinear is None:
        terms = rows.terms = dominant_terms(rows, allowed)
        if (terms < 0).all():
            terms = terms[:, :0]
            rows = SampleRows(design := replace(design, products=design.products[:0]), chunk)
    found = int((terms >= 0).sum())
    nonlinear = nonlinear or Decision(found > 0, f"{found} squares or products clearly improve a forecast.")

    conditioning, pairwise = given.get("conditioning"), given.get("pairwise")
    if conditioning is None or pairwise is None or choices.conditioning:
        total = len(rows.values) * growth
        conditioning, trust = choose_conditioning(
            rows, total, allowed, bool(collinear.any()), choices.conditioning
        )
        reason = (
            f"The conditional model keeps {trust:.0%} of its gain held out; {TRUSTED:.0%} earns full trust."
        )
        pairwise = pairwise or Decision(round(max(0.0, TRUSTED - trust), 2), reason)

    same_step = given.get(
        "same_step", Decision(True, "It counts as far as it stands out from the median pair.")
    )
    hubs = given.get("hubs", Decision(True, "A source's other edges count as far as the evidence is noisy."))
    model = cache(lambda: select(rows, allowed))
    pairs = (allowed | allowed.T) & ~np.outer(collinear, collinear)
    plan = Plan(
        design=design,
        sets=conditioning_sets(rows, model()) if conditioning.value == "sparse" else None,
        terms=terms,
        pairwise=np.float64(pairwise.value) if pairwise.value else None,
        same_step=SameStep(pairs, orient(rows, model())) if same_step.value else None,
        hubs=bool(hubs.value),
        allowed=allowed,
        observed=np.ones(nodes),
        fitted=np.float64(1),
    )
    decisions = {
        "lags": lags,
        "conditioning": conditioning,
        "pairwise": pairwise,
        "nonlinear": nonlinear,
        "same_step": same_step,
        "hubs": hubs,
        "weight_rows": weighted,
        "floor": given.get("floor", Decision(True, "No forecast counts as better than 99% of a step.")),
    }
    return Planning(plan, decisions, collinear)


def _as_decisions(choices: Choices, reason: str) -> dict[str, Decision]:
    return {
        name: Decision(np.asarray(value).item(), reason)
        for name, value in vars(choices).items()
        if value is not None
    }

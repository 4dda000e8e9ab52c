"""``make_plan``: the choices of ``auto`` that change shapes, made on the host from a bounded sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidec_jax.auto.conditioning import (
    choose_conditioning,
    collinear_nodes,
    is_deterministic,
    variance_inflation,
)
from sidec_jax.auto.plan import Choices, Lens, Plan
from sidec_jax.auto.terms import find_terms
from sidec_jax.auto.whitening import fit_whitening
from sidec_jax.cleaning.repair import Repaired, Repairs
from sidec_jax.data.runs import lengths
from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.stats.lagged import require_rows
from sidec_jax.stats.regression import SampleRows
from sidec_jax.stats.sampling import end_to_end, sample_runs, scattered_frames
from sidec_jax.stats.selection import select
from sidec_jax.stats.weighting import first_design

# The most columns (nodes times features) for each part. They are fixed, so no result depends on the machine.
MOST_FOR_DELAYS, MOST_FOR_SURPRISES, MOST_FOR_BROAD = 256, 512, 1536
MOST_LAGGED_COLUMNS = 2048
LONGEST_DELAY = 48
# Lags are taken while each has this many rows per feature, and the last and longest while it has more.
LAGS, ROWS_PER_LAG = (2, 4, 8), 40
ROWS_PER_COEFFICIENT_OF_LONGEST = 60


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
    choices, sample = choices or Choices(), sample_runs(runs)
    chunk = end_to_end(sample)
    nodes, columns = chunk.shape[2], chunk[0, 0].size
    allowed = ~np.eye(nodes, dtype=bool) & (True if allowed is None else allowed)
    growth = (frames or lengths(runs).sum()) / sum(map(len, sample))
    require_rows(chunk, choices.lags or 1)

    design, weighted = first_design(chunk, choices.weight_rows)
    design = replace(design, floor=np.float64(0 if choices.floor is False else design.floor))
    rows = SampleRows(design, chunk)
    deterministic = is_deterministic(rows)
    # In explosive data one growing mode dominates every node, which is not what collinear means here.
    inflation = (
        np.ones(nodes) if design.weighting.explosive else variance_inflation(design, scattered_frames(runs))
    )
    collinear = collinear_nodes(inflation, np.inf if deterministic else len(rows.values) * growth)

    def unless(most: int, reason: str) -> Decision:
        if deterministic:
            return Decision(False, "One linear map explains the steps almost exactly.")
        if columns > most:
            return Decision(
                False, f"There are {columns:,} columns, and memory and time allow it for {most:,}."
            )
        return Decision(True, reason)

    surprises = unless(
        MOST_FOR_SURPRISES, "Surprises show bursts, even couplings and direction within a step."
    )
    delays = unless(MOST_FOR_DELAYS, f"Delays of up to {LONGEST_DELAY} frames are searched.")
    if choices.lags:
        delays = Decision(False, "The user set the lags.")
    elif delays.value and np.median(lengths(runs)) < 1.5 * LONGEST_DELAY:
        delays = Decision(False, "The runs are too short for long delays.")
    lags = Decision(int(choices.lags), BY_USER) if choices.lags else _choose_lags(rows, growth, deterministic)

    nonlinear, terms, products = unless(MOST_FOR_BROAD, ""), np.zeros((nodes, 0), int), design.products
    if choices.nonlinear or (choices.nonlinear is None and nonlinear.value):
        products, terms = find_terms(rows, select(rows, allowed), allowed, eager=bool(choices.nonlinear))
        found = int((terms >= 0).sum())
        nonlinear = Decision(found > 0, f"{found} squares or products clearly improve a forecast.")

    total = rows.weights_at(lags.value).astype(bool).sum() * growth
    conditioning = choose_conditioning(
        total, columns * lags.value, deterministic, bool(collinear.any()), choices.conditioning
    )
    lens = Lens(
        replace(design, lags=lags.value),
        replace(design, products=products) if terms.size else None,
        fit_whitening(chunk, lags.value) if surprises.value else None,
        LONGEST_DELAY * delays.value,
        np.float32,
    )
    broad = columns <= MOST_FOR_BROAD
    plan = Plan(
        lens,
        allowed,
        np.ones(nodes),
        np.float64(1),
        terms=terms if terms.size else None,
        dense=conditioning.value == "dense",
        broad=broad,
        same_step=choices.same_step is not False,
        nonlinear=choices.nonlinear is not False,
    )
    decisions = {
        "lags": lags,
        "long_delays": delays,
        "conditioning": conditioning,
        "nonlinear": nonlinear,
        "same_step": Decision(
            broad, "The judge weighs it." if broad else f"It is limited to {MOST_FOR_BROAD:,} columns."
        ),
        "surprises": surprises,
        "weight_rows": weighted,
        "floor": Decision(True, "No forecast counts as better than 99% of a step."),
    }
    given = {
        name: Decision(value, BY_USER)
        for name in decisions
        if (value := getattr(choices, name, None)) is not None
    }
    return Planning(plan, decisions | given, collinear)


def repairs_for(choices: Choices) -> Repairs:
    """All of them, but for those that the user has turned off."""
    despike = choices.despike is not False
    # A pair of frames has no room for more lags, or for a trend.
    uneven = choices.lags in (None, 1) and not choices.detrend
    return Repairs(interpolated=despike, wild=despike, drift=choices.detrend, missing=True, uneven=uneven)


def with_repairs(plan: Plan, repaired: Repaired) -> Plan:
    """The plan, told what the tests must allow for."""
    return replace(plan, observed=repaired.observed, fitted=np.float64(repaired.fitted))


def _choose_lags(sample: SampleRows, growth: float, deterministic: bool) -> Decision:
    """As many as the data can bear. The views look at the first lag alone too, so idle ones cost little."""
    if deterministic:
        return Decision(1, "One linear map explains the steps almost exactly.")
    columns, features = sample.nodes * sample.features, sample.features
    chosen, first = 1, sample.weights_at(1).sum()
    for lags in LAGS:
        rows = sample.weights_at(lags).sum()
        needed = lags * (
            ROWS_PER_COEFFICIENT_OF_LONGEST * columns if lags == LAGS[-1] else ROWS_PER_LAG * features
        )
        if rows * growth < needed or rows <= first / 2 or lags * columns > MOST_LAGGED_COLUMNS:
            break
        chosen = lags
    return Decision(
        chosen, f"The most of 1, 2, 4 and {LAGS[-1]} that the rows, the gaps and the memory allow."
    )

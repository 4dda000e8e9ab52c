"""What ``auto`` adds once it has a graph: effects, delays, a model, and any changes through time."""

from collections.abc import Callable
from dataclasses import replace

import jax
import numpy as np

from sidec_jax.auto.calling import LIKELY
from sidec_jax.auto.plan import Plan
from sidec_jax.cleaning.drift import Drift
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.effects.model import LinearModel
from sidec_jax.effects.refit import Refit, refit, without_cycles
from sidec_jax.effects.series import Series, lay_out
from sidec_jax.host.errors import some
from sidec_jax.methods.contract import Context
from sidec_jax.results.evidence import Evidence
from sidec_jax.stats.design import row_weights
from sidec_jax.stats.significance import step_up

Apply = Callable[[Trajectories], Evidence]
# A pair without an edge is followed up only if its change is this much clearer than the error rate asks.
STRICTER = 50


def series_for(data: Trajectories, context: Context, plan: Plan, every_run: bool = False) -> Series:
    """Rows count equally, so that floods and bursts do, unless the data explodes."""
    series, chunk = lay_out(data.runs, context.repaired, context.perturbed, every_run)
    weighting = plan.design.rows.weighting
    if not weighting.explosive:
        return series
    return series._replace(weights=np.append(0, row_weights(weighting, chunk, 1)[0]))


def with_effects(
    evidence: Evidence,
    data: Trajectories,
    context: Context,
    plan: Plan,
    fixed: bool,
    fdr: float,
    apply: Apply,
) -> Evidence:
    """A link without a direction has no effect. An edge's sign and lag become those of the refit."""
    assert evidence.weights is not None and evidence.lags is not None and evidence.verdict is not None
    edges, reduction = evidence.selected & evidence.directed, context.reduction
    anchors = without_cycles(edges, evidence.lags, evidence.scores)
    found = refit(
        series_for(data, context, plan), edges, anchors, context.allowed, plan.design.rows.lags, fixed
    )
    # The pairs of an uneven design were centred, so a forecast must centre its data too.
    drift = Drift(0) if context.repaired.paired else context.repaired.drift
    model = LinearModel(context.names, reduction.stand_in, reduction.slope, *found[:5], drift, data.step)
    changes = [] if context.repaired.paired else _changes(found, edges, data, fdr, apply)
    verdict = evidence.verdict
    if changes:
        named = some(f"{change['source']} -> {change['target']}" for change in changes)
        sentence = (
            f"One graph does not hold throughout: {named} changed, "
            f"most clearly near frame {changes[0]['frame']}. "
            "A nonlinear edge can look like that too. With many trials, try the method 'time-varying'."
        )
        verdict = replace(verdict, limits=verdict.limits | {"changes": sentence})
    return replace(
        evidence,
        weights=np.where(edges, np.copysign(evidence.weights, found.effects), evidence.weights),
        lags=np.where(edges, found.delays.astype(int), evidence.lags),
        effects=found.effects,
        effect_errors=found.errors,
        delays=found.delays * (data.step or 1),
        model=model,
        verdict=verdict,
        tables={"changes": changes},
    )


def _changes(found: Refit, edges: np.ndarray, data: Trajectories, fdr: float, apply: Apply) -> list[dict]:
    """A hidden driver can make any pair seem to change. One without an edge must be likely on one side."""
    q = step_up(np.array([change.p for change in found.changes.values()])).tolist()
    ordered = sorted(zip(q, found.changes, found.changes.values(), strict=True))
    believed = edges.copy()
    if new := [
        change
        for each, target, change in ordered
        if each <= fdr / STRICTER and not edges[change.source, target]
    ]:
        for early in True, False:
            side = [
                np.where((np.arange(len(run)) < new[0].frame)[:, None, None] == early, run, np.nan)
                for run in data.runs
            ]
            with jax.enable_x64(True):
                believed |= np.asarray(apply(replace(data, runs=side)).probability) > LIKELY
    return [
        {"source": data.names[change.source], "target": data.names[target], "frame": change.frame}
        | {"time": change.frame * (data.step or 1), "before": change.before, "after": change.after, "q": each}
        for each, target, change in ordered
        if each <= fdr and believed[change.source, target]
    ]

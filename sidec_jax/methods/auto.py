"""``auto`` on the host: plan, then run the compiled core."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from sidec_jax.auto import Choices, Weighed, make_plan
from sidec_jax.auto.padding import grown
from sidec_jax.auto.perturbed import views_without_perturbed
from sidec_jax.auto.planner import repairs_for, with_repairs
from sidec_jax.auto.programs import Programs
from sidec_jax.auto.sums import Sums
from sidec_jax.cleaning.repair import Repairs
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.host.errors import some
from sidec_jax.host.limits import check_memory
from sidec_jax.host.threads import at_most_threads, threads_for
from sidec_jax.methods.contract import Context, Prepared, Traits, WithErrorRate
from sidec_jax.methods.follow_up import with_effects
from sidec_jax.methods.verdict import make_verdict
from sidec_jax.results.evidence import Arrays, Evidence


@dataclass(frozen=True, kw_only=True)
class Auto(WithErrorRate, Choices):
    """The default: views of every pair, and a trained judge. Its other options are those of ``Choices``.

    Attributes:
        effects: Whether to refit the selected edges, for their effects, delays, responses and changes.
    """

    effects: bool = True

    name = "auto"
    traits = Traits(p_values=True, repairs=repairs_for(Choices()), across_hosts=True, uses_knowledge=True)

    def __post_init__(self) -> None:
        WithErrorRate.__post_init__(self)
        Choices.__post_init__(self)

    def repairs(self) -> Repairs:
        return repairs_for(self)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        check_memory(data.frames, data.nodes, data.features, min(self.lags or 1, data.frames))
        context.report("Choosing a model", None)
        with threads_for(columns := data.nodes * data.features):
            plan, decisions, collinear = make_plan(data.runs, self, context.allowed)
        plan, reach = replace(with_repairs(plan, context.repaired), known=context.known), plan.design.reach
        programs = Programs(plan, data.frames)

        def sums(data: Trajectories, short: bool = False) -> Sums:
            return context.moments(programs.accumulate, programs.chunks(data, short), programs.plan.design)

        def apply(data: Trajectories) -> Evidence:
            with threads_for(columns):
                if context.perturbed is None:
                    sight = programs.look(sums(data))
                else:
                    patterns, groups = np.unique(context.perturbed, axis=0, return_inverse=True)
                    parts = [sums(_runs(data, groups == group), short=True) for group in range(len(patterns))]
                    sight = views_without_perturbed(programs.look, parts, grown(patterns, programs.size, 1))
                return as_evidence(programs.weigh(sight, self.fdr))

        def follow_up(evidence: Evidence) -> Evidence:
            with at_most_threads(1):  # each target has only a few columns
                return with_effects(evidence, data, context, plan, self.lags is not None, self.fdr, apply)

        decisions |= (
            dict.fromkeys(["despike", "detrend"], Decision(False, BY_USER)) | context.repaired.decisions
        )
        settings = {
            "fdr": self.fdr,
            "choices": {name: decision._asdict() for name, decision in decisions.items()},
        }
        names = some(np.array(data.names, object)[collinear], most=50)
        problems = [f"Nearly collinear, so their edges may be swapped: {names}."] if collinear.any() else []
        if not (self.effects and data.features == 1 and self.encoder is None):
            return Prepared(apply, reach, settings, problems)
        settings["time_unit"] = (
            "seconds" if data.in_seconds else "frames" if data.step is None else "time units"
        )
        return Prepared(apply, reach, settings, problems, follow_up=follow_up)


def _runs(data: Trajectories, chosen: np.ndarray) -> Trajectories:
    return replace(data, runs=[data.runs[run] for run in np.flatnonzero(chosen).tolist()], times=None)


def as_evidence(weighed: Weighed) -> Evidence:
    arrays: dict[str, Any] = {each.name: getattr(weighed, each.name, None) for each in fields(Arrays)}
    return Evidence(**arrays, verdict=make_verdict(weighed))

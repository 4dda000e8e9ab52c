"""``auto`` on the host: plan, then run the compiled core."""

from dataclasses import dataclass, fields
from typing import Any

import jax
import numpy as np

from sidec_jax.auto import Choices, make_plan, weigh_evidence
from sidec_jax.auto.planner import repairs_for, with_repairs
from sidec_jax.auto.sums import accumulate_continued
from sidec_jax.cleaning.repair import Repairs
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.host.errors import some
from sidec_jax.host.limits import check_memory
from sidec_jax.methods.contract import Context, Prepared, Traits, WithErrorRate
from sidec_jax.methods.verdict import make_verdict
from sidec_jax.results.evidence import Arrays, Evidence


@dataclass(frozen=True, kw_only=True)
class Auto(WithErrorRate, Choices):
    """The default: views of every pair, and a trained judge. Its options are those of ``Choices``."""

    name = "auto"
    traits = Traits(p_values=True, repairs=repairs_for(Choices()), across_hosts=True)

    def __post_init__(self) -> None:
        WithErrorRate.__post_init__(self)
        Choices.__post_init__(self)

    def repairs(self) -> Repairs:
        return repairs_for(self)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        check_memory(data.frames, data.nodes, data.features, min(self.lags or 1, data.frames))
        context.report("Choosing a model", None)
        plan, decisions, collinear = make_plan(data.runs, self, context.allowed)
        plan, reach = with_repairs(plan, context.repaired), plan.design.reach

        def apply(data: Trajectories) -> Evidence:
            sums = context.moments(accumulate_continued, data.chunks(reach), plan.design)
            weighed = jax.device_get(weigh_evidence(plan, sums, self.fdr))
            arrays: dict[str, Any] = {each.name: getattr(weighed, each.name, None) for each in fields(Arrays)}
            return Evidence(**arrays, verdict=make_verdict(weighed))

        decisions |= (
            dict.fromkeys(["despike", "detrend"], Decision(False, BY_USER)) | context.repaired.decisions
        )
        record = {name: decision._asdict() for name, decision in decisions.items()}
        names = some(np.array(data.names, object)[collinear], most=50)
        problems = [f"Nearly collinear, so their edges may be swapped: {names}."] if collinear.any() else []
        return Prepared(apply, reach, {"fdr": self.fdr, "choices": record}, problems)

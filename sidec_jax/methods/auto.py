"""``auto`` on the host: plan, then run the compiled core."""

from dataclasses import dataclass, fields, replace

import jax
import numpy as np

from sidec_jax.auto import Choices, accumulate, make_plan, weigh_evidence
from sidec_jax.auto.calling import MINIMUM_EFFECT
from sidec_jax.cleaning.repair import Repairs
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.host.errors import InputError, some
from sidec_jax.host.limits import check_memory
from sidec_jax.methods.contract import Context, Prepared, Traits, WithErrorRate
from sidec_jax.results.evidence import Evidence

# On a problem this narrow, optimising the machine code takes far longer than running it unoptimised.
NARROW, FEW_NODES = 400, 128

_weigh = jax.jit(weigh_evidence)
_weigh_narrow = jax.jit(weigh_evidence, compiler_options={"xla_backend_optimization_level": 0})


@dataclass(frozen=True, kw_only=True)
class Auto(WithErrorRate, Choices):
    """The default. Its options are those of ``Choices``, and ``min_effect``."""

    min_effect: float = MINIMUM_EFFECT

    name = "auto"
    traits = Traits(p_values=True, repairs=Repairs(True, True, None, True), across_hosts=True)

    def __post_init__(self) -> None:
        WithErrorRate.__post_init__(self)
        Choices.__post_init__(self)
        if not 0 <= self.min_effect <= 1:
            raise InputError(f"min_effect must lie between 0 and 1, not {self.min_effect}.")

    def repairs(self) -> Repairs:
        despike = self.despike is not False
        return replace(self.traits.repairs, interpolated=despike, wild=despike, drift=self.detrend)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        check_memory(data.frames, data.nodes, data.features, min(self.lags or 1, data.frames))
        context.report("Choosing a model", None)
        choices = Choices(**{each.name: getattr(self, each.name) for each in fields(Choices)})
        plan, decisions, collinear = make_plan(data.runs, choices, context.allowed)
        plan = replace(plan, observed=context.repaired.observed, fitted=np.float64(context.repaired.fitted))
        lags = plan.design.lags
        narrow = plan.design.origin.size * lags <= NARROW and data.nodes <= FEW_NODES
        weigh = _weigh_narrow if narrow and jax.default_backend() == "cpu" else _weigh

        def apply(data: Trajectories) -> Evidence:
            moments = context.moments(accumulate, data.chunks(lags), plan.design)
            return Evidence(**weigh(plan, moments, self.fdr, self.min_effect)._asdict())

        decisions |= (
            dict.fromkeys(["despike", "detrend"], Decision(False, BY_USER)) | context.repaired.decisions
        )
        record = {name: decision._asdict() for name, decision in decisions.items()}
        names = some(np.array(data.names, object)[collinear], most=50)
        problems = [f"Nearly collinear, so their edges may be swapped: {names}."] if collinear.any() else []
        return Prepared(
            apply, lags, {"fdr": self.fdr, "min_effect": self.min_effect, "choices": record}, problems
        )

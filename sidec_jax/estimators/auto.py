"""``auto`` on the host: repair, plan, then run the compiled core."""

from dataclasses import replace
from typing import Any

import jax
import numpy as np

from sidec_jax.auto import accumulate, make_plan, weigh_evidence
from sidec_jax.cleaning.repair import repair
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import some
from sidec_jax.estimators.base import Prepared, Request, merge_all

# On a problem this narrow, optimising the machine code takes far longer than running it unoptimised.
NARROW = 400

_accumulate = jax.jit(accumulate)
_weigh = jax.jit(weigh_evidence)
_weigh_narrow = jax.jit(weigh_evidence, compiler_options={"xla_backend_optimization_level": 0})


def prepare_auto(data: Trajectories, request: Request) -> Prepared:
    request.report("Checking the data", None)
    data, observed, fitted, repairs = repair(data, request.choices)
    request.report("Choosing a model", None)
    plan, decisions, collinear = make_plan(data.runs, request.choices, request.allowed)
    plan = replace(plan, observed=observed, fitted=np.float64(fitted))
    lags = plan.design.lags
    if collinear.any():
        names = some(np.array(data.names, object)[collinear], most=50)
        data = replace(data, notes=(*data.notes, f"Collinear, so their edges may be swapped: {names}."))
    narrow = plan.design.origin.size * lags <= NARROW and jax.default_backend() == "cpu"

    def apply(data: Trajectories) -> dict[str, Any]:
        moments = merge_all(_accumulate(plan.design, chunk) for chunk in data.chunks(lags))
        return (_weigh_narrow if narrow else _weigh)(plan, moments, request.fdr, request.min_effect)._asdict()

    choices = {name: decision._asdict() for name, decision in (decisions | repairs).items()}
    return Prepared(data, apply, lags, {"min_effect": request.min_effect, "choices": choices})

"""``auto`` on the host: repair, plan, then run the compiled core."""

from dataclasses import replace
from typing import Any

import jax
import numpy as np

from sidec_jax.auto import accumulate, make_plan, weigh_evidence
from sidec_jax.auto.plan import Choices, Decision, Plan
from sidec_jax.cleaning.repair import repair
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import some
from sidec_jax.estimators.base import Prepared, Request
from sidec_jax.terminal import Report

# On a problem this narrow, optimising the machine code takes far longer than running it unoptimised.
NARROW, FEW_NODES = 400, 128

_weigh = jax.jit(weigh_evidence)
_weigh_narrow = jax.jit(weigh_evidence, compiler_options={"xla_backend_optimization_level": 0})


def repair_and_plan(
    data: Trajectories, choices: Choices, allowed: np.ndarray | None, report: Report
) -> tuple[Trajectories, Plan, dict[str, Decision]]:
    report("Checking the data", None)
    data, observed, fitted, repairs = repair(data, choices)
    report("Choosing a model", None)
    plan, decisions, collinear = make_plan(data.runs, choices, allowed)
    if collinear.any():
        names = some(np.array(data.names, object)[collinear], most=50)
        data = replace(
            data, problems=(*data.problems, f"Nearly collinear, so their edges may be swapped: {names}.")
        )
    return data, replace(plan, observed=observed, fitted=np.float64(fitted)), decisions | repairs


def prepare_auto(data: Trajectories, request: Request) -> Prepared:
    data, plan, decisions = repair_and_plan(data, request.choices, request.allowed, request.report)
    lags = plan.design.lags
    narrow = plan.design.origin.size * lags <= NARROW and data.nodes <= FEW_NODES
    weigh = _weigh_narrow if narrow and jax.default_backend() == "cpu" else _weigh

    def apply(data: Trajectories) -> dict[str, Any]:
        moments = request.moments(accumulate, data.chunks(lags), plan.design)
        return weigh(plan, moments, request.fdr, request.min_effect)._asdict()

    choices = {name: decision._asdict() for name, decision in decisions.items()}
    return Prepared(data, apply, lags, {"min_effect": float(request.min_effect), "choices": choices})

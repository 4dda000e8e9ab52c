"""``nri`` and ``ipsi`` on the host: train a model or take the user's, and pool its graphs."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError
from sidec_jax.estimators.base import Prepared, Request


def prepare_relational(data: Trajectories, request: Request, *, method: str) -> Prepared:
    from sidec_jax.relational.fit import fit
    from sidec_jax.relational.model import RelationalModel

    model = request.model
    if model is None:
        model, _ = fit(data, method, request.seed, request.relational, request.checkpoints, request.report)
    elif not isinstance(model, RelationalModel):
        model = RelationalModel.load(model)
    if model.method != method:
        raise InputError(f"The model was trained by {model.method}, so use that method, not {method}.")
    if model.is_edge.all():
        problem = "Every edge type acts, so every pair is selected. The types tell the pairs apart."
        data = replace(data, problems=(*data.problems, problem))

    def apply(data: Trajectories) -> dict[str, Any]:
        probabilities = model.type_probabilities(data)
        pooled = probabilities.mean(axis=0)
        return {
            "scores": np.tensordot(model.effects * model.is_edge, pooled, 1),
            "selected": pooled[model.is_edge].sum(axis=0) > 0.5,
            "directed": np.ones_like(request.allowed),
            "type_probabilities": probabilities,
        }

    settings = {"relational": asdict(model.settings) | {"meta_types": list(model.settings.meta_types)}}
    types = {"type_effects": model.effects.tolist(), "no_edge_types": np.flatnonzero(~model.is_edge).tolist()}
    return Prepared(data, apply, 1, settings | types, model)

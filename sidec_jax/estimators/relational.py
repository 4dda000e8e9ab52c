"""``nri`` and ``ipsi`` on the host: train a model or take the user's, and pool its graphs."""

from dataclasses import asdict, replace
from os import PathLike
from typing import Any

import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError, some
from sidec_jax.estimators.base import Prepared, Request


def prepare_relational(data: Trajectories, request: Request, *, method: str) -> Prepared:
    from sidec_jax.relational.fit import fit
    from sidec_jax.relational.model import RelationalModel

    model = request.model
    if model is None:
        model, _ = fit(data, method, request.seed, request.relational, request.checkpoints, request.report)
    elif isinstance(model, str | PathLike):
        model = RelationalModel.load(model)
    elif not isinstance(model, RelationalModel):
        raise InputError(f"model must be a Graph's model or a path, not {type(model).__name__}.")
    if model.method != method:
        raise InputError(f"The model was trained by {model.method}, so use that method, not {method}.")
    if model.is_edge.all():
        problem = "Every edge type acts, so every pair is selected. The types tell the pairs apart."
        data = replace(data, problems=(*data.problems, problem))

    probabilities = model.type_probabilities(data, skip_short=True)
    read = probabilities.any(axis=(1, 2, 3))
    if not read.all():
        problem = (
            f"Trajectories without {model.frames} complete frames in a row were left out, "
            f"and their probabilities are zero: {some(np.flatnonzero(~read))}."
        )
        data = replace(data, problems=(*data.problems, problem))

    def apply(_: Trajectories) -> dict[str, Any]:
        pooled = probabilities[read].mean(axis=0)
        return {
            "scores": np.tensordot(model.effects * model.is_edge, pooled, 1),
            "selected": pooled[model.is_edge].sum(axis=0) > 0.5,
            "directed": np.ones_like(request.allowed),
            "type_probabilities": probabilities,
        }

    settings = {"relational": asdict(model.settings) | {"meta_types": list(model.settings.meta_types)}}
    types = {"type_effects": model.effects.tolist(), "no_edge_types": np.flatnonzero(~model.is_edge).tolist()}
    return Prepared(data, apply, 1, settings | types | {"window": model.frames}, model)

"""``nri`` and ``ipsi`` on the host: train a model or take the user's, and pool its graphs."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, some
from sidec_jax.methods.contract import Context, Method, Prepared, Traits, given_model
from sidec_jax.relational.settings import DEFAULT_RELATIONAL, RelationalSettings
from sidec_jax.results.evidence import Evidence


@dataclass(frozen=True, kw_only=True)
class Ipsi(Method):
    """Edge types for each trajectory, from a network that a prior network guides.

    Attributes:
        relational: The networks and their training.
        model: A trained model to use instead: ``Graph.model``, or where it was saved.
    """

    relational: RelationalSettings = DEFAULT_RELATIONAL
    model: Any = None

    name = "ipsi"
    traits = Traits(resamplable=False, trains=True)

    def __post_init__(self) -> None:
        if self.encoder is not None:
            raise InputError(
                f"A model of {self.name} would be saved without your encoder. Encode the data first."
            )
        super().__post_init__()
        if self.model is not None:
            from sidec_jax.relational.model import RelationalModel

            model = given_model(self.model, RelationalModel, self.relational != DEFAULT_RELATIONAL)
            if model.method != self.name:
                raise InputError(
                    f"The model was trained by {model.method}, so use that method, not {self.name}."
                )
            object.__setattr__(self, "model", model)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        from sidec_jax.relational.fit import fit

        model = self.model
        if model is None:
            model, _ = fit(
                data, self.name, context.seed, self.relational, context.checkpoints, context.report
            )
        probabilities = model.type_probabilities(data, skip_short=True)
        read = probabilities.any(axis=(1, 2, 3))
        pooled = probabilities[read].mean(axis=0)
        evidence = Evidence(
            scores=np.tensordot(model.effects * model.is_edge, pooled, 1),
            selected=pooled[model.is_edge].sum(axis=0) > 0.5,
            directed=np.ones_like(context.allowed),
            type_probabilities=probabilities,
        )

        problems = []
        if model.is_edge.all():
            problems.append(
                "Every edge type acts, so every pair is selected. The types tell the pairs apart."
            )
        if not read.all():
            problems.append(
                f"Trajectories without {model.frames} complete frames in a row were left out, "
                f"and their probabilities are zero: {some(np.flatnonzero(~read))}."
            )
        settings = {
            "relational": asdict(model.settings) | {"meta_types": list(model.settings.meta_types)},
            "type_effects": model.effects.tolist(),
            "no_edge_types": np.flatnonzero(~model.is_edge).tolist(),
            "window": model.frames,
        }
        return Prepared(lambda _: evidence, 1, settings, problems, model)


class Nri(Ipsi):
    """The same network on its own."""

    name = "nri"
    unread = (
        "rounds",
        "prior_steps",
        "embedding",
        "together",
        "shared_graph",
        "meta_types",
        "meta_size",
        "meta_steps",
    )

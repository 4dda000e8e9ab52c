"""``nri`` and ``ipsi`` on the host: train a model or take the user's, and pool its graphs."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.methods.contract import Context, Prepared, Traits
from sidec_jax.methods.typed import WithTypes, pooled
from sidec_jax.relational.settings import DEFAULT_RELATIONAL, RelationalSettings

LEARNED_NOTHING = (
    "The network has learned nothing: it forecasts as well with its edge types shuffled, so nothing is "
    "selected. Train for more steps, or try the method 'pair-law'."
)


@dataclass(frozen=True, kw_only=True)
class Ipsi(WithTypes):
    """Edge types for each trajectory, from a network that a prior network guides.

    Attributes:
        relational: The networks and their training.
    """

    relational: RelationalSettings = DEFAULT_RELATIONAL

    name = "ipsi"
    traits = Traits(resamplable=False, trains=True, per_trajectory=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model is not None:
            from sidec_jax.relational.model import RelationalModel

            self.take_model(RelationalModel, self.relational != type(self).relational)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        from sidec_jax.relational.fit import fit

        model = self.model
        if model is None:
            model, _ = fit(
                data, self.name, context.seed, self.relational, context.checkpoints, context.report
            )
        arrays = {"type_probabilities": model.type_probabilities(data, skip_short=True)}
        evidence, problems = pooled(arrays, model.effects, model.is_edge, model.frames)
        if not model.types_help(data):
            evidence = replace(evidence, selected=np.zeros_like(evidence.selected))
            problems = [LEARNED_NOTHING, *problems[int(model.is_edge.all()) :]]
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

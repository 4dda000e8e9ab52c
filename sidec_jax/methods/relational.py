"""The neural methods on the host: train a model or take the user's, and pool its graphs."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError
from sidec_jax.methods.contract import Context, Prepared, Traits
from sidec_jax.methods.typed import ALL_SELECTED, WithTypes, pooled
from sidec_jax.relational.settings import (
    DEFAULT_RELATIONAL,
    PAPER_RELATIONAL,
    RelationalSettings,
    default_settings,
)

LEARNED_NOTHING = (
    "The network has learned nothing: it forecasts as well with its edge types shuffled, so nothing is "
    "selected. Train for more steps, or try the method 'pair-law'."
)

# The settings that only some of the methods read.
OF_IPSI = (
    "rounds",
    "prior_steps",
    "embedding",
    "together",
    "shared_graph",
    "meta_types",
    "meta_size",
    "meta_steps",
    "meta_batch_size",
)
OF_ACD, OF_MPM, OF_ISIDG = ("adaptation",), ("interaction", "symmetry"), ("divergence", "regularisation")


def _others_than(read: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in (*OF_IPSI, *OF_ACD, *OF_MPM, *OF_ISIDG) if name not in read)


@dataclass(frozen=True, kw_only=True)
class Ipsi(WithTypes):
    """Edge types for each trajectory, from a network that a prior network guides.

    Attributes:
        relational: The networks and their training.
    """

    relational: RelationalSettings = DEFAULT_RELATIONAL

    name = "ipsi"
    traits = Traits(resamplable=False, trains=True, per_trajectory=True)
    unread = _others_than(OF_IPSI)

    def __post_init__(self) -> None:
        super().__post_init__()
        # The published preset is one for all methods, so what only others read of it asks for nothing.
        idle = [
            name for name in self.unread if getattr(self.relational, name) == getattr(PAPER_RELATIONAL, name)
        ]
        defaults = {name: getattr(DEFAULT_RELATIONAL, name) for name in idle}
        object.__setattr__(self, "relational", replace(self.relational, **defaults))
        if self.model is not None:
            from sidec_jax.relational.model import RelationalModel

            self.take_model(RelationalModel, self.relational != type(self).relational)
            if (known := self.model.known_graph) is not None and not (
                known | np.eye(len(known), dtype=bool)
            ).all():
                raise InputError(
                    f"This model of {self.name} has ruled out pairs of the graph that it was trained on, "
                    "so it cannot find another. Train a new one."
                )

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
            problems = [LEARNED_NOTHING, *(problem for problem in problems if problem != ALL_SELECTED)]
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
    unread = _others_than(())


@dataclass(frozen=True, kw_only=True)
class Acd(Ipsi):
    """Amortised causal discovery: NRI with a null type, whose logits may be refined for each trajectory."""

    relational: RelationalSettings = default_settings("acd")

    name = "acd"
    unread = _others_than(OF_ACD)


@dataclass(frozen=True, kw_only=True)
class Mpm(Ipsi):
    """NRI whose edges are typed in the light of each other, with a decoder that remembers."""

    relational: RelationalSettings = default_settings("mpm")

    name = "mpm"
    unread = (*_others_than(OF_MPM), "decoder")


class IpsiMpm(Mpm):
    """IPSI with that backbone."""

    name = "ipsi-mpm"
    unread = (*_others_than(OF_MPM + OF_IPSI), "decoder")


@dataclass(frozen=True, kw_only=True)
class Isidg(Ipsi):
    """NRI for one shared graph, with penalties on it, which rules out pairs as it trains."""

    relational: RelationalSettings = default_settings("isidg")

    name = "isidg"
    unread = (*_others_than(OF_ISIDG), "decoder")


class Rcsi(Isidg):
    """The same, with a reservoir that forecasts from its messages."""

    name = "rcsi"

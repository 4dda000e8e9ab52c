"""``pair-law`` on the host: fit a law or take the user's, and read every trajectory with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, check_count
from sidec_jax.methods.contract import Context, Prepared, Traits
from sidec_jax.methods.typed import WithTypes, pooled
from sidec_jax.pair_law.forms import MOST_DIMENSIONS, Form
from sidec_jax.pair_law.model import PairLawModel
from sidec_jax.pair_law.training import train
from sidec_jax.pair_law.windows import SHORTEST
from sidec_jax.results.evidence import Evidence

MOST_TYPES = 8


@dataclass(frozen=True, kw_only=True)
class PairLaw(WithTypes):
    """One interaction law for all pairs, and each trajectory's couplings and edge types.

    Attributes:
        types: The number of edge types. By default the data decides, up to 4.
        form: Which features the law links, as a ``sidec_jax.pair_law.Form``. By default all are tried.
    """

    types: int | None = None
    form: Form | None = None

    name = "pair-law"
    # A node that stands still may still pull on the others.
    traits = Traits(resamplable=False, distinct_nodes=False, per_trajectory=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.types is not None:
            check_count("types", self.types, 1)
            if self.types > MOST_TYPES:
                raise InputError(f"types must be at most {MOST_TYPES}, not {self.types}.")
        if self.model is not None:
            self.take_model(PairLawModel, self.types is not None or self.form is not None)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        model, settings = self.model, dict[str, Any]()
        if model is None:
            _check_form(self.form, data.features)
            model, trial = train(data, self.types, self.form, context.report)
            settings["gain_over_placebo"] = round(trial.gain, 3)
            if model is None:
                return _without_a_law(data, settings)
        context.report("Reading every trajectory", None)
        reading = model.read(data)
        evidence, problems = pooled(reading._asdict(), np.abs(model.levels), model.levels != 0, SHORTEST)
        settings |= {"law": model.description, "type_names": list(model.type_names)}
        settings |= {
            "type_effects": model.levels.tolist(),
            "no_edge_types": np.flatnonzero(model.levels == 0).tolist(),
        }
        return Prepared(lambda _: evidence, 1, settings, problems, model)


def _check_form(form: Any, features: int) -> None:
    if form is not None and not (
        isinstance(form, Form)
        and 1 <= len(form.target) == len(form.space) <= (1 if form.geometry else MOST_DIMENSIONS)
        and set(form.target) | set(form.space) <= set(range(features))
        and {int(form.order), int(form.geometry)} <= {0, 1, 2}
    ):
        raise InputError(
            f"form must be a Form of order 0, 1 or 2 between equally many of the {features} features, "
            f"at most {MOST_DIMENSIONS} or for a phase one; not {form!r}."
        )


def _without_a_law(data: Trajectories, settings: dict[str, Any]) -> Prepared:
    none = np.zeros((data.nodes, data.nodes), bool)
    probabilities = np.ones((len(data.runs), 1, *none.shape))
    evidence = Evidence(1.0 * none, none, ~none, type_probabilities=probabilities)
    problem = (
        "No law with a few edge types beats a placebo whose sources come from another trajectory, so nothing "
        "is selected. The nodes may be unrelated, or act by something other than their distance."
    )
    settings |= {"type_names": ["none"], "type_effects": [0.0], "no_edge_types": [0]}
    return Prepared(lambda _: evidence, 1, settings, [problem])

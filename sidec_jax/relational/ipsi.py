"""IPSI: a prior network guides a backbone, whose labels then train a better prior. For any backbone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidec_jax.relational.backbone import Backbone
from sidec_jax.relational.encoders import PriorNetwork
from sidec_jax.relational.meta_dataset import meta_dataset
from sidec_jax.relational.objectives import (
    Batch,
    Classification,
    Reconstruction,
    Together,
    Variables,
    combine,
    separate,
)
from sidec_jax.relational.settings import FORCES
from sidec_jax.relational.trainer import Trainer, evaluate


class Networks(NamedTuple):
    """A trained backbone and, from IPSI, the prior network that it reads."""

    backbone: Backbone
    variables: Variables
    prior: Variables | None = None

    @property
    def classifier(self) -> Classification:
        """Only a first round's prior knows the meta-dataset's three forces."""
        settings = self.backbone.settings
        return classifier(
            self.backbone, bool(settings.meta_types) and (settings.together or settings.rounds == 1)
        )

    def logits(self, series: np.ndarray, step: np.ndarray) -> np.ndarray:
        """``(window, source, target, type)``."""
        batch = {"series": series}
        if self.prior is not None:
            batch |= evaluate(self.classifier, "guidance", self.prior, batch, step)
        method = "adapted" if self.backbone.settings.adaptation else "logits"
        return evaluate(Reconstruction(self.backbone), method, self.variables, batch, step)


def classifier(backbone: Backbone, of_forces: bool) -> Classification:
    settings = backbone.settings
    if of_forces:
        return Classification(
            PriorNetwork(settings, len(FORCES)), tuple(map(FORCES.index, settings.meta_types))
        )
    return Classification(PriorNetwork(settings, settings.types), tuple(range(settings.types)))


def train_alone(trainer: Trainer, objective: Reconstruction, data: Batch, step: np.ndarray) -> Networks:
    name = type(objective.backbone).__name__.upper()
    return Networks(objective.backbone, trainer.train(name, objective, data, step, trainer.settings.steps))


def train_ipsi(trainer: Trainer, joint: Reconstruction, data: Batch, step: np.ndarray) -> Networks:
    settings, backbone = trainer.settings, joint.backbone

    def prior_from_labels(name: str, variables: Variables, guided: Batch) -> tuple[Classification, Variables]:
        logits = evaluate(joint, "logits", variables, guided, step)
        logits = np.broadcast_to(logits.mean(axis=0), logits.shape) if settings.shared_graph else logits
        labelled, objective = (
            data | {"labels": logits.argmax(axis=-1).astype(np.int32)},
            classifier(backbone, False),
        )
        return objective, trainer.train(
            name, objective, labelled, step, min(settings.prior_steps, settings.steps)
        )

    if settings.meta_types:
        _, frames, nodes, _ = data["series"].shape
        simulated, objective = (
            meta_dataset(settings, nodes, frames, trainer.report),
            classifier(backbone, True),
        )
        # It owes nothing to the target, so one stage serves every seed.
        prior = replace(trainer, seed=0).train(
            "the meta prior",
            objective,
            *simulated,
            min(settings.meta_steps, settings.steps),
            batch_size=settings.meta_batch_size,
        )
    else:
        objective, prior = prior_from_labels(
            "prior 1", train_alone(trainer, joint, data, step).variables, data
        )

    if settings.together:
        both = trainer.train(
            "both at once",
            Together(joint, objective),
            data,
            step,
            settings.rounds * settings.steps,
            lambda start: combine(separate(start)[0], prior),
        )
        return Networks(backbone, *separate(both))
    for done in range(1, settings.rounds + 1):
        guided = data | evaluate(objective, "guidance", prior, data, step)
        variables = trainer.train(f"joint model {done}", joint, guided, step, settings.steps)
        if done < settings.rounds:
            objective, prior = prior_from_labels(f"prior {done + 1}", variables, guided)
    return Networks(backbone, variables, prior)

"""Variations of SIDEC that only its ablations use. They also show how to write a ``Method``."""

from dataclasses import dataclass

import jax
import numpy as np

from sidec_jax import InputError, Trajectories, VdeSettings
from sidec_jax.core import sidec_scores
from sidec_jax.methods import Context, Evidence, Method, Prepared, Traits, from_ranking
from sidec_jax.methods.correlation import LaggedPcor, Sidec
from sidec_jax.vde.fit import fit_vdes


@dataclass(frozen=True, kw_only=True)
class ShiftedByTau(Sidec):
    """The kernel looks as far back as the encoder forecasts ahead."""

    @property
    def shift(self) -> int:  # type: ignore[override]
        return self.vde.tau


class Full(Method):
    """SIDEC(Full): one encoder sees all nodes, and has a latent for each."""

    traits = Traits(trains=True)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        joined = Trajectories([run.reshape(len(run), 1, -1) for run in data.runs], ("all",))
        (model,) = fit_vdes([joined], [context.seed], VdeSettings(latents=data.nodes), context.checkpoints)
        return LaggedPcor().correlate(
            data, context, lambda chunk: model(chunk.reshape(*chunk.shape[:2], 1, -1)).mT
        )


class PerTrajectory(Method):
    """The paper taken literally: one covariance per trajectory, and the mean of the magnitudes."""

    traits = Traits(trains=True)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        if (rows := data.shape[1] - 1) < data.nodes + 2:
            raise InputError(f"Too few rows: {rows} per trajectory are singular for {data.nodes} nodes.")
        (model,) = fit_vdes([data], [context.seed], VdeSettings(), context.checkpoints)

        def apply(data: Trajectories) -> Evidence:
            each = jax.lax.map(
                lambda run: sidec_scores(run[None], model.encoder), data.values, batch_size=200
            )
            return from_ranking(np.mean(each, axis=0), context.allowed)

        return Prepared(apply)

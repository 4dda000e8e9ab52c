"""The pure core in one place: simulate -> encode -> moments -> scores, under ``jit``, ``vmap`` and ``grad``.

Nothing here reads a file, raises on bad values or repairs data. NaN drops the rows that it touches.
"""

from collections.abc import Callable

import chex
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.auto import accumulate, weigh_evidence
from sidec_jax.auto.plan import Lens, Plan
from sidec_jax.auto.planner import MOST_FOR_BROAD
from sidec_jax.pcor import Moments, lagged_moments, merge, shifted_pcor
from sidec_jax.pcor.pairs import channel_correlations, channel_moments
from sidec_jax.stats.design import Design, Weighting
from sidec_jax.vde.encoding import Encoder, encode
from sidec_jax.vde.settings import DEFAULT_VDE, VdeSettings

__all__ = [
    "Moments",
    "Plan",
    "accumulate",
    "edge_scores",
    "lagged_moments",
    "linear_plan",
    "merge",
    "shifted_pcor",
    "sidec_scores",
    "weigh_evidence",
]


def linear_plan(nodes: int, features: int, lags: int = 1) -> Plan:
    """The plan that needs no look at the data: the linear views alone, with equal rows."""
    ones = np.ones((nodes, features))
    design = Design(lags, 0 * ones, ones, Weighting(ones, 1.0, 0.0), np.zeros((0, 2), int))
    return Plan(
        Lens(design), ~np.eye(nodes, dtype=bool), np.ones(nodes), broad=nodes * features <= MOST_FOR_BROAD
    )


def edge_scores(
    trajectories: Array, encoder: Callable[[Array], Array] | None = None, plan: Plan | None = None
) -> Array:
    """``auto``'s ``[source, target]`` scores, differentiable in the data and in what the encoder closes over.

    Args:
        trajectories: ``(trajectory, time, node, feature)``.
        encoder: Maps them to ``(trajectory, time, node, latent)``.
        plan: From ``make_plan``, for the encoded data. By default ``linear_plan``.
    """
    latents = 1.0 * jnp.asarray(trajectories)
    chex.assert_rank(latents, 4, custom_message="The axes are (trajectory, time, node, feature).")
    if encoder is not None:
        # A NaN that went through the encoder would spoil the gradient of its parameters.
        missing = jnp.isnan(latents).any(axis=-1, keepdims=True)
        latents = jnp.where(missing, jnp.nan, encoder(jnp.where(missing, 1, latents)))
    plan = linear_plan(*latents.shape[2:]) if plan is None else plan
    return weigh_evidence(plan, accumulate(plan.design, latents)).scores


def sidec_scores(trajectories: Array, encoder: Encoder, settings: VdeSettings = DEFAULT_VDE) -> Array:
    """The SIDEC paper's scores, differentiable in the trajectories and in the encoder's weights.

    Args:
        trajectories: ``(trajectory, time, node, feature)``.
        encoder: The weights, such as ``graph.model.encoder`` of a ``sidec`` result.
        settings: The network that they belong to, such as ``graph.model.settings``. Static under ``jit``.

    Returns:
        ``[source, target]``: the size of the lag-shifted partial correlation, averaged over the latents.
    """
    chex.assert_rank(trajectories, 4, custom_message="The axes are (trajectory, time, node, feature).")
    latents = encode(encoder, jnp.asarray(trajectories), settings)
    return jnp.abs(channel_correlations(channel_moments(latents, 1), "closed-form")).mean(axis=0)

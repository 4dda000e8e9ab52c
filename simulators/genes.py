"""BoolODE (Pratapa et al., 2020): stochastic mRNA and protein levels, regulated by Boolean rules."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from simulators.batching import any_in_batch
from simulators.boolean import GeneNetwork

STEP = 0.01
HILL_EXPONENT = 10
DEAD_BELOW = 0.2
ATTEMPTS = 8


def boolode(
    key: Array,
    network: GeneNetwork,
    trajectories: int,
    frames: int = 49,
    noise: ArrayLike = 10.0,
    threshold: ArrayLike = 10.0,
) -> Array:
    """mRNA levels at ``frames`` equally spaced steps. Under ``jit``, close over the network.

    As in BoolODE, a run in which all genes fall silent at once is drawn again. After eight attempts the
    last is kept, since some networks do nothing else.
    """
    steps = int(network.duration / STEP + 1e-9) - 1
    if frames > steps:
        raise ValueError(f"A duration of {network.duration} has only {steps} steps, not {frames} frames.")
    step = network.duration / steps

    def update(state: Array, key: Array) -> tuple[Array, Array]:
        mrna, protein = state
        drift = jnp.stack([20 * regulation(network, protein, threshold) - 10 * mrna, 10 * mrna - protein])
        # BoolODE's Wiener increments have deviation `step`, not its root.
        kick = noise * jnp.sqrt(state) * jax.random.normal(key, state.shape, jnp.float32)
        proposal = state + step * (drift + kick)
        state = jnp.where(proposal > 0, proposal, state)
        return state, (state[0] < DEAD_BELOW).all(axis=0)

    def advance(state: Array, key: Array) -> tuple[Array, tuple[Array, Array]]:
        state, dead = jax.lax.scan(update, state, jax.random.split(key, steps // frames))
        return state, (state[0], dead.any(axis=0))

    def attempt(kept: Array, pending: Array, key: Array) -> tuple[Array, Array]:
        start = jnp.stack([network.start, 10 * network.start])[..., None].repeat(trajectories, axis=2)
        mrna, dead = jax.lax.scan(advance, start, jax.random.split(key, frames))[1]
        return jnp.where(pending, mrna, kept), pending & dead.any(axis=0)

    def retry(carry: tuple[Array, Array], key: Array) -> tuple[tuple[Array, Array], None]:
        return jax.lax.cond(any_in_batch(carry[1]), lambda: attempt(*carry, key), lambda: carry), None

    empty = jnp.zeros((frames, len(network.names), trajectories)), jnp.ones(trajectories, bool)
    (mrna, _), _ = jax.lax.scan(retry, empty, jax.random.split(key, ATTEMPTS))
    return mrna.transpose(2, 0, 1)[..., None]


def regulation(network: GeneNetwork, protein: Array, threshold: ArrayLike = 10.0) -> Array:
    """The chance that each rule holds if each regulator is on with its Hill probability.

    ``protein`` and the result are ``(gene, trajectory)``.
    """
    on = 1 - 1 / (1 + (protein / threshold) ** HILL_EXPONENT)
    table = jnp.asarray(network.tables, protein.dtype)[..., None]
    for regulator in network.regulators.T:
        if_off, if_on = jnp.split(table, 2, axis=1)
        table = if_off + on[regulator][:, None] * (if_on - if_off)
    return table[:, 0]

"""iSIDG (Wang and Pang, 2022): NRI with penalties on the graph, which rules out pairs as it trains."""

from functools import partial
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from sidec_jax.relational.backbone import Nri
from sidec_jax.relational.decoders import MlpStep
from sidec_jax.relational.encoders import EdgeEncoder
from sidec_jax.relational.layers import Block, Linear, to_matrices, to_pairs
from sidec_jax.relational.settings import RelationalSettings

SMOOTHNESS, SPARSITY = 50, 20
# From this share of training on, a pair whose mean probability is below the threshold is ruled out.
PRUNING_FROM, THRESHOLD = 0.25, 0.15
# Finite, so that such pairs keep their order.
RULED_OUT = -20.0

PooledBlock = partial(Block, pooled=True)


class MaskedReadout(nn.Module):
    """A graph-isomorphism layer over the pairs that are left. The mask is trained state, but no parameter."""

    settings: RelationalSettings

    @nn.compact
    def __call__(self, pairs: Array, own: Array | None, training: bool) -> Array:
        settings, nodes = self.settings, pairs.shape[1]
        mask = self.variable("batch_stats", "mask", jnp.ones, (nodes, nodes), pairs.dtype).value
        kept = to_pairs(mask[None, :, :, None])
        gathered = (pairs * kept).sum(axis=0) / nodes + (0 if own is None else own)
        ends = Block(settings.width, settings.width, settings.dropout)(gathered, None, training)
        logits = Linear(settings.types)(
            PooledBlock(settings.width, settings.width, settings.dropout)(pairs, ends, training)
        )
        return to_matrices(logits.at[..., 1:].add(RULED_OUT * (1 - kept)))


class Isidg(Nri):
    degree_weight = 20

    def setup(self) -> None:
        self.encoder = EdgeEncoder(self.settings, PooledBlock, MaskedReadout)
        self.decoder = MlpStep(self.settings)

    def penalty(self, series: Array, log_q: Array) -> Array:
        """Linked nodes should move alike, every node should have a source, and links should be few."""
        links = jnp.exp(log_q[..., 1:]).sum(axis=-1) * (1 - jnp.eye(series.shape[2], dtype=series.dtype))
        products = jnp.einsum("btif,btjf->bij", series, series)
        squares = jnp.diagonal(products, axis1=1, axis2=2)
        apart = squares[:, :, None] + squares[:, None] - 2 * products
        degree = jnp.log(links.sum(axis=1) + 1e-12).mean()
        total = (
            SMOOTHNESS * jnp.mean(links * apart) - self.degree_weight * degree + SPARSITY * jnp.mean(links**2)
        )
        return self.settings.regularisation * total

    @nn.nowrap
    def revised(self, statistics: Any, logits: Array, progress: Any) -> Any:
        kept = (1 - nn.softmax(logits)[..., 0].mean(axis=0) >= THRESHOLD) | (progress < PRUNING_FROM)
        readout = statistics["encoder"]["MaskedReadout_0"]
        masked = {"MaskedReadout_0": readout | {"mask": readout["mask"] * kept}}
        return statistics | {"encoder": statistics["encoder"] | masked}

    @nn.nowrap
    def known_graph(self, statistics: Any) -> Any:
        return statistics["encoder"]["MaskedReadout_0"]["mask"] > 0

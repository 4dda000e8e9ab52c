"""The variational dynamics encoder (VDE): one small autoencoder, shared by all nodes."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.vde.settings import VdeSettings

HIDDEN_LAYERS = 3


class Perceptron(nn.Module):
    """Three Swish layers, with dropout after the second and third, and a linear output."""

    width: int
    outputs: int
    dropout: float

    @nn.compact
    def __call__(self, x: Array, training: bool) -> Array:
        for layer in range(HIDDEN_LAYERS):
            x = nn.swish(nn.Dense(self.width)(x))
            x = nn.Dropout(self.dropout if layer else 0.0, deterministic=not training)(x)
        return nn.Dense(self.outputs)(x)


class Vde(nn.Module):
    """Encodes a node's features at time t, and decodes its features at t + tau."""

    settings: VdeSettings
    features: int

    def setup(self) -> None:
        width, latents, dropout = self.settings.width, self.settings.latents, self.settings.dropout
        own = self.settings.network
        self.encoder = Perceptron(width, 2 * latents, dropout) if own is None else own.clone()
        self.decoder = Perceptron(width, self.features, dropout)

    def posterior(self, values: Array, training: bool = False) -> tuple[Array, Array]:
        """The latent's mean and log variance."""
        outputs = self.encoder(values, training)
        mean, log_variance = jnp.split(outputs, 2, axis=-1) if self.settings.network is None else outputs
        return mean, log_variance

    def __call__(self, values: Array, training: bool = False) -> tuple[Array, Array, Array]:
        """The forecast from one latent sample, then the posterior it was drawn from."""
        mean, log_variance = self.posterior(values, training)
        noise = jax.random.normal(self.make_rng("latent"), mean.shape, mean.dtype)
        return self.decoder(mean + jnp.exp(log_variance / 2) * noise, training), mean, log_variance

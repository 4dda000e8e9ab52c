"""The delicate arithmetic that the kernels share: scale-free regularisation and one factorisation."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.custom_batching import sequential_vmap
from jax.scipy.linalg import solve_triangular

from sidec_jax.stats.moments import positive_or_one

LARGEST_ELIMINATION = 16


def ridge(like: Array | np.ndarray) -> float:
    """What is added to a unit diagonal: 4e-11 in float64 and 2e-5 in float32."""
    return float(jnp.finfo(like.dtype).eps) ** (2 / 3)


RIDGE = ridge(np.zeros(()))


def regular_correlation(covariance: Array) -> Array:
    """The correlation matrix plus a ridge. A constant column is uncorrelated with all others."""
    scale = jax.lax.rsqrt(positive_or_one(jnp.diag(covariance)))
    return jnp.where(
        jnp.eye(len(scale), dtype=bool), 1 + ridge(covariance), covariance * scale[:, None] * scale
    )


def inverse(matrices: Array) -> Array:
    """The inverses of positive definite matrices, ``(..., size, size)``."""
    whiten = whitener(matrices)
    return whiten.mT @ whiten


@jax.custom_jvp
def whitener(matrices: Array) -> Array:
    """The inverse Cholesky factors W of positive definite matrices A, so that W A W' = I.

    No batched LAPACK call is made on a CPU, even under ``vmap`` or ``grad``. In jaxlib 0.10 each such
    call blocks a worker thread while it waits for the others, so two at once deadlock two cores.
    """
    if matrices.shape[-1] <= LARGEST_ELIMINATION:
        return _eliminate(matrices)
    factorise = sequential_vmap(_factorise) if jax.default_backend() == "cpu" else _factorise
    return jnp.vectorize(factorise, signature="(n,n)->(n,n)")(matrices)


@whitener.defjvp
def _whitener_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    whiten = whitener(*primals)
    with jax.default_matmul_precision("highest"):
        change = whiten @ (tangents[0] + tangents[0].mT) @ whiten.mT / 2
        return whiten, -(jnp.tril(change) + jnp.tril(change, -1)) / 2 @ whiten


def _factorise(matrix: Array) -> Array:
    return solve_triangular(jnp.linalg.cholesky(matrix), jnp.eye(len(matrix), dtype=matrix.dtype), lower=True)


def _eliminate(matrices: Array) -> Array:
    """Reduce the rows of [A, I] to [L', W], elementwise across the batch."""
    size = matrices.shape[-1]
    place = jnp.arange(size)[:, None]

    def reduce(pivot: Array, rows: Array) -> Array:
        row = (rows[..., pivot, :] * jax.lax.rsqrt(rows[..., pivot, pivot, None]))[..., None, :]
        return jnp.where(place == pivot, row, rows - (place > pivot) * row[..., :size].mT * row)

    identity = jnp.broadcast_to(jnp.eye(size, dtype=matrices.dtype), matrices.shape)
    return jax.lax.fori_loop(0, size, reduce, jnp.concatenate([matrices, identity], axis=-1))[..., size:]


def without_diagonal(matrix: Array) -> Array:
    return matrix * ~jnp.eye(len(matrix), dtype=bool)


def safe_sqrt(values: Array) -> Array:
    """The square root of the positive part, with a zero gradient at zero."""
    return jnp.where(values > 0, jnp.sqrt(positive_or_one(values)), 0)

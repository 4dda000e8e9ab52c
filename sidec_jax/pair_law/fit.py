"""The pure core: one law for all pairs, and each trajectory's couplings by robust least squares.

    difference of y_i = average of [g(x_i) + sum_j c_ji h(r_ij) u_ij]

The couplings c have the prior N(0, 1). Everything here works under ``jit``, ``vmap`` and ``grad``.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import block_diag

from sidec_jax.pair_law import noise, spline
from sidec_jax.pair_law.forms import Form
from sidec_jax.pair_law.scene import Scales, Scene, Windows, filtered, make_scene, measure
from sidec_jax.stats.linalg import inverse, regular_correlation, ridge, whitener

STEPS, SOLVES = 12, 6
# The prior deviation of a node's own constant, and of the coefficients of g, in typical moves.
LOOSE = 10.0
LARGEST_GROWTH = 1e3


class Law(NamedTuple):
    """What all trajectories share.

    Attributes:
        shape: The spline's coefficients of h.
        drift: ``(regressor, dimension)``: those of g.
        variances: The noise's a, b and sigma^2.
    """

    form: Form
    scales: Scales
    shape: Any
    drift: Any
    variances: Any


class Solution(NamedTuple):
    """Each target's weighted least squares. The unknowns are its sources' couplings, then its constants.

    Attributes:
        mean: ``(target, unknown)``.
        covariance: ``(target, unknown, unknown)``.
        misfit: The sum of the whitened residuals' squares, and of the unknowns'.
        rows: How many values were fitted.
        evidence: The log likelihood, with the unknowns integrated out.
    """

    mean: Any
    covariance: Any
    misfit: Any
    rows: Any
    evidence: Any


class _Guess(NamedTuple):
    """What the weights of the next solve come from: the residuals, and each coupling's expected square."""

    residuals: Array
    squares: Array


@jax.default_matmul_precision("highest")
def fit_law(form: Form, windows: Windows, steps: int = STEPS, placebo: Array | bool = False) -> Law:
    """Alternate between the couplings, the noise, and a Gauss-Newton step of h and g."""
    scales = measure(form, windows)
    scene = make_scene(form, scales, windows, placebo)
    (_, slots, dimensions, _), dtype = scene.directions.shape, scene.moves.dtype
    shape = jnp.ones(spline.KNOTS, dtype) * jax.lax.rsqrt(slots * jnp.mean(scene.directions**2) + 1e-20)
    drift = jnp.zeros((scene.own.shape[1], dimensions), dtype)
    start = Law(form, scales, shape, drift, jnp.array([0.1, 0.1, 0.03], dtype)), _first_guess(scene)

    def step(state: tuple[Law, _Guess], _: None) -> tuple[tuple[Law, _Guess], None]:
        law, guess = state
        columns, doubts = _columns(scene, law, guess.squares)
        factors = noise.factorise(scene, law.variances, guess.residuals, doubts)
        white = noise.whiten(factors, columns)
        solution, guess = _solve(scene, columns, white)
        law = _gauss_newton(scene, law, factors, white, solution)
        variances = noise.retune(scene, law.variances, guess.residuals, doubts)
        # Most couplings may be zero, so the scale is set by the larger ones.
        square = jnp.quantile(guess.squares, 0.9)
        law = law._replace(shape=law.shape * jnp.sqrt(square), variances=variances)
        new = law, guess._replace(squares=guess.squares / square)
        # A wrong law may fit by ever larger couplings that cancel. It stops where precision runs out.
        sound = (
            jnp.isfinite(law.shape).all()
            & jnp.isfinite(variances).all()
            & (jnp.median(jnp.abs(law.shape)) < LARGEST_GROWTH * shape[0])
        )
        return jax.tree.map(lambda after, before: jnp.where(sound, after, before), new, state), None

    return jax.lax.scan(step, start, length=steps)[0][0]


@jax.default_matmul_precision("highest")
def solve_couplings(
    law: Law, windows: Windows, solves: int = SOLVES, placebo: Array | bool = False
) -> Solution:
    """Reweighted least squares under a given law. Its arrays start with ``(window, node)``."""
    scene = make_scene(law.form, law.scales, windows, placebo)

    def step(guess: _Guess, widening: Array) -> tuple[_Guess, Solution]:
        columns, doubts = _columns(scene, law, guess.squares)
        factors = noise.factorise(scene, law.variances.at[0].add(widening), guess.residuals, doubts)
        solution, guess = _solve(scene, columns, noise.whiten(factors, columns))
        cost = noise.costs(scene, noise.factorise(scene, law.variances, guess.residuals, doubts)).sum(axis=0)
        return guess, solution._replace(evidence=solution.evidence - cost)

    # Nothing is explained at first, so the noise starts wide enough for no ordinary row to seem outlying.
    widenings = jnp.zeros(solves, scene.moves.dtype).at[0].set(0.1)
    solutions = jax.lax.scan(step, _first_guess(scene), widenings)[1]
    return jax.tree.map(lambda part: part[-1].reshape(len(windows.lengths), -1, *part.shape[2:]), solutions)


def _first_guess(scene: Scene) -> _Guess:
    return _Guess(scene.moves, jnp.ones_like(scene.places[0]))


def _columns(scene: Scene, law: Law, squares: Array) -> tuple[Array, Array]:
    """``(row, column, dimension, target)``: each unknown's regressor, then their aim. Also rho, e."""
    pulls = spline.evaluate(law.shape, scene.places)[:, :, None] * scene.directions
    bends = jnp.sum(squares[:, None] * jnp.diff(pulls, 2, axis=0) ** 2, axis=(1, 2))
    # An error beyond the range lasts for many rows, so each is charged with all of them.
    beyond = len(pulls) * jnp.sum((squares * scene.excess**2)[:, :, None] * pulls**2, axis=(1, 2))
    doubts = jnp.stack(
        [
            filtered(jnp.abs(scene.averaging), each)
            for each in (jnp.pad(bends, ((1, 1), (0, 0)), "edge"), beyond)
        ]
    )
    frames, _, dimensions, targets = pulls.shape
    constants = LOOSE * scene.intercept * jnp.eye(dimensions, dtype=pulls.dtype)[..., None]
    constants = jnp.broadcast_to(constants, (frames, dimensions, dimensions, targets))
    drift = jnp.sum(scene.own[:, :, None] * law.drift[..., None], axis=1)
    left = scene.moves - filtered(scene.averaging, drift)
    return jnp.concatenate([filtered(scene.averaging, pulls), constants, left[:, None]], axis=1), doubts


def _solve(scene: Scene, columns: Array, white: Array) -> tuple[Solution, _Guess]:
    gram, unknowns = jnp.einsum("radt,rbdt->tab", white, white), columns.shape[1] - 1
    precision = gram[:, :-1, :-1] + jnp.eye(unknowns, dtype=gram.dtype)
    root = whitener(
        precision + 100 * jnp.finfo(gram.dtype).eps * precision * jnp.eye(unknowns, dtype=gram.dtype)
    )
    covariance = root.mT @ root
    mean = jnp.sum(covariance * gram[:, None, -1, :-1], axis=2)

    variances, size = jnp.diagonal(covariance, axis1=1, axis2=2), jnp.sum(mean**2, axis=1)
    rows = scene.used.sum(axis=0, dtype=gram.dtype) * columns.shape[2]
    misfit = jnp.sum(_unexplained(white, mean) ** 2, axis=(0, 1)) + size
    evidence = jnp.log(jnp.diagonal(root, axis1=1, axis2=2)).sum(axis=1) - size / 2
    # The fit has used up some of the rows, so the residuals understate the noise.
    spare = 1 - (unknowns - variances.sum(axis=1)) / (rows + 1)
    residuals = _unexplained(columns, mean) * jax.lax.rsqrt(jnp.maximum(spare, 0.05))
    squares = (mean**2 + variances).T[: scene.places.shape[1]]
    return Solution(mean, covariance, misfit, rows, evidence), _Guess(residuals, squares)


def _unexplained(columns: Array, mean: Array) -> Array:
    return columns[:, -1] - jnp.sum(columns[:, :-1] * mean.T[:, None], axis=1)


def _gauss_newton(scene: Scene, law: Law, factors: noise.Factors, white: Array, solution: Solution) -> Law:
    """One step in h and g, with the couplings eliminated by their Schur complement."""
    (frames, slots, dimensions, targets), dtype = scene.directions.shape, white.dtype
    knots = jnp.arange(spline.KNOTS, dtype=dtype)[:, None, None]
    pulled = scene.directions * solution.mean.T[:slots, None]

    def add(total: Array, slot: tuple[Array, Array]) -> tuple[Array, None]:
        return total + spline.bump(slot[0][:, None, None], knots) * slot[1][:, None], None

    nothing = jnp.zeros((frames, spline.KNOTS, dimensions, targets), dtype)
    of_shape = jax.lax.scan(add, nothing, (scene.places.swapaxes(0, 1), pulled.swapaxes(0, 1)))[0]
    of_drift = scene.own[:, :, None, None] * jnp.eye(dimensions, dtype=dtype)[..., None]
    slopes = jnp.concatenate([of_shape, of_drift.reshape(frames, -1, dimensions, targets)], axis=1)
    slopes = noise.whiten(factors, filtered(scene.averaging, slopes))

    plain = jnp.einsum("radt,rbdt->ab", slopes, slopes)
    shared = jnp.einsum("radt,rbdt->tab", white[:, :-1], slopes)
    curvature = plain - jnp.einsum("tab,tac->bc", shared, solution.covariance @ shared)
    gradient = jnp.einsum("radt,rdt->a", slopes, _unexplained(white, solution.mean))

    now = jnp.concatenate([law.shape, law.drift.ravel()])
    prior = block_diag(spline.roughness_penalty(law.shape), jnp.eye(law.drift.size, dtype=dtype) / LOOSE**2)
    # Scaling h up and all couplings down changes nothing, so the step is held back from that direction.
    scaling = now.at[spline.KNOTS :].set(0)
    held = jnp.diag(plain) * scaling
    # The complement is a small difference of large sums, whose rounding must not turn it negative.
    curvature += ridge(plain) ** 0.75 * jnp.diag(jnp.diag(plain))
    curvature += prior + jnp.outer(held, held) / (held @ scaling + 1)
    scale = jax.lax.rsqrt(jnp.abs(jnp.diag(curvature)))
    new = now + scale * (inverse(regular_correlation(curvature)) @ (scale * (gradient - prior @ now)))
    return law._replace(shape=new[: spline.KNOTS], drift=new[spline.KNOTS :].reshape(law.drift.shape))

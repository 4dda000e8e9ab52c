"""Every view by name, in the order that the judge reads them. Changing these lists needs a new judge."""

from jax import Array

# Signed correlations, [source, target].
CORRELATIONS = (
    "conditional",
    "one lag",
    "with terms",
    "level",
    "level, partial",
    "own residual",
    "own residual, partial",
    "full residual, partial",
    "pairwise first lag",
    "pairwise",
    "pairwise, reversed",
    "dense one lag",
    "dense one lag, reversed",
    "dense",
    "dense first lag",
    "given the present",
    "given the present, first lag",
    "sparse",
    "sparse with the present, lagged",
    "sparse with the present",
    "surprise",
    "surprise, robust",
    "surprise lagged",
    "surprise lagged, robust",
    "even, robust",
    "delay peak",
    "delay sum",
    "delay breadth",
    "delay, sparse",
)
# Statistics of a pair that are positive if the source causes the target within a step.
DIRECTIONS = tuple(
    f"{series} {kind}"
    for series in ("level", "surprise")
    for kind in ("skew", "misfit", "tanh", "upper", "burst")
)
OF_PAIRS = (*CORRELATIONS, *DIRECTIONS, "delay length")
OF_NODES = (
    "persistence",
    "own share",
    "explained",
    "observed",
    "own residual share",
    "same-step share",
    "second lag",
    "level skewness",
    "level kurtosis",
    "level lean",
    "surprise lean",
    "surprise skewness",
    "surprise kurtosis",
    "unchanged",
    "echo",
)
OF_THE_WHOLE = ("rows", "weight", "lags", "features", "conditions on all", "shared volatility")

_SURPRISES = ("surprise", "surprise, robust", "surprise lagged", "surprise lagged, robust", "even, robust")
_DELAYS = ("delay peak", "delay sum", "delay breadth", "delay, sparse", "delay length", "echo")
_NOT_LINEAR = (*_SURPRISES, *_DELAYS, *DIRECTIONS, *OF_NODES[7:], "shared volatility", "with terms")
# The views that a plan may lack together. The judge is trained without each group in turn.
GROUPS = {
    "same_step": (
        *CORRELATIONS[CORRELATIONS.index("level") : CORRELATIONS.index("pairwise first lag")],
        *("sparse with the present", "surprise", "surprise, robust"),
        *DIRECTIONS,
    ),
    "nonlinear": ("even, robust", "with terms"),
    "delays": _DELAYS,
    "surprises": _NOT_LINEAR,
    "broad": (*CORRELATIONS[2:], *OF_NODES[4:], *_NOT_LINEAR),
}

# By name: (source, target) matrices, (node,) vectors and scalars.
Views = dict[str, Array]

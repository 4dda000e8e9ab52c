"""On the host: dynGENIE3 (Huynh-Thu and Geurts, 2018) and XGBGRN (Ma et al., 2020).

Both regress a target's production, which is its change plus its decay, on the state.
"""

from collections.abc import Sequence

import numpy as np

from sidec_jax.host.errors import import_extra

LEAST_DIFFERENCE = 1e-6


def decay_rates(runs: Sequence[np.ndarray]) -> np.ndarray:
    """Per frame, for each column of ``(time, column)`` runs: the fastest fall from a maximum to a minimum."""
    floor, rates = min(np.nanmin(run, initial=np.inf) for run in runs), np.zeros(runs[0].shape[1])
    for run in runs:
        highs, lows = np.where(np.isnan(run), -np.inf, run), np.where(np.isnan(run), np.inf, run)
        high, low = (
            np.maximum(each - floor, LEAST_DIFFERENCE) for each in (highs.max(axis=0), lows.min(axis=0))
        )
        apart = np.abs(highs.argmax(axis=0) - lows.argmin(axis=0))
        rates = np.maximum(rates, np.log(np.maximum(high / low, 1)) / np.maximum(apart, 1))
    return rates


def forest_importances(states: np.ndarray, production: np.ndarray, trees: int, seed: int) -> np.ndarray:
    """Each column's share of all the variance that a random forest's splits remove."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    # A forest would check and clone for every tree, which takes longer than growing a small one.
    rng, total = np.random.default_rng(seed), np.zeros(states.shape[1])
    tree = DecisionTreeRegressor(max_features="sqrt", random_state=np.random.RandomState(seed))
    states, production = np.asfortranarray(states, np.float32), production / (production.std() or 1)
    with config_context(skip_parameter_validation=True):
        for _ in range(trees):
            drawn = np.bincount(rng.integers(len(states), size=len(states)), minlength=len(states))
            tree.fit(states, production, sample_weight=1.0 * drawn, check_input=False)
            total += tree.tree_.compute_feature_importances(normalize=False)
    return total / (total.sum() or 1)


def boosted_importances(states: np.ndarray, production: np.ndarray, trees: int, seed: int) -> np.ndarray:
    """Each column's share of the splits of gradient-boosted trees."""
    model = import_extra("xgboost", "xgbgrn").XGBRegressor(
        n_estimators=trees,
        max_depth=3,
        learning_rate=0.1,
        subsample=0.6,
        reg_alpha=0.02,
        importance_type="weight",
        random_state=seed,
        n_jobs=1,
    )
    return model.fit(states, production).feature_importances_

"""Other libraries' methods, as rankings. Only experiments use these, through the ``peers`` extra."""

import numpy as np
import pandas as pd

from sidec_jax.data.trajectories import Trajectories


def pcmci(data: Trajectories, lags: int, first: int = 1) -> np.ndarray:
    """tigramite's PCMCI with partial correlation: the largest absolute statistic from lag ``first`` on."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    frame = DataFrame(dict(enumerate(_interpolated(data))), analysis_mode="multiple")
    found = PCMCI(frame, ParCorr(), verbosity=0).run_pcmci(tau_max=lags, pc_alpha=0.05)
    return np.abs(found["val_matrix"])[..., first:].max(axis=2)


def granger(data: Trajectories, lags: int) -> np.ndarray:
    """The F statistic of statsmodels' pairwise Granger test, on rows pooled within runs.

    These are the two fits of ``grangercausalitytests``, which itself takes only one unbroken run.
    """
    from statsmodels.regression.linear_model import OLS

    windows = np.concatenate(
        [np.lib.stride_tricks.sliding_window_view(run, lags + 1, 0) for run in _interpolated(data)]
    )
    scores = np.zeros((data.nodes, data.nodes))
    for target in range(data.nodes):
        outcome, own = windows[:, target, -1], np.c_[windows[:, target, :-1], np.ones(len(windows))]
        alone = OLS(outcome, own).fit()
        for source in set(range(data.nodes)) - {target}:
            scores[source, target] = (
                OLS(outcome, np.c_[own, windows[:, source, :-1]]).fit().compare_f_test(alone)[0]
            )
    return scores


def _interpolated(data: Trajectories) -> list[np.ndarray]:
    return [pd.DataFrame(run[..., 0]).interpolate(limit_direction="both").to_numpy() for run in data.runs]

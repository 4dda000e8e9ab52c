"""Other libraries' methods behind our contract. Only experiments use these, through the ``peers`` extra.

None is tuned. Each gets three lags, or one on short runs, and gaps filled by straight lines.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from sidec_jax import InputError, Trajectories
from sidec_jax.methods import Context, Evidence, Method, Prepared
from sidec_jax.stats.lagged import lagged

SHORT_RUN = 100


@dataclass(frozen=True, kw_only=True)
class Peer(Method):
    lags: int | None = None

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        lags = self.lags or (1 if data.shape[1] < SHORT_RUN else 3)

        def apply(data: Trajectories) -> Evidence:
            runs = [
                pd.DataFrame(run[..., 0]).interpolate(limit_direction="both").fillna(0).to_numpy()
                for run in data.runs
            ]
            try:
                return self.run(runs, lags)
            except ModuleNotFoundError as error:
                raise InputError(
                    f'{self.name} needs {error.name}. Install the peers with: pip install ".[peers]"'
                ) from None

        return Prepared(apply, lags)

    def run(self, runs: list[np.ndarray], lags: int) -> Evidence:
        raise NotImplementedError


class Pcmci(Peer):
    """tigramite's PCMCI with partial correlation, ranked by the largest lagged statistic."""

    name = "pcmci"

    def run(self, runs: list[np.ndarray], lags: int) -> Evidence:
        found = _tigramite(runs).run_pcmci(tau_max=lags, pc_alpha=0.05)
        selected = (found["graph"][..., 1:] == "-->").any(axis=2)
        return Evidence(np.abs(found["val_matrix"])[..., 1:].max(axis=2), selected, np.ones_like(selected))


class PcmciPlus(Peer):
    """tigramite's PCMCI+ with partial correlation, which also finds and orients same-step links."""

    name = "pcmci+"

    def run(self, runs: list[np.ndarray], lags: int) -> Evidence:
        found = _tigramite(runs).run_pcmciplus(tau_max=lags, pc_alpha=0.01)
        arrows, unoriented = (
            (found["graph"] == "-->").any(axis=2),
            np.isin(found["graph"][..., 0], ["o-o", "x-x"]),
        )
        sizes = np.abs(found["val_matrix"]) * (found["graph"] != "<--")
        return Evidence(np.nan_to_num(sizes).max(axis=2), arrows | unoriented, arrows | ~unoriented)


class VarLingam(Peer):
    """causal-learn's VARLiNGAM on standardised runs laid end to end, with its adaptive-lasso pruning."""

    name = "varlingam"

    def run(self, runs: list[np.ndarray], lags: int) -> Evidence:
        from causallearn.search.FCMBased.lingam import VARLiNGAM

        series = np.concatenate(runs)
        model = VARLiNGAM(lags, criterion=None, prune=True, random_state=0)
        model.fit((series - series.mean(axis=0)) / series.std(axis=0))
        scores = np.abs(model.adjacency_matrices_).max(axis=0).T
        return Evidence(scores, scores > 0, np.ones_like(scores, bool))


class Granger(Peer):
    """statsmodels' pairwise F test, selected by Benjamini-Hochberg at 0.05.

    These are the two fits of ``grangercausalitytests``, which itself takes only one unbroken run.
    """

    name = "granger"

    def run(self, runs: list[np.ndarray], lags: int) -> Evidence:
        from statsmodels.regression.linear_model import OLS

        windows = np.concatenate([np.stack(lagged(run[None], lags), axis=-1)[0] for run in runs])
        others = ~np.eye(windows.shape[1], dtype=bool)
        scores, p, selected = np.zeros(others.shape), np.ones(others.shape), np.zeros_like(others)
        for target, sources in enumerate(others):
            outcome, own = windows[:, target, 0], np.c_[windows[:, target, 1:], np.ones(len(windows))]
            alone = OLS(outcome, own).fit()
            for source in np.flatnonzero(sources):
                both = OLS(outcome, np.c_[own, windows[:, source, 1:]]).fit()
                scores[source, target], p[source, target], _ = both.compare_f_test(alone)
        selected[others] = false_discovery_control(np.nan_to_num(p[others], nan=1)) <= 0.05
        return Evidence(np.nan_to_num(scores), selected, np.ones_like(others))


def _tigramite(runs: list[np.ndarray]) -> Any:
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    return PCMCI(DataFrame(dict(enumerate(runs)), analysis_mode="multiple"), ParCorr(), verbosity=0)

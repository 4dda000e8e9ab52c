"""Methods side by side on problems held in memory, with each finished run cached."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax.benchmarks import peers
from sidec_jax.benchmarks.public_data import Problem
from sidec_jax.errors import InputError
from sidec_jax.methods import infer
from sidec_jax.metrics import ranking_scores
from sidec_jax.stages import Stage, source_digest
from sidec_jax.terminal import Report

RANKERS: dict[str, Callable[[Problem], np.ndarray | dict[str, np.ndarray]]] = {
    "auto": lambda problem: infer(problem.data).scores,
    "sidec": lambda problem: infer(problem.data, "sidec").scores,
    "pcmci": lambda problem: peers.pcmci(problem.data, problem.peer_lags),
    "granger": lambda problem: peers.granger(problem.data, problem.peer_lags),
    "no-pairwise": lambda problem: infer(problem.data, pairwise=0).scores,
    "no-hubs": lambda problem: infer(problem.data, hubs=False).scores,
    "no-same-step": lambda problem: infer(problem.data, same_step=False).scores,
    "no-weights": lambda problem: infer(problem.data, weight_rows=False).scores,
}


def compare(problems: Sequence[Problem], methods: Sequence[str], root: Path, report: Report) -> pd.DataFrame:
    """A row per problem and method, with AUROC and AUPR in percent."""
    rows = []
    for done, (problem, method) in enumerate(product(problems, methods)):
        report(f"{problem.dataset}, {method}", done / (len(problems) * len(methods)))
        code = source_digest("benchmarks/peers.py" if hasattr(peers, method) else ".")
        stage = Stage(root, method, {"data": problem.data.values, "lags": problem.peer_lags, "code": code})
        rankings = stage.result(partial(_rank, problem, method))
        seconds = float(rankings.pop("seconds"))
        for name, scores in rankings.items():
            auroc, aupr = ranking_scores(scores, problem.truth)
            rows.append((problem.dataset, name, 100 * auroc, 100 * aupr, seconds))
    return pd.DataFrame(rows, columns=["dataset", "method", "auroc", "aupr", "seconds"])


def _rank(problem: Problem, method: str) -> dict[str, np.ndarray]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            found = RANKERS[method](problem)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{method} needs {error.name}. Install the peers with: pip install ".[peers]"'
        ) from None
    return found if isinstance(found, dict) else {method: found}

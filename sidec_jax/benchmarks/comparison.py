"""Methods side by side on problems held in memory, with each finished run cached."""

from collections.abc import Callable, Sequence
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

RANKERS: dict[str, Callable[[Problem], np.ndarray]] = {
    "auto": lambda problem: infer(problem.data).scores,
    "sidec": lambda problem: infer(problem.data, "sidec").scores,
    "pcmci": lambda problem: peers.pcmci(problem.data, problem.peer_lags),
    "granger": lambda problem: peers.granger(problem.data, problem.peer_lags),
}


def compare(problems: Sequence[Problem], methods: Sequence[str], root: Path, report: Report) -> pd.DataFrame:
    """A row per problem and method, with AUROC and AUPR in percent."""
    rows = []
    for done, (problem, method) in enumerate(product(problems, methods)):
        report(f"{problem.dataset}, {method}", done / (len(problems) * len(methods)))
        code = source_digest("benchmarks/peers.py" if hasattr(peers, method) else ".")
        stage = Stage(root, method, {"data": problem.data.values, "lags": problem.peer_lags, "code": code})
        result = stage.result(lambda problem=problem, method=method: _rank(problem, method))  # type: ignore[misc]
        auroc, aupr = ranking_scores(result["scores"], problem.truth)
        rows.append((problem.dataset, method, 100 * auroc, 100 * aupr, float(result["seconds"])))
    return pd.DataFrame(rows, columns=["dataset", "method", "auroc", "aupr", "seconds"])


def _rank(problem: Problem, method: str) -> dict[str, np.ndarray]:
    try:
        return {"scores": RANKERS[method](problem)}
    except ModuleNotFoundError as error:
        raise InputError(
            f'{method} needs {error.name}. Install the peers with: pip install ".[peers]"'
        ) from None

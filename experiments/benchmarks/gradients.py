"""What the two worked examples of gradients share: an optimiser's loop, and a paired comparison."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
import optax
import pandas as pd
from jax import Array

from sidec_jax.results.metrics import ranking_scores


def minimise(loss: Callable[[Any, Array], Array], start: Any, key: Array, steps: int, rate: float) -> Any:
    """Adam on ``loss(parameters, key)``, with a fresh key at every step, as one compiled scan."""
    optimiser = optax.adam(optax.cosine_decay_schedule(rate, steps))

    def step(state: tuple[Any, Any], key: Array) -> tuple[tuple[Any, Any], None]:
        parameters, momentum = state
        updates, momentum = optimiser.update(jax.grad(loss)(parameters, key), momentum)
        return (optax.apply_updates(parameters, updates), momentum), None

    return jax.lax.scan(step, (start, optimiser.init(start)), jax.random.split(key, steps))[0][0]


def paired_table(scores: Mapping[str, Array], graphs: Array) -> pd.DataFrame:
    """Mean AUROC and AUPR in % of ``(graph, source, target)`` scores, and the last entry's AUROC gain."""
    measured = {
        name: 100 * np.array(list(map(ranking_scores, np.asarray(each), np.asarray(graphs))))
        for name, each in scores.items()
    }
    last, rows = list(measured.values())[-1], []
    for name, each in measured.items():
        gain = last[:, 0] - each[:, 0]
        rows.append((name, *each.mean(axis=0), gain.mean(), gain.std(ddof=1) / np.sqrt(len(gain))))
    return pd.DataFrame(rows, columns=["", "auroc", "aupr", "the last row's gain", "standard error"]).round(1)

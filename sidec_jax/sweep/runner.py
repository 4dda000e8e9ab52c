"""Running methods over cases, into a table with a row per run."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import jax
import pandas as pd

from sidec_jax.data.trajectories import numbered
from sidec_jax.metrics import ranking_scores, scorable_truth
from sidec_jax.sweep.pipelines import Outcome
from sidec_jax.sweep.simulation import Case, Simulation
from sidec_jax.terminal import Report

Pipeline = Callable[..., Outcome]


def run_sweep(
    cases: Sequence[Case], methods: Mapping[str, Pipeline], root: Path, report: Report
) -> pd.DataFrame:
    """Call each pipeline as ``pipeline(simulation, report=...)``, with checkpoints under ``root``.

    AUROC and AUPR are in percent. ``seconds`` is a seed's share of what the method took when it was
    computed, simulation and compilation included.
    """
    rows = []
    with jax.enable_x64(True):
        for done, case in enumerate(cases):
            simulation = Simulation(case, root)
            truth = scorable_truth(simulation.graph, numbered(case.nodes))
            for method, pipeline in methods.items():
                title = f"{case.dataset}, {case.nodes} nodes, graph {case.graph}, {method}"
                outcome = pipeline(simulation, report=_within(report, title, done / len(cases)))
                for seed, scores in zip(case.seeds, outcome.scores, strict=True):
                    auroc, aupr = ranking_scores(scores, truth)
                    rows.append(
                        {"dataset": case.dataset, "nodes": case.nodes, "method": method, "graph": case.graph}
                        | {"seed": seed, "auroc": 100 * auroc, "aupr": 100 * aupr}
                        | {"seconds": outcome.seconds / len(case.seeds)}
                    )
    return pd.DataFrame(rows)


def _within(report: Report, title: str, share: float) -> Report:
    report(title, share)
    return lambda activity, _: report(f"{title}: {activity.lower()}", share)

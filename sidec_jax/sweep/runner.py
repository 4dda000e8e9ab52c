"""What every sweep script shares: its options, the loop over cases and methods, and its output."""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from sidec_jax.data.trajectories import numbered
from sidec_jax.devices import from_all_hosts, my_share
from sidec_jax.files import staged
from sidec_jax.metrics import ranking_scores, scorable_truth
from sidec_jax.sweep.pipelines import Outcome, run_auto, run_correlation
from sidec_jax.sweep.simulation import Case, Simulation
from sidec_jax.sweep.summary import formatted, save_plot, summarise
from sidec_jax.terminal import Report, print_table, progress, use_compilation_cache
from sidec_jax.vde.settings import DEFAULT_VDE

Pipeline = Callable[[Simulation, Report], Outcome]
SIDEC_AND_AUTO: dict[str, Pipeline] = {"sidec": partial(run_correlation, vde=DEFAULT_VDE), "auto": run_auto}
# Which step of sidec loses edges: its kernel without the encoder, and its encoder without the kernel.
CAUSES: dict[str, Pipeline] = {
    "lagged-pcor": run_correlation,
    "auto, one latent": partial(run_auto, vde=DEFAULT_VDE),
}


def run_sweep(
    simulations: Sequence[Simulation], methods: Mapping[str, Pipeline], report: Report
) -> pd.DataFrame:
    """A row per run, with AUROC and AUPR in percent.

    ``seconds`` is a seed's share of what the method took when it was computed, with simulation and
    compilation included. Under ``jax.distributed`` the hosts share the simulations, and all get every row.
    """
    runs = [
        (each.case, method, seed) for each in simulations for method in methods for seed in each.case.seeds
    ]
    starts = np.cumsum([0, *(len(methods) * len(each.case.seeds) for each in simulations)])
    measured = np.zeros((len(runs), 3))
    with jax.enable_x64(True):
        for done, simulation in my_share(enumerate(simulations)):
            case, rows = simulation.case, []
            truth = scorable_truth(simulation.graph, numbered(case.nodes))
            for method, pipeline in methods.items():
                title = f"{case.dataset}, {case.nodes} nodes, graph {case.graph}, {method}"
                outcome = pipeline(simulation, _within(report, title, done / len(simulations)))
                for scores in outcome.scores:
                    rows.append(
                        (*100 * np.array(ranking_scores(scores, truth)), outcome.seconds / len(case.seeds))
                    )
            measured[starts[done] : starts[done + 1]] = rows
        measured = from_all_hosts(measured).sum(axis=0)
    return pd.DataFrame(
        [
            (case.dataset, case.nodes, method, case.graph, seed, *measures)
            for (case, method, seed), measures in zip(runs, measured, strict=True)
        ],
        columns=["dataset", "nodes", "method", "graph", "seed", "auroc", "aupr", "seconds"],
    )


def _within(report: Report, title: str, share: float) -> Report:
    report(title, share)
    return lambda activity, _: report(f"{title}: {activity.lower()}", share)


class Experiment:
    """One script. Each preset gives defaults for the options nodes, trajectories, graphs and seeds."""

    def __init__(self, name: str, description: str | None, **presets: dict[str, Any]) -> None:
        self._name, self._presets = name, presets
        self.parser = argparse.ArgumentParser(description=description)
        self.parser.add_argument("--preset", choices=presets, default="quick")
        self.parser.add_argument("--out", type=Path, help=f"default: results/{name}/PRESET")
        self.parser.add_argument(
            "--distributed", action="store_true", help="share the work among the hosts of a cluster job"
        )
        for option in presets["quick"]:
            count = "+" if option == "nodes" else None
            self.parser.add_argument(f"--{option}", type=_positive, nargs=count, help="default: the preset's")

    def parse(self) -> argparse.Namespace:
        preset = self.parser.parse_args().preset
        self.parser.set_defaults(out=Path("results", self._name, preset), **self._presets[preset])
        self.options = self.parser.parse_args()
        self.checkpoints = self.options.out / "checkpoints"
        use_compilation_cache()
        if self.options.distributed:
            jax.distributed.initialize()
        return self.options

    def simulations(
        self, datasets: Iterable[str], nodes: Iterable[int] | None = None, **settings: Any
    ) -> list[Simulation]:
        """Every data set at every size, graph and seed. ``settings`` are further fields of ``Case``."""
        options = self.options
        settings = {"seeds": tuple(range(options.seeds)), "trajectories": options.trajectories} | settings
        return [
            Simulation(case, self.checkpoints)
            for dataset in datasets
            for size in nodes or options.nodes
            for graph in range(vars(options).get("graphs", 1))
            for case in Case(dataset, size, graph, **settings).split()
        ]

    def run(
        self, simulations: Sequence[Simulation], methods: Mapping[str, Pipeline] = SIDEC_AND_AUTO
    ) -> pd.DataFrame:
        with progress(log_in_pipe=True) as report:
            return run_sweep(simulations, methods, report)

    def finish(self, *results: pd.DataFrame, along: str = "nodes") -> None:
        """Write results.csv and auroc.png, and print the table."""
        if jax.process_index():
            return
        runs, out = pd.concat(results), self.options.out
        table = summarise(runs)
        with staged(out) as scratch:
            runs.to_csv(scratch / "results.csv", index=False)
            save_plot(table, along, scratch / "auroc.png")
        print_table(formatted(table))
        sizes = ", ".join(
            f"{name} {vars(self.options)[name]}" for name in self._presets["quick"] if name != "nodes"
        )
        print(f"In %, as mean ± deviation over all runs ({sizes}). Wrote results.csv and auroc.png to {out}.")
        print("The published figures come from other trajectories: they are comparable, but not identical.")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, at least 1")
    return int(text)

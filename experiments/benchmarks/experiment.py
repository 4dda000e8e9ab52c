"""What the sweep scripts share: their options, and a table beside the published figures."""

import argparse
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from benchmarks.published import PUBLISHED
from sidec_jax import Comparison, VdeSettings, compare
from sidec_jax.devices import join_hosts
from sidec_jax.host.files import staged
from sidec_jax.methods import configure
from sidec_jax.terminal import collect_garbage_seldom, print_table, progress, use_compilation_cache

SIDEC_AND_AUTO: dict[str, Any] = {"sidec": "sidec", "auto": "auto"}
# Which step of sidec loses edges: its kernel without the encoder, and its encoder without the kernel.
CAUSES = {"lagged-pcor": "lagged-pcor", "auto, one latent": configure("auto", encoder=VdeSettings())}


class Experiment:
    """One script. Each preset gives defaults for options such as nodes, trajectories, graphs and seeds."""

    def __init__(self, name: str, description: str | None, **presets: dict[str, Any]) -> None:
        self._name, self._presets = name, presets
        self.runs: list[pd.DataFrame] = []
        self.parser = argparse.ArgumentParser(description=description)
        self.parser.add_argument("--preset", choices=presets, default="quick")
        self.parser.add_argument("--out", type=Path, help=f"default: results/{name}/PRESET")
        self.parser.add_argument(
            "--distributed", action="store_true", help="share the work among the hosts of a cluster job"
        )
        for option, default in presets["quick"].items():
            count = "+" if isinstance(default, list) else None
            self.parser.add_argument(f"--{option}", type=int, nargs=count, help="default: the preset's")

    def parse(self) -> argparse.Namespace:
        preset = self.parser.parse_args().preset
        self.parser.set_defaults(out=Path("results", self._name, preset), **self._presets[preset])
        self.options = self.parser.parse_args()
        if self.options.distributed:
            join_hosts()
        use_compilation_cache()
        collect_garbage_seldom()
        return self.options

    def run(
        self, systems: Mapping[str, Any] | Iterable[str], methods: Any = SIDEC_AND_AUTO, **settings: Any
    ) -> None:
        """``compare`` with the script's options, but for the given ``settings``."""
        shared = ("nodes", "seeds", "out", "graphs", "trajectories", "frames", "workers")
        settings = {name: value for name, value in vars(self.options).items() if name in shared} | settings
        with progress(log_in_pipe=True) as report:
            self.runs.append(compare(methods, systems, **settings, report=report).runs)

    def finish(self, along: str = "nodes") -> None:
        """Print this run's table, and draw it as auroc.png."""
        if jax.process_index():
            return
        table, out = Comparison(pd.concat(self.runs, ignore_index=True)), self.options.out
        table.save(out, along)
        summary = table.summary()
        published = summary.assign(auroc=list(map(_published, summary.itertuples())), aupr=np.nan, f1=np.nan)
        marks = published.assign(method=published["method"] + ", published", graph=0, seed=0).dropna(
            subset="auroc"
        )
        with staged(out) as scratch:
            Comparison(pd.concat([table.runs, marks])).plot(scratch / "auroc.png", along)
        print_table(table.formatted().assign(**{"published AUROC": published["auroc"]}))
        print(
            f"In %, as mean ± standard error. Wrote results.csv, table.tex, plot.pdf and auroc.png to {out}."
        )
        print(f"Ran on {jax.devices()[0].device_kind}.")
        print("The published figures come from other trajectories: they are comparable, but not identical.")


def _published(row: Any) -> float:
    """The paper's tables are for whole, noise-free runs."""
    comparable = row.noise == 0 and row.frames == 49
    return PUBLISHED.get(row.method, {}).get(row.dataset, {}).get(row.nodes, np.nan) if comparable else np.nan

"""`auto` on public data with known graphs, beside PCMCI+, VARLiNGAM and Granger tests.

The peers need `pip install ".[peers]"`, and take many minutes on the larger families. Finished runs are kept
under --out, and a rerun skips them.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import peers, public_data
from benchmarks.reliability import count_calls, plot_reliability
from sidec_jax import Trajectories, infer
from sidec_jax.host.files import staged
from sidec_jax.methods import METHODS
from sidec_jax.results.metrics import ranking_scores
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache
from sidec_jax.training.keys import source_digest
from sidec_jax.training.stages import Stage

PEERS = {peer.name: peer for peer in (peers.PcmciPlus(), peers.VarLingam(), peers.Granger(), peers.Pcmci())}
MEASURED = ("irma", "lathe", "pairs", "petshop", "rivers", "servers", "tclab", "traffic", "unstrut")
METRICS = ["auroc", "aupr", "precision", "recall", "f1"]


def run(name: str, data: Trajectories) -> dict[str, Any]:
    """A method's likely edges are those above a probability of a half, or else its selected ones."""
    graph = infer(data, PEERS.get(name, name))
    probability = 1.0 * graph.selected if graph.probability is None else graph.probability
    return {
        "scores": graph.scores,
        "selected": graph.selected,
        "directed": graph.directed,
        "probability": probability,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/results.md")
    parser.add_argument("--out", type=Path, default=Path("results", "real_data"))
    parser.add_argument("--families", nargs="+", help="of the suite, or beeline; default: all")
    parser.add_argument(
        "--methods", nargs="+", choices=[*METHODS, *PEERS], default=["auto", "pcmci+", "varlingam", "granger"]
    )
    options = parser.parse_args()
    families = public_data.read_suite(options.data) | {
        "beeline": public_data.read_files(options.data, "beeline")
    }
    if unknown := set(options.families or ()) - families.keys():
        parser.error(f"there is no family {unknown.pop()}; choose from {', '.join(families)}")
    cases = [(family, *problem) for family in options.families or families for problem in families[family]]
    use_compilation_cache()

    rows: list[dict[str, Any]] = []
    curves: dict[str, list] = {}
    with progress(log_in_pipe=True) as report, warnings.catch_warnings(action="ignore"):
        for done, (family, data, truth) in enumerate(cases):
            for name in options.methods:
                report(f"{family}, {name}", done / len(cases))
                code = [source_digest(), source_digest(Path(__file__).parent)]
                found = Stage(options.out / "checkpoints", name, {"data": data.digest, "code": code}).result(
                    partial(run, name, data)
                )
                auroc, aupr = ranking_scores(found["scores"], truth)
                likely = found["probability"] > 0.5
                row = {
                    "family": family,
                    "method": name,
                    "auroc": 100 * auroc,
                    "aupr": 100 * aupr,
                    "seconds": float(found["seconds"]),
                }
                row["f1"] = 200 * np.sum(likely & truth) / (likely.sum() + truth.sum())
                rows.append(row | count_calls(found["selected"], found["directed"], truth))
                if name == "auto":
                    label = "measured" if family in MEASURED else "simulated by others"
                    curves.setdefault(label, []).append((found["probability"], truth))

    results = pd.DataFrame(rows).eval("recall = 100 * found / edges")
    grouped = results.groupby(["family", "method"], sort=False)
    table = (
        grouped[["auroc", "aupr", "recall", "f1", "seconds"]]
        .mean()
        .join(grouped[["selected", "right"]].sum())
    )
    table = table.eval("precision = 100 * right / selected")[[*METRICS, "selected", "seconds"]]
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
        if curves:
            plot_reliability(curves, scratch / "reliability.png")
    print_table(table.round(1).reset_index())
    print("\nMeans over the suite's families, in %. Precision leaves out those that select nothing.")
    print_table(
        table.drop("beeline", errors="ignore")
        .groupby("method", sort=False)[METRICS]
        .mean()
        .round(1)
        .reset_index()
    )


if __name__ == "__main__":
    with short_errors():
        main()

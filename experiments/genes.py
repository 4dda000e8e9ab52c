"""The six BoolODE gene networks: `sidec` and `auto` beside the published AUROC."""

from benchmarks.experiment import Experiment
from sidec_jax.terminal import short_errors
from simulators import GENE_NETWORKS


def main() -> None:
    experiment = Experiment(
        "genes", __doc__, quick={"trajectories": 1000, "seeds": 3}, full={"trajectories": 12_000, "seeds": 3}
    )
    experiment.parser.add_argument(
        "--datasets", nargs="+", choices=GENE_NETWORKS, default=list(GENE_NETWORKS)
    )
    experiment.run(experiment.parse().datasets, graphs=1)
    experiment.finish(along="dataset")


if __name__ == "__main__":
    with short_errors():
        main()

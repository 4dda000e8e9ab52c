"""The six BoolODE gene networks: `sidec` and `auto` beside the published AUROC."""

from sidec_jax.sweep.runner import Experiment
from sidec_jax.terminal import short_errors
from simulators import GENE_NETWORKS


def main() -> None:
    experiment = Experiment(
        "genes", __doc__, quick={"trajectories": 1000, "seeds": 3}, full={"trajectories": 12_000, "seeds": 3}
    )
    experiment.parse()
    simulations = [
        one
        for name, network in GENE_NETWORKS.items()
        for one in experiment.simulations([name], [len(network.names)])
    ]
    experiment.finish(experiment.run(simulations), along="dataset")


if __name__ == "__main__":
    with short_errors():
        main()

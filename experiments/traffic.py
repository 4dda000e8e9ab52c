"""Road sensors, cut into 49-frame trajectories as in the paper, against the symmetric road graph."""

from pathlib import Path

from benchmarks.experiment import Experiment
from benchmarks.public_data import read_traffic
from sidec_jax.terminal import short_errors


def main() -> None:
    experiment = Experiment("traffic", __doc__, quick={"seeds": 3}, full={"seeds": 10})
    experiment.parser.add_argument(
        "folder", type=Path, help="one PEMS .npz or table of series, and one graph"
    )
    options = experiment.parse()
    series, roads = read_traffic(options.folder)
    experiment.run({options.folder.resolve().name.upper(): lambda *_: (series, roads)}, nodes=len(roads))
    experiment.finish(along="dataset")


if __name__ == "__main__":
    with short_errors():
        main()

"""Spring systems of 500 and 1,000 balls, with half of all pairs linked. The full preset wants a GPU.

Two more rows ask which step of `sidec` loses the edges: the single latent, or its kernel.
"""

from benchmarks.experiment import CAUSES, SIDEC_AND_AUTO, Experiment
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [500], "trajectories": 1500, "frames": 10, "graphs": 1, "seeds": 1}
FULL = {"nodes": [500, 1000], "trajectories": 12_000, "frames": 49, "graphs": 1, "seeds": 1}


def main() -> None:
    experiment = Experiment("balls", __doc__, quick=QUICK, full=FULL)
    experiment.parse()
    experiment.run(["BALLS"], SIDEC_AND_AUTO | CAUSES)
    experiment.finish()


if __name__ == "__main__":
    with short_errors():
        main()

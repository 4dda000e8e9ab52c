"""Where the VDE could earn its place: each node is seen only through 32 nonlinear, noisy sensors.

The block test of `auto` reads the raw sensors, or one to four latents.
"""

from benchmarks.experiment import SIDEC_AND_AUTO, Experiment
from sidec_jax import VdeSettings
from sidec_jax.methods import configure
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [10], "trajectories": 100, "graphs": 1, "seeds": 2, "latents": [1, 2, 3, 4]}
FULL = QUICK | {"nodes": [15], "trajectories": 1000, "graphs": 3, "seeds": 3}


def main() -> None:
    experiment = Experiment("sensors", __doc__, quick=QUICK, full=FULL)
    encoded = {
        f"auto, {latents} latents": configure(
            "auto", encoder=VdeSettings(latents=latents, learning_rate=3e-3)
        )
        for latents in experiment.parse().latents
    }
    experiment.run(["VN_SP_SENSED"], SIDEC_AND_AUTO | encoded)
    experiment.finish()


if __name__ == "__main__":
    with short_errors():
        main()

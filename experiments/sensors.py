"""Where the VDE could earn its place: each node is seen only through 32 nonlinear, noisy sensors.

The block test of `auto` reads the raw sensors, or one to four latents.
"""

from functools import partial

from sidec_jax import VdeSettings
from sidec_jax.sweep.pipelines import run_auto
from sidec_jax.sweep.runner import SIDEC_AND_AUTO, Experiment
from sidec_jax.terminal import short_errors

QUICK = {"nodes": [10], "trajectories": 100, "graphs": 1, "seeds": 2}
FULL = {"nodes": [15], "trajectories": 1000, "graphs": 3, "seeds": 3}
ENCODED = {
    f"auto, {latents} latents": partial(run_auto, vde=VdeSettings(latents=latents, learning_rate=3e-3))
    for latents in range(1, 5)
}


def main() -> None:
    experiment = Experiment("sensors", __doc__, quick=QUICK, full=FULL)
    experiment.parse()
    experiment.finish(experiment.run(experiment.simulations(["VN_SP_SENSED"]), SIDEC_AND_AUTO | ENCODED))


if __name__ == "__main__":
    with short_errors():
        main()

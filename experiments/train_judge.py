"""Retrain `auto`'s judge from a seed, on simulations alone. This takes about an hour on two cores.

With the defaults, --out sidec_jax/auto/judge/weights.npz replaces the package's weights.
"""

import argparse
import time
from pathlib import Path

from sidec_jax.auto.judge import training
from sidec_jax.auto.judge.sources import SOURCES
from sidec_jax.terminal import progress, short_errors, use_compilation_cache


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results", "judge", "weights.npz"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--worlds", type=int, default=training.WORLDS, help="how many systems to simulate")
    parser.add_argument("--steps", type=int, default=training.STEPS)
    parser.add_argument(
        "--sources", type=int, help="use only this many of the kinds and sizes of system, for a trial"
    )
    options = parser.parse_args()
    use_compilation_cache()

    began = time.perf_counter()
    with progress(log_in_pipe=True) as report:
        examples = training.make_examples(options.seed, options.worlds, SOURCES[: options.sources], report)
        training.save_weights(training.train(options.seed, examples, options.steps, report), options.out)
    print(f"Wrote {options.out} after {(time.perf_counter() - began) / 60:.0f} minutes.")


if __name__ == "__main__":
    with short_errors():
        main()

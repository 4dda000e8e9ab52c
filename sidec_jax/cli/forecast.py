"""``sidec forecast``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import sidec_jax
from sidec_jax.cli.options import READING, Data, option, with_groups
from sidec_jax.host.errors import InputError
from sidec_jax.terminal import short_errors, use_compilation_cache


@with_groups(reading=READING)
def forecast(
    model: Annotated[
        Path, typer.Argument(help="A result of auto, pair-law or a neural method, or its model file.")
    ],
    data: Data,
    out: Annotated[Path, option("A new .npy file, for (trajectory, time, node, feature).")],
    reading: dict[str, Any],
    steps: Annotated[int, option("How many frames to forecast.", min=1, max=10_000)] = 20,
) -> None:
    """Continue each trajectory with a trained model."""
    with short_errors():
        if out.suffix != ".npy" or out.exists():
            raise InputError(f"--out must name a .npy file that does not exist yet, not {out}.")
        import numpy as np

        from sidec_jax.host.files import staged
        from sidec_jax.results.store import load_forecaster

        use_compilation_cache()
        ahead = load_forecaster(model).forecast(sidec_jax.load(data, **reading), steps)
        with staged(out.parent) as scratch:
            np.save(scratch / out.name, ahead)
        print(f"Wrote {out}: (trajectory, time, node, feature) = {ahead.shape}.")

"""The ``sidec`` command. Heavy libraries are imported inside the commands, so ``--help`` is instant."""

import atexit
import gc
from typing import Annotated

import typer

from sidec_jax import __version__
from sidec_jax.cli import forecast, groups, infer, inspect, methods, response, score, simulate

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    infer.infer,
    inspect.inspect,
    score.score,
    simulate.simulate,
    groups.groups,
    response.response,
    forecast.forecast,
    methods.methods,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sidec {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Recover who influences whom from trajectories."""
    # Importing and tracing make millions of lasting objects. Scanning them took a quarter of a short run.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)

"""The ``sidec`` command. Heavy libraries are imported inside the commands, so ``--help`` is instant."""

from typing import Annotated

import typer

from sidec_jax import __version__
from sidec_jax.cli import forecast, groups, infer, inspect, methods, response, score, simulate
from sidec_jax.terminal import collect_garbage_seldom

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
    collect_garbage_seldom()

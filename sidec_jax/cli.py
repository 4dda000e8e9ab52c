"""The ``sidec`` command. Heavy libraries are imported inside the commands, so ``--help`` is instant."""

from pathlib import Path
from typing import Annotated

import typer

from sidec_jax import __version__
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache

EDGES_SHOWN = 10

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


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


@app.command()
def infer(
    data: Annotated[list[Path], typer.Argument(help="One or more files of trajectories.")],
    out: Annotated[Path, typer.Option(help="The folder for the results.")],
    method: str = "auto",
    seed: int = 0,
    truth: Annotated[Path | None, typer.Option(help="A true graph to score against.")] = None,
    axes: Annotated[str | None, typer.Option(help="An array's axes in order, such as node,time.")] = None,
) -> None:
    """Infer a graph, and write it to a folder."""
    with short_errors():
        import sidec_jax
        from sidec_jax.metrics import scorable_truth

        use_compilation_cache()
        with progress() as report:
            trajectories = sidec_jax.load(data, axes=axes)
            true = None if truth is None else scorable_truth(truth, trajectories.names)
            graph = sidec_jax.infer(trajectories, method, seed, report=report)
            graph.save(out)
        print(*graph.notes, "", sep="\n")
        print_table(graph.to_frame().head(EDGES_SHOWN))
        if true is not None:
            print(sidec_jax.score(graph, true))

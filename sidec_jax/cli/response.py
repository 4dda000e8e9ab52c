"""``sidec response``."""

from pathlib import Path
from typing import Annotated

import typer

import sidec_jax
from sidec_jax.cli.options import option
from sidec_jax.terminal import print_table, short_errors


def response(
    result: Annotated[Path, typer.Argument(help="A result of auto.")],
    node: Annotated[str, typer.Argument(help="The node that gets one unit more at step 0.")],
    steps: Annotated[int, option("How many steps to follow it.", min=0, max=10_000)] = 10,
) -> None:
    """What if: the change of every node that an impulse reaches, with 95% intervals."""
    with short_errors():
        graph = sidec_jax.Graph.load(result)
        change, (low, high) = graph.response(node, steps), graph.response_interval(node, steps)
        reached = change.columns[change.any()]
        table = change[reached].unstack().rename_axis(["node", "step"]).to_frame("change")
        print_table(table.assign(low=low.unstack(), high=high.unstack()).reset_index())
        print(
            "\nThis assumes linear effects along the selected edges alone, and no hidden driver behind them."
        )

"""The pictures of a result with a graph per trajectory."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from sidec_jax.results.edge_types import likeliest_types, type_names
from sidec_jax.results.findings import Findings
from sidec_jax.results.report.layout import shortened

ROWS, COLUMNS = 2, 3
# With more nodes, a trajectory's graph is drawn as a matrix.
MOST_ON_A_RING = 12


def draw_trajectories(axes: Axes, graph: Findings) -> None:
    """The first few trajectories' graphs, side by side."""
    types, names, size = likeliest_types(graph), type_names(graph), len(graph.names)
    acting = [kind for kind in range(len(names)) if kind not in graph.settings.get("no_edge_types", [])]
    colours = np.ones((len(names) + 1, 4))
    colours[acting] = colormaps["tab10"](np.arange(len(acting)))
    shown = np.flatnonzero((types >= 0).any(axis=(1, 2)))[: ROWS * COLUMNS]
    angles = 2 * np.pi * np.arange(size) / size
    for place, trajectory in enumerate(shown):
        centre, own = np.array([2.9 * (place % COLUMNS), -2.9 * (place // COLUMNS)]), types[trajectory]
        axes.text(centre[0], centre[1] + 1.28, f"Trajectory {trajectory}", ha="center", size=9)
        if size > MOST_ON_A_RING:
            box = centre[0] - 1.1, centre[0] + 1.1, centre[1] - 1.1, centre[1] + 1.1
            axes.imshow(colours[own], extent=box, interpolation="none")
            continue
        spots = centre + np.c_[np.sin(angles), np.cos(angles)]
        for source, target in np.argwhere(np.isin(own, acting)):
            mutual = own[source, target] == own[target, source]
            if not (mutual and source > target):
                style: dict[str, Any] = (
                    {"arrowstyle": "-"}
                    if mutual
                    else {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.12"}
                )
                ends = tuple(spots[source]), tuple(spots[target])
                axes.add_artist(
                    FancyArrowPatch(
                        *ends,
                        **style,
                        color=colours[own[source, target]],
                        shrinkA=9,
                        shrinkB=9,
                        mutation_scale=10,
                    )
                )
        label = {
            "boxstyle": "round,pad=0.25",
            "facecolor": "#f4f4f0",
            "edgecolor": "#777777",
            "linewidth": 0.6,
        }
        for name, (x, y) in zip(graph.names, spots, strict=True):
            axes.text(x, y, shortened(name), ha="center", va="center", size=8, bbox=label, parse_math=False)
    axes.set(
        xlim=(-1.4, 2.9 * COLUMNS - 1.5), ylim=(1.6 - 2.9 * -(-len(shown) // COLUMNS), 1.6), aspect="equal"
    )
    axes.set_axis_off()
    how = "Rows are sources." if size > MOST_ON_A_RING else "A line without an arrow acts both ways."
    axes.set_title(f"{len(shown)} of {len(types):,} trajectories. {how}", fontsize=10, loc="left")
    keys = [Line2D([], [], color=colours[kind], label=names[kind]) for kind in acting]
    if keys:
        axes.legend(
            handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, frameon=False, fontsize=9
        )


def draw_law(axes: Axes, model: Any) -> None:
    """Each acting type's pull against the distance, over the range that the data covers."""
    distance = model.distances
    pull = model.pull(distance)
    for level, name in zip(model.levels, model.type_names, strict=True):
        if level:
            axes.plot(distance, level * pull, label=name)
    axes.axhline(0, color="#999999", linewidth=0.6)
    # A power law would hide all but its strong end.
    if np.abs(pull).max() > 30 * (typical := np.quantile(np.abs(pull), 0.3)) > 0:
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(typical)))
        axes.set_xscale("log")
    axes.set(xlabel="distance", ylabel="pull towards the source")
    axes.set_title(model.description, fontsize=10, loc="left", parse_math=False)
    axes.legend(frameon=False, fontsize=9)

"""The pictures of a graph. The report, ``Graph.plot`` and notebooks all draw with these functions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from sidec_jax.results.edge_types import graphs_differ
from sidec_jax.results.evidence import off_diagonal
from sidec_jax.results.findings import Findings
from sidec_jax.results.report.layout import place_labels, shortened
from sidec_jax.results.report.trajectory_plots import draw_law, draw_trajectories

LIKELY = 0.5
MOST_NODES = 60
MOST_EDGES = 100
MOST_BARS = 40
MOST_CELLS = 250
NETWORK_INCHES = (10.0, 7.0)
POSITIVE, NEGATIVE, NEUTRAL = "#1f66ad", "#d1580b", "#555555"


class Panel(NamedTuple):
    """A function that draws on ``columns`` axes, and their size in inches."""

    draw: Callable[..., None]
    width: float
    height: float
    columns: int = 1


class Excerpt(NamedTuple):
    """The part of a graph that fits in a picture, and a sentence that says which part."""

    network: nx.DiGraph
    caption: str


def excerpt(graph: Findings) -> Excerpt:
    """The strongest selected edges, and then the likely ones. Without either, the best-ranked few."""
    count, size = int(graph.selected.sum()), len(graph.names)
    drawn = graph.selected if graph.probability is None else graph.selected | (graph.probability > LIKELY)
    candidates = np.argwhere(drawn if drawn.any() else graph.scores > 0)
    pairs = tuple(candidates.T)
    ranked = candidates[np.lexsort([-graph.scores[pairs], ~graph.selected[pairs]])]
    network = nx.DiGraph()
    network.add_nodes_from(range(size) if size <= MOST_NODES else [])
    shown = 0
    for source, target in ranked[: MOST_EDGES if drawn.any() else min(size, 10)].tolist():
        if len({*network, source, target}) > MOST_NODES:
            break
        shown += 1
        if graph.directed[source, target] or not network.has_edge(target, source):
            network.add_edge(source, target)
    if not count:
        return Excerpt(network, f"No edge is selected. The {shown} best-ranked pairs are drawn faintly.")
    likely = f" {shown - count} likely ones are drawn faintly." if shown > count else ""
    part = f"All {count}" if shown >= count else f"The {shown} strongest of {count:,}"
    return Excerpt(network, f"{part} selected edges, on {len(network)} of {size:,} nodes.{likely}")


def draw_network(axes: Axes, graph: Findings) -> None:
    network, caption = excerpt(graph)
    canvas = np.array(NETWORK_INCHES) * (0.6 if len(network) <= 8 else 1) - [0, 0.6]
    axes.set(xlim=(-0.1, canvas[0] + 0.1), ylim=(-0.1, canvas[1] + 0.1))
    axes.set_axis_off()
    axes.set_title(caption, fontsize=10, loc="left")
    if not network:
        return
    labels = [shortened(graph.names[node]) for node in network]
    points = 11 if len(network) <= 15 else 9 if sum(map(len, labels)) < 400 else 7
    widths = np.array([0.62 * len(label) + 1 for label in labels]) * points / 72
    centres = dict(zip(network, place_labels(network, widths, 1.9 * points / 72, canvas), strict=True))
    box = {"boxstyle": "round,pad=0.35", "facecolor": "#f4f4f0", "edgecolor": "#777777", "linewidth": 0.7}
    # An arrow stops at a label's box only if the label is drawn first; a second copy then covers crossings.
    texts, _ = [
        {
            node: axes.text(
                centres[node][0],
                centres[node][1],
                label,
                size=points,
                ha="center",
                va="center",
                bbox=box,
                zorder=layer,
                parse_math=False,
            )
            for node, label in zip(network, labels, strict=True)
        }
        for layer in (1, 3)
    ]
    top = max((graph.scores[edge] for edge in network.edges), default=1) or 1
    keys: dict[str, Line2D] = {}
    for edge in network.edges:
        sign = 0 if graph.weights is None else np.sign(graph.weights[edge])
        colour = POSITIVE if sign > 0 else NEGATIVE if sign < 0 else NEUTRAL
        directed = bool(graph.directed[edge])
        guessed = graph.selected[edge] and not graph.selected[edge[::-1]]
        keys |= {"positive" if sign > 0 else "negative": Line2D([], [], color=colour)} if sign else {}
        keys |= {} if directed else {"direction unknown": Line2D([], [], color=NEUTRAL, linestyle="--")}
        arrow = FancyArrowPatch(
            *(tuple(centres[node]) for node in edge),
            patchA=texts[edge[0]].get_bbox_patch(),
            patchB=texts[edge[1]].get_bbox_patch(),
            arrowstyle="-|>" if directed or guessed else "-",
            linestyle="-" if directed else "--",
            connectionstyle="arc3,rad=0.12",
            mutation_scale=points + 3,
            linewidth=0.6 + 1.8 * max(graph.scores[edge] / top, 0),
            color=colour,
            alpha=0.85 if graph.selected[edge] else 0.3,
            zorder=2,
        )
        axes.add_artist(arrow)
    if keys:
        axes.legend(
            keys.values(),
            list(keys),
            loc="upper right",
            bbox_to_anchor=(1, 0),
            ncols=3,
            frameon=False,
            fontsize=9,
        )


def draw_matrix(axes: Axes, graph: Findings) -> None:
    size = len(graph.names)
    # Each cell of a large matrix shows its block's largest score, so no edge falls between pixels.
    block = -(-size // MOST_CELLS)
    starts = np.arange(0, size, block)
    cells = np.maximum.reduceat(np.maximum.reduceat(graph.scores, starts, axis=0), starts, axis=1)
    end = len(starts) * block - 0.5
    norm = PowerNorm(0.8, np.median(cells), max(cells.max(), np.median(cells) + 1e-12))
    image = axes.imshow(cells, cmap="Blues", norm=norm, interpolation="none", extent=(-0.5, end, end, -0.5))
    ticks = np.arange(0, size, -(-size // 45))
    labels = [shortened(graph.names[tick]) for tick in ticks]
    points = 10 if size <= 20 else 7
    axes.set_xticks(ticks, labels, rotation=90, size=points, parse_math=False)
    axes.set_yticks(ticks, labels, size=points, parse_math=False)
    axes.set(xlabel="target", ylabel="source")
    title = "Scores" if block == 1 else f"Scores: the largest in each block of {block} by {block}"
    axes.set_title(title, fontsize=10, loc="left")
    axes.figure.colorbar(image, ax=axes, shrink=0.6, label="score", extend="min")


def draw_timeline(axes: Axes, graph: Findings) -> None:
    """A bar wherever an edge is selected, for the strongest edges, those that change first."""
    assert graph.times is not None and graph.selected_over_time is not None
    pairs = np.argwhere(graph.selected)
    steady = graph.selected_over_time.min(axis=0)[tuple(pairs.T)]
    shown = pairs[np.lexsort([-graph.scores[tuple(pairs.T)], steady])[:MOST_BARS]].tolist()
    width = graph.times[1] - graph.times[0]
    for row, (source, target) in enumerate(shown):
        changes = np.flatnonzero(np.diff(np.r_[0, graph.selected_over_time[:, source, target], 0]))
        bars = [(graph.times[start], (end - start) * width) for start, end in changes.reshape(-1, 2)]
        axes.broken_barh(bars, (row - 0.35, 0.7), color=POSITIVE)
    labels = [" \N{RIGHTWARDS ARROW} ".join(shortened(graph.names[end]) for end in pair) for pair in shown]
    axes.set_yticks(range(len(shown)), labels, size=8, parse_math=False)
    axes.set(xlabel="frame", xlim=(graph.times[0], graph.times[-1] + width), ylim=(len(shown), -1))
    axes.locator_params("x", integer=True)
    axes.set_title(f"When {len(shown)} of the {len(pairs):,} selected edges are on", fontsize=10, loc="left")


def draw_curves(left: Axes, right: Axes, graph: Findings, truth: np.ndarray) -> None:
    from sklearn.metrics import precision_recall_curve, roc_curve

    labels, scores = off_diagonal(truth), off_diagonal(graph.scores)
    false_rate, true_rate, _ = roc_curve(labels, scores)
    precision, recall, _ = precision_recall_curve(labels, scores, drop_intermediate=True)
    left.plot(false_rate, true_rate, color=POSITIVE)
    left.plot([0, 1], [0, 1], ":", color=NEUTRAL, label="chance")
    left.set(title="ROC", xlabel="false positive rate", ylabel="true positive rate")
    right.step(recall, precision, where="post", color=POSITIVE)
    right.axhline(labels.mean(), linestyle=":", color=NEUTRAL)
    right.set(title="Precision and recall", xlabel="recall", ylabel="precision", ylim=(-0.05, 1.05))
    left.legend(frameon=False, loc="lower right")


def panels(graph: Findings, truth: np.ndarray | None) -> dict[str, Panel]:
    """The pictures that a result has."""
    scale, found = 0.6 if len(graph.names) <= 8 else 1, {}
    if graph.type_probabilities is not None:
        found["trajectories"] = Panel(partial(draw_trajectories, graph=graph), 9, 6.5)
    if hasattr(graph.model, "pull"):
        found["law"] = Panel(partial(draw_law, model=graph.model), 8, 4)
    if not graphs_differ(graph):
        found["network"] = Panel(partial(draw_network, graph=graph), *np.array(NETWORK_INCHES) * scale)
        found["matrix"] = Panel(partial(draw_matrix, graph=graph), 8 * scale, 7 * scale)
    if graph.times is not None:
        height = 1.5 + 0.16 * min(graph.selected.sum(), MOST_BARS)
        found["timeline"] = Panel(partial(draw_timeline, graph=graph), 9, height)
    if truth is not None and truth.ndim == 2:
        found["curves"] = Panel(partial(draw_curves, graph=graph, truth=truth), 9, 3.8, columns=2)
    return found


def pictures(graph: Findings, truth: np.ndarray | None) -> dict[str, Figure]:
    """Each picture in a figure of its own."""
    figures = {}
    for name, panel in panels(graph, truth).items():
        figures[name] = Figure((panel.width, panel.height), layout="constrained")
        panel.draw(*figures[name].subplots(1, panel.columns, squeeze=False)[0])
    return figures


def overview(graph: Findings, truth: np.ndarray | None) -> Figure:
    """All pictures in one pyplot figure, two to a row, which ``plt.show`` and notebooks display."""
    from matplotlib import pyplot

    shown = list(panels(graph, truth).values())
    rows = [shown[first : first + 2] for first in range(0, len(shown), 2)]
    heights = [max(panel.height for panel in row) for row in rows]
    figure = pyplot.figure(
        figsize=(sum(panel.width for panel in rows[0]), sum(heights)), layout="constrained"
    )
    for row, space in zip(rows, figure.add_gridspec(len(rows), 1, height_ratios=heights), strict=True):  # type: ignore[call-overload]
        widths = [panel.width / panel.columns for panel in row for _ in range(panel.columns)]
        cells = iter(space.subgridspec(1, len(widths), width_ratios=widths))
        for panel in row:
            panel.draw(*(figure.add_subplot(next(cells)) for _ in range(panel.columns)))
    return figure

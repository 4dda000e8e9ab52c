"""``sidec infer``."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import sidec_jax
from sidec_jax.cli.options import (
    KNOWLEDGE,
    READING,
    Data,
    group,
    knowledge_for,
    option,
    print_findings,
    with_groups,
)
from sidec_jax.host.errors import InputError
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache

EDGES_SHOWN = 10
EDGES = "Calling edges"
# Short forms of --set for the common options. A new method needs no entry here.
FLAGS = (
    group(
        EDGES,
        fdr=(float, "The false discovery rate: 0.05."),
    )
    | group(
        "Overriding auto",
        lags=(int, "How many past frames to use."),
        conditioning=(str, "dense or sparse."),
        nonlinear=(bool, "Look for squares and products."),
        same_step=(bool, "Use dependence within one step."),
        weight_rows=(bool, "Weight down unusually large steps."),
        detrend=(bool, "Remove offsets, trends and cycles."),
        despike=(bool, "Treat wild values as missing."),
        floor=(bool, "Keep residual variances above a floor."),
    )
    | group(
        "The encoder of sidec",
        latents=(int, "Latent dimensions per node: 1."),
        tau=(int, "How many frames ahead it forecasts: 1."),
    )
    | group(
        "notears, dynotears and time-varying",
        penalty=(float, "The weight of the edges' L1 norm."),
        lagged_penalty=(float, "Another for lagged edges."),
        constraint=(str, "trace-exp or log-det."),
        standardise=(bool, "Scale each node to variance 1."),
        threshold=(float, "Select weights of at least this size."),
        smoothing=(float, "The weight of changes over time."),
        distance=(str, "squared for drift, or l1 for jumps."),
        window=(int, "How many frames share a graph: 1."),
        max_offset=(int, "How far a trial's clock may be shifted."),
    )
    | group(
        "A graph per trajectory",
        types=(int, "The number of edge types: from the data for pair-law, and else 2."),
        null_type=(bool, "Wire type 0 to have no effect."),
        encoder=(str, "The network that reads edge types from a trajectory: cnn or mlp."),
        decoder=(str, "The network that forecasts: mlp or rnn."),
        width=(int, "Of the hidden layers."),
        steps=(int, "Of training each model."),
        rounds=(int, "Of pseudo-labels, for ipsi."),
    )
    | group(None, model=(Path, "An earlier result of the method, whose trained model is used as it is."))
)


@with_groups(flags=FLAGS, knowledge=KNOWLEDGE, reading=READING)
def infer(
    data: Data,
    out: Annotated[Path, option("The folder for the results.")],
    flags: dict[str, Any],
    knowledge: dict[str, Any],
    reading: dict[str, Any],
    method: Annotated[
        str, option("Such as auto, sidec, dynotears or pair-law. sidec methods lists all.")
    ] = "auto",
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", help="NAME=VALUE, for any option of the method. Repeat it for more."),
    ] = None,
    seed: Annotated[int, option("Draws a network's weights and the bootstrap.")] = 0,
    truth: Annotated[Path | None, option("A true graph, used only to score the result.")] = None,
    bootstrap: Annotated[int, option("How many resamplings to measure stability with.", EDGES)] = 0,
    perturbed: Annotated[
        Path | None,
        option(
            "A file whose rows have a run, from 0, and the nodes set from outside in it.", "What you know"
        ),
    ] = None,
) -> None:
    """Infer a graph, and write it to a folder with a report."""
    with short_errors():
        with progress() as report:
            report("Reading", None)
            from sidec_jax.results.metrics import scorable_truth
            from sidec_jax.results.store import check_destination

            check_destination(
                out,
                inputs=[
                    *data,
                    *filter(None, [truth, perturbed, knowledge.get("forbid"), knowledge.get("known")]),
                ],
            )
            trajectories = sidec_jax.load(data, **reading)

            from sidec_jax.methods import configure

            use_compilation_cache()
            flags["relational.encoder"] = flags.pop("encoder", None)
            chosen = configure(method, **flags | dict(map(_assignment, assignments or [])))
            true = (
                None
                if truth is None
                else scorable_truth(truth, trajectories.names, chosen.traits.per_trajectory)
            )
            if true is not None and true.ndim == 3 and len(true) != len(trajectories.runs):
                raise InputError(
                    f"{truth} has {len(true):,} graphs, for {len(trajectories.runs):,} trajectories."
                )
            graph = sidec_jax.infer(
                trajectories,
                chosen,
                seed,
                bootstrap=bootstrap,
                **knowledge_for(knowledge, trajectories.names),
                perturbed=perturbed,
                checkpoints=out / "checkpoints" if chosen.traits.trains else None,
                report=report,
            )
            report("Writing the results", None)
            graph.save(out, true)
        if graph.verdict is not None:
            print(graph.verdict.summary, *graph.verdict.limits.values(), "", sep="\n")
        print_findings(graph.notes, graph.problems)
        _print_edges(graph, out / "report.html")
        print(f"Ran on {graph.provenance['device']}.")
        if true is not None:
            print(sidec_jax.score(graph, true))


def _print_edges(graph: "sidec_jax.Graph", report: Path) -> None:
    from sidec_jax.results.edge_types import graphs_differ, type_table

    if "law" in graph.settings:
        print(graph.settings["law"], end="\n\n")
    if graphs_differ(graph):
        print_table(type_table(graph))
        print(f"\nThe trajectories have graphs of their own. See {report}.")
    else:
        table = graph.to_frame().head(EDGES_SHOWN).dropna(axis=1, how="all")
        print_table(table.drop(columns=["score", "lag", "p"] * ("effect" in table)))
        if graph.effects is not None and graph.effects.any():
            skill = graph.model.skill[graph.effects.any(axis=0)].mean()
            print(
                f"\nDelays are in {graph.settings['time_unit']}. "
                f"Held out, the edges remove {skill:.0%} of their targets' forecast error."
            )
        print(f"\n{graph.selected.sum()} edges selected. See {report}.")


def _assignment(text: str) -> tuple[str, Any]:
    """A value is JSON, such as 0.5, true or ["null", "attractive"], or else plain text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {text!r}.")
    try:
        return name.replace("-", "_"), json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name.replace("-", "_"), value

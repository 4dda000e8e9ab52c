"""The ``sidec`` command. Heavy libraries are imported inside the commands, so ``--help`` is instant."""

import atexit
import gc
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sidec_jax
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache

if TYPE_CHECKING:
    from sidec_jax.data.trajectories import Trajectories

EDGES_SHOWN = 10
READING, EDGES, AUTO, ENCODER = "Reading", "Calling edges", "Overriding auto", "The encoder of sidec"
DAG, RELATIONAL = "notears, dynotears and time-varying", "nri and ipsi"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def option(text: str, panel: str | None = None, **bounds: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, **bounds)


Data = Annotated[
    list[Path], typer.Argument(help="Tables, arrays or folders. Several are several trajectories.")
]
Time = Annotated[str | None, option("The column that holds time.", READING)]
Trajectory = Annotated[str | None, option("The column that tells runs apart.", READING)]
Node = Annotated[str | None, option("The column that names the nodes of a long table.", READING)]
Ignore = Annotated[list[str] | None, option("A column to leave out. Repeat it for more.", READING)]
HeaderRow = Annotated[int | None, option("The header's line, from 1, or 0 for none.", READING, min=0)]
Decimal = Annotated[str | None, option("The decimal mark: . or ,", READING)]
DateFormat = Annotated[str | None, option("Such as %d/%m/%Y.", READING)]
Axes = Annotated[str | None, option("An array's axes in order, such as node,time.", READING)]
Key = Annotated[str | None, option("The array of a .npz or .mat file, or a DoSI folder's system.", READING)]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sidec {sidec_jax.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Recover who influences whom from trajectories."""
    # Importing and tracing make millions of lasting objects. Scanning them took a quarter of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _load(context: typer.Context, data: list[Path]) -> "Trajectories":
    """Read the data with whichever reading options the command was given."""
    from sidec_jax.data.layout import Layout

    given = {name: context.params[name] for name in vars(Layout()) if context.params[name] not in (None, ())}
    return sidec_jax.load(data, **given)


def _with_options(context: typer.Context, settings: Any) -> Any:
    """The settings, with the fields replaced that the command was given options for."""
    given = {name: value for name in vars(settings) if (value := context.params.get(name)) is not None}
    return replace(settings, **given)


def _print_findings(notes: tuple[str, ...], problems: tuple[str, ...]) -> None:
    print(*notes, *(f"Warning: {problem}" for problem in problems), "", sep="\n")


@app.command()
def infer(
    context: typer.Context,
    data: Data,
    out: Annotated[Path, option("The folder for the results.")],
    method: Annotated[
        str,
        option(
            "auto, sidec, sidec-v, lagged-pcor, pcor, pearson, distance, low-order, semi-partial, notears, "
            "dynotears, time-varying, nri or ipsi."
        ),
    ] = "auto",
    seed: Annotated[int, option("Draws a network's weights and the bootstrap.")] = 0,
    truth: Annotated[Path | None, option("A true graph, used only to score the result.")] = None,
    fdr: Annotated[float, option("The false discovery rate.", EDGES)] = 0.05,
    bootstrap: Annotated[int, option("How many resamplings to measure stability with.", EDGES)] = 0,
    forbid: Annotated[Path | None, option("A file of edges that cannot exist.", EDGES)] = None,
    source: Annotated[
        list[str] | None, option("A node that may be a source. Repeat it for more.", EDGES)
    ] = None,
    min_effect: Annotated[
        float, option("The smallest effect to call, relative to strong edges.", EDGES)
    ] = 0.02,
    lags: Annotated[int | None, option("How many past frames to use.", AUTO)] = None,
    conditioning: Annotated[str | None, option("dense or sparse.", AUTO)] = None,
    pairwise: Annotated[float | None, option("The pairwise test's share of the ranking.", AUTO)] = None,
    nonlinear: Annotated[bool | None, option("Look for squares and products.", AUTO)] = None,
    same_step: Annotated[bool | None, option("Use dependence within one step.", AUTO)] = None,
    hubs: Annotated[bool | None, option("Favour sources with many strong edges.", AUTO)] = None,
    weight_rows: Annotated[bool | None, option("Weight down unusually large steps.", AUTO)] = None,
    detrend: Annotated[bool | None, option("Remove offsets, trends and cycles.", AUTO)] = None,
    despike: Annotated[bool | None, option("Treat wild values as missing.", AUTO)] = None,
    floor: Annotated[bool | None, option("Keep residual variances above a floor.", AUTO)] = None,
    latents: Annotated[int, option("Latent dimensions per node.", ENCODER)] = 1,
    tau: Annotated[int, option("How many frames ahead it forecasts.", ENCODER)] = 1,
    penalty: Annotated[float | None, option("The weight of the edges' L1 norm.", DAG)] = None,
    lagged_penalty: Annotated[float | None, option("Another for lagged edges.", DAG)] = None,
    constraint: Annotated[str, option("trace-exp or log-det.", DAG)] = "trace-exp",
    standardise: Annotated[bool, option("Scale each node to variance 1.", DAG)] = False,
    threshold: Annotated[float | None, option("Select weights of at least this size.", DAG)] = None,
    smoothing: Annotated[float | None, option("The weight of changes over time.", DAG)] = None,
    distance: Annotated[str | None, option("squared for drift, or l1 for jumps.", DAG)] = None,
    window: Annotated[int, option("How many frames share a graph.", DAG)] = 1,
    max_offset: Annotated[int | None, option("How far a trial's clock may be shifted.", DAG)] = None,
    model: Annotated[
        Path | None, option("An earlier result, whose model is used as it is.", RELATIONAL)
    ] = None,
    types: Annotated[int | None, option("The number of edge types: 2.", RELATIONAL)] = None,
    null_type: Annotated[bool | None, option("Wire type 0 to have no effect.", RELATIONAL)] = None,
    encoder: Annotated[str | None, option("cnn or mlp.", RELATIONAL)] = None,
    decoder: Annotated[str | None, option("mlp or rnn.", RELATIONAL)] = None,
    width: Annotated[int | None, option("Of the hidden layers.", RELATIONAL)] = None,
    steps: Annotated[int | None, option("Of training each model.", RELATIONAL)] = None,
    rounds: Annotated[int | None, option("Of pseudo-labels, for ipsi.", RELATIONAL)] = None,
    time: Time = None,
    trajectory: Trajectory = None,
    node: Node = None,
    ignore: Ignore = None,
    header_row: HeaderRow = None,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    axes: Axes = None,
    key: Key = None,
) -> None:
    """Infer a graph, and write it to a folder with a report."""
    with short_errors():
        with progress() as report:
            report("Reading", None)
            from sidec_jax.metrics import scorable_truth
            from sidec_jax.results import check_destination

            check_destination(out, inputs=[*data, *filter(None, [truth, forbid])])
            trajectories = _load(context, data)
            true = None if truth is None else scorable_truth(truth, trajectories.names)

            from sidec_jax.auto.plan import Choices
            from sidec_jax.dag.settings import DEFAULT_DAG
            from sidec_jax.relational.settings import DEFAULT_RELATIONAL

            use_compilation_cache()
            graph = sidec_jax.infer(
                trajectories,
                method,
                seed,
                fdr=fdr,
                bootstrap=bootstrap,
                forbidden=forbid,
                sources=source or None,
                min_effect=min_effect,
                vde=sidec_jax.VdeSettings(latents=latents, tau=tau),
                dag=_with_options(context, DEFAULT_DAG),
                relational=_with_options(context, DEFAULT_RELATIONAL),
                model=model,
                checkpoints=out / "checkpoints" if method in ("nri", "ipsi") else None,
                report=report,
                **{name: context.params[name] for name in vars(Choices())},
            )
            report("Writing the results", None)
            graph.save(out, true)
        _print_findings(graph.notes, graph.problems)
        print_table(graph.to_frame().head(EDGES_SHOWN).dropna(axis=1))
        print(f"\n{graph.selected.sum()} edges selected. See {out / 'report.html'}.")
        if true is not None:
            print(sidec_jax.score(graph, true))


@app.command()
def forecast(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(help="A result of nri or ipsi.")],
    data: Data,
    out: Annotated[Path, option("A new .npy file, for (trajectory, time, node, feature).")],
    steps: Annotated[int, option("How many frames to forecast.", min=1, max=10_000)] = 20,
    time: Time = None,
    trajectory: Trajectory = None,
    node: Node = None,
    ignore: Ignore = None,
    header_row: HeaderRow = None,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    axes: Axes = None,
    key: Key = None,
) -> None:
    """Continue each trajectory with a trained model."""
    with short_errors():
        if out.suffix != ".npy" or out.exists():
            raise sidec_jax.InputError(f"--out must name a .npy file that does not exist yet, not {out}.")
        import numpy as np

        from sidec_jax.files import staged

        use_compilation_cache()
        ahead = sidec_jax.RelationalModel.load(model).forecast(_load(context, data), steps)
        with staged(out.parent) as scratch:
            np.save(scratch / out.name, ahead)
        print(f"Wrote {out}: (trajectory, time, node, feature) = {ahead.shape}.")


@app.command()
def inspect(
    context: typer.Context,
    data: Data,
    time: Time = None,
    trajectory: Trajectory = None,
    node: Node = None,
    ignore: Ignore = None,
    header_row: HeaderRow = None,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    axes: Axes = None,
    key: Key = None,
) -> None:
    """Show how data is understood, and what is wrong with it."""
    with short_errors():
        with progress() as report:
            report("Reading", None)
            from sidec_jax.inspection import describe, find_problems, node_table

            trajectories = _load(context, data)
            problems = find_problems(trajectories, report)
        print(describe(trajectories))
        _print_findings(trajectories.notes, problems)
        print_table(node_table(trajectories))


@app.command()
def score(
    edges: Annotated[Path, typer.Argument(help="An edges.csv, or the folder that holds it.")],
    truth: Annotated[Path, typer.Argument(help="An edge list, a matrix or GraphML.")],
) -> None:
    """Compare a result with a true graph."""
    with short_errors():
        from sidec_jax.results import score_edges

        print(score_edges(edges / "edges.csv" if edges.is_dir() else edges, truth))


@app.command()
def simulate(
    system: Annotated[
        str,
        typer.Argument(
            help="springs, netsims, kuramoto, nri-springs, charged, particles, lorenz96, genes, "
            "slow-dag or fast-dag."
        ),
    ],
    out: Annotated[Path, option("A .npz file, or a folder for the DoSI layout.")],
    graph: Annotated[
        str | None,
        option(
            "vascular, social, landscape or random. For genes: LI, LL, CY, BF, TF, BF-CV or a file of rules."
        ),
    ] = None,
    nodes: Annotated[
        int | None, option("15 on a graph, 5 particles, 20 for lorenz96, or 10 in a DAG.", min=2)
    ] = None,
    trajectories: Annotated[int | None, option("1,000, or 1 for lorenz96.", min=1)] = None,
    frames: Annotated[int | None, option("49, 1,000 for lorenz96, or 20 for a DAG.", min=1)] = None,
    noise: Annotated[float, option("Each level adds noise of deviation 0.02.", min=0)] = 0,
    seed: Annotated[int, option("Draws the graph and the trajectories.", min=0, max=2**32)] = 0,
    forcing: Annotated[float, option("F of lorenz96.")] = 10,
    exponent: Annotated[float, option("particles: force goes as distance^(1 - exponent).")] = 1,
    strength: Annotated[float, option("particles: the size of the force.")] = 0.5,
) -> None:
    """Simulate a benchmark system, and save its trajectories and true graph."""
    with short_errors():
        if out.suffix.lower() != ".npz" and out.suffix and not out.is_dir():
            raise sidec_jax.InputError(f"--out must end in .npz or name a folder, not {out}.")
        with progress() as report:
            report(f"Simulating {system}", None)
            from sidec_jax import simulation

            use_compilation_cache()
            recipe = simulation.Recipe(
                system, graph, nodes, trajectories, frames, noise, seed, forcing, exponent, strength
            )
            simulated = simulation.simulate(recipe)
            simulation.save(simulated, recipe, out)
        print(f"Wrote {out}: (trajectory, time, node, feature) = {simulated.trajectories.shape}.")

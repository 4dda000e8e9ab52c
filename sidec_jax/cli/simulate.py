"""``sidec simulate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sidec_jax.cli.options import group, option, with_groups
from sidec_jax.host.errors import InputError, as_input_error
from sidec_jax.terminal import progress, short_errors, use_compilation_cache

if TYPE_CHECKING:
    from sidec_jax.data.simulated import Simulated
    from simulators.catalogue import Size, System

SIZES = group(
    "Size",
    nodes=(int, "15 on a graph, 5 particles, 20 for lorenz96, 10 in a DAG, or 12 in a world."),
    trajectories=(int, "1,000, or 1 for lorenz96 and most worlds."),
    frames=(int, "49, 1,000 for lorenz96 and most worlds, or 20 for a DAG."),
)
OPTIONS = group(
    "The system",
    graph=(
        str,
        "vascular, social, landscape or random. For genes: LI, LL, CY, BF, TF, BF-CV or a file of rules.",
    ),
    forcing=(float, "F of lorenz96: 10."),
    exponent=(float, "particles: force goes as distance^(1 - exponent), with 1 by default."),
    strength=(float, "particles: the size of the force, 0.5."),
)


@with_groups(sizes=SIZES, options=OPTIONS)
def simulate(
    system: Annotated[
        str,
        typer.Argument(
            help="springs, netsims, kuramoto, nri-springs, nri-kuramoto, charged, particles, lorenz96, "
            "morse, lennard-jones, gravity-3d, friction, unequal-masses, flock, one-way, populations, logic, "
            "bold, expression, genes, slow-dag, fast-dag, a data set such as VN_SP, or an awkward "
            "system: world, or world-KIND for general, linear, genes, imaging, basin, control, flow or field."
        ),
    ],
    out: Annotated[Path, option("A .npz file, or a folder for the DoSI layout.")],
    sizes: dict[str, int],
    options: dict[str, Any],
    noise: Annotated[float, option("Each level adds noise of deviation 0.02.", min=0)] = 0,
    seed: Annotated[int, option("Draws the graph and the trajectories.", min=0, max=2**32)] = 0,
) -> None:
    """Simulate a benchmark system, and save its trajectories and true graph."""
    with short_errors():
        archive = out.suffix.lower() == ".npz"
        if not archive and out.suffix and not out.is_dir():
            raise InputError(f"--out must end in .npz or name a folder, not {out}.")
        with progress() as report:
            report(f"Simulating {system}", None)
            from sidec_jax.data import simulated as files
            from sidec_jax.sweep.systems import sized
            from simulators import catalogue

            if system == "genes" and "graph" in options:
                options["graph"] = files.gene_network(options["graph"])
            with as_input_error():
                chosen = catalogue.system(system, **options)
            if archive:
                files.check_archive(out)
            elif chosen.graph_per == "step":
                raise InputError("The DoSI layout has no place for a graph per step. Let --out end in .npz.")
            use_compilation_cache()
            result = _run(chosen, sized(chosen, **sizes), noise, seed)
            if archive:
                files.write_archive(result, out)
            else:
                level = f"_n{noise:g}" if noise else ""
                files.write_folder(result, out, f"{system}{len(result.names)}r{seed + 1}{level}")
        print(f"Wrote {out}: (trajectory, time, node, feature) = {result.trajectories.shape}.")


def _run(system: "System", size: "Size", noise: float, seed: int) -> "Simulated":
    import jax
    import numpy as np

    from sidec_jax.data.simulated import Simulated
    from sidec_jax.data.trajectories import numbered
    from sidec_jax.host.limits import check_file
    from simulators import add_noise

    graphs = {"system": 1, "trajectory": size.trajectories, "step": size.frames}[system.graph_per]
    check_file(8 * size.nodes * (4 * size.trajectories * size.frames + graphs * size.nodes))
    with jax.enable_x64(True), as_input_error():
        graph_key, state_key, noise_key = jax.random.split(jax.random.key(seed), 3)
        structure = jax.jit(system.draw, static_argnums=1)(graph_key, size)
        states = jax.jit(system.simulate, static_argnums=2)(state_key, structure, size)
        states = np.asarray(add_noise(noise_key, states, noise) if noise else states)
        graph = np.asarray(system.graph(structure))
    if np.isinf(states).any() or np.isnan(states).all(axis=(0, 2, 3)).any():
        raise InputError("The state grew past the range of float64. Use fewer frames or a sparser graph.")
    return Simulated(states, graph, system.names or numbered(size.nodes))

"""Any simulator by name, in float64, and its output as a file: the host side of ``sidec simulate``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

import simulators
from sidec_jax.data import archives, dosi, text
from sidec_jax.data.trajectories import numbered
from sidec_jax.errors import InputError, reading
from sidec_jax.files import staged
from sidec_jax.limits import check_file, check_size
from simulators.catalogue import GRAPHS

PER_TRAJECTORY = ("nri-springs", "charged", "particles")
ON_A_GRAPH = {"springs": simulators.springs, "netsims": simulators.netsims, "kuramoto": simulators.kuramoto}
CHANGE_RATES = {"slow-dag": simulators.SLOW_CHANGE, "fast-dag": simulators.FAST_CHANGE}
SYSTEMS = (*ON_A_GRAPH, *PER_TRAJECTORY, "lorenz96", "genes", *CHANGE_RATES)


@dataclass(frozen=True)
class Recipe:
    """The options of ``sidec simulate``. ``None`` takes the system's usual value."""

    system: str
    graph: str | None = None
    nodes: int | None = None
    trajectories: int | None = None
    frames: int | None = None
    noise: float = 0.0
    seed: int = 0
    forcing: float = 10.0
    exponent: float = 1.0
    strength: float = 0.5


class Simulated(NamedTuple):
    """``graph`` is ``[source, target]``, with a leading axis if each trajectory, or step, has its own."""

    trajectories: np.ndarray
    graph: np.ndarray
    names: tuple[str, ...]


def simulate(recipe: Recipe) -> Simulated:
    if recipe.system not in SYSTEMS:
        raise InputError(f"There is no system {recipe.system!r}. Choose from {', '.join(SYSTEMS)}.")
    if recipe.graph and recipe.system not in (*ON_A_GRAPH, "genes"):
        raise InputError(f"{recipe.system} makes its own graph, so --graph does not apply.")
    with jax.enable_x64(True):
        graph_key, state_key, noise_key = jax.random.split(jax.random.key(recipe.seed), 3)
        states, graph, names = _run(recipe, graph_key, state_key)
        states = np.asarray(simulators.add_noise(noise_key, states, recipe.noise) if recipe.noise else states)
    if not np.isfinite(states).all():
        raise InputError("The state grew past the range of float64. Use fewer frames or a sparser graph.")
    return Simulated(states, np.asarray(graph), names or numbered(states.shape[2]))


def _run(recipe: Recipe, graph_key: jax.Array, key: jax.Array) -> tuple[Any, Any, tuple[str, ...]]:
    system = recipe.system
    usual = (20, 1, 1000) if system == "lorenz96" else (5 if system in PER_TRAJECTORY else 15, 1000, 49)
    usual = (10, 1000, 20) if system in CHANGE_RATES else usual
    nodes, count, frames = (
        given or default
        for given, default in zip((recipe.nodes, recipe.trajectories, recipe.frames), usual, strict=True)
    )
    check_size(count * frames, nodes, 1)
    check_file(8 * count * nodes * (4 * frames + nodes * (system in PER_TRAJECTORY)))
    if system == "genes":
        network = _gene_network(recipe.graph or "BF")
        if recipe.nodes not in (None, len(network.names)):
            raise InputError(f"This network has {len(network.names)} genes, so --nodes does not apply.")
        try:
            return simulators.boolode(key, network, count, frames), network.graph, network.names
        except ValueError as error:
            raise InputError(str(error)) from None
    if system == "lorenz96":
        if nodes < 4:
            raise InputError("Lorenz-96 needs at least 4 nodes.")
        return (
            simulators.lorenz96(key, nodes, count, frames, recipe.forcing),
            simulators.lorenz96_graph(nodes),
            (),
        )
    if system in CHANGE_RATES:
        check_file(8 * frames * nodes**2)
        weights = simulators.dynamic_dag(graph_key, nodes, frames, CHANGE_RATES[system])
        return simulators.dag_samples(key, weights, count), weights, ()
    if system in ON_A_GRAPH:
        if (family := recipe.graph or "vascular") not in GRAPHS:
            raise InputError(f"There is no graph family {family!r}. Choose from {', '.join(GRAPHS)}.")
        graph = jax.jit(GRAPHS[family], static_argnums=1)(graph_key, nodes)
        return jax.jit(ON_A_GRAPH[system], static_argnums=(2, 3))(key, graph, count, frames), graph, ()
    if system == "nri-springs":
        links = simulators.random_couplings(graph_key, count, nodes, np.array([0.5, 0.5, 0])) != 0
        return simulators.undirected_springs(key, links, frames), links, ()
    if system == "charged":
        couplings = simulators.charge_couplings(graph_key, count, nodes)
        return simulators.charged(key, couplings, frames), couplings, ()
    couplings = simulators.random_couplings(graph_key, count, nodes, np.full(3, 1 / 3))
    return simulators.particles(key, couplings, frames, recipe.strength, recipe.exponent), couplings, ()


def _gene_network(name: str) -> simulators.GeneNetwork:
    """A built-in network, or a table of genes and their rules, as BoolODE takes."""
    if name.upper() in simulators.GENE_NETWORKS:
        return simulators.GENE_NETWORKS[name.upper()]
    if not Path(name).is_file():
        raise InputError(
            f"{name!r} is neither a file of rules nor one of {', '.join(simulators.GENE_NETWORKS)}."
        )
    with reading(Path(name)):
        rules: dict[str, str] = {}
        for line, row in text.read_rows(Path(name), delimiters="\t;,=")[0].items():
            if any(row) and row[0].lower() not in ("gene", "targets"):
                if len(row) < 2 or any(row[2:]) or row[0] in rules:
                    raise InputError(f"Row {line} needs a gene that has no rule yet, and its rule.")
                rules[row[0]] = row[1]
        return simulators.gene_network(rules)


def save(simulated: Simulated, recipe: Recipe, out: Path) -> None:
    """Write one .npz file, or a folder in the DoSI layout."""
    if out.suffix.lower() == ".npz":
        with staged(out.parent) as scratch, (scratch / out.name).open("wb") as file:
            np.savez(file, **simulated._asdict(), format_version=archives.NEWEST_FORMAT)
    elif recipe.system in CHANGE_RATES:
        raise InputError("The DoSI layout has no place for a graph per step. Let --out end in .npz.")
    else:
        system = f"{recipe.system}{len(simulated.names)}r{recipe.seed + 1}" + f"_n{recipe.noise:g}" * bool(
            recipe.noise
        )
        with staged(out) as scratch:
            dosi.write(scratch, simulated.trajectories, simulated.graph, system)

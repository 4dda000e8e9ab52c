"""On the host: the systems that the judge is trained on, and how many of each."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import numpy as np

import simulators
from sidec_jax.auto.judge.inputs import LIMITS
from sidec_jax.auto.views.names import GROUPS
from simulators import catalogue, worlds
from simulators.catalogue import GRAPHS, Size
from simulators.worlds.dynamics import SHAPES, longest_delay
from simulators.worlds.inputs import NOISES
from simulators.worlds.kinds import STEPS

# Trajectories, their graph, and whether each of LIMITS applies.
System = tuple[np.ndarray, np.ndarray, np.ndarray]


class Source(NamedTuple):
    """Draws this many ``examples`` of at most this size. Each counts ``repeats`` times.

    They go without the views that it ``lacks``, and so stand in for data too wide to simulate often.
    """

    draw: Callable[[np.random.Generator, Size], Iterator[System]]
    size: Size
    examples: int
    repeats: int = 1
    lacks: tuple[str, ...] = ()


def _key(rng: np.random.Generator) -> jax.Array:
    return jax.random.key(rng.integers(2**31))


_draw_world = jax.jit(worlds.draw_world, static_argnums=(1, 2, 3))
_simulate_world = jax.jit(worlds.simulate_world, static_argnums=(2, 3))


def any_world(rng: np.random.Generator, size: Size) -> worlds.World:
    return _draw_world(_key(rng), size.nodes, size.frames)


def undriven(rng: np.random.Generator, size: Size) -> worlds.World:
    """A world without hidden drivers."""
    world = jax.device_get(any_world(rng, size))
    return world._replace(inputs=world.inputs._replace(loadings=0 * world.inputs.loadings))


def with_events(rng: np.random.Generator, size: Size) -> worlds.World:
    while not (world := jax.device_get(any_world(rng, size))).dynamics.event_rate.any():
        pass
    return world


def few_edges(rng: np.random.Generator, size: Size) -> worlds.World:
    """A world in discrete time whose few edges have any delay, may be even, or carry bursts."""
    world, nodes = jax.device_get(_draw_world(_key(rng), size.nodes, size.frames, "linear")), size.nodes
    dynamics, noise, order = world.dynamics, world.inputs.noise, rng.permutation(nodes)
    count = int(nodes ** rng.random()) if rng.random() < 0.9 else 0
    places = 1 + rng.permutation(nodes - 1)[:count]
    sources, targets = order[rng.integers(places)], order[places]
    graph, parents, gains, delays, shapes = map(
        np.zeros_like, (world.graph, dynamics.parents, dynamics.gains, dynamics.delays, dynamics.shapes)
    )
    graph[sources, targets], parents[targets, 0] = True, sources
    even = rng.random() < 0.35
    shapes[targets, 0] = even * SHAPES.index("even")
    gains[targets, 0] = (1 + even) * rng.choice([-1, 1], count) * 10 ** rng.uniform(-0.8, 0, count)
    delays[:] = STEPS * ((8 if even else longest_delay(size.frames)) ** rng.random(delays.shape)).astype(int)
    if rng.random() < 0.2:
        bursting = np.isin(np.arange(len(noise.kind)), sources)
        kind = np.where(bursting, NOISES.index("bursts"), 0).astype(noise.kind.dtype)
        noise = noise._replace(kind=kind, rate=np.full_like(noise.rate, 10 ** rng.uniform(-2.6, -1.3)))
    dynamics = dynamics._replace(
        parents=parents,
        gains=gains,
        delays=delays.clip(max=STEPS * longest_delay(size.frames)),
        shapes=shapes,
        plain=0 * dynamics.plain,
        at_once=np.eye(nodes, dtype=dynamics.at_once.dtype),
    )
    defects = world.defects._replace(summed=np.asarray(rng.random() < 0.15))
    inputs = world.inputs._replace(noise=noise)
    return world._replace(graph=graph, dynamics=dynamics, inputs=inputs, defects=defects)


def summed(rng: np.random.Generator, size: Size) -> worlds.World:
    """Few edges, between the steps of random walks."""
    world: Any = few_edges(rng, size)
    return world._replace(defects=world.defects._replace(summed=np.asarray(True)))


def prompt(rng: np.random.Generator, size: Size) -> worlds.World:
    """Few edges of the commonest kind, linear and one frame late. About half are random walks."""
    world = few_edges(rng, size)
    dynamics = world.dynamics._replace(
        delays=0 * world.dynamics.delays + STEPS, shapes=0 * world.dynamics.shapes
    )
    return world._replace(
        dynamics=dynamics, defects=world.defects._replace(summed=world.defects.summed | (rng.random() < 0.4))
    )


def panel(rng: np.random.Generator, size: Size) -> worlds.World:
    """A world in discrete time in which every run has levels of its own."""
    world = jax.device_get(_draw_world(_key(rng), size.nodes, size.frames, "linear"))
    offsets = (
        10 ** rng.uniform(-0.5, 0.6) * rng.uniform(0.6, 1.4, (2, size.nodes)) * [[1], [rng.random() < 0.4]]
    )
    return world._replace(sensors=world.sensors._replace(run_offsets=offsets.astype(np.float32)))


def of_kind(kind: str, rng: np.random.Generator, size: Size) -> worlds.World:
    return _draw_world(_key(rng), size.nodes, size.frames, kind)


def awkward(
    rng: np.random.Generator, size: Size, draw: Callable[..., worlds.World] = any_world
) -> Iterator[System]:
    while True:
        world = draw(rng, size)
        values = np.asarray(_simulate_world(_key(rng), world, size.trajectories, size.frames))
        yield values, np.asarray(world.graph), _limits(jax.device_get(world))


def _limits(world: worlds.World) -> np.ndarray:
    dynamics, inputs, sensors = world.dynamics, world.inputs, world.sensors
    shared = max(
        np.linalg.norm(inputs.loadings, axis=0).mean(),
        inputs.season.mean(),
        np.abs(sensors.curves).mean(),
        np.abs(sensors.responses).mean(),
    )
    frame_memory = np.median(dynamics.memory) ** (STEPS / dynamics.stride)
    fast = dynamics.stride < STEPS and frame_memory < 0.15 and np.median(dynamics.delays) < STEPS
    within_a_step = world.graph.any() and (fast or (dynamics.at_once != np.eye(len(world.graph))).any())
    return np.array([shared > 0.3, within_a_step, sensors.noise.mean() > 0.3])


def with_features(features: int, rng: np.random.Generator, size: Size) -> Iterator[System]:
    """Awkward worlds in which a node has several noisy sensors, which mix its value and its last change."""
    for values, graph, limits in awkward(rng, size):
        both = np.concatenate([values[:, 1:], np.diff(values, axis=1)], axis=-1)
        both /= np.nanstd(both, axis=(0, 1)) + 1e-12
        mixed = both @ (
            rng.normal(size=(2, features)) * [[1], [rng.random() < 0.5]] * (rng.random(features) < 0.85)
        )
        yield mixed + 10 ** rng.uniform(-2, 0) * rng.normal(size=mixed.shape), graph, limits


def on_graphs(dynamics: Callable[..., Any], rng: np.random.Generator, size: Size) -> Iterator[System]:
    """The papers' systems, on every family of graph, with and without noise."""
    simulate = jax.jit(dynamics, static_argnums=(2, 3))
    families = [jax.jit(family, static_argnums=1) for family in GRAPHS.values()]
    while True:
        graph = np.asarray(families[rng.choice(4, p=[0.4, 0.25, 0.2, 0.15])](_key(rng), size.nodes)) & (
            rng.random() < 0.95
        )
        with jax.enable_x64(True):
            values = np.asarray(simulate(_key(rng), graph, size.trajectories, size.frames))
        noise = 10 ** rng.uniform(-2.3, -0.7) * (rng.random() < 0.55)
        yield values + noise * rng.normal(size=values.shape), graph, np.array([False, False, noise > 0.1])


def crowded(rng: np.random.Generator, size: Size) -> Iterator[System]:
    """Noise-free springs that are linked so densely that each adds next to nothing to the others."""
    simulate = jax.jit(simulators.springs, static_argnums=(2, 3))
    while True:
        graph = rng.random((size.nodes, size.nodes)) < rng.uniform(0.1, 0.7)
        graph = (np.triu(graph, 1) | np.triu(graph, 1).T) if rng.random() < 0.6 else graph
        with jax.enable_x64(True):
            values = simulate(_key(rng), graph, size.trajectories, size.frames, 10 ** rng.uniform(-1.5, -0.5))
        yield np.asarray(values), graph, np.zeros(len(LIMITS), bool)


def catalogued(name: str, rng: np.random.Generator, size: Size) -> Iterator[System]:
    system = catalogue.system(name)
    draw, simulate = jax.jit(system.draw, static_argnums=1), jax.jit(system.simulate, static_argnums=2)
    while True:
        structure = draw(_key(rng), size)
        values = simulate(_key(rng), structure, size)
        yield np.asarray(values), np.asarray(system.graph(structure)), np.zeros(len(LIMITS), bool)


def chaotic(rng: np.random.Generator, size: Size) -> Iterator[System]:
    simulate, graph = (
        jax.jit(simulators.lorenz96, static_argnums=(1, 2, 3)),
        np.asarray(simulators.lorenz96_graph(size.nodes)),
    )
    while True:
        values = simulate(_key(rng), *size, rng.uniform(6, 45), 10 ** rng.uniform(-2, 0))
        yield np.asarray(values), graph, np.zeros(len(LIMITS), bool)


def boolean_genes(
    rng: np.random.Generator, size: Size, shares: tuple[float, ...] = (0.55, 0.3, 0.15)
) -> Iterator[System]:
    """BoolODE on random rules of one, two or three regulators, in those shares."""
    names, states = tuple(map(str, range(size.nodes))), np.arange(8) >> np.arange(3)[::-1, None] & 1 == 1

    @jax.jit
    def simulate(key: jax.Array, regulators: Any, tables: Any, graph: Any, start: Any) -> jax.Array:
        network = simulators.GeneNetwork(names, regulators, tables, graph, start, 7.0)
        return simulators.boolode(key, network, size.trajectories, size.frames)

    while True:
        regulators = np.array([rng.permutation(size.nodes)[:3] for _ in names])
        regulators[:, 0] = (
            np.where(rng.random(size.nodes) < 0.6, np.arange(size.nodes) - 1, regulators[:, 0]) % size.nodes
        )
        tables, graph = np.zeros((size.nodes, 8), bool), np.zeros((size.nodes,) * 2, bool)
        for gene, own in enumerate(regulators):
            count = min(rng.choice([1, 2, 3], p=shares), 1 if own[0] in own[1:] else 3)
            literals = states[:count] ^ (rng.random((count, 1)) < 0.3)
            tables[gene] = reduce(
                lambda rule, more: rule & more if rng.random() < 0.5 else rule | more, literals
            )
            graph[own[:count], gene] = True
        start = np.where(rng.random(size.nodes) < 0.3, 1, 0.01)
        yield (
            np.asarray(simulate(_key(rng), regulators, tables, graph, start)),
            graph,
            np.zeros(len(LIMITS), bool),
        )


def _sizes(
    draw: Callable[..., Iterator[System]], shape: tuple[int, int], by_nodes: dict[int, int], repeats: int = 1
) -> list[Source]:
    """``shape`` is the runs and their frames, and ``by_nodes`` has the examples for each number of nodes."""
    return [Source(draw, Size(nodes, *shape), count, repeats) for nodes, count in by_nodes.items()]


def _from(draw: Callable[..., worlds.World]) -> Callable[..., Iterator[System]]:
    return partial(awkward, draw=draw)


def _named(name: str) -> Callable[..., Iterator[System]]:
    return partial(catalogued, name)


# Few distinct numbers of nodes keep compilation short.
SOURCES = [
    *(
        Source(awkward, Size(nodes, *shape), round(count * share))
        for nodes, count in {2: 7000, 3: 8600, 5: 16_500, 8: 15_700, 12: 12_500, 20: 5900, 36: 2400}.items()
        for shape, share in {(1, 400): 0.36, (1, 2400): 0.36, (12, 160): 0.11, (40, 30): 0.17}.items()
    ),
    *_sizes(awkward, (30, 30), {100: 470}),
    *_sizes(awkward, (1, 1500), {100: 270}),
    *_sizes(awkward, (800, 6), {3: 470, 8: 470}),
    *_sizes(awkward, (2, 30), {5: 780, 8: 780}),
    *_sizes(awkward, (1, 60_000), {5: 390}),
    *_sizes(awkward, (1, 15_000), {12: 310}),
    *(
        Source(partial(with_features, features), Size(5, 1, 2400), count)
        for features, count in {2: 470, 4: 470, 10: 120, 30: 120}.items()
    ),
    *_sizes(partial(with_features, 4), (12, 160), {12: 310}),
    # Systems with equations of their own.
    *_sizes(_named("populations"), (1, 2400), {5: 630, 8: 630, 12: 630}),
    *_sizes(_named("populations"), (12, 160), {5: 160, 8: 160, 12: 160}),
    *_sizes(_named("logic"), (1, 2400), {5: 390, 8: 390, 12: 390}),
    *_sizes(_named("logic"), (8, 1200), {5: 160, 8: 660, 12: 160}),
    *_sizes(_named("bold"), (1, 400), {5: 7000, 8: 3500, 12: 6000, 20: 800}),
    *_sizes(_named("bold"), (1, 2400), {5: 900}),
    *_sizes(_named("bold"), (12, 600), {8: 500}),
    *_sizes(_named("bold"), (12, 160), {12: 400}),
    *_sizes(_named("expression"), (2, 30), {5: 1000}, repeats=2),
    *_sizes(_named("expression"), (30, 30), {8: 800, 12: 1000, 36: 2100, 100: 800}, repeats=2),
    *_sizes(
        partial(on_graphs, simulators.netsims), (300, 49), {5: 310, 12: 1050, 36: 310, 100: 50}, repeats=3
    ),
    *_sizes(partial(on_graphs, simulators.springs), (300, 49), {5: 310, 12: 390, 36: 90}, repeats=3),
    *_sizes(chaotic, (1, 2400), {8: 200, 20: 200}),
    *_sizes(boolean_genes, (300, 49), {8: 270, 12: 270}),
    *_sizes(partial(boolean_genes, shares=(0.2, 0.3, 0.5)), (900, 49), {8: 250}, repeats=6),
    Source(crowded, Size(36, 80, 49), 300, repeats=6, lacks=GROUPS["broad"]),
    Source(crowded, Size(100, 200, 49), 40, repeats=6, lacks=GROUPS["broad"]),
    # What the wide ranges draw too seldom to be learned. A lone edge must be very sure to be selected.
    *_sizes(_from(partial(of_kind, "basin")), (1, 2400), {20: 600, 36: 300}, repeats=2),
    *_sizes(_from(partial(of_kind, "linear")), (1, 2400), {20: 500}, repeats=6),
    *_sizes(_from(partial(of_kind, "flow")), (1, 1500), {5: 900, 12: 900, 20: 600, 36: 500}),
    *_sizes(_from(partial(of_kind, "field")), (1, 1500), {20: 500, 36: 400, 100: 300}, repeats=2),
    *_sizes(_from(few_edges), (1, 2400), {3: 3100, 5: 3100, 8: 2000, 12: 2000}, repeats=2),
    *_sizes(_from(few_edges), (1, 400), {3: 390, 5: 390, 8: 390, 12: 1900}, repeats=2),
    *_sizes(_from(summed), (1, 400), {3: 1200, 5: 1200, 8: 1200}, repeats=2),
    *_sizes(_from(prompt), (1, 400), {3: 3000, 5: 2000, 8: 2000, 12: 3000}, repeats=2),
    *_sizes(_from(undriven), (1, 2400), dict.fromkeys((2, 3, 5, 8, 12), 780), repeats=2),
    *_sizes(_from(undriven), (1, 400), dict.fromkeys((3, 5, 8, 12), 700), repeats=2),
    *_sizes(_from(panel), (800, 6), {3: 700, 8: 360}),
    *_sizes(_from(with_events), (1, 2400), {5: 550, 12: 550}),
    *_sizes(_from(with_events), (1, 15_000), {12: 240, 20: 240}),
    *_sizes(_from(with_events), (1, 60_000), {5: 240, 12: 160}),
]

"""One awkward system: drawing it, and recording it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.worlds.defects import Defects, draw_defects, spoil
from simulators.worlds.dice import Dice
from simulators.worlds.dynamics import Dynamics, draw_dynamics, evolve
from simulators.worlds.graphs import draw_graph
from simulators.worlds.inputs import Inputs, draw_inputs, drive
from simulators.worlds.kinds import KINDS, STEPS
from simulators.worlds.sensors import Sensors, draw_sensors, observe

__all__ = ["KINDS", "World", "draw_world", "simulate_world"]

# How often each of KINDS is drawn; the last two only by name.
# Short runs are what gene experiments have, and rivers and scans do not.
LONG_RUN_WEIGHTS, SHORT_RUN_WEIGHTS = (
    (0.35, 0.2, 0.02, 0.2, 0.11, 0.12, 0, 0),
    (0.18, 0.2, 0.57, 0.03, 0, 0.02, 0, 0),
)
SHORT_RUN = 60
# Frames before the recording starts.
BURN_IN = 24


class World(NamedTuple):
    """A ``[source, target]`` graph, and all that decides how it shows. Use ``_replace`` to change a part."""

    graph: Array
    kind: Array
    dynamics: Dynamics
    inputs: Inputs
    sensors: Sensors
    defects: Defects


@jax.default_matmul_precision("highest")
def draw_world(key: Array, nodes: int, frames: int, kind: str | None = None) -> World:
    """A random world whose delays fit runs of ``frames``. ``kind`` is one of ``KINDS``; by default any."""
    dice = Dice(key, 12 * nodes**2 + 130 * nodes + 500)
    drawn = dice.choice(SHORT_RUN_WEIGHTS if frames < SHORT_RUN else LONG_RUN_WEIGHTS)
    index = drawn if kind is None else jnp.asarray(KINDS.index(kind))
    graph, places = draw_graph(dice, nodes, index)
    dynamics = draw_dynamics(dice, graph, frames, index)
    inputs = draw_inputs(dice, graph, places, dynamics, index)
    sensors = draw_sensors(dice, nodes, index, dynamics.event_rate.any())
    return World(graph, index, dynamics, inputs, sensors, draw_defects(dice, nodes, index))


@jax.default_matmul_precision("highest")
def simulate_world(key: Array, world: World, trajectories: int, frames: int) -> Array:
    """``(trajectory, time, node, 1)`` values; some may be NaN. ``frames`` is as in ``draw_world``."""
    input_key, sensor_key, defect_key = jax.random.split(key, 3)
    start, shape = STEPS * BURN_IN, (STEPS * (BURN_IN + frames), trajectories, len(world.graph))
    pushes, disturbance, luck = drive(input_key, world.inputs, world.dynamics, shape, start)
    states = evolve(world.dynamics, pushes, luck, frames)
    values = observe(sensor_key, world.sensors, states, disturbance * ~world.dynamics.event_rate.any(), start)
    return spoil(defect_key, world.defects, values).swapaxes(0, 1)[..., None]

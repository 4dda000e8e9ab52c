"""Awkward systems, drawn from wide ranges: what ``auto``'s judge learns from, and a hard benchmark.

A world has four parts, each in its own file: a graph with dynamics, the inputs that drive it, the sensors
that see it, and the defects of the recording.
"""

from simulators.worlds.kinds import KINDS
from simulators.worlds.world import World, draw_world, simulate_world

__all__ = ["KINDS", "World", "draw_world", "simulate_world"]

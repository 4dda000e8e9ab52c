"""All-pairs message passing keeps activations for every pair, frame and window of a batch."""

from sidec_jax.devices import device_memory
from sidec_jax.host.limits import check_working_memory
from sidec_jax.relational.settings import RelationalSettings

# Arrays per layer that training holds at once. This gives 1.3 to 2.1 times what XLA plans for a step.
COPIES = 5


def check_pairs(nodes: int, frames: int, settings: RelationalSettings) -> None:
    forecast = (
        frames
        if settings.decoder == "rnn"
        else min(frames, (settings.stretches or frames) * settings.rollout)
    )
    encoder = frames * settings.channels * (settings.encoder == "cnn") + 4 * settings.width
    per_pair = 4 * COPIES * (encoder + forecast * settings.types * settings.width)
    check_working_memory(
        per_pair * nodes * (nodes - 1) * settings.windows_per_step(nodes),
        f"Messages between all pairs of {nodes:,} nodes",
        "If the trajectories share one graph, use the method 'auto'.",
        device_memory(),
    )

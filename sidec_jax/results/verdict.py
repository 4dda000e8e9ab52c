"""What a method says of the data itself, before any edge."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    """How far a graph can be believed. ``str(verdict)`` says it in sentences.

    Attributes:
        expected_edges: How many edges the probabilities add up to.
        found_share: The share of those that the selected edges account for, from 0 to 1.
        limits: What holds the data back, by name, each with a sentence.
        outside: Whether the data is unlike all that the method was trained on. Its probabilities are then
            shrunk.
        summary: The sentences that come first.
    """

    expected_edges: float
    found_share: float
    limits: dict[str, str]
    outside: bool
    summary: str

    def __str__(self) -> str:
        return " ".join([self.summary, *self.limits.values()])

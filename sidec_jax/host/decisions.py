"""How a choice that was made from the data is recorded."""

from typing import Any, NamedTuple


class Decision(NamedTuple):
    """A choice and its reason, as the result records them."""

    value: Any
    reason: str


BY_USER = "Set by the user."

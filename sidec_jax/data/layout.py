"""What a user can say about a file where a guess would be unsafe."""

from dataclasses import dataclass
from typing import Any

from sidec_jax.host.errors import InputError


@dataclass(frozen=True)
class Layout:
    """Each field left as ``None`` is worked out from the input. See ``sidec_jax.load``."""

    time: str | None = None
    trajectory: str | None = None
    node: str | None = None
    ignore: tuple[str, ...] = ()
    header_row: int | None = None
    decimal: str | None = None
    date_format: str | None = None
    axes: str | None = None
    key: str | None = None
    encoding: str | None = None
    missing: tuple[float, ...] | None = None
    samples: Any = None

    def array_axes(self) -> str | None:
        """``axes``, after checking that no option for tables would be silently ignored."""
        if self.time or self.trajectory or self.node or self.ignore or self.samples is not None:
            raise InputError("An array has no named columns. Use a table to name or ignore any.")
        return self.axes

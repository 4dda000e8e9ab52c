"""``sidec methods``."""

from dataclasses import is_dataclass


def methods() -> None:
    """List the methods, and the options that --set takes for each, with their defaults."""
    from sidec_jax.methods import METHODS

    for name, method in METHODS.items():
        options = {path: value for path, value in method.options().items() if path != "encoder"}
        shown = [f"{path}={value}" for path, value in options.items() if not is_dataclass(value)]
        print(f"{name} ({'directed' if method.traits.directed else 'undirected'})\n    {', '.join(shown)}")

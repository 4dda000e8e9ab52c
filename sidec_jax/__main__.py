"""``python -m sidec_jax``: the same as the ``sidec`` command."""

from sidec_jax.cli import app

app(prog_name="sidec")

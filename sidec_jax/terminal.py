"""What the command and the experiment scripts share: messages, exit statuses, tables and progress."""

import atexit
import gc
import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sidec_jax.host.errors import DataWarning, InputError

if TYPE_CHECKING:
    import pandas as pd

# Takes what is being done now and, if known, the share of the work that is finished.
Report = Callable[[str, float | None], None]
LARGEST_CACHE = 2**28


def silent(_activity: str, _share: float | None) -> None:
    """A ``Report`` that shows nothing."""


@contextmanager
def progress(log_in_pipe: bool = False) -> Iterator[Report]:
    """A progress bar on a terminal. A pipe gets nothing, or if asked a line whenever the share grows."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    if not sys.stderr.isatty():
        logged = set()

        def log(activity: str, share: float | None) -> None:
            if share is not None and share not in logged:
                logged.add(share)
                print(f"{share:4.0%}  {activity}", file=sys.stderr)

        yield log if log_in_pipe else silent
        return
    columns = (
        SpinnerColumn(),
        BarColumn(20),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda activity, share: bar.update(task, description=activity, completed=0.999 * (share or 0))


def print_table(table: "pd.DataFrame") -> None:
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep="-"))


@contextmanager
def short_errors() -> Iterator[None]:
    """Turn bad input into a message and exit status 2, and Ctrl-C into status 130."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a node's name must not fail a finished run
    try:
        with warnings.catch_warnings(
            action="ignore", category=DataWarning
        ):  # programs print these themselves
            yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except MemoryError:
        print("Error: this machine ran out of memory. Use fewer nodes or rows.", file=sys.stderr)
        raise SystemExit(2) from None
    except RuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        print(
            "Error: the device ran out of memory. Use fewer nodes or rows, or set JAX_PLATFORMS=cpu.",
            file=sys.stderr,
        )
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        raise SystemExit(130) from None


def collect_garbage_seldom() -> None:
    """Importing and tracing make millions of lasting objects. Scanning them took a quarter of a short run."""
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)


def use_compilation_cache() -> None:
    """Keep compiled programs between runs. This is a global setting, so only programs call it.

    It starts JAX's backend, so call ``jax.distributed.initialize`` first.
    """
    import jax
    import platformdirs

    # A folder or bucket that the user has set is theirs to manage.
    if not (folder := jax.config.values["jax_compilation_cache_dir"]):
        with suppress(OSError):  # without a writable cache, runs are only slower
            (ours := platformdirs.user_cache_path("sidec_jax") / "programs").mkdir(
                parents=True, exist_ok=True
            )
            if os.access(ours, os.W_OK):
                jax.config.update("jax_compilation_cache_dir", folder := str(ours))
                jax.config.update("jax_compilation_cache_max_size", LARGEST_CACHE)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if folder:
        warnings.showwarning = partial(_replacing_damaged_programs, Path(folder), warnings.showwarning)
    # On some CPUs, XLA mistakes its own tuning flags for missing features, and logs each cache hit as an
    # error. Its log is silenced only once the backend has started, and has told of any GPU that failed.
    if jax.default_backend() == "cpu" and jax.config.values["jax_logging_level"] in (None, "NOTSET"):
        jax.config.update("jax_logging_level", "CRITICAL")
        logging.getLogger("jax").setLevel(logging.WARNING)


def _replacing_damaged_programs(folder: Path, show: Callable[..., None], message: Any, *rest: Any) -> None:
    """JAX warns of an entry that it cannot read, but writes a new one only if the old one is gone."""
    damaged = re.match(r"Error reading persistent compilation cache entry for '(\w+)'", str(message))
    entries = list(folder.glob(f"{damaged[1]}-*-cache")) if damaged else []
    for entry in entries:
        with suppress(OSError):
            entry.unlink()
    if not entries:
        show(message, *rest)

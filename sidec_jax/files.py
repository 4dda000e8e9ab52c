"""Writing output so that a failure or Ctrl-C leaves nothing half-written."""

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sidec_jax.errors import InputError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into ``folder`` only once all are written."""
    with writing(folder), tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
        yield Path(scratch)
        files = list(Path(scratch).iterdir())
        if blocked := [file.name for file in files if (folder / file.name).is_dir()]:
            raise IsADirectoryError(f"{blocked[0]} is a folder")
        with _uninterrupted():
            for file in files:
                file.replace(folder / file.name)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Create ``folder``, and name it if the system refuses a write."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for a moment, so that old and new files are never mixed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)

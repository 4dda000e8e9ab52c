"""Writing output so that a failure or Ctrl-C leaves nothing half-written."""

import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from filelock import FileLock

from sidec_jax.host.errors import InputError

UNFINISHED = ".unfinished-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder inside ``parent``. Those that killed processes left there are removed first.

    A writer holds a lock beside its folder, which the system releases however the writer ends.
    """
    with writing(parent):
        for leftover in filter(Path.is_dir, parent.glob(UNFINISHED + "[0-9a-z_]" * 8)):
            with suppress(OSError), _owning(leftover):  # a lock that is held is a TimeoutError
                pass
        with _owning(scratch := parent / (UNFINISHED + token_hex(4))):
            scratch.mkdir()
            yield scratch


@contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    lock = scratch.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.unlink(missing_ok=True)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into ``folder`` only once all are written."""
    with scratch_folder(folder) as scratch:
        yield scratch
        files = list(scratch.iterdir())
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

"""The errors that the host layer raises."""

import csv
import lzma
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from numbers import Integral
from pathlib import Path
from types import ModuleType
from zipfile import BadZipFile


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause."""


class CheckpointError(InputError):
    """A checkpoint cannot be read. The message names its folder."""


class DataWarning(UserWarning):
    """Something is wrong with the data, and was worked around. ``Graph.problems`` lists the same."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name before any complaint about its content, ours or a parsing library's."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (
        OSError,
        ValueError,
        EOFError,
        SyntaxError,
        csv.Error,
        BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


@contextmanager
def as_input_error() -> Iterator[None]:
    """The simulators know nothing of this package, and refuse a setting with a plain ``ValueError``."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def import_extra(library: str, needed_by: str) -> ModuleType:
    """An optional library, whose extra has its name."""
    try:
        return import_module(library)
    except ImportError:
        raise InputError(
            f'{needed_by} needs {library}. Install it with: pip install "sidec-jax[{library}]"'
        ) from None


def check_count(name: str, value: object, least: int = 0) -> None:
    if not isinstance(value, Integral) or not least <= int(value) < 2**63:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}.")


def some(names: Iterable[object], most: int = 6) -> str:
    """A short, quoted list for a message."""
    quoted = [repr(str(name)) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")

"""What the commands share: groups of options, and the printing of findings."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer


def option(text: str, panel: str | None = None, **bounds: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, **bounds)


def group(panel: str | None, **options: tuple[Any, str]) -> dict[str, Any]:
    """Options from their types and help. One that is not given is left out of the group's dictionary."""
    return {name: Annotated[kind | None, option(text, panel)] for name, (kind, text) in options.items()}


def with_groups(**groups: Mapping[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Show Typer the options of each group, and hand the command one dictionary per group instead."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**values: Any) -> None:
            for name, options in groups.items():
                popped = {each: values.pop(each) for each in options}
                values[name] = {each: value for each, value in popped.items() if value is not None}
            command(**values)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = [each for each in inspect.signature(command).parameters.values() if each.name not in groups]
        added = [
            inspect.Parameter(name, keyword, default=None, annotation=annotation)
            for options in groups.values()
            for name, annotation in options.items()
        ]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
        return run

    return decorate


Data = Annotated[
    list[Path], typer.Argument(help="Tables, arrays or folders. Several are several trajectories.")
]
READING = group(
    "Reading",
    time=(str, "The column that holds time."),
    trajectory=(str, "The column that tells runs apart."),
    node=(str, "The column that names the nodes of a long table, or: file."),
    ignore=(list[str], "A column to leave out. Repeat it for more."),
    header_row=(int, "The header's line, from 1, or 0 for none."),
    decimal=(str, "The decimal mark: . or ,"),
    date_format=(str, "Such as %d/%m/%Y."),
    axes=(str, "An array's or a table's axes in order, such as node,time."),
    key=(str, "Which array, sheet, variable or layer of a file, or which system of a DoSI folder."),
    encoding=(str, "A text file's code page, such as shift_jis."),
    missing=(list[str], "A number that stands for a missing value, or none. Repeat it for more."),
    samples=(Path, "For a table with a row per node: a sheet of each column's time and replicate."),
)
KNOWLEDGE = group(
    "What you know",
    forbid=(Path, "A file of edges that cannot exist."),
    known=(Path, "A file of edges that do exist."),
    source=(list[str], "A node that may be a source, or a file of their names. Repeat it for more."),
    driver=(list[str], "A node that no other node influences, or a file of their names. Repeat it for more."),
)


def knowledge_for(given: dict[str, Any], nodes: tuple[str, ...]) -> dict[str, Any]:
    """The options of ``KNOWLEDGE`` as keywords of ``infer``."""

    def names(option: str) -> list[str | Path] | None:
        return [
            Path(name) if name not in nodes and Path(name).is_file() else name
            for name in given.get(option, [])
        ] or None

    return {
        "forbidden": given.get("forbid"),
        "known": given.get("known"),
        "sources": names("source"),
        "drivers": names("driver"),
    }


def print_findings(notes: tuple[str, ...], problems: tuple[str, ...]) -> None:
    print(*notes, *(f"Warning: {problem}" for problem in problems), "", sep="\n")

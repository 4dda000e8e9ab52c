"""``sidec groups``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import sidec_jax
from sidec_jax.cli.options import KNOWLEDGE, READING, knowledge_for, option, print_findings, with_groups
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache


@with_groups(knowledge=KNOWLEDGE, reading=READING)
def groups(
    data: Annotated[
        list[Path], typer.Argument(help="A file per subject, or one file with a run per subject.")
    ],
    out: Annotated[Path, option("The folder for the results.")],
    knowledge: dict[str, Any],
    reading: dict[str, Any],
    labels: Annotated[
        Path | None, option("A table with a row per subject: its file's name, and its group or a number.")
    ] = None,
    by: Annotated[str | None, option("That table's column to compare by, if it has several.")] = None,
    fdr: Annotated[float, option("The false discovery rate of the edges, and of the differences.")] = 0.05,
) -> None:
    """Infer each subject's graph and that of all, and find the edges that differ between subjects."""
    with short_errors():
        with progress() as report:
            from sidec_jax.data.designs import read_labels
            from sidec_jax.results.store import check_destination

            check_destination(out, inputs=[*data, *filter(None, [labels])])
            subjects = [sidec_jax.load(path, **reading) for path in data]
            given = None if labels is None else read_labels(labels, by, data)
            use_compilation_cache()
            told = knowledge_for(knowledge, subjects[0].names)
            found = sidec_jax.infer_groups(
                subjects if len(data) > 1 else subjects[0], given, **told, fdr=fdr, report=report
            )
            found.save(out)
        print(found.graph.verdict, end="\n\n")
        print_findings(found.graph.notes, found.graph.problems)
        if len(table := found.differences):
            print_table(table.head(max(5, table["differs"].sum())))
            print(f"\n{table['differs'].sum()} of the {len(table)} edges that were compared differ.")
        print(f"See {out / 'report.html'}. Ran on {found.graph.provenance['device']}.")

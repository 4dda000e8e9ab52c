"""What ``sidec simulate`` reads and writes. It replaces only files that it wrote itself."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

import simulators
from sidec_jax.data import archives, dosi, text
from sidec_jax.host.errors import InputError, reading
from sidec_jax.host.files import staged

# DoSI's own files have the same names as ours, so a folder keeps a list of the hashes of ours.
WRITTEN = ".sidec-simulate.json"


class Simulated(NamedTuple):
    """``graph`` is ``[source, target]``, with a leading axis if each trajectory, or step, has its own."""

    trajectories: np.ndarray
    graph: np.ndarray
    names: tuple[str, ...]


def gene_network(name: str) -> simulators.GeneNetwork:
    """A built-in network, or a table of genes and their rules, as BoolODE takes."""
    if name.upper() in simulators.GENE_NETWORKS:
        return simulators.GENE_NETWORKS[name.upper()]
    if not Path(name).is_file():
        raise InputError(
            f"{name!r} is neither a file of rules nor one of {', '.join(simulators.GENE_NETWORKS)}."
        )
    with reading(Path(name)):
        rules: dict[str, str] = {}
        for line, row in text.read_rows(Path(name), delimiters="\t;,=")[0].items():
            if any(row) and row[0].lower() not in ("gene", "targets"):
                if len(row) < 2 or any(row[2:]) or row[0] in rules:
                    raise InputError(f"Row {line} needs a gene that has no rule yet, and its rule.")
                rules[row[0]] = row[1]
        return simulators.gene_network(rules)


def check_archive(path: Path) -> None:
    """Refuse to replace a file that is not a simulated data set just as it was written."""
    if not path.exists():
        return
    try:
        with ZipFile(path) as packed:
            ours = packed.comment == _signature(packed)
    except (BadZipFile, OSError):
        ours = False
    if not ours:
        raise _not_ours(path)


def write_archive(simulated: Simulated, path: Path) -> None:
    check_archive(path)
    with staged(path.parent) as scratch, (scratch / path.name).open("w+b") as file:
        np.savez(file, **simulated._asdict(), format_version=archives.NEWEST_FORMAT)
        with ZipFile(file, "a") as packed:
            packed.comment = _signature(packed)


def _signature(packed: ZipFile) -> bytes:
    return f"sidec simulate {[member.CRC for member in packed.infolist()]}".encode()


def write_folder(simulated: Simulated, folder: Path, system: str) -> None:
    """In the DoSI layout, under file names that end in ``system``."""
    written = {}
    if (folder / WRITTEN).exists():
        with reading(folder / WRITTEN):
            written = json.loads((folder / WRITTEN).read_text("utf-8"))
    with staged(folder) as scratch:
        dosi.write(scratch, simulated.trajectories, simulated.graph, system)
        new = {file.name: _digest(file) for file in scratch.iterdir()}
        for name, digest in new.items():
            if (folder / name).is_file() and _digest(folder / name) not in (written.get(name), digest):
                raise _not_ours(folder / name)
        (scratch / WRITTEN).write_text(json.dumps(written | new, indent=1), "utf-8")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"{path} exists, and sidec simulate did not write it. Move it, or choose another --out."
    )

"""Which of a folder's files hold the trajectories."""

import re
from pathlib import Path

from sidec_jax.data import beeline, dosi
from sidec_jax.host.errors import InputError, some

SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".parquet", ".pq", ".npy", ".npz", ".mat", ".1d"}
SUFFIXES |= {".xlsx", ".xls", ".ods", ".feather", ".arrow", ".h5ad", ".nc"}
PACKED = (".gz", ".bz2", ".xz", ".zip")
TRUTH = re.compile(r"truth|gold.?standard|refnetwork|^structure$|(^|[^a-z])adj(acency)?$", re.IGNORECASE)
NOT_SERIES = re.compile(r"readme.*|licen[cs]e.*|edges|graph|~\$.*", re.IGNORECASE)


def data_files(folder: Path, system: str | None) -> tuple[list[Path], list[str]]:
    """The files to read, and the names of those that are passed over."""
    files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    chosen = _benchmark_files(files, system) or [file for file in files if beeline.is_expression(file)]
    if chosen:
        return chosen, []
    if (
        len(truths := [file.name for file in files if TRUTH.search(stem(file)) and _suffix(file) in SUFFIXES])
        > 1
    ):
        raise InputError(f"The true graphs {some(truths)} suggest several systems. Name the files of one.")
    chosen = [
        file
        for file in files
        if _suffix(file) in SUFFIXES and file.name not in truths and not NOT_SERIES.fullmatch(stem(file))
    ]
    if not chosen:
        raise InputError(f"The folder has no data files ({', '.join(sorted(SUFFIXES))}).")
    return chosen, [file.name for file in files if file not in chosen]


def is_partitioned(folder: Path) -> bool:
    """Whether a folder is one Parquet table, in parts or in subfolders such as ``year=2024``."""
    return any(next(folder.glob(pattern), None) for pattern in ("*=*/**/*.parquet", "part[-.]*.parquet"))


def stem(file: Path) -> str:
    return _unpacked(file).stem


def _suffix(file: Path) -> str:
    return _unpacked(file).suffix.lower()


def _unpacked(file: Path) -> Path:
    return file.with_suffix("") if file.suffix.lower() in PACKED else file


def _benchmark_files(files: list[Path], system: str | None) -> list[Path]:
    """All splits of one DoSI or NRI system."""
    systems: dict[str, list[Path]] = {}
    for file in files:
        if (name := dosi.FILE_NAME.fullmatch(file.name)) and name["part"] != "edges":
            systems.setdefault(name["system"], []).append(file)
    matching = [system] if system in systems else [name for name in systems if name.startswith(system or "")]
    if systems and len(matching) != 1:
        raise InputError(f"The folder holds the systems {some(systems)}. Choose one with --key.")
    return systems[matching[0]] if matching else []

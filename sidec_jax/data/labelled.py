"""AnnData and xarray objects, and their files, as tables. Both libraries are optional."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from sidec_jax.data import dates, transposed
from sidec_jax.data.columns import Roles, find_time
from sidec_jax.data.layout import Layout
from sidec_jax.data.names import RUN, TIME, TIME_WORD, label_text, words
from sidec_jax.host.errors import InputError, import_extra, some
from sidec_jax.host.limits import check_file

LIBRARIES = {".h5ad": "anndata", ".nc": "xarray", ".nc4": "xarray", ".cdf": "xarray"}
PSEUDOTIME = re.compile(r".*(pseudo ?time|latent time).*|dpt")


def is_labelled(data: Any) -> bool:
    return type(data).__module__.split(".")[0] in LIBRARIES.values()


def read_file(path: Path, layout: Layout) -> Roles:
    name = LIBRARIES[path.suffix.lower()]
    library = import_extra(name, "This format")
    if name == "anndata":
        return read(library.read_h5ad(path), layout)
    with library.open_dataset(path) as dataset:
        return read(dataset, layout)


def read(data: Any, layout: Layout) -> Roles:
    return _from_cells(data, layout) if hasattr(data, "obs_names") else _from_dimensions(data, layout)


def _from_cells(data: Any, layout: Layout) -> Roles:
    """Observations are frames, in order of a pseudotime or at the times of a column of ``obs``."""
    check_file(8.0 * data.n_obs * data.n_vars)
    if layout.key is not None and layout.key not in data.layers:
        raise InputError(f"There is no layer {layout.key!r}. There are {some(data.layers)}.")
    obs = data.obs.apply(
        lambda column: column.astype(object).infer_objects() if column.dtype == "category" else column
    )
    values = data.to_df(layout.key).rename(columns=label_text).drop(columns=list(layout.ignore)).astype(float)
    own = Layout(layout.time, layout.trajectory, date_format=layout.date_format)
    orders = [layout.time] if layout.time else [name for name in obs if PSEUDOTIME.fullmatch(words(name))]
    if len(orders) > 1:
        raise InputError(
            f"The columns {some(orders)} of obs could each order the cells. Choose one with --time."
        )
    if orders and orders[0] in obs and PSEUDOTIME.fullmatch(words(orders[0])):
        placed = obs[obs[orders[0]].abs() < float("inf")].sort_values(orders[0], kind="stable")
        run = placed.groupby(layout.trajectory).ngroup() if layout.trajectory else None
        problems = [f"{len(obs) - len(placed)} cells have no pseudotime, and were left out."] * (
            len(placed) < len(obs)
        )
        return Roles(
            None, run, None, values.loc[placed.index], [f"Cells are in order of {orders[0]!r}."], problems
        )
    time, clocks = find_time(obs, own)
    if time is None:
        raise InputError(f"Which of the columns {some(obs)} of obs is time? Name it with --time.")
    run = transposed.replicates(obs.drop(columns=[*clocks, *filter(None, [layout.time])]), time, layout)
    return Roles(time, run, None, values, [f"Time is {time.stamps.name!r}."], [])


def _from_dimensions(data: Any, layout: Layout) -> Roles:
    """Every dimension but time, trajectory and feature names the nodes. Failing any, the variables do."""
    dataset = data if hasattr(data, "data_vars") else data.to_dataset(name=data.name or "value")

    def dimension(stated: str | None, *patterns: re.Pattern[str]) -> str | None:
        if stated is not None and stated not in dataset.dims:
            raise InputError(f"There is no dimension {stated!r}. There are {some(dataset.dims)}.")
        named = (name for pattern in patterns for name in dataset.dims if pattern.fullmatch(words(name)))
        return stated or next(named, None)

    time, run = (
        dimension(layout.time, TIME, TIME_WORD),
        dimension(layout.trajectory, RUN, re.compile("member|realization")),
    )
    if time is None:
        raise InputError(f"Which of the dimensions {some(dataset.dims)} is time? Name it with --time.")
    timed = {
        name: each for name, each in dataset.data_vars.items() if time in each.dims and dates.is_numeric(each)
    }
    shapes = {frozenset(each.dims) for name, each in timed.items() if name not in layout.ignore}
    if (layout.key is None and len(shapes) != 1) or (layout.key is not None and layout.key not in timed):
        raise InputError(f"The series {some(timed)} do not share their dimensions. Choose one with --key.")
    dataset = dataset[[layout.key] if layout.key else [name for name in timed if name not in layout.ignore]]
    if (feature := dimension(None, re.compile("feature|component"))) and len(dataset) == 1:
        dataset = next(iter(dataset.values())).to_dataset(feature)
    check_file(8.0 * sum(each.size for each in dataset.values()))
    frame = dataset.reset_coords(drop=True).to_dataframe().rename(columns=label_text)
    keys = frame.index.to_frame(index=False)
    nodes = keys.drop(columns=[time, run], errors="ignore").map(label_text)
    return Roles(
        dates.read(keys[time], layout.date_format),
        keys.groupby(run).ngroup() if run in keys else None,
        None if nodes.columns.empty else pd.Series(map(" ".join, nodes.to_numpy())),
        frame.reset_index(drop=True).astype(float),
        [f"Time is {some([time])}."],
        [],
    )

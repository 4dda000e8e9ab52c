"""From a table's roles to trajectories: every row in its run, frame and node."""

import numpy as np
import pandas as pd

from sidec_jax.data import calendars, grid
from sidec_jax.data.codes import without_codes
from sidec_jax.data.columns import Roles
from sidec_jax.data.layout import Layout
from sidec_jax.data.levels import regrouped
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, some
from sidec_jax.host.limits import check_file


def arrange(roles: Roles, layout: Layout) -> Trajectories:
    notes, columns = list(roles.notes), roles.values.columns
    values, problems = without_codes(roles.values.to_numpy(), columns, layout.missing)
    problems = [*roles.problems, *problems]
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"Row {roles.values.index[row]}, column {columns[column]!r} is infinite. "
            "Leave the cell empty if the value is missing."
        )
    node, names = (np.zeros(len(values), int), columns) if roles.node is None else roles.node.factorize()
    run, time = _runs_and_times(roles, node, notes, problems)
    if (
        run.any()
        and roles.node is None
        and (fixed := _constant_within(values, run)).any()
        and not fixed.all()
    ):
        problems.append(f"Left out as constant within each trajectory: {some(names[fixed])}.")
        values, names = values[:, ~fixed], names[~fixed]

    steps, design = grid.steps_within(time, run, node), None
    if not steps.all():
        repeated = pd.DataFrame({"run": run, "node": node, "time": time}, roles.values.index).duplicated()
        raise InputError(
            f"Row {repeated.idxmax()} repeats the time of an earlier row. Remove it, or name the column that "
            "tells them apart with --trajectory or --node."
        )
    if grid.is_uneven_design(time):
        design, time = np.unique(time, return_inverse=True)
        problems.append(
            f"The {len(design)} times are unevenly spaced, with steps from {np.diff(design).min():.4g} to "
            f"{np.diff(design).max():.4g}. Each is a frame."
        )
    places = grid.on_grid(time, run, 1 if design is not None else grid.usual_step(steps))
    frames, merged = _filled_in(values, places, node)
    if gaps := len(frames) - np.count_nonzero(np.bincount(places.frames)):
        problems.append(f"{gaps} frames have no data; no lag is taken across them.")
    if merged:
        problems.append(
            f"Steps are irregular: {merged} rows were averaged with others, on a grid of {places.step:.4g}."
        )

    runs = np.split(frames.swapaxes(1, 2) if roles.node is None else frames, np.cumsum(places.lengths)[:-1])
    times = None
    if design is not None:
        known, first = np.unique(places.frames, return_index=True)
        sample = np.interp(np.arange(len(frames)), known, time[first]).round().astype(int)
        times = np.split(design[sample], np.cumsum(places.lengths)[:-1])
    timed = roles.time is not None and design is None and places.lengths.max() > 1
    data = Trajectories(
        runs,
        tuple(names),
        tuple(notes),
        tuple(problems),
        () if roles.node is None else tuple(columns),
        places.step if timed else None,
        in_seconds=roles.time is not None and roles.time.kind != "number",
        times=times,
    )
    return regrouped(data, roles.pairs)


def _runs_and_times(
    roles: Roles, node: np.ndarray, notes: list[str], problems: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    run = np.zeros(len(node), int) if roles.run is None else roles.run.to_numpy(int)
    if roles.time is None:
        rows = pd.DataFrame({"run": run, "node": node}).groupby(["run", "node"])
        if (rows.size().groupby("run").nunique() > 1).any():
            raise InputError("The nodes have different numbers of rows, and no time column aligns them.")
        notes.append("There is no time column: rows are taken as equal steps, oldest first.")
        return run, rows.cumcount().to_numpy(float)

    time = roles.time.stamps
    repeats = not grid.steps_within(time.to_numpy(float), run, node).all()
    if roles.time.kind == "date" and repeats:
        steady = time.groupby([run, node]).transform(calendars.without_clock_changes)
        if not steady.equals(time) and grid.steps_within(steady.to_numpy(float), run, node).all():
            time, repeats = steady, False
            notes.append("The times are local: the changes of the clock were undone.")
    if repeats and not (run.any() or node.any()):
        unused = roles.values.iloc[:, :0] if roles.unused is None else roles.unused
        if (spread := calendars.spread_packets(time, roles.values, unused)) is not None:
            time = spread
            problems.append("Rows share their time stamps, and were taken as equal steps in the order given.")
    if roles.run is None and (roles.node is None or repeats):
        name = roles.time.stamps.name
        run = (
            time.groupby(node)
            .transform(lambda each: grid.runs_from_restarts(each.rename(name)))
            .to_numpy(int)
        )
    if roles.time.kind == "date" and (working := calendars.in_working_days(time.to_numpy(float))) is not None:
        notes.append("The dates are working days: weekends and holidays are not gaps.")
        return run, working
    return run, time.to_numpy(float)


def _constant_within(values: np.ndarray, run: np.ndarray) -> np.ndarray:
    """The columns that differ between runs, and only between them."""
    by_run = pd.DataFrame(values).groupby(run)
    lowest, highest = by_run.min(), by_run.max()
    return (~(highest > lowest).any() & (highest.max() > lowest.min())).to_numpy()


def _filled_in(values: np.ndarray, places: grid.Grid, node: np.ndarray) -> tuple[np.ndarray, int]:
    """``(frame, node, column)`` with NaN where no row is, and how many rows were averaged into others."""
    shape = (places.lengths.sum(), node.max() + 1, values.shape[1])
    check_file(8 * np.prod(shape, dtype=float))
    cells, rows = places.frames * shape[1] + node, len(values)
    if rows == shape[0] * shape[1] and (np.diff(cells) == 1).all():
        return values.reshape(shape), 0
    if np.bincount(cells).max() > 1:
        means = pd.DataFrame(values).groupby(cells).mean()
        cells, values = means.index.to_numpy(), means.to_numpy()
    frames = np.full((shape[0] * shape[1], shape[2]), np.nan)
    frames[cells] = values
    return frames.reshape(shape), rows - len(values)

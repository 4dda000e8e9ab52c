"""Stamps that only seem irregular: working days, changes of the clock, and packets of samples."""

import numpy as np
import pandas as pd

from sidec_jax.data.dates import DAY

HOUR = 3600
# So many working days in a row may be holidays. A longer stretch is a gap.
LONGEST_HOLIDAY = 5
FEWEST_WEEKS = 3


def in_working_days(time: np.ndarray) -> np.ndarray | None:
    """Daily dates that always skip the same weekdays, with those days and the holidays closed up."""
    days, place = np.unique(np.round((time - time.min()) / DAY).astype(int), return_inverse=True)
    daily = len(days) == len(np.unique(time)) and np.abs(time - time.min() - DAY * days[place]).max() <= HOUR
    if not daily or days[-1] < 7 * FEWEST_WEEKS:
        return None
    counts = np.bincount(days % 7, minlength=7)
    works = counts > counts.max() / 10
    if not 4 <= works.sum() < 7:
        return None
    steps = np.diff(np.cumsum(works[np.arange(days[-1] + 1) % 7])[days])
    return DAY * np.r_[0, np.cumsum(np.where(steps > 1 + LONGEST_HOLIDAY, steps, 1))][place].astype(float)


def without_clock_changes(time: pd.Series) -> pd.Series:
    """Undo the jumps of an hour that local time makes on a Sunday night in spring and autumn."""
    steps = time.diff()
    if len(time) < 3 or not 0 < abs(usual := steps.median()) <= HOUR:
        return time
    jumps = (steps - usual)[np.isclose((steps - usual).abs(), HOUR, rtol=0, atol=abs(usual) / 4)]
    when = pd.to_datetime(time[jumps.index], unit="s").dt
    changes = jumps[(when.day_of_week == 6) & (when.hour <= 4) & when.month.isin([3, 4, 9, 10, 11])]
    return time - HOUR * np.sign(changes).reindex(time.index, fill_value=0).cumsum()


def spread_packets(time: pd.Series, values: pd.DataFrame, others: pd.DataFrame) -> pd.Series | None:
    """Equal steps for samples that share their packet's stamp. Only a long pause between packets is a gap.

    ``None`` unless the stamps are in order and often shared, by rows that differ, and no column labels them.
    """
    sizes = time.groupby(time, sort=False).size()
    if not time.is_monotonic_increasing or len(sizes) < 10 or (sizes > 1).mean() < 0.2:
        return None
    if pd.concat([time, values], axis=1).duplicated().mean() > 0.4:
        return None
    for _, column in [*values.items(), *others.items()]:
        if (
            1 < column.nunique() <= 2 * sizes.max()
            and not pd.concat([time, column], axis=1).duplicated().any()
        ):
            return None
    pauses = np.diff(sizes.index.to_numpy(float))
    usual = pauses <= 2.5 * np.median(pauses)
    step = pauses[usual].sum() / sizes.iloc[:-1][usual].sum()
    lost = np.where(usual, 0, np.maximum(0, np.round(pauses / step) - sizes.iloc[:-1]))
    return time.iloc[0] + step * (
        np.arange(len(time)) + pd.Series(np.repeat(np.r_[0, lost.cumsum()], sizes), time.index)
    )

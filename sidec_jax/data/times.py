"""Time stamps as numbers, and rows placed on a grid of equal steps."""

import re
import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from sidec_jax.errors import InputError

DATE_LIKE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*|\d{4}-\d\d|\d{1,2}:\d\d.*"
DATE_LIKE += r"|.*\d.*[a-z]{3}.*\d\d.*|[a-z]{3,9}\.? .*\d{4}.*"
CLOCK = r"\d+:\d\d(?::\d\d(?:\.\d+)?)?"
# A longer gap starts a new trajectory, so that one stray stamp cannot fill memory with empty frames.
LONGEST_GAP = 200


def to_seconds(column: pd.Series, date_format: str | None = None) -> pd.Series:
    """Dates, clock times or durations as seconds, with NaN for what is none of them."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if column.dtype.kind == "M":
        return _since_epoch(pd.to_datetime(column, utc=True))
    text = column.astype("string").fillna("").str.strip()
    if date_format is None and text.str.fullmatch(CLOCK).mean() > 0.5:
        return _clock_seconds(text)
    formats = [date_format] if date_format else ["ISO8601", *_likely_formats(text)]
    readings = [
        _since_epoch(pd.to_datetime(text, format=form, errors="coerce", utc=True)) for form in formats
    ]
    most = max(reading.count() for reading in readings)
    best, *rivals = (reading for reading in readings if reading.count() == most)
    for rival in rivals:
        if not np.allclose(best.diff(), rival.diff(), equal_nan=True):
            row = text.index[np.argmax(best.to_numpy() != rival.to_numpy())]
            raise InputError(
                f"Row {row}, column {column.name!r}: {text[row]!r} could have the day or the month first. "
                "Say which with --date-format, for example '%d/%m/%Y'."
            )
    return best


def _likely_formats(text: pd.Series) -> list[str]:
    formats = set()
    for example in text[text != ""].iloc[:: max(1, len(text) // 5)]:
        # The year comes first only in ISO order, and dots are written only with the day first.
        orders = [False] if re.match(r"\d{4}", example) else [True] if "." in example[:3] else [True, False]
        short_year = re.match(r"(\d{1,2}[-/.]\d{1,2}[-/.])(\d\d\b.*)", example)
        example = "20".join(short_year.groups()) if short_year else example
        with warnings.catch_warnings(action="ignore"):  # pandas warns when it overrules `dayfirst`
            guesses = filter(None, [guess_datetime_format(example, dayfirst=order) for order in orders])
        formats |= {guess.replace("%Y", "%y") if short_year else guess for guess in guesses}
    return sorted(formats)


def _since_epoch(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _clock_seconds(text: pd.Series) -> pd.Series:
    padded = text.mask(text.str.count(":") == 1, text + ":00")
    return pd.to_timedelta(padded.where(text.str.fullmatch(CLOCK)), errors="coerce").dt.total_seconds()


def runs_from_restarts(time: pd.Series) -> np.ndarray:
    """Number the runs of a table that has no run column: each starts where time starts over."""
    if time.is_unique:
        return np.zeros(len(time), int)
    forward = time.to_numpy() * (np.sign(np.median(np.diff(time))) or 1)
    starts = np.flatnonzero(np.r_[True, np.diff(forward) <= 0])
    for previous, start in pairwise(starts):
        if forward[start] >= (forward[previous] + forward[start - 1]) / 2:
            raise InputError(
                f"Row {time.index[start]}, column {time.name!r}: time repeats or steps back without starting "
                "over. Remove the repeat, or name the column that tells the rows apart with --trajectory or "
                "--node. If clocks changed, give the times in UTC."
            )
    return np.searchsorted(starts, np.arange(len(time)), side="right") - 1


def usual_step(steps: np.ndarray) -> float:
    """The sampling interval. The mean near the median keeps jitter and calendar months from drifting."""
    if not steps.size:
        return 1.0
    median = np.quantile(steps, 0.5, method="lower")
    return float(steps[np.abs(steps / median - 1) < 0.5].mean())


def grid_positions(time: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """For each time of one run: its piece between long gaps, and its nearest frame in that piece."""
    distinct = np.unique(time)
    origins = distinct[np.r_[True, np.diff(distinct) > LONGEST_GAP * step]]
    piece = np.searchsorted(origins, time, side="right") - 1
    return piece, np.floor((time - origins[piece]) / step + 0.5 + 1e-6).astype(int)

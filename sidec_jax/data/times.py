"""Which columns behave like time, and their stamps as numbers."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from sidec_jax.data.text import normalised
from sidec_jax.host.errors import InputError

DATE_LIKE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*|\d{4}-\d\d|\d{1,2}:\d\d.*"
DATE_LIKE += r"|.*\d.*[a-z]{3}.*\d\d.*|[a-z]{3,9}\.? .*\d{4}.*"
CLOCK = r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
DAY = 86_400
CALENDAR = ("year", "quarter", "month", "doy", "day", "hour", "hr", "minute", "second")
SECONDS_IN = {"doy": DAY, "day": DAY, "hour": 3600, "hr": 3600, "minute": 60, "second": 1}
# Dates written as whole numbers, by their number of digits.
COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiub"


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    return bool(
        normalised(column.iloc[:50]).str.fullmatch(DATE_LIKE).mean() > 0.5 and to_seconds(column).count()
    )


def restarts(time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where time fails to move on, after 0, and whether each of those goes back to near the beginning."""
    forward = time * ((np.sign(np.median(np.diff(time))) or 1) if len(time) > 1 else 1)
    starts = np.flatnonzero(np.r_[True, np.diff(forward) <= 0])
    return starts, forward[starts[1:]] < (forward[starts[:-1]] + forward[starts[1:] - 1]) / 2


def advances(column: pd.Series) -> bool:
    """Whether numbers move one way, except where they start over. Equal neighbours count once."""
    if not is_numeric(column):
        return False
    values = column.dropna().to_numpy(float)
    values = values[np.diff(values, prepend=np.nan) != 0]
    starts, sound = restarts(values)
    # Noise also falls back often, but not always to near where the first stretch began.
    alike = len(values) > 1 and np.ptp(values[starts]) < np.ptp(values) / 4
    return bool(
        len(values) >= 2 and sound.all() and alike and (len(starts) == 1 or len(values) >= 3 * len(starts))
    )


def counts_rows(column: pd.Series) -> bool:
    """Whether numbers advance in every row, nearly always by the same amount."""
    if not is_numeric(column) or column.isna().any():
        return False
    steps = np.diff(column.to_numpy(float))
    if not steps.size or not steps.all() or not advances(column):
        return False
    onward = steps[steps * np.median(steps) > 0]
    return bool(onward.size and np.mean(np.isclose(onward, np.median(onward), rtol=1e-4, atol=0)) > 0.75)


def is_repeated_grid(column: pd.Series) -> bool:
    """Whether a few values recur about equally often, as times do across nodes and runs."""
    counts = column.value_counts()
    return bool(len(counts) > 1 and counts.median() >= 2 and counts.max() <= 1.5 * counts.median())


def ticks(column: pd.Series) -> bool:
    """Whether a part of a date, such as the hour, mostly stays or moves by one, or recurs evenly."""
    return is_repeated_grid(column) or (
        is_numeric(column) and (column.astype(float).diff().abs().dropna() <= 1).mean() > 0.7
    )


def combine(columns: dict[str, pd.Series], date_format: str | None) -> pd.Series | None:
    """One time from all the columns that tell it, keyed by their names in lower-case words."""
    if not columns:
        return None
    parts = {name: column for name, column in columns.items() if name in CALENDAR and len(columns) > 1}
    stamps = [_stamps(column, date_format) for name, column in columns.items() if name not in parts]
    written = {column.name for column in columns.values() if not is_numeric(column)}
    clocks = {column.name for column in columns.values() if re.fullmatch(CLOCK, str(column.iloc[0]).lower())}
    dated = [time for time in stamps if time.name in written]
    clock = next((time for time in dated if time.name in clocks), None)
    date = max((time for time in dated if time is not clock), key=pd.Series.nunique, default=None)
    if date is None and "year" in parts:
        date = _calendar_date(parts)
    if date is None:
        return max([*stamps, *(_stamps(part, None) for part in parts.values())], key=pd.Series.nunique)
    if (date % DAY).nunique() > 2:  # it has the time of day already; two values are summer and winter time
        return date
    within = (
        [clock % DAY]
        if clock is not None
        else [_stamps(parts[name], None) * SECONDS_IN[name] for name in CALENDAR[5:] if name in parts]
    )
    # Beside a date, numbers that advance within each day are the finer time.
    finer = [
        time for time in stamps if time.nunique() > date.nunique() and advances(time) and time is not clock
    ]
    if finer and not within:
        return finer[0]
    return sum(within, date).rename(" + ".join(str(part.name) for part in [date, *within]))


def _calendar_date(parts: dict[str, pd.Series]) -> pd.Series:
    year = _stamps(parts["year"], None)
    month = 3 * parts["quarter"] - 2 if "quarter" in parts and "month" not in parts else parts.get("month", 1)
    if isinstance(month, pd.Series) and not is_numeric(month):
        month = pd.to_datetime(month.astype(str).str[:3], format="%b", errors="coerce").dt.month
    days = next((name for name in ("day", "doy") if name in parts), None)
    month = 1 if days == "doy" else month
    first = pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": 1}), errors="coerce")
    names = [str(parts[name].name) for name in ("year", "quarter", "month", days) if name in parts]
    date = _stamps(first.rename(" + ".join(names)), None)
    return date if days is None else (date + DAY * (_stamps(parts[days], None) - 1)).rename(date.name)


def _stamps(column: pd.Series, date_format: str | None) -> pd.Series:
    if not is_numeric(column):
        time = to_seconds(column, date_format)
    else:
        time = column.astype(float)
        if np.isfinite(time).all() and not (time % 1).any():
            digits = time.map("{:.0f}".format)
            compact = COMPACT.get(len(digits.iloc[0])) if digits.str.match("1[89]|2[01]").all() else None
            dates = to_seconds(digits, date_format or compact) if date_format or compact else time
            time = dates if date_format or dates.notna().all() else time
    if not np.isfinite(time).all():
        row = time.index[~np.isfinite(time)][0]
        raise InputError(
            f"Row {row}, column {column.name!r}: {str(column[row])!r} is not a time. "
            "Correct it, or describe the dates with --date-format."
        )
    return time.rename(column.name)


def to_seconds(column: pd.Series, date_format: str | None = None) -> pd.Series:
    """Dates, clock times or durations as seconds, with NaN for what is none of them."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if column.dtype.kind == "M":
        return _since_epoch(pd.to_datetime(column, utc=True))
    text = column.astype("string").fillna("").str.strip()
    if date_format is None and text.str.lower().str.fullmatch(CLOCK).mean() > 0.5:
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
        example = re.sub(r" 12(?=:.*[AaPp][Mm])", " 11", example)  # pandas cannot guess from 12 AM
        with warnings.catch_warnings(action="ignore"):  # pandas warns when it overrules `dayfirst`
            guesses = filter(None, [guess_datetime_format(example, dayfirst=order) for order in orders])
        formats |= {guess.replace("%Y", "%y") if short_year else guess for guess in guesses}
    return sorted(formats)


def _since_epoch(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _clock_seconds(text: pd.Series) -> pd.Series:
    fields = text.str.lower().str.extract(f"^{CLOCK}$").astype(object)
    hours, minutes, seconds = (pd.to_numeric(fields[place]).astype(float) for place in range(3))
    hours = hours.where(fields[3].isna(), hours % 12 + 12 * fields[3].isin(["pm"]))
    time = 3600 * hours + 60 * minutes + seconds.fillna(0)
    steps = time.diff().fillna(0)
    past_midnight = (DAY - steps.abs()).between(1, 10 * steps[steps != 0].abs().median()) & (
        steps.abs() > DAY / 2
    )
    return time - DAY * (np.sign(steps) * past_midnight).cumsum()

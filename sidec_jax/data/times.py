"""Which columns behave like time, and one time from all that tell it."""

import numpy as np
import pandas as pd

from sidec_jax.data import dates
from sidec_jax.data.dates import DAY, Time, is_numeric
from sidec_jax.data.names import words

# Rows by which most columns can be ruled out at once.
PREVIEW = 5000
CALENDAR = {name: name for name in ("year", "quarter", "month", "doy", "day", "hour", "minute", "second")}
CALENDAR |= dict.fromkeys(["yr", "yy", "yyyy", "jahr"], "year") | {"qtr": "quarter", "min": "minute"}
CALENDAR |= dict.fromkeys(["mo", "mon", "mnth", "mm", "monat"], "month") | {"sec": "second"}
CALENDAR |= dict.fromkeys(["dy", "dd", "da", "tag"], "day") | dict.fromkeys(["hr", "hh"], "hour")
SECONDS_IN = {"hour": 3600, "minute": 60, "second": 1}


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
    if len(column) > PREVIEW and not counts_rows(column.iloc[:PREVIEW]):
        return False
    steps = np.diff(column.to_numpy(float))
    if not steps.size or not steps.all() or not advances(column):
        return False
    onward = steps[steps * np.median(steps) > 0]
    return bool(onward.size and np.mean(np.isclose(onward, np.median(onward), rtol=1e-4, atol=0)) > 0.75)


def counts_steps(index: pd.Series) -> bool:
    """Like ``counts_rows``, but it may skip often."""
    if not is_numeric(index) or index.isna().any() or not advances(index):
        return False
    steps = index.astype(float).diff().abs().dropna().to_numpy()
    return counts_rows(index) or bool(steps.all() and unit_step(steps))


def unit_step(steps: np.ndarray) -> float | None:
    """The smallest step, if it is common and all others are whole multiples of it."""
    multiples = steps / steps.min()
    whole = multiples.round()
    common = np.sum(whole == 1) >= max(2, len(steps) / 4)
    return float(steps[whole == 1].mean()) if common and np.allclose(multiples, whole, 0, 1e-3) else None


def steps_evenly(column: pd.Series) -> bool:
    """Whether numbers, perhaps a clock's digits, mostly change by one amount, wherever they start over."""
    steps = dates.as_clock(Time(column.dropna().astype(float), "number")).stamps.diff().dropna()
    steps = steps[steps != 0]
    return bool(len(steps) > 8 and np.isclose(steps, steps.median()).mean() > 0.75)


def is_repeated_grid(column: pd.Series) -> bool:
    """Whether a few values recur about equally often, as times do across nodes and runs."""
    counts = column.value_counts()
    return bool(len(counts) > 1 and counts.median() >= 2 and counts.max() <= 1.5 * counts.median())


def ticks(column: pd.Series) -> bool:
    """Whether a part of a date, such as the hour, mostly stays or moves by one, or recurs evenly."""
    return is_repeated_grid(column) or (
        is_numeric(column) and (column.astype(float).diff().abs().dropna() <= 1).mean() > 0.7
    )


def calendar_parts(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns whose names are those of a date's parts. After MM, mm is the minute."""
    parts: dict[str, pd.Series] = {}
    for name in sorted(table, key=lambda name: CALENDAR.get(words(name)) != words(name)):
        if part := CALENDAR.get(words(name)):
            parts.setdefault("minute" if words(name) == "mm" and "month" in parts else part, table[name])
    # A short name may be a measurement's, as mm and min are, unless the part above it is there too.
    above = {"month": "year", "day": "month", "minute": "hour", "second": "minute"}
    return {
        part: column
        for part, column in parts.items()
        if words(column.name) == part or above.get(part, part) in parts
    }


def combine(columns: pd.DataFrame, date_format: str | None) -> Time | None:
    if columns.columns.empty:
        return None
    parts = calendar_parts(columns) if columns.shape[1] > 1 else {}
    whole = columns.drop(columns=[part.name for part in parts.values()])
    stamps = [dates.read(column, date_format) for _, column in whole.items()]
    date = max((time for time in stamps if time.kind == "date"), key=_fineness, default=None)
    if date is None and "year" in parts:
        date = _calendar_date(parts)
    if date is None:
        return max(
            [*stamps, *(dates.read(part) for part in parts.values() if is_numeric(part))], key=_fineness
        )
    if (date.stamps % DAY).nunique() > 2:  # it has the time of day already; two values are summer and winter
        return date

    others = [dates.as_clock(time) for time in stamps if time.kind != "date"]
    within = [time.stamps % DAY for time in others if time.kind == "clock"][:1] or [
        hours.stamps
        if (hours := dates.as_clock(dates.read(parts[name]))).kind == "clock"
        else hours.stamps * unit
        for name, unit in SECONDS_IN.items()
        if name in parts
    ]
    # Beside a date, numbers that advance within each day are the finer time.
    finer = [
        time for time in others if time.stamps.nunique() > date.stamps.nunique() and advances(time.stamps)
    ]
    if finer and not within:
        return finer[0]
    name = " + ".join(str(part.name) for part in [date.stamps, *within])
    return Time(sum(within, date.stamps).rename(name), "date")


def _fineness(time: Time) -> tuple[int, float]:
    return time.stamps.nunique(), round(dates.regularity(time.stamps), 1)


def _calendar_date(parts: dict[str, pd.Series]) -> Time:
    year = dates.read(parts["year"]).stamps
    year = dates.with_century(year) if year.max() < 100 else year
    days = next((name for name in ("day", "doy") if name in parts), None)
    month = parts.get("month", 1) if days != "doy" else 1
    if isinstance(month, pd.Series) and not is_numeric(month):
        month = pd.to_datetime(month.astype(str).str[:3], format="%b", errors="coerce").dt.month
    if "quarter" in parts and "month" not in parts:
        month = 3 * parts["quarter"].astype(str).str.extract(r"([1-4])(?:\.0)?$")[0].astype(float) - 2
    first = pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": 1}), errors="coerce")
    name = " + ".join(str(parts[name].name) for name in ("year", "quarter", "month", days) if name in parts)
    date = dates.read(first.rename(name)).stamps
    return Time(
        date if days is None else (date + DAY * (dates.read(parts[days]).stamps - 1)).rename(name), "date"
    )

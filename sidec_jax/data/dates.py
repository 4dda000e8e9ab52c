"""One column of dates, clock times or labels such as ``day 3``, as numbers."""

import re
import warnings
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from sidec_jax.data.names import TIME_WORD, words
from sidec_jax.host.errors import InputError

DAY = 86_400
# Spreadsheets number the days, and this is the first of 1970.
SPREADSHEET_1970 = 25_569
CENTURY = 36_525 * DAY
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_LIKE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|\d{1,2}:\d\d.*"
DATE_LIKE += rf"|(?=.*\d\d).*{MONTH}.*|\d{{4}}\W?[qmw]\d\d?|q[1-4]\W?\d{{4}}"
CLOCK = r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
# What pandas cannot guess. These apply once every separator is a space.
PERIODS = ("%b %Y", "%B %Y", "%Y %b", "%Y %B", "%m %Y", "%Y %m", "%YM%m", "%Y M%m", "%b%Y", "%b %y")
# Dates written as whole numbers, by their number of digits.
COMPACT = {6: "%Y%m", 7: "%Y%j", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
HOURS_IN = {"s": 1 / 3600, "m": 1 / 60, "h": 1.0, "d": 24.0, "w": 168.0}
_AMOUNT = r"(?P<amount>\d+(?:\.\d+)?)"
_UNIT = r"(?P<unit>s|sec|mins?|h|hrs?|hours?|hp[if]|d|days?|dp[if]|wks?|weeks?)"
LABELS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\d.]){_AMOUNT}[ _]?{_UNIT}(?![a-z])",
        rf"(?<![a-z])(t|tp|time|timepoint|d|day|wk|week|zt|ct|hour|yr|year|frame|step)[ _.=-]?{_AMOUNT}",
        rf"^(x(?=\d{{4}}$))?{_AMOUNT}(?![\da-z]|[-/.:]\d)",
    )
]


class Time(NamedTuple):
    """Dates and clock times are in seconds, and other numbers in their own unit."""

    stamps: pd.Series
    kind: Literal["date", "clock", "number"]

    @property
    def columns(self) -> list[str]:
        """The names of those that it was made from."""
        return str(self.stamps.name).split(" + ")


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiub"


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    if is_numeric(column):
        head = column.iloc[:50].astype(float)
        since_1970 = any(head.between(9e8 * unit, 2.5e9 * unit).all() for unit in (1, 1e3, 1e6, 1e9))
        return since_1970 or _compact_dates(head) is not None
    head = _text(column.iloc[:50])
    labelled = in_labels(head)
    if labelled["time"].notna().all() and not labelled["rest"].any() and head.str.contains("[A-Za-z]").any():
        # T1 and T2 may as well name sensors, which repeat.
        return column.nunique() > 1 and (column.is_unique or bool(TIME_WORD.fullmatch(words(column.name))))
    return bool(head.str.lower().str.fullmatch(DATE_LIKE).mean() > 0.5 and _written(column).stamps.count())


def mentions_dates(column: pd.Series) -> bool:
    pattern = rf"(?:^|\D)(?:1[89]|20)\d\d(?:\D|$)|\b{MONTH}\b|\d[-/:]\d+[-/:]\d"
    pattern += r"|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b"
    return bool(_text(column.iloc[:50]).str.lower().str.contains(pattern).mean() > 0.8)


def read(column: pd.Series, date_format: str | None = None) -> Time:
    time = _digits(column.astype(float), date_format) if is_numeric(column) else _written(column, date_format)
    if not np.isfinite(time.stamps).all():
        row = column.index[~np.isfinite(time.stamps)][0]
        raise InputError(
            f"Row {row}, column {column.name!r}: {str(column[row])!r} is not a time. Correct it, describe "
            "the times with --date-format, or leave the column out with --ignore."
        )
    return time._replace(stamps=time.stamps.rename(column.name))


def regularity(stamps: pd.Series) -> float:
    """The share of the steps between distinct stamps that are about the usual one."""
    steps = np.diff(np.unique(stamps))
    return float(np.mean(np.abs(steps / np.median(steps) - 1) < 0.15)) if steps.size else 0.0


def with_century(years: pd.Series) -> pd.Series:
    """Two-digit years, placed so that they span as few years as they can."""
    present = np.unique(years)
    earliest = present[np.diff(present, prepend=present[-1] - 100).argmax()]
    return years + 100 * (years < earliest) + (1900 if earliest > 30 else 2000)


def in_labels(labels: pd.Series) -> pd.DataFrame:
    """The ``time`` in labels such as ``WT_4h_rep2`` or ``day 3``, or NaN; and the ``rest`` of each."""

    def parts(label: str) -> tuple[float, float, str]:
        label = re.sub(r" \[.*\]", "", label)  # as in 1990 [YR1990]
        if (found := next(filter(None, (pattern.search(label) for pattern in LABELS)), None)) is None:
            return np.nan, np.nan, label
        unit = HOURS_IN.get(found.groupdict().get("unit", " ")[0].lower(), np.nan)
        return float(found["amount"]), unit, (label[: found.start()] + label[found.end() :]).strip(" _-.")

    table = pd.DataFrame(map(parts, labels), labels.index, ["time", "unit", "rest"])
    return table.assign(time=table["time"] * (table["unit"] / table["unit"].max()).fillna(1))


def as_clock(time: Time) -> Time:
    """Numbers such as 1345 or 134500 as the time of day, unless they are more regular as they stand."""
    if time.kind != "number" or (clock := _clock_digits(time.stamps)) is None:
        return time
    return Time(clock, "clock") if regularity(clock) >= regularity(time.stamps) else time


def _digits(numbers: pd.Series, date_format: str | None) -> Time:
    if not np.isfinite(numbers).all():
        return Time(numbers, "number")
    if date_format and not (numbers % 1).any():
        digits = (
            numbers.astype("int64").astype(str).str.zfill(len(pd.Timestamp(2000, 1, 1).strftime(date_format)))
        )
        if (stated := _written(digits, date_format)).stamps.notna().mean() > 0.5:
            return stated
    if (compact := _compact_dates(numbers)) is not None:
        return Time(compact, "date")
    if str(numbers.name).lower() in ("date", "datum") and numbers.between(10_000, 60_000).all():
        return Time(((numbers - SPREADSHEET_1970) * DAY).round(), "date")
    # Any other reading has to turn irregular numbers into regular steps.
    if (plain := regularity(numbers)) < 1:
        rivals = (
            [Time(_past_midnight(clock), "clock")] if (clock := _clock_digits(numbers)) is not None else []
        )
        if numbers.between(101, 991231).all() and not (numbers % 1).any():
            rivals.append(Time(_parsed(numbers.astype("int64").astype(str).str.zfill(6), "%y%m%d"), "date"))
        for rival in rivals:
            if rival.stamps.notna().all() and regularity(rival.stamps) > max(plain, 0.7):
                return rival
    return Time(numbers, "number")


def _compact_dates(numbers: pd.Series) -> pd.Series | None:
    length = len(f"{numbers.max():.0f}")
    years = numbers // 10.0 ** (length - 4)
    if length not in COMPACT or not years.between(1700, 2199).all() or (numbers % 1).any():
        return None
    stamps = _parsed(numbers.astype("int64").astype(str), COMPACT[length])
    return stamps if stamps.notna().all() else None


def _clock_digits(numbers: pd.Series) -> pd.Series | None:
    padded = numbers * (100 if numbers.max() <= 2400 else 1)
    hours, minutes, seconds = padded // 10_000, padded // 100 % 100, padded % 100
    valid = numbers.min() >= 0 and 1 <= hours.max() <= 24 and minutes.max() < 60 and seconds.max() < 60
    return 3600 * hours + 60 * minutes + seconds if valid else None


def _written(column: pd.Series, date_format: str | None = None) -> Time:
    """NaN for what is no time."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "m":
        return Time(column.dt.total_seconds(), "clock")
    if column.dtype.kind == "M":
        return Time(_since_epoch(pd.to_datetime(column, utc=True)), "date")
    text = _text(column)
    clock = text.iloc[:50].str.lower().str.fullmatch(CLOCK).mean() > 0.5
    if clock and not (date_format and _parsed(text.iloc[:50], date_format).count()):
        return Time(_clock_seconds(text), "clock")
    if date_format:
        return Time(_parsed(text, date_format), "clock" if clock else "date")
    if not text.iloc[:50].str.lower().str.fullmatch(DATE_LIKE).any():
        labelled = in_labels(distinct := text.drop_duplicates())
        if labelled["time"].count() and labelled["rest"].nunique() == 1:
            return Time(text.map(labelled["time"].set_axis(distinct)).astype(float), "number")
    if (iso := _parsed(text, "ISO8601")).notna().all():
        return Time(iso, "date")
    readings = [iso, *(_parsed(text, form) for form in _likely_formats(text))]
    most = max(reading.count() for reading in readings)
    if most < len(text) and (periods := _periods(text)).count() > most:
        return Time(periods, "date")
    best, *rivals = (reading for reading in readings if reading.count() == most)
    for rival in rivals:
        if not np.allclose(best.diff(), rival.diff(), equal_nan=True):
            row = text.index[np.argmax(best.to_numpy() != rival.to_numpy())]
            raise InputError(
                f"Row {row}, column {column.name!r}: {text[row]!r} could have the day or the month first. "
                "Say which with --date-format, for example '%d/%m/%Y'."
            )
    return Time(best, "date")


def _periods(text: pd.Series) -> pd.Series:
    """Months, quarters and weeks."""
    text = text.str.upper().str.replace(r"[-/.:_' ]+", " ", regex=True)
    quarters = text.str.replace(r"^(Q\d) ?(\d{4})$", r"\2\1", regex=True).str.extract(r"^(\d{4}) ?Q([1-4])$")
    months = (
        quarters[0] + " " + quarters[1].map({"1": "01", "2": "04", "3": "07", "4": "10"}).astype("string")
    )
    weeks = _parsed(text.str.replace(" ", "") + " 1", "%GW%V %u")
    readings = [weeks, *(_parsed(months.fillna(text), form) for form in PERIODS)]
    # Jan 05, Jan 06 are days and not years.
    readings[-1] = readings[-1] if readings[-1].drop_duplicates().diff().abs().median() < 100 * DAY else weeks
    return max(readings, key=pd.Series.count)


def _text(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").str.strip()


def _parsed(text: pd.Series, form: str) -> pd.Series:
    stamps = pd.to_datetime(text, format=form, errors="coerce", utc=True)
    if "%y" not in form or not stamps.count():
        return _since_epoch(stamps)
    return (
        _since_epoch(stamps) + CENTURY * (with_century(stamps.dt.year.dropna() % 100) - stamps.dt.year) / 100
    )


def _likely_formats(text: pd.Series) -> list[str]:
    formats = set()
    for example in text[text != ""].iloc[:: max(1, len(text) // 5)]:
        # The year comes first only in ISO order, and dots are written only with the day first.
        orders = [False] if re.match(r"\d{4}", example) else [True] if "." in example[:3] else [True, False]
        short_year = re.match(r"(\d{1,2}[-/. ](?:\d{1,2}|[A-Za-z]{3,})[-/. ])(\d\d\b.*)", example)
        example = "20".join(short_year.groups()) if short_year else example
        example = re.sub(r" 12(?=:.*[AaPp][Mm])", " 11", example)  # pandas cannot guess from 12 AM
        with warnings.catch_warnings(action="ignore"):  # pandas warns when it overrules `dayfirst`
            guesses = filter(None, [guess_datetime_format(example, dayfirst=order) for order in orders])
        dated = [guess for guess in guesses if "%Y" in guess]
        formats |= {guess.replace("%Y", "%y") if short_year else guess for guess in dated}
    return sorted(formats)


def _since_epoch(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _clock_seconds(text: pd.Series) -> pd.Series:
    fields = text.str.lower().str.extract(f"^{CLOCK}$").astype(object)
    hours, minutes, seconds = (pd.to_numeric(fields[place]).astype(float) for place in range(3))
    hours = hours.where(fields[3].isna(), hours % 12 + 12 * fields[3].isin(["pm"]))
    time = 3600 * hours + 60 * minutes + seconds.fillna(0)
    return _past_midnight(time)


def _past_midnight(time: pd.Series) -> pd.Series:
    steps = time.diff().fillna(0)
    past_midnight = (DAY - steps.abs()).between(1, 10 * steps[steps != 0].abs().median()) & (
        steps.abs() > DAY / 2
    )
    return time - DAY * (np.sign(steps) * past_midnight).cumsum()

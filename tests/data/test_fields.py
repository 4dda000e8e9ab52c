"""The forms in which each field keeps its data. Each must give the values that a clean table gives."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from sidec_jax import InputError, infer, load

ROWS = 120
VALUES = np.random.default_rng(0).normal(50, 3, (ROWS, 3)).round(2)
FRAME = pd.DataFrame(VALUES, columns=list("abc"))
DAYS = pd.date_range("2020-01-01", periods=ROWS)
MONTHS = pd.date_range("1963-01-01", periods=ROWS, freq="MS")
QUARTERS = pd.period_range("1990", periods=ROWS, freq="Q")
MINUTES = pd.date_range("2020-01-01 17:00", periods=ROWS, freq="5min")
WORKING = pd.bdate_range("2020-01-01", periods=ROWS + 3).delete([7, 40, 41])
AUTUMN = pd.date_range("2023-10-28 12:00", periods=ROWS, freq="15min", tz="Europe/Berlin").tz_localize(None)


def timed(**columns):
    return pd.DataFrame({name: np.asarray(column) for name, column in columns.items()}).join(FRAME)


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


CLEAN = csv(timed(date=DAYS))
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(tmp_path / name, **options)

    return read


def check(data, values=VALUES, names=("a", "b", "c")):
    assert data.names == names
    np.testing.assert_array_equal(data.values[..., 0], values if values.ndim == 3 else [values])


TIMES = {
    **{form: timed(when=MONTHS.strftime(form)) for form in ["%b %Y", "%B %Y", "%Y %b", "%b-%y", "%m/%Y"]},
    **{form: timed(when=MONTHS.strftime(form)) for form in ["%YM%m", "%Y-%m", "%d-%b-%y"]},
    **{form: timed(when=QUARTERS.strftime(form)) for form in ["%YQ%q", "Q%q %Y", "%Y-Q%q"]},
    "weeks": timed(week=pd.date_range("2019-01-07", periods=ROWS, freq="7D").strftime("%G-W%V")),
    "yr and mo": timed(yr=MONTHS.year, mo=MONTHS.month),
    "two-digit yr": timed(YY=(MONTHS.year + 32) % 100, MM=MONTHS.month),
    "month names": timed(Year=MONTHS.year, Month=MONTHS.strftime("%b")),
    "year and quarter": timed(year=QUARTERS.year, quarter=QUARTERS.strftime("Q%q")),
    "buoy": timed(YY=MINUTES.year, MM=MINUTES.month, DD=MINUTES.day, hh=MINUTES.hour, mm=MINUTES.minute),
    "unnamed YYYYMM": timed(**{"": MONTHS.strftime("%Y%m")}),
    "YYMMDD": timed(date=DAYS.strftime("%y%m%d")),
    "HHMM": timed(time=MINUTES.strftime("%H%M")),
    "date and HHMM": timed(date=MINUTES.strftime("%Y%m%d"), time=MINUTES.strftime("%H%M")),
    "date and HHMMSS": timed(date=MINUTES.date, time=MINUTES.strftime("%H%M%S")),
    "working days": timed(date=WORKING),
    "working days in digits": timed(**{"": WORKING.strftime("%Y%m%d")}),
    "spreadsheet days": timed(date=(WORKING - pd.Timestamp("1899-12-30")).days),
    "autumn": timed(time=AUTUMN),
    "labels": timed(sample=[f"day {day}" for day in range(ROWS)]),
}


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("form", TIMES)
def test_a_regular_calendar_is_a_regular_series(read, form, order):
    check(data := read(csv(TIMES[form][::order])))
    assert not data.problems


AROUND = {
    "footer": CLEAN + "\nSource: a survey, of 2020\nAll rights reserved\n",
    "footer at once": CLEAN + "Source: a survey\n",
    "second table": CLEAN + "\nYearly sums\n" + HEADER + "\n2020-12-31,1,2,3\n",
    "total": CLEAN + "Total,1,2,3\nMean,4,5,6\n",
    "total without time": FRAME.rename(str).T.assign(Total=FRAME.sum()).T.to_csv(),
    "unlabelled sums": csv(pd.concat([FRAME, FRAME.sum().to_frame().T])),
    "joined files": csv(timed(date=DAYS)[:50]) + csv(timed(date=DAYS)[50:]),
    "widths": f"{HEADER}\n10d,5n,5n,5n\n{BODY}",
    "a logger's rows": f"{HEADER}\nTS,degC,degC,degC\n,Avg,Avg,Smp\n{BODY}",
    "long and short names": f"{HEADER}\nDate,first,second,third\n{BODY}",
    "one ticker": f"Price,a,b,c\nTicker,X,X,X\nDate,,,\n{BODY}",
    "tickers": f"Price,Close,Close,Close\nTicker,a,b,c\nDate,,,\n{BODY}",
    "packets": csv(timed(time=np.arange(ROWS) // 4 * 16)),
    "quotes after spaces": re.sub(r",([^,\n]+)", r', "\1"', CLEAN),
}


@pytest.mark.parametrize("form", AROUND)
def test_what_surrounds_the_values_is_not_data(read, form):
    check(read(AROUND[form]))


# What is ambiguous, and each option that the error recommends.
ASKED = {
    "an index that counts down": (FRAME[::-1].to_csv(index_label="index"), {"time": "index"}),
    "an index left from a sort": (FRAME.set_axis(range(ROWS, 0, -1)).to_csv(), {"ignore": "Unnamed: 0"}),
    "odd dates": (
        csv(timed(when=DAYS.strftime("%j of %Y"))[::-1]),
        {"time": "when", "date_format": "%j of %Y"},
    ),
    "odd dates in order": (csv(timed(when=DAYS.strftime("%j of %Y"))), {"ignore": "when"}),
    "odd times": (csv(timed(date=MONTHS.strftime("%j of %Y"))[::-1]), {"date_format": "%j of %Y"}),
    "no times": (csv(timed(date=["soon"] * ROWS)), {"ignore": "date"}),
    "day or month": (csv(timed(date=MONTHS.strftime("%d-%m-%y"))), {"date_format": "%d-%m-%y"}),
    "rows are genes": (FRAME.rename("GSM{}x".format).T.to_csv(), {"axes": "node,time"}),
    "rows have names": (FRAME.rename("r{}x".format).to_csv(), {"axes": "time,node"}),
    "two headers": (csv(FRAME).replace("\n", "\nu,v,w\n", 1), {"header_row": 1}),
    "decimal mark": (csv(FRAME, sep=";", float_format="%.3f", decimal=","), {"decimal": ","}),
    "stray word": (csv(FRAME.assign(d=["1"] * (ROWS - 1) + ["x"])[["d", *"abc"]]), {"ignore": "d"}),
    "time steps back": (csv(timed(time=np.r_[:100, 98:118])), {"ignore": "time"}),
    "unknown node column": (
        csv(timed(date=DAYS).melt("date", var_name="country").sort_values(["date", "country"])),
        {"node": "country"},
    ),
    "two node columns": (csv(timed(date=DAYS).melt("date").eval("site = variable")), {"node": "site"}),
}


@pytest.mark.parametrize("case", ASKED)
def test_the_option_that_an_error_recommends_works(read, case):
    content, options = ASKED[case]
    with pytest.raises(InputError) as error:
        read(content)
    assert all(f"--{name.replace('_', '-')}" in str(error.value) for name in options)
    check(read(content, **options))


def test_a_note_within_the_data_loses_nothing(read):
    with pytest.raises(InputError, match="Row 53"):
        read(csv(timed(date=DAYS)[:50]) + "\nrestarted\n" + csv(timed(date=DAYS)[50:], header=False))


@pytest.mark.parametrize("code", [-9999, -999, -99.9, 9999])
def test_codes_are_missing_values(read, code):
    holes = np.random.default_rng(1).random(VALUES.shape) < 0.2
    coded, expected = np.where(holes, code, VALUES), np.where(holes, np.nan, VALUES)
    check(read(content := csv(pd.DataFrame(coded, columns=list("abc")))), expected)
    check(load(coded), expected, ("0", "1", "2"))
    check(read(content, missing=[]), coded)
    check(read(content.replace(f"{code:.1f}", "-1"), missing=-1), expected)


def test_a_code_among_the_measurements_is_one_of_them():
    values = np.random.default_rng(0).integers(900, 1000, (2000, 2)) * [1, -1]
    assert values.max() == 999 and not np.isnan(load(values).values).any()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "shift_jis"])
def test_names_survive_their_encoding(read, encoding):
    content = CLEAN.replace(",c\n", ",IL-1β\n").encode(encoding)
    check(read(content, encoding=None if "utf" in encoding else encoding), names=("a", "b", "IL-1β"))


@pytest.mark.parametrize("name", ["uptime", "cpu_time", "updates"])
def test_a_rising_measurement_is_a_node(read, name):
    assert (
        read(csv(timed(date=DAYS, **{name: VALUES[::-1, 0].cumsum() - 40 * np.arange(ROWS)}))).names[0]
        == name
    )


def test_an_index_that_skips_marks_gaps(read):
    kept = np.r_[True, np.random.default_rng(0).random(ROWS - 2) < 0.45, True]
    check(read(FRAME[kept].to_csv()), np.where(kept[:, None], VALUES, np.nan))


@pytest.mark.parametrize("hours", [[0, 0.25, 0.5, 1, 2, 4, 8, 24, 48, 72], [0, 1, 2, 3, 4, 5, 6, 12, 24, 48]])
def test_an_uneven_design_keeps_every_sample(hours):
    data = load(timed(replicate=np.repeat(range(12), 10), hour=np.tile(hours, 12)))
    check(data, VALUES.reshape(12, 10, 3))
    np.testing.assert_array_equal(data.times, [hours] * 12)


@pytest.mark.parametrize(
    "labels",
    [range(1900, 2020), [f"{year} [YR{year}]" for year in range(1900, 2020)], DAYS.strftime("%-m/%-d/%y")],
    ids=["years", "World Bank", "dates"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_row_per_series(read, labels, order):
    across = (
        FRAME.set_axis(labels)[::order]
        .T.rename_axis("Country")
        .assign(Unit="kg")
        .set_index("Unit", append=True)
    )
    check(read(across.to_csv()))
    check(load(across))


@pytest.mark.parametrize("form", ["{t}h_rep{r}", "R{r}_T{t}", "WT{r}.day{t}", "{t}"])
def test_replicates_in_the_columns_names(read, form):
    names = [form.format(t=2 * t, r=r) for r in range(4) for t in range(30)]
    check(read(FRAME.set_axis(names).T.to_csv(index_label="gene")), VALUES.reshape(4, 30, 3))


def test_replicates_in_a_sample_sheet(read, tmp_path):
    names = [f"GSM{number}x" for number in range(ROWS)]
    sheet = pd.DataFrame(
        {"sample": names, "mouse": np.repeat(list("pqrs"), 30), "hours": np.tile(range(30), 4)}
    )
    sheet.sample(frac=1, random_state=0).rename(columns={"hours": "time"}).to_csv(
        tmp_path / "s.csv", index=False
    )
    content = FRAME.set_axis(names).sample(frac=1, random_state=1).T.to_csv(index_label="gene")
    with pytest.raises(InputError, match="--samples"):
        read(content)
    check(read(content, samples=tmp_path / "s.csv"), VALUES.reshape(4, 30, 3))


@pytest.mark.parametrize("levels", [["bodyparts", "coords"], ["coords", "bodyparts"]])
def test_levels_of_a_header_are_nodes_and_features(read, levels):
    values = np.stack([VALUES, -VALUES], axis=-1)
    columns = pd.MultiIndex.from_product([list("abc"), list("xy")], names=["bodyparts", "coords"])
    frame = pd.DataFrame(values.reshape(ROWS, 6), columns=columns).reorder_levels(levels, axis=1)
    for data in load(frame), read(frame.to_csv()), read(frame.set_axis(DAYS.rename("Date")).to_csv()):
        assert (data.names, data.feature_names) == (("a", "b", "c"), ("x", "y"))
        np.testing.assert_array_equal(data.values, [values])


@pytest.mark.parametrize("column", ["{}", "value"])
def test_a_file_per_series(tmp_path, column):
    for place, name in enumerate("abc"):
        timed(date=DAYS)[["date", name]].rename(columns={name: column.format(name)})[place:].to_csv(
            tmp_path / f"{name}.csv.gz", index=False
        )
    check(load(tmp_path), np.where(np.arange(ROWS)[:, None] < np.arange(3), np.nan, VALUES))


def test_a_file_per_node_with_features(tmp_path):
    for name in "pq":
        timed(date=DAYS).to_csv(tmp_path / f"{name}.csv", index=False)
    assert load(tmp_path).shape == (2, ROWS, 3, 1) and load(tmp_path, node="file").shape == (1, ROWS, 2, 3)


def save_netcdf(frame, path):
    frame.set_index("date").rename_axis(index="time", columns="station").stack().to_xarray().T.to_netcdf(path)


WRITERS = {
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    **{
        f"a.csv.{packed}": lambda frame, path: frame.to_csv(path, index=False)
        for packed in ("gz", "zip", "xz")
    },
    "a.feather": pd.DataFrame.to_feather,
    "parts": lambda frame, path: frame.assign(month=DAYS.month).to_parquet(path, partition_cols=["month"]),
    "a.nc": save_netcdf,
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(tmp_path, name):
    WRITERS[name](timed(date=DAYS), tmp_path / name)
    check(load(tmp_path / name))


def test_a_workbook_of_several_tables_asks_which(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"notes": ["None."]}).to_excel(book, sheet_name="About", index=False)
        for name, sign in ("raw", -1), ("clean", 1):
            (sign * FRAME).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(InputError, match="--key"):
        load(tmp_path / "a.xlsx")
    check(load(tmp_path / "a.xlsx", key="clean"))


def test_anndata(tmp_path):
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(
        FRAME.rename("cell{}".format),
        pd.DataFrame({"dpt_pseudotime": np.arange(ROWS) ** 2.0}).rename("cell{}".format),
    )
    cells[::-1].copy().write_h5ad(tmp_path / "a.h5ad")
    check(load(tmp_path / "a.h5ad"))
    cells.obs = cells.obs.assign(day=np.tile(range(30), 4), donor=np.repeat(list("pqrs"), 30)).iloc[:, 1:]
    check(load(cells), VALUES.reshape(4, 30, 3))


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_matlab_cells_and_structs(tmp_path, version):
    from hdf5storage import savemat as save_hdf5

    runs, labels = VALUES.reshape(4, 30, 3), np.array(list("abc"), object)
    content = {
        "steady": VALUES[:5],
        "study": {"trial": np.fromiter(runs.swapaxes(1, 2), object), "label": labels},
    }
    (savemat if version == "5" else save_hdf5)(str(tmp_path / "a.mat"), content)
    with pytest.raises(InputError, match=r"'study\.trial'.*--key"):
        load(tmp_path / "a.mat")
    check(load(tmp_path / "a.mat", key="study.trial"), runs)


@pytest.mark.parametrize("features", [1, 4])
def test_a_loaded_run_is_read_back_as_it_is(rng, features):
    data = load(rng.normal(size=(2, 30, 5, features)))
    for run in data.runs[0], 2 * data.runs[1][5:]:
        np.testing.assert_array_equal(load(run).values, [run])
    assert load(np.stack([run[..., 0] for run in data.runs])).shape == (2, 30, 5, 1)


def test_sources_from_a_file_may_include_unmeasured_ones(tmp_path, chain):
    (tmp_path / "tfs.txt").write_text("TF\nb\nabsent one\n")
    graph = infer(pd.DataFrame(chain, columns=list("abc")), "lagged-pcor", sources=tmp_path / "tfs.txt")
    assert graph.selected.any(axis=1).tolist() == [False, True, False] and "'absent one'" in graph.problems[0]


def test_the_collected_cases(public_data):
    folder = Path(public_data).parent / "cases" / "files"
    if not folder.is_dir():
        pytest.skip("the cases are not beside the public data")
    answers = {"cell_runs.mat": {"key": "TS_data"}, "index_counts_down.csv": {"time": "index"}}
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        data = load(folder / name, **expected.get("options", answers.get(name, {})))
        assert (list(data.names), len(data.runs)) == (expected["names"], expected["runs"]), name
        assert data.frames == expected.get("frames", data.frames), name
        assert ("frames have no data" in "".join(data.problems)) == (
            name in ("skipping_index.csv", "short_panel.csv")
        ), name


@pytest.mark.parametrize("column", ["sensor", "probe"])
def test_labels_that_look_like_times_may_name_nodes(column):
    long = timed(date=DAYS).set_axis(["date", "T1", "T2", "T3"], axis=1).melt("date", var_name=column)
    check(load(long, node=None if column == "sensor" else column), names=("T1", "T2", "T3"))
    assert "'probe'" not in " ".join(load(long).notes)


def test_files_with_the_same_columns_are_runs(tmp_path):
    for name in "pq":
        timed(time=np.arange(ROWS)).to_csv(tmp_path / f"{name}.csv", index=False)
    check(load(tmp_path), np.stack([VALUES] * 2))


def test_millimetres_of_rain_are_no_month_or_minute():
    rain = 1 * (np.arange(ROWS) % 11 == 0)
    for frame in (
        timed(date=DAYS, mm=rain, min=1 - rain),
        timed(year=2020, month=DAYS.month, day=DAYS.day, mm=rain),
    ):
        assert load(frame).names[0] == "mm" and load(frame).shape[:3] == (
            1,
            ROWS,
            3 + len({"mm", "min"} & set(frame)),
        )

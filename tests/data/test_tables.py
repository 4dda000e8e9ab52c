import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidec_jax import InputError, load

VALUES = np.array([[1.5, -20.25], [2.5, np.nan], [0.125, 1234.5], [4.0, 3.5], [-1.0, 7.75], [6.5, 0.5]])
NAMES = ("Zürich", "b c")
DAYS = pd.date_range("2024-02-27", periods=6)
HOURS = pd.date_range("2024-01-20 21:00", periods=6, freq="h")
FRAME = pd.DataFrame(VALUES, columns=NAMES)
CLEAN = FRAME.assign(date=DAYS)[["date", *NAMES]].to_csv(index=False)
HEADER, *BODY = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, **options)

    return read


def dated(form):
    return FRAME.assign(when=DAYS.strftime(form)).to_csv(index=False)


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "Windows": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accents": CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}"),
    "title": "Gauges, as of May\n\n" + CLEAN,
    "padded title": "Gauges,,\n,,\n" + CLEAN,
    "units row": "\n".join([HEADER, ",[m],[m]", *BODY]),
    "blank rows": CLEAN.replace("\n", "\n\n").replace("2024-03-01", ",,\n2024-03-01"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "NA": CLEAN.replace("2.5,", "2.5,N/A"),
    "minus sign": CLEAN.replace(",-", ",\N{MINUS SIGN}"),
    "newest first": "\n".join([HEADER, *BODY[::-1]]),
    "shuffled": "\n".join([HEADER, *BODY[3:], *BODY[:3]]),
    "no time": FRAME.to_csv(index=False),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.to_csv(index_label=False),
    "id and a counter": FRAME.assign(id=[7, 3, 9, 1, 4, 2], tally=np.arange(6) * 5)
    .to_csv(index=False)
    .replace("id", "ID"),
    "remarks": FRAME.assign(quality="raw").to_csv(index=False),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "dotted": dated("%d.%m.%Y"),
    "month names": dated("%d %b %Y"),
    "digits": FRAME.assign(date=DAYS.strftime("%Y%m%d")).to_csv(index=False),
    "calendar columns": FRAME.assign(year=DAYS.year, month=DAYS.month, day=DAYS.day).to_csv(index=False),
    "date and clock": FRAME.assign(
        date=["2024-01-01"] * 2 + ["2024-01-02"] * 4,
        time=["22:00", "23:00", "00:00", "01:00", "02:00", "03:00"],
    ).to_csv(index=False),
    "row ids, newest first": FRAME.assign(date=DAYS)[::-1].assign(id=range(6)).to_csv(index=False),
    "rounded time, newest first": FRAME.assign(ElapsedTime=(np.arange(6) / 30).round(3))[::-1].to_csv(
        index=False
    ),
    "a date and its parts": FRAME.assign(date=DAYS, year=2024, month=DAYS.month).to_csv(index=False),
    "day of the year": FRAME.assign(year=2024, doy=DAYS.day_of_year).to_csv(index=False),
    "quarters": FRAME.assign(year=[2020] * 4 + [2021] * 2, quarter=[1, 2, 3, 4, 1, 2]).to_csv(index=False),
    "compact months": FRAME.assign(date=[202310, 202311, 202312, 202401, 202402, 202403]).to_csv(index=False),
    "a date and an hour": FRAME.assign(date=HOURS.date, hour=HOURS.hour).to_csv(index=False),
    "a stamp and its clock": FRAME.assign(datetime=HOURS, time=HOURS.strftime("%H:%M")).to_csv(index=False),
    "past midnight": FRAME.assign(time=HOURS.strftime("%I:%M %p")).to_csv(index=False),
    "twelve-hour stamps": FRAME.assign(when=HOURS.strftime("%m/%d/%Y %I:%M %p")).to_csv(index=False),
    "dashes for units": "\n".join([HEADER, ",-,-", *BODY]),
    "bare units": "\n".join([HEADER, "s,mV,m3/s", *BODY]),
    "months": FRAME.assign(date=pd.date_range("2024-01", periods=6, freq="MS")).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_as_people_save_it(read, form):
    data = read(SAME_TABLE[form])
    assert data.names == NAMES
    np.testing.assert_array_equal(data.values[..., 0], [VALUES])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.125", "0.1x5"), r"table.csv: Row 4, column 'Zürich': '0.1x5' is not a number"),
        (CLEAN.replace("0.125", "inf"), "Row 4, column 'Zürich' is infinite"),
        (CLEAN.replace("0.125,", ""), "Row 4 has 2 cells"),
        (CLEAN.replace("0.125", "0,125"), "Row 4 has 4 cells"),
        (CLEAN.replace("2024-02-29", "soon"), "Row 4, column 'date': 'soon' is not a time"),
        (CLEAN + BODY[-1], "Row 8, column 'date': time repeats"),
        (CLEAN.replace("b c", "Zürich"), "More than one column is named 'Zürich'"),
        ("a;b\n1.234;5\n2.500;6\n", "Row 2, column 'a': '1.234' may hold a decimal mark"),
        ("a,b\n1.5,5%\n2.5,6%\n", "Row 2, column 'b': '5%' is not a number"),
        ("date,a,b\n01/02/2024,1,2\n01/03/2024,3,1\n", "day or the month first"),
        ("a,b\n1,2\n,\n3,1\n", "Row 3 has only empty cells"),
        ("5,9\n7,3\n2,8\n", "could be names or data"),
        ("", "empty"),
        ("a,b\n", "no rows"),
        (b"PK\x03\x04\x00\x00\x08\x00", "not a text table"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    assert read("a;b\n1.234;5\n2.500;6\n", decimal=",").runs[0][0, 0] == 1234
    assert read("date,a,b\n01/02/2024,1,2\n01/03/2024,3,1\n", date_format="%m/%d/%Y").step == 86_400
    assert read("5,9\n7,3\n2,8\n", header_row=1).names == ("5", "9")
    assert read("5,9\n7,3\n2,8\n", header_row=0).frames == 3
    assert read("u,a,b,c\n2,1,2,x1\n1,3,1,4\n", time="u", ignore=["c"]).runs[0].ravel().tolist() == [
        3,
        1,
        1,
        2,
    ]


def test_a_missing_time_stamp_is_a_gap_and_not_a_shift(read):
    expected = VALUES.copy()
    expected[2] = np.nan
    np.testing.assert_array_equal(read("\n".join([HEADER, *BODY[:2], *BODY[3:]])).values[0, ..., 0], expected)


def test_time_that_starts_over_starts_a_run(read):
    data = read('"Time"\t"G1"\t"G2"\n\n0\t1\t2\n50\t3\t4\n100\t2\t2\n\n0\t5\t6\n50\t7\t8\n')
    assert [run[..., 0].tolist() for run in data.runs] == [[[1, 2], [3, 4], [2, 2]], [[5, 6], [7, 8]]]


def test_measurements_with_names_like_time_stay_nodes(rng):
    frame = pd.DataFrame(rng.normal(size=(30, 4)), columns=["T", "step", "run", "time_on_site"])
    assert load(frame).names == tuple(frame)


@given(seed=st.integers(0, 999), form=st.sampled_from(["frame", "csv", "parquet"]))
def test_a_long_table_in_any_row_order(tmp_path, seed, form):
    rng = np.random.default_rng(seed)
    values, names = rng.normal(size=(2, 5, 3, 2)), ["007", "NA", "x"]
    index = pd.MultiIndex.from_product(
        [["r1", "r2"], np.arange(5) / 10, names], names=["trajectory", "time", "node"]
    )
    table = pd.DataFrame(values.reshape(-1, 2), index, ["u", "v"]).sample(frac=1, random_state=seed)
    if form != "frame":
        getattr(table, f"to_{form}")(table := tmp_path / f"long.{form}")
    data = load(table)
    np.testing.assert_array_equal(data.values[:, :, [data.names.index(name) for name in names]], values)
    assert data.feature_names == ("u", "v")


def test_a_frame_s_index_is_its_time(tmp_path):
    frame = FRAME.set_index(DAYS.tz_localize("Europe/Berlin")).iloc[::-1]
    frame.to_parquet(tmp_path / "wide.parquet")
    for data in frame, tmp_path / "wide.parquet":
        np.testing.assert_array_equal(load(data).values[0, ..., 0], VALUES)


def test_real_exports(public_data):
    danube = load(public_data / "danube" / "data_kempten.csv")
    assert danube.names == ("Mittelwert", "Maximum", "Minimum") and danube.frames == 1095
    assert danube.runs[0][1].ravel().tolist() == [12.4, 22.8, 4.15]
    traffic = load(public_data / "traffic" / "los_speed.csv")
    assert (traffic.names[0], traffic.frames, traffic.runs[0][0, 0, 0]) == ("773869", 2016, 64.375)
    irregular = load(public_data / "it_monitoring" / "irregular_steps.csv")
    assert (
        irregular.nodes == 7 and np.isnan(irregular.runs[0][2]).all() and irregular.runs[0][3, 0, 0] == 76.4
    )


def test_an_index_left_from_sorting_does_not_reorder_rows():
    ordered = FRAME.assign(date=DAYS)[::-1].reset_index(drop=True).sort_values("date")
    for data in load(ordered), load(ordered.drop(columns="date"), ignore="index"):
        np.testing.assert_array_equal(data.values[0, ..., 0], VALUES)
    with pytest.raises(InputError, match="'index' counts down"):
        load(ordered.drop(columns="date"))


RUNS = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 2)), columns=["a", "b"])
RUN, STEP = np.divmod(np.arange(24), 6)


@pytest.mark.parametrize(
    "frame",
    [
        RUNS.assign(id=np.arange(24), time=STEP),
        RUNS.assign(mouse=RUN + 11, time=STEP),
        RUNS.assign(t=STEP + np.random.default_rng(1).uniform(0, 0.05, 24)),
        RUNS.assign(replicate=RUN, day=STEP),
        RUNS.assign(trial=RUN, volume=STEP),
        RUNS.assign(subject=RUN, trial=STEP),
        RUNS.set_index(STEP),
        RUNS.set_index([RUN, STEP]),
        RUNS.assign(time=STEP).melt("time", var_name="roi"),
        RUNS.assign(time=STEP, run=RUN).melt(["time", "run"]).rename_axis("id"),
    ],
    ids=lambda frame: " ".join(map(str, [*frame.index.names, *frame.columns[:4]])),
)
def test_runs_are_found_and_their_labels_are_not_nodes(frame):
    data = load(frame)
    assert data.names == ("a", "b")
    np.testing.assert_array_equal(data.values[..., 0], RUNS.to_numpy().reshape(4, 6, 2))


def test_measurements_with_a_role_s_name_stay_beside_a_date(rng):
    frame = pd.DataFrame(rng.normal(size=(40, 5)), columns=["Index (DAX)", "obs", "temps", "time", "hours"])
    frame = frame.assign(
        D=rng.integers(1, 9, 40).cumsum(), run=rng.integers(0, 8, 40), wet=rng.random(40) < 0.5
    )
    assert load(frame.assign(date=pd.date_range("2024", periods=40))).names == tuple(frame)

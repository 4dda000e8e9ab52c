"""Every reader of series, checked for direction on the chain a -> b -> c."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from sidec_jax import InputError, infer, load
from sidec_jax.data import dosi
from sidec_jax.data.truth import load_truth

CHAIN = np.eye(3, k=1, dtype=bool)


def save_folder(folder, series):
    frame = pd.DataFrame(series, columns=list("abc"))
    frame[:300].to_csv(folder / "run1.csv")
    frame[300:][["c", "a", "b"]].to_parquet(folder / "run2.parquet")
    (folder / "truth.csv").write_text("a,b\nb,c\n")
    (folder / "README.txt").write_text("Two runs.")
    return folder


def save_dosi(folder, series):
    for split, part in zip(["train", "test"], np.split(series, 2), strict=True):
        np.save(folder / f"bold_{split}_netsims3r1.npy", part.reshape(6, 50, 1, 3))
    return folder


def save_beeline(folder, series):
    cells = [f"E{cell}" for cell in range(len(series))]
    pd.DataFrame(series, cells, list("abc")).sample(frac=1, random_state=0).T.to_csv(
        folder / "ExpressionData.csv"
    )
    pseudotime = pd.DataFrame({"PseudoTime1": np.arange(600.0), "PseudoTime2": np.arange(600.0)}, cells)
    pseudotime.iloc[300:, 0] = pseudotime.iloc[:300, 1] = np.nan
    pseudotime.to_csv(folder / "PseudoTime.csv", index_label=False, na_rep="NA")
    return folder


def saver(name, write):
    def save(folder, series):
        write(folder / name, series)
        return folder / name

    return save


WRITERS = {
    "npy": saver("a.npy", np.save),
    "npz": saver("a.npz", lambda path, series: np.savez(path, series, np.arange(600))),
    "PEMS": saver("pems04.npz", lambda path, series: np.savez(path, data=series[..., None])),
    "mat": saver("a.mat", lambda path, series: savemat(path, {"signal": series, "rate": 2.0})),
    "NetSim": saver(
        "a.mat",
        lambda path, series: savemat(
            path, {"ts": series, "Nsubjects": np.uint8(3), "Ntimepoints": np.uint8(200)}
        ),
    ),
    "savetxt": saver("a.txt", np.savetxt),
    "savetxt with names": saver("a.txt", lambda path, series: np.savetxt(path, series, header="a b c")),
    "DREAM4": saver(
        "a.tsv",
        lambda path, series: pd.DataFrame(series, np.arange(600) % 60 * 50).to_csv(
            path, sep="\t", index_label="Time"
        ),
    ),
    "long": saver(
        "a.csv",
        lambda path, series: (
            pd.DataFrame(series).rename_axis(index="t", columns="node").stack().rename("x").to_csv(path)
        ),
    ),
    "folder": save_folder,
    "DoSI": save_dosi,
    "BEELINE": save_beeline,
}


@pytest.mark.parametrize("form", WRITERS)
def test_a_chain_keeps_its_direction(tmp_path, chain, form):
    data = load(WRITERS[form](tmp_path, chain))
    assert (data.frames, data.nodes, data.features) == (600, 3, 1)
    np.testing.assert_array_equal(infer(data, lags=1).selected, CHAIN)


def test_axes_can_be_named(rng):
    values = rng.normal(size=(2, 5, 3, 4))
    np.testing.assert_array_equal(
        load(values.transpose(2, 3, 1, 0), axes="node,feature,time,trajectory").values, values
    )
    np.testing.assert_array_equal(load(list(values)).values, values)
    with pytest.raises(InputError, match="do not describe"):
        load(values, axes="time,node")


def test_a_masked_value_is_missing():
    assert np.isnan(load(np.ma.masked_equal([[1, -999], [2, 3]], -999)).values.ravel()).tolist() == [
        0,
        1,
        0,
        0,
    ]


def test_the_dosi_layout_is_written_as_the_benchmark_has_it(tmp_path, rng):
    values = rng.normal(size=(6, 7, 3, 4))
    dosi.write(tmp_path, values, CHAIN, "springs3r1")
    assert np.load(tmp_path / "edges_train_springs3r1.npy")[1, 0] == 1
    np.testing.assert_array_equal(np.load(tmp_path / "vel_train_springs3r1.npy")[0, 0], values[0, 0, :, 2:].T)
    np.testing.assert_array_equal(load(sorted(tmp_path.glob("[lv]*_train*"))).values, values[:4])
    np.testing.assert_array_equal(load_truth(tmp_path / "edges_test_springs3r1.npy", list("abc")), CHAIN)
    assert len(load(tmp_path).runs) == 6


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_nothing_is_unpickled(tmp_path, name):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (np.save if name == "a.npy" else np.savez)(tmp_path / name, np.array([[Trap()] * 2] * 2))
    with pytest.raises(InputError, match="cannot be read"):
        load(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "parquet"])
@pytest.mark.parametrize("content", [b"", b"not what its name says\n" * 20])
def test_a_broken_file_is_named(tmp_path, suffix, content):
    (tmp_path / f"a.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"a.{suffix}"):
        load(tmp_path / f"a.{suffix}")


def test_inputs_that_do_not_match_are_not_pooled(chain):
    frame = pd.DataFrame(chain, columns=list("abc")).assign(time=np.arange(600))
    with pytest.raises(InputError, match="Only one of item 0 and item 1 has the node 'c'"):
        load([frame, frame.drop(columns="c")])
    with pytest.raises(InputError, match="time steps of 1, but item 1 of 5"):
        load([frame, frame.assign(time=5 * frame["time"])])


@pytest.mark.parametrize("shape", [(50, 200_000), (10**10, 5)])
def test_data_past_a_limit_is_refused_without_being_read(shape):
    with pytest.raises(InputError, match=r"GiB of memory\. The limits are"):
        load(np.broadcast_to(1.0, shape))


def test_public_folders(public_data):
    assert load(public_data / "dosi", key="springs").values.shape == (50, 99, 15, 4)
    assert "graph of its own" in load(public_data / "nri", key="charged").problems[0]
    assert load(public_data / "fmri" / "sim3.mat").values.shape == (50, 200, 15, 1)
    beeline = load(public_data / "beeline")
    assert (beeline.nodes, len(beeline.runs), beeline.frames) == (19, 2, 2558)
    for folder, message in ("dosi", "Choose one with --key"), ("dream4", "several systems"):
        with pytest.raises(InputError, match=message):
            load(public_data / folder)

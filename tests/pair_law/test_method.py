import json
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from sidec_jax import Graph, InputError, PairLawModel, infer, score
from sidec_jax.cli import app
from sidec_jax.pair_law import Form, choosing, model, training
from simulators import catalogue, kuramoto_phases


@pytest.fixture(autouse=True, scope="module")
def small_batches():
    with pytest.MonkeyPatch.context() as patch:
        for module in choosing, model, training:
            patch.setattr(module, "FITTED", 80)
        yield


def law(distance):
    return 0.02 * distance / (1 + distance**2)


def on_a_line(count, seed=0, frames=30, kinds=(-1, 0, 1)):
    """Four bodies with one-way couplings, as (x, v), and those couplings."""
    rng = np.random.default_rng(seed)
    couplings = rng.choice(kinds, (count, 4, 4)) * (1 - np.eye(4))
    x, v, history = rng.normal(size=(count, 4)), 0.1 * rng.normal(size=(count, 4)), []
    for _ in range(frames):
        history.append(np.stack([x, v], axis=-1))
        for _ in range(10):
            x = x + v / 20
            v = v + np.sum(couplings * law(x[:, :, None] - x[:, None]), axis=1) / 10
            x = x + v / 20
    return np.stack(history, axis=1), couplings


@pytest.fixture(scope="module")
def graph():
    return infer(on_a_line(40)[0], "pair-law")


def test_it_finds_the_form_the_types_and_the_law_unaided(graph):
    assert graph.settings["type_names"] == ["none", "attracts", "repels"] and graph.model.law.form.space == 0
    np.testing.assert_allclose(graph.model.levels, [0, 1, -1], atol=0.02)
    np.testing.assert_allclose(graph.model.pull([0.3, 1, 3]), law(np.array([0.3, 1, 3])), rtol=0.03)
    values, couplings = on_a_line(20, seed=1)
    found = infer(values, "pair-law", model=graph.model)
    assert score(found, couplings).accuracy > 0.98 and np.median(np.abs(found.couplings - couplings)) < 0.01


def test_a_trajectory_is_read_alike_alone_in_any_order_of_nodes_and_across_a_gap(graph):
    values, couplings = on_a_line(3, seed=2, frames=75)
    together, order = graph.model.read(values), [2, 0, 3, 1]
    alone = graph.model.read(values[1:2, :, order])
    np.testing.assert_allclose(alone.couplings[0], together.couplings[1][np.ix_(order, order)], atol=1e-6)
    values[0, 20], values[2, 4::5] = np.nan, np.nan
    found = infer(values, "pair-law", model=graph.model)
    np.testing.assert_array_equal(np.round(found.couplings[:2]), couplings[:2])
    assert "'2'" in found.problems[0] and not found.type_probabilities[2].any()


def test_errors_cover_the_true_couplings_under_noise_and_units_do_not_matter(rng):
    values, couplings = on_a_line(40, kinds=(0, 1))
    values += 0.003 * rng.normal(size=values.shape)
    found, rescaled = (
        infer(each, "pair-law", form=Form((1,), (0,), 1)) for each in (values, values * [1e4, 1e-3] + 7)
    )
    z = ((found.couplings - couplings) / (found.coupling_errors + np.eye(4)))[:, ~np.eye(4, dtype=bool)]
    assert np.mean(np.abs(z) < 2) > 0.88 and np.mean(np.abs(z) < 0.5) < 0.6
    np.testing.assert_allclose(rescaled.couplings, found.couplings, atol=1e-3)


def test_positions_alone_are_forecast():
    values = on_a_line(60, frames=35)[0][..., :1]
    fitted = infer(values[:40, :30], "pair-law").model
    moved = np.abs(values[40:, 30:] - values[40:, 29:30]).mean()
    assert np.abs(fitted.forecast(values[40:, :30], 5) - values[40:, 30:]).mean() < 0.01 * moved


@pytest.mark.parametrize("recorded", ["as angles", "as sines"])
def test_oscillators_are_typed_and_forecast(rng, recorded, x64):
    links = (rng.random((60, 4, 4)) < 0.5) & ~np.eye(4, dtype=bool)
    speeds = rng.uniform(2, 9, (60, 4))
    angles, rates = map(np.asarray, kuramoto_phases(rng.uniform(0, 7, (60, 4)), speeds, links, 33))
    if recorded == "as angles":
        values, form = angles[..., None] % (2 * np.pi), None
    else:
        values = np.stack([np.sin(angles), rates, np.broadcast_to(speeds[:, None], rates.shape)], axis=-1)
        form = Form((1,), (0,), 0, geometry=2)
    found = infer(values[:, :30], "pair-law", form=form)
    assert score(found, links).accuracy > 0.95 and found.settings["type_names"] == ["none", "attracts"]
    misses = found.model.forecast(values[:, :30], 3)[..., 0] - values[:, 30:, :, 0]
    assert np.median(np.abs(np.sin(misses / 2))) < 0.02


def test_unrelated_nodes_get_no_law_and_no_edge():
    values = on_a_line(43)[0]
    found = infer(np.stack([values[node : node + 40, :, node] for node in range(4)], axis=2), "pair-law")
    assert found.model is None and not found.selected.any() and "placebo" in found.problems[0]


def test_walls_are_found_and_bodies_bounce_off_them(x64):
    system, size = catalogue.system("particles"), catalogue.Size(3, 120, 59)
    values = np.asarray(system.simulate(jax.random.key(1), system.draw(jax.random.key(0), size), size))
    fitted = infer(values[:, :49], "pair-law", form=Form((2, 3), (0, 1), 1), types=3).model
    np.testing.assert_allclose(fitted.motion.walls, [[-5, -5], [5, 5]], atol=0.01)
    assert np.quantile(np.abs(fitted.forecast(values[:, :49], 10) - values[:, 49:]), 0.99) < 0.05


def test_many_noise_free_springs_do_not_break_the_arithmetic(x64):
    system, size = catalogue.system("nri-springs"), catalogue.Size(20, 8, 49)
    links = system.draw(jax.random.key(0), size)
    values = np.asarray(system.simulate(jax.random.key(1), links, size))
    assert score(infer(values, "pair-law", form=Form((2, 3), (0, 1), 1), types=2), links).accuracy > 0.95


def test_the_command_scores_types_and_writes_couplings_and_a_model_that_forecasts(
    graph, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    values, couplings = on_a_line(20, seed=3)
    np.savez("runs.npz", trajectories=values, graph=couplings, names=["=a", "b", "c", "d"])
    graph.model.save("law.npz")

    def sidec(line):
        return CliRunner().invoke(app, line.split(), catch_exceptions=False)

    printed = sidec("infer runs.npz --method pair-law --model law.npz --truth runs.npz --out out").output
    assert (
        "Type accuracy 100.0%" in printed
        and "repels" in printed
        and "Type accuracy 100.0%" in sidec("score out runs.npz").output
    )
    table = pd.read_csv("out/couplings.csv").query("trajectory == 4 and target == 'b'").set_index("source")
    assert table["coupling"]["'=a"] == pytest.approx(couplings[4, 0, 1], abs=0.05)
    page = Path("out/report.html").read_text()
    assert 'id="law"' in page and "Trajectory 5" in page and 'id="network"' not in page
    for index, source in enumerate(["out", "law.npz"]):
        sidec(f"forecast {source} runs.npz --steps 2 --out {index}.npy")
        np.testing.assert_array_equal(np.load(f"{index}.npy"), graph.model.forecast(values, 2))
    assert "pair-law" in sidec("infer runs.npz --truth runs.npz --out other").output

    infer(values, "pcor").save("out")
    assert not Path("out/couplings.csv").exists()
    Path("out/couplings.csv").write_text("mine")
    with pytest.raises(InputError, match=r"couplings\.csv is not part"):
        graph.save("out")


def test_a_stored_law_of_format_1_reads_its_trajectories_as_it_did():
    stored = Path(__file__).parents[1] / "stored" / "graph-4-pair-law"
    assert json.loads((stored / "run.json").read_text())["format_version"] == 4
    graph, values = Graph.load(stored), on_a_line(2, seed=5, frames=32)[0]
    assert isinstance(graph.model, PairLawModel)
    np.testing.assert_allclose(graph.model.read(values[:, :30]).couplings, graph.couplings, atol=1e-3)
    np.testing.assert_allclose(graph.model.forecast(values[:, :30], 2), values[:, 30:], atol=0.01)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((2, 20, 4, 2), {}, "Too little data"),
        ((20, 20, 100, 1), {}, "2 to 64 nodes"),
        ((20, 20, 12, 1), {}, "12 nodes need 36 frames"),
        ((20, 20, 3, 9), {}, "up to 8 features"),
        ((20, 20, 3, 2), {"types": 0}, "types must be"),
        ((20, 20, 3, 2), {"form": Form((5,), (0,), 1)}, "form must be"),
    ],
)
def test_unsuitable_input_is_refused(rng, shape, options, message):
    with pytest.raises(InputError, match=message):
        infer(rng.normal(size=shape), "pair-law", **options)

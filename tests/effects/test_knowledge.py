import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import after_the_graph
from benchmarks import stories
from sidec_jax import InputError, infer, infer_groups, score
from sidec_jax.cli import app
from sidec_jax.data.designs import perturbed_nodes, read_labels
from sidec_jax.effects.differences import slope_test
from sidec_jax.results.edge_table import read_edges
from sidec_jax.stats.significance import step_up


@pytest.mark.parametrize("study", ["drivers", "known", "knockouts"])
def test_what_the_user_knows_improves_the_other_edges(study):
    found = pd.DataFrame(
        after_the_graph.STUDIES[study](np.random.default_rng(seed)) for seed in range(20)
    ).mean()
    assert found["AUPR with"] > found["AUPR without"]


def test_known_edges_are_certain_and_carry_no_others_in(rng):
    known = np.triu(np.ones((5, 5), bool), 1)
    graph = infer(rng.normal(size=(600, 5)), known=known)
    np.testing.assert_array_equal(graph.selected, known)
    assert (graph.probability[known] == 1).all() and graph.scores[known].min() > graph.scores[~known].max()


def test_ruled_out_pairs_are_not_listed_and_still_score(chain, tmp_path):
    graph = infer(chain, sources=["0"], drivers=["2"])
    graph.save(tmp_path)
    assert pd.read_csv(tmp_path / "edges.csv")[["source", "target"]].to_numpy().tolist() == [[0, 1]]
    assert score(read_edges(tmp_path / "edges.csv"), np.eye(3, k=1)) == score(graph, np.eye(3, k=1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drivers": ["z"]}, "no node named 'z'"),
        ({"drivers": [1], "known": [("0", "1")]}, "both known and ruled out"),
        ({"perturbed": [[], []]}, "2 entries, for 1 runs"),
        ({"perturbed": {3: "0"}}, "names the run 3"),
        ({"method": "pcor", "known": [("0", "1")]}, "cannot use known edges"),
    ],
)
def test_knowledge_that_cannot_hold_is_named(chain, options, message):
    with pytest.raises(InputError, match=message):
        infer(chain, **options)


def test_perturbations_read_alike_from_a_file_a_list_and_a_dictionary(tmp_path):
    (tmp_path / "runs.csv").write_text("run;node\n2;a\n2;c\n0;b\n")
    for given in tmp_path / "runs.csv", ["b", None, ["a", "c"]], {0: ["b"], 2: ["c", "a"]}:
        assert perturbed_nodes(given, "abc", 3).tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 1]]
    (tmp_path / "runs.csv").write_text("run,node\n")
    with pytest.raises(InputError, match="no perturbed node"):
        perturbed_nodes(tmp_path / "runs.csv", "abc", 3)


def test_two_groups_are_tested_as_by_welch_and_q_is_scipy_s(rng):
    effects, second = rng.normal(size=(20, 6)) * np.arange(1, 21)[:, None], np.arange(20) >= 10
    slope, error, p = slope_test(effects, 1.0 * second)
    np.testing.assert_allclose(
        slope / error, stats.ttest_ind(effects[second], effects[~second], equal_var=False).statistic
    )
    np.testing.assert_allclose(p, stats.ttest_ind(effects[second], effects[~second]).pvalue)
    np.testing.assert_allclose(step_up(p), stats.false_discovery_control(p))


@pytest.fixture(scope="module")
def subjects():
    return stories.two_groups(np.random.default_rng(0), 12)


def test_the_edge_that_one_group_lacks_differs_and_random_halves_do_not(subjects, rng):
    values, (source, target) = subjects
    found = infer_groups(values, ["with"] * 12 + ["without"] * 12)
    (row,) = found.differences.query("differs").to_dict("records")
    assert (row["source"], row["target"]) == (str(source), str(target)) and abs(
        row["effect in without"]
    ) < 0.07
    chances = np.array([graph.probability[source, target] for graph in found.subjects])
    assert chances[:12].mean() > 0.4 > 0.1 > chances[12:].mean()
    assert (
        sum(infer_groups(values, rng.permutation(24) % 2).differences["differs"].any() for _ in range(5)) <= 1
    )


def test_an_edge_that_follows_a_covariate_is_found_though_it_cancels_in_all(rng):
    ages = np.linspace(20, 70, 16)
    subjects = [
        stories.simulate(rng, np.array([[[0.5, (age - 45) / 50, 0], [0, 0.5, 0.4], [0, 0, 0.5]]]), 300)
        for age in ages
    ]
    (row,) = infer_groups(subjects, ages).differences.query("differs").itertuples()
    assert (row.source, row.target) == ("0", "1") and row.slope == pytest.approx(0.02, rel=0.2)
    with pytest.raises(InputError, match="two groups"):
        infer_groups(subjects, list("abcd") * 4)


def test_the_command_matches_labels_to_files_by_name(subjects, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values, (source, target) = subjects
    for place, subject in enumerate(values):
        np.save(f"s{place}.npy", subject)
    table = pd.DataFrame({"id": [f"s{place}" for place in range(24)], "arm": np.arange(24) // 12, "age": 30})
    table.sample(frac=1, random_state=0).to_csv("labels.csv", index=False)
    files = sorted(tmp_path.glob("*.npy"))
    with pytest.raises(InputError, match="--by"):
        read_labels(tmp_path / "labels.csv", None, files)
    result = CliRunner().invoke(
        app, ["groups", *map(str, files), "--labels", "labels.csv", "--by", "arm", "--out", "out"]
    )
    assert (
        "1 of the" in result.output
        and "Differences between subjects" in (tmp_path / "out/report.html").read_text()
    )
    assert pd.read_csv("out/differences.csv").iloc[0, :2].tolist() == [source, target]
    assert pd.read_csv("out/subjects.csv")["subject"].nunique() == 24

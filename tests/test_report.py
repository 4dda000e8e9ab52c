"""The report, as a real browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
from itertools import combinations

import matplotlib
import numpy as np
import pytest

from sidec_jax import Graph, infer
from sidec_jax.results.report.page import render

HOSTILE = ["<script>document.title='x'</script>", "$\\frac$", "</svg>&amp;", "東京", "{{ 7 * 7 }}"]
# Loads the report in a frame, and writes down what the browser made of it.
PROBE = """<iframe src="report.html" width="1200" height="900"></iframe><pre></pre><script>
const frame = document.querySelector('iframe'), pause = () => new Promise(done => setTimeout(done, 400));
frame.onload = async () => {
  const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
  const texts = query => all(query).map(each => each.textContent), byId = id => page.getElementById(id);
  const network = byId('canvas')._cyreg.cy, found = {};
  const state = () => ({
    rows: all('#table tr').slice(1).map(row => [...row.cells].map(cell => cell.textContent)),
    drawn: network.edges().length, labels: network.nodes().map(node => node.data('label')),
    panel: texts('#panel h3'), pictures: all('#panel svg').map(svg => svg.getAttribute('class')),
  });
  const set = async (id, value) => {
    byId(id).value = value;
    byId(id).dispatchEvent(new Event('input'));
    await pause();
    return state();
  };
  found.start = state();
  found.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  network.edges()[1].emit('tap');
  found.clicked = state();
  all('#table button')[0].click();
  found.rising = state();
  all('#table button')[0].click();
  found.sorted = state();
  found.lenient = await set('least', 0.05);
  found.filtered = await set('filter', found.start.rows[0][0]);
  page.body.classList.remove('scripted');
  found.labels = all('#network text').map(text => [text.textContent, text.getBoundingClientRect()]);
  found.cells = texts('.edges .name');
  found.title = page.title;
  found.requests = frame.contentWindow.performance.getEntriesByType('resource').length;
  document.querySelector('pre').textContent = JSON.stringify(found);
};
</script>"""


def random_tree(names):
    rng, size = np.random.default_rng(0), len(names)
    truth = np.zeros((size, size), bool)
    truth[np.arange(1, size), (rng.random(size - 1) ** 3 * np.arange(1, size)).astype(int)] = True
    scores = (rng.random((size, size)) + truth * rng.uniform(2, 9, (size, size))) * ~np.eye(size, dtype=bool)
    return Graph(
        tuple(names),
        scores,
        truth,
        np.ones_like(truth),
        scores * rng.choice([-1, 1], size),
        q=np.exp(-scores),
        probability=np.where(truth, 0.99, 0.2 * (scores > 1 - 4 / size)),
        preview=rng.normal(size=(500, size)),
        settings={"previewed_frames": 500},
    ), truth


def in_browser(folder):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if browser is None:
        (pytest.fail if os.environ.get("SIDEC_REQUIRE_DATA") else pytest.skip)("Chromium is not installed")
    (folder / "probe.html").write_text(PROBE)
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    flags += " --allow-file-access-from-files --dump-dom --virtual-time-budget=20000" + " --no-sandbox" * (
        hasattr(os, "geteuid") and os.geteuid() == 0
    )
    command = [
        browser,
        *flags.split(),
        f"--user-data-dir={folder / 'profile'}",
        (folder / "probe.html").as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page, re.DOTALL)[1]))


@pytest.mark.parametrize("names", [HOSTILE, [f"gauge {node}" for node in range(2000)]], ids=["5", "2000"])
def test_the_report_is_offline_and_readable(tmp_path, names):
    graph, truth = random_tree(names)
    (tmp_path / "report.html").write_text(render(graph, truth, "report.html"), encoding="utf-8")
    assert (tmp_path / "report.html").stat().st_size < 3e6
    page = in_browser(tmp_path)
    assert (page["title"], page["requests"], page["overflow"]) == ("Who influences whom", 0, 0)
    assert set(page["cells"]) <= set(names) and len(set(page["cells"])) >= 5

    start, clicked, ordered, lenient, filtered = map(
        page.get, ["start", "clicked", "sorted", "lenient", "filtered"]
    )
    assert (len(start["rows"]), start["drawn"]) == (min(truth.sum(), 200), min(truth.sum(), 300))
    assert all(truth[names.index(source), names.index(target)] for source, target, *_ in start["rows"])
    assert {name for name in names[:5] if len(name) <= 20} & set(start["labels"])
    assert clicked["panel"] == [" \N{RIGHTWARDS ARROW} ".join(start["rows"][1][:2])]
    assert clicked["pictures"] == ["series", "series"]
    rising, falling = ([row[0] for row in each["rows"]] for each in (page["rising"], ordered))
    assert rising == (falling[::-1] if len(names) == 5 else names[1:201]) != falling
    assert len(names) > 5 or len(lenient["rows"]) == np.sum(graph.probability > 0.05) > truth.sum()
    assert filtered["rows"] and all(start["rows"][0][0] in row[0] + row[1] for row in filtered["rows"])

    boxes = {text: box for text, box in page["labels"] if text in names}
    assert len(boxes) >= min(40, len(names) - 1) and min(box["height"] for box in boxes.values()) >= 9
    for one, other in combinations(boxes.values(), 2):
        apart = [
            one[low] >= other[high] or other[low] >= one[high]
            for low, high in [("left", "right"), ("top", "bottom")]
        ]
        assert any(apart)


def test_plot_and_the_notebook_show_the_report_s_pictures():
    matplotlib.use("agg")
    graph, truth = random_tree(list("abc"))
    network = graph.plot(truth).axes[0]
    places = {text.get_position(): graph.names.index(text.get_text()) for text in network.texts}
    arrows = [[places[end] for end in arrow._posA_posB] for arrow in network.patches]
    assert sorted(arrows) == np.argwhere(truth).tolist()
    report = render(graph, truth, "report.html")
    pictures = re.findall("<svg.*?</svg>", graph._repr_html_(), re.DOTALL)
    assert len(pictures) == 2 and all(picture in report for picture in pictures)


def test_an_empty_graph_says_so():
    graph, truth = random_tree(list("abc"))
    assert "No edge is selected" in render(
        Graph(graph.names, 0 * graph.scores, truth & False, truth), None, "report.html"
    )


def test_a_user_s_automatic_layout_does_not_reach_the_report(chain, tmp_path):
    with matplotlib.rc_context({"figure.autolayout": True}):
        infer(chain, "pcor").save(tmp_path)
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")

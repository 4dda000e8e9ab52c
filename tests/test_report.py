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

from sidec_jax import Graph
from sidec_jax.results.report.page import render

HOSTILE = ["<script>document.title='x'</script>", "$\\frac$", "</svg>&amp;", "東京", "{{ 7 * 7 }}"]
# Loads the report in a frame, and writes down what the browser made of it.
PROBE = """<iframe src="report.html" width="1000" height="800" onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  document.querySelector('pre').textContent = JSON.stringify({
    labels: all('#network text').map(text => [text.textContent, text.getBoundingClientRect()]),
    cells: all('.edges .name').map(cell => cell.textContent),
    pictures: all('div > svg').map(svg => svg.getBoundingClientRect().width),
    scripts: all('script').length,
    requests: this.contentWindow.performance.getEntriesByType('resource').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  })"></iframe><pre></pre>"""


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
    ), truth


def in_browser(folder):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if browser is None:
        (pytest.fail if os.environ.get("SIDEC_REQUIRE_DATA") else pytest.skip)("Chromium is not installed")
    (folder / "probe.html").write_text(PROBE)
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    flags += " --allow-file-access-from-files --dump-dom" + " --no-sandbox" * (
        hasattr(os, "geteuid") and os.geteuid() == 0
    )
    command = [
        browser,
        *flags.split(),
        f"--user-data-dir={folder / 'profile'}",
        (folder / "probe.html").as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    return json.loads(html.unescape(re.search("<pre>(.*)</pre>", page, re.DOTALL)[1]))


@pytest.mark.parametrize("names", [HOSTILE, [f"gauge {node}" for node in range(1000)]], ids=["5", "1000"])
def test_the_report_is_offline_and_readable(tmp_path, names):
    graph, truth = random_tree(names)
    (tmp_path / "report.html").write_text(render(graph, truth, "report.html"), encoding="utf-8")
    assert (tmp_path / "report.html").stat().st_size < 2e6
    page = in_browser(tmp_path)
    assert (page["scripts"], page["requests"], page["overflow"]) == (0, 0, 0)
    assert len(page["pictures"]) == 3 and min(page["pictures"]) > 400
    assert set(page["cells"]) <= set(names) and len(set(page["cells"])) >= 5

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

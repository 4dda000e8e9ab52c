"""Runs each page's examples in order: its Python blocks, and the `sidec` lines of its shell blocks."""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest
from typer.testing import CliRunner

from sidec_jax.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = re.findall(r"```(python|sh)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [
        (language, code) for language, code in blocks if language == "python" or code.startswith("sidec ")
    ]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    namespace = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, namespace)
        else:
            for line in code.splitlines():
                result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
                assert result.exit_code == 0, result.output


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
                ], anchor


def test_ci_runs_the_readme_s_test_command():
    command = next(line for line in PAGES[0].read_text(encoding="utf-8").splitlines() if "bin/pytest" in line)
    assert command in (ROOT / ".ci" / "run").read_text()

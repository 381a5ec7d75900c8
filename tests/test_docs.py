"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from locant.cli.app import app
from locant.models.kinds import KINDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "NOTICE.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language=r"\w*"):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [code for name, code in found if re.fullmatch(language, name)]


def commands(page):
    lines = "\n".join(blocks(page)).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if re.match(r"locant [^\[|<>]*$", line)]


def test_the_first_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = ROOT / "docs" / "first-study.md", {}
    for words in commands(page):
        app(words, exit_on_error=False)
    for code in blocks(page, "python"):
        exec(code, names)
    assert names["counts"]["count"].sum() == pytest.approx(800, abs=2)
    assert {"places.csv", "counts.csv", "counts.html", "my-model"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_resolve(page):
    for words in commands(page):
        app.parse_args(words, exit_on_error=False)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_the_manual_names_every_page_and_kind():
    readme, models = (ROOT / "README.md").read_text("utf-8"), (ROOT / "docs" / "models.md").read_text("utf-8")
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []
    assert [kind for kind in KINDS if f"`{kind}`" not in models] == []

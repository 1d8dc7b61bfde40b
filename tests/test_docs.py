"""The docs cannot go stale."""

import re
import runpy

from pages import MANUAL
from projects import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_references_are_those_of_the_code():
    pages = runpy.run_path(ROOT / "docs" / "generate.py")["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run: python docs/generate.py"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """Those of its headings, as GitHub spells them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    """Each link within the repository: its page, the file that it leads to, and its anchor."""
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", prose(page)):
            yield page, (page.parent / path).resolve() if path else page, anchor


def test_links_lead_to_a_file_and_a_heading():
    broken = [
        (page.name, target.name, anchor)
        for page, target, anchor in links()
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_every_page_is_linked_from_another():
    linked = {target for page, target, _ in links() if target != page}
    assert not [page.name for page in PAGES[1:] if page.resolve() not in linked]


def test_the_pages_that_the_source_names_exist():
    folders = ("pipeline", "checks", "sql", "examples", "benchmarks")
    files = [
        file
        for folder in folders
        for kind in ("py", "toml", "jinja")
        for file in (ROOT / folder).rglob(f"*.{kind}")
    ]
    named = {name for file in files for name in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named
    assert not [name for name in named if not (ROOT / name).exists()]


def test_the_manual_stays_short():
    words = {page.name: len(page.read_text(encoding="utf-8").split()) for page in MANUAL}
    assert words["README.md"] <= 750
    assert sum(words.values()) < 18_000, words


def test_the_python_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(ROOT / "docs" / "python.md", "python")[0], {})
    assert re.search(r"inconclusive 0\n.*recall\s*\S\s*0.5 ", capsys.readouterr().out, re.DOTALL)

from html import escape

import pytest
from boresight.pipeline.cli import main
from boresight.pipeline.report import render
from boresight.pipeline.report.escapes import markdown_prose
from markdown_it import MarkdownIt
from reports import SECRET, Page, add_full_run
from stores import add_run, metric, snapshot

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def report(tmp_path, monkeypatch):
    add_run(tmp_path / "store", "2024-03-01", metrics=[metric(0.25)])
    add_run(tmp_path / "store", "2024-03-02", metrics=[metric(0.125, dataset="test")])
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: main(["report", "--store", "store", *arguments])


def test_it_replaces_its_own_report_and_leaves_the_store_alone(report, tmp_path):
    before = snapshot(tmp_path / "store")
    assert report() == 0
    assert "12.5%" in (tmp_path / "report.html").read_text()
    assert report("--date", "2024-03-01") == 0
    assert "25.0%" in (tmp_path / "report.html").read_text()
    assert snapshot(tmp_path / "store") == before


def test_another_file_is_replaced_only_when_it_is_named(report, tmp_path, capsys):
    mine = tmp_path / "report.html"
    mine.write_text("<p>my own</p>")
    assert report() == 2
    assert "is not a boresight report" in capsys.readouterr().err
    assert report("--out", "report.html", "--date", "2020-01-01") == 2
    assert mine.read_text() == "<p>my own</p>"
    assert report("--out", "report.html") == 0
    assert "12.5%" in mine.read_text()


def test_a_path_that_cannot_be_written_gets_a_message(report, capsys):
    assert report("--out", "store") == 2
    assert "Cannot write store" in capsys.readouterr().err


def test_markdown_goes_to_standard_output_or_to_the_file(report, tmp_path, capsys):
    assert report("--markdown") == 0
    printed = capsys.readouterr().out
    assert printed.startswith("## Keep the metric and the dev/test sets\n")
    assert Page(MARKDOWN.render(printed)).tables["Ranking"] == [[["1", "A", "12.5%", "100"]]]
    assert not (tmp_path / "report.html").exists()
    assert report("--markdown", "--out", "new/report.md") == 0
    assert (tmp_path / "new/report.md").read_text().strip() == printed.strip()


@pytest.mark.parametrize(
    "text",
    [
        *("<b>x</b>", "<!-- x -->", "[a b](c)", "![a](b)", "*a* **b c**", "_a b_", "~~a~~", "&amp; &#60;"),
        *("`a`", "`` a ` b", "a\\", "a\\*b", "a|b", "a\\|b", "<a@b.c>", "[a]: b"),
    ],
)
def test_markup_is_text_in_markdown(text):
    cell = MARKDOWN.render(f"| h |\n|---|\n| {markdown_prose(text, in_table=True)} |")
    line = MARKDOWN.render(f"On {markdown_prose(text)}")
    for html, wanted in ((cell, f"<td>{escape(text)}</td>"), (line, f"<p>On {escape(text)}</p>")):
        assert wanted in html.replace("<code>", "").replace("</code>", "")


def test_markdown_pings_nobody_and_leaves_plain_words_and_commands_alone():
    assert markdown_prose("@team #12 www.a.test :smile:") == "`@team` `#12` `www.a.test` `:smile:`"
    plain = "low_res is 0.1 [0.05, 0.2], p <0.001. Run `boresight drift`."
    assert markdown_prose(plain) == plain


def test_no_name_adds_an_element_to_the_markdown(tmp_path):
    add_full_run(tmp_path, lambda kind, n: f"{kind}{n}\n# <img src=x> | [a](b) ```\n```")
    found = Page(MARKDOWN.render(render(tmp_path, markdown=True)))
    assert not {"img", "a", "h1"} & {tag for tag, _ in found.elements}
    assert found.tables["Ranking"][0][0][1].startswith(r"model0\n# <img src=x> | [a](b) ```\n```")
    assert SECRET not in found.words

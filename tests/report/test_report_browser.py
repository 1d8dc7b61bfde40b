"""The report in a real browser, with every section filled and markup in every name."""

import shutil

import pytest
from boresight.pipeline.report import render, write_report
from playwright.sync_api import sync_playwright
from reports import SECRET, add_earlier_run, add_full_run, spread
from stores import add_run

CHROMIUM = shutil.which("chromium")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE, LAPTOP = 360, 1280
pytestmark = pytest.mark.browser


def name(kind, number):
    if kind in ("slice", "column") and number:
        return f"{'W' * 300}{number}"
    return f"<u>{kind}{number}</u>'\"><img src=x>"


@pytest.fixture(scope="module")
def visit(tmp_path_factory, unavailable):
    if not CHROMIUM:
        unavailable("chromium is not on the PATH")
    folder = tmp_path_factory.mktemp("report")
    add_full_run(folder / "store", name, models=4)
    add_earlier_run(folder / "store", name, 1)
    write_report(folder / "store", folder / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(
            offline=True, bypass_csp=True
        )  # so that the policy hides no fault of the page's
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        yield page, problems, requests
        browser.close()


def test_it_loads_nothing_and_logs_nothing(visit):
    page, problems, requests = visit
    assert problems == []
    assert requests == [page.url]


def test_every_section_is_there_and_every_chart_is_explained(visit):
    page = visit[0]
    titles = [
        "Models",
        "Weak spots",
        "Curves",
        "Drift",
        "History",
        "Every metric",
        "Inputs",
        "Other findings",
    ]
    assert page.locator("section > h2").all_inner_texts() == titles
    assert [
        page.locator(f"{link.get_attribute('href')} > h2").inner_text()
        for link in page.locator("nav a").all()
    ] == titles
    assert page.locator("article:has(figure)").count() == 6
    assert page.locator("article:has(figure):not(:has(.reading))").count() == 0
    assert {"chance", "break-even 3.0", "now 10"} <= set(page.locator("svg text").all_text_contents())


@pytest.mark.parametrize("width", [PHONE, 768, LAPTOP])
def test_nothing_scrolls_sideways_and_chart_text_is_legible(visit, width):
    page = visit[0]
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (
        page.locator(".table").evaluate_all("all => all.filter(t => t.scrollWidth > t.clientWidth).length")
        == 0
    )
    sizes = page.locator("svg:visible text").evaluate_all(
        "all => all.map(t => parseFloat(getComputedStyle(t).fontSize) * Math.hypot(t.getCTM().a, t.getCTM().b))"
    )
    assert min(sizes) >= 10


def test_markup_shows_as_text_and_quarantined_values_do_not_show(visit):
    page = visit[0]
    assert page.locator("u, img, script").count() == 0
    text = page.locator("body").inner_text()
    for kind in (
        "model",
        "dev",
        "tag",
        "class",
        "column",
        "id",
        "rule",
        "finding",
        "action",
        "proposal",
        "mute",
    ):
        assert name(kind, 0) in text
    assert "<u>segment0</u>" in text
    assert any(label.startswith("<u>class") for label in page.locator("svg text").all_text_contents())
    assert SECRET not in page.content()


@pytest.mark.parametrize("width", [390, LAPTOP])
def test_large_numbers_are_not_cut_off(visit, tmp_path, width):
    """The mse of house prices is in billions."""
    rung = {"metric": "mse", "value": 2.39e9, "low": 2.23e9, "high": 2.56e9}
    step = {"gap": 1.49e9, "gap_low": 1.3e9, "gap_high": 1.68e9, "cause": "shift in production"}
    rungs = [rung | {"rung": "test", "value": 9e8}, rung | step | {"rung": "production"}]
    add_run(
        tmp_path,
        run={"primary_metric": "mse"},
        metrics=[spread(2.39e9, metric="mse", model=model) for model in "AB"],
        ladder=[row | {"model": model} for model in "AB" for row in rungs],
    )
    page = visit[0].context.browser.new_page(offline=True, viewport={"width": width, "height": 800})
    page.set_content(render(tmp_path))
    assert page.get_by_text("+1,490,000,000").count() == 2
    assert not any(page.locator(".table").evaluate_all("all => all.map(t => t.scrollWidth > t.clientWidth)"))

"""The HTML and Markdown reports, made from the store alone."""

import datetime as dt
from pathlib import Path

from ..errors import BoresightError
from ..store.read import OnDamage, Store
from . import documents
from .source import Source

_MARK = "<!-- boresight report -->\n"


def render(
    store: Path,
    date: dt.date | None = None,
    *,
    markdown: bool = False,
    on_damage: OnDamage = None,
    run_id: str | None = None,
) -> str:
    """The report of the newest run, of that date's, or of the run with that id."""
    with Store(store, date, on_damage, run_id) as opened:
        source = Source(opened)
        return documents.markdown(source) if markdown else _MARK + documents.html(source)


def write_report(
    store: Path,
    out: Path,
    date: dt.date | None = None,
    markdown: bool = False,
    on_damage: OnDamage = None,
    run_id: str | None = None,
) -> None:
    """Replaces `out`, but only once the whole report has been made."""
    text = render(store, date, markdown=markdown, on_damage=on_damage, run_id=run_id)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8")
    except OSError as error:
        raise BoresightError(f"Cannot write {out}: {error.strerror}. Name another file.") from None


def is_report(path: Path) -> bool:
    """Whether a file is an HTML report that `write_report` made."""
    try:
        with path.open("rb") as file:
            return file.read(len(_MARK)) == _MARK.encode()
    except OSError:
        return False

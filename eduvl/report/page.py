"""report.html: one page with no script, that loads nothing from anywhere."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from eduvl.report.encoding import encodable, to_text
from eduvl.report.statistics import MEASURES


def render_page(report: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("eduvl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "text": to_text}
    compared = report["drift"]["measures"] if report["drift"] else []
    before = {row["name"]: row.get("histogram_before") for row in compared}
    page = environment.get_template("report.html").render(report, measures=MEASURES, before=before)
    return encodable(page).replace("\0", "\ufffd")


def _number(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"

"""A report as an SVG bar chart. In each case, a bar's length is its speed over the fastest."""

from collections.abc import Iterator
from html import escape

from infiniops.bench.case import OURS
from infiniops.bench.report import Report, Result, format_time

_WIDTH = 760
_BARS_LEFT = 150
_LONGEST_BAR = 500
_LINE = 16


def _text(x: float, y: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(text)}</text>'


def _group(result: Result, top: int) -> Iterator[str]:
    yield _text(10, top, result.name, 'font-weight="bold"')
    fastest = min(result.microseconds.values())
    for line, (name, time) in enumerate(result.microseconds.items(), 1):
        y, length = top + line * _LINE, _LONGEST_BAR * fastest / time
        colour = "#0969da" if name == OURS else "#afb8c1"
        yield _text(_BARS_LEFT - 6, y, name, 'text-anchor="end"')
        place = f'x="{_BARS_LEFT}" y="{y - 11}" width="{length:.0f}" height="13"'
        yield f'<rect {place} fill="{colour}"/>'
        yield _text(_BARS_LEFT + length + 6, y, f"{format_time(time)} us")


def draw_chart(report: Report) -> str:
    shapes = [_text(10, 20, f"Speed on {report.device}. Longer is faster.")]
    top = 48
    for result in report.results:
        shapes += _group(result, top)
        top += (len(result.microseconds) + 1) * _LINE + 10
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )

"""A report: one HTML file that needs nothing else, and runs no script."""

import base64
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from locant.atomic import replacing
from locant.errors import LocantError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 56rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; margin-bottom: .3rem } h2 { font-size: 1.15rem; margin-top: 2.4rem }
figure { margin: 1.4rem 0 } img { max-width: 100% } figcaption { color: #555; font-size: .87rem }
a { color: #0072b2 } .note { border-left: 3px solid #e69f00; background: #fdf8ec; padding: .5rem .9rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: .87rem; font-variant-numeric: tabular-nums; overflow-wrap: normal;
  border-block: 1.5px solid #222 }
th { border-bottom: 1px solid #222; vertical-align: bottom } th, td { padding: .2rem .7rem; text-align: left }
tbody tr:nth-child(even) { background: #f5f7f9 } .number { text-align: right }
"""


def check_report(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise LocantError(f"{path}: a report is an HTML file. Give a file's name that ends with .html.")


class Page:
    """Every string given to a page is text, never markup."""

    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._parts = [f"<h1>{self._title}</h1>"]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def note(self, text: str) -> None:
        self._parts.append(f'<p class="note">{escape(text)}</p>')

    def table(self, frame: pl.DataFrame, headings: Mapping[str, str] | None = None, numbers: str = ",.1f") -> None:
        """`headings` picks the columns and names them. `numbers` is the format of floats."""
        frame = frame.select(*headings) if headings else frame
        sides = [' class="number"' if dtype.is_numeric() else "" for dtype in frame.dtypes]

        def row(tag: str, cells: Any) -> str:
            marked = (f"<{tag}{side}>{_cell(cell, numbers)}</{tag}>" for cell, side in zip(cells, sides, strict=True))
            return f"<tr>{''.join(marked)}</tr>\n"

        head = row("th", headings.values() if headings else frame.columns)
        body = "".join(row("td", cells) for cells in frame.iter_rows())
        self._parts.append(f'<div class="table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>')

    def figure(self, figure: "Figure", title: str, caption: str = "") -> None:
        from locant.views.figures import figure_bytes

        name = re.sub(r"\W+", "-", title.lower()).strip("-")
        svg, png = (base64.b64encode(figure_bytes(figure, ending)).decode() for ending in (".svg", ".png"))
        svg, png = f"data:image/svg+xml;base64,{svg}", f"data:image/png;base64,{png}"
        self._parts.append(
            f'<figure><img src="{svg}" alt="{escape(title)}" width="{figure.get_figwidth() * 120:.0f}">'
            f"<figcaption><b>{escape(title)}.</b> {escape(caption)} Save as "
            f'<a download="{name}.png" href="{png}">PNG</a> or <a download="{name}.svg" href="{svg}">SVG</a>.'
            "</figcaption></figure>"
        )

    def html(self) -> str:
        body = "\n".join(self._parts)
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{self._title}</title><style>{_STYLE}</style></head>\n<body>\n{body}\n"
            "<p><small>Made by locant. Places: GeoNames (CC BY 4.0). Outlines: Natural Earth.</small></p>\n"
            "</body></html>\n"
        )

    def save(self, path: Path) -> None:
        check_report(path)
        with replacing(path) as draft:
            draft.write_text(self.html(), encoding="utf-8", errors="replace")


def _cell(value: Any, numbers: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float | int):
        large = isinstance(value, float) and "g" in numbers and abs(value) >= 999.5  # never 1.2e+03
        return format(value, "," if isinstance(value, int) else ",.0f" if large else numbers)
    return "" if value is None else escape(str(value))

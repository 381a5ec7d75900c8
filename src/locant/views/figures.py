"""One style for every figure, and saving. Nothing here touches pyplot, so a user's own plots are left alone."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from locant.atomic import replacing
from locant.errors import LocantError

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
INK, FAINT = "#222222", "#9aa0a6"
ENDINGS = (".png", ".svg")
WIDTH = 7.0  # inches: the text width of a two-column paper
_LONGEST_LABEL = 48

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # labels hold users' text, where $ is only a dollar
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.edgecolor": "#555555",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "svg.fonttype": "none",  # text stays text: it can be edited, and the viewer has fonts for every script
    "svg.hashsalt": "locant",  # the same figure gives the same bytes
}


@contextmanager
def styled() -> Iterator[None]:
    """Build figures inside `with styled():`."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # matplotlib would warn once for each character that its font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def draw_scale(axes: Axes, shaded: ScalarMappable, title: str) -> Axis:
    """Put a colour scale beside a map, and return its axis."""
    bar = axes.figure.colorbar(shaded, ax=axes, label=title, shrink=0.7, aspect=28, pad=0.02, format="{x:,g}")
    bar.ax.spines[:].set_visible(False)
    bar.ax.minorticks_off()
    return bar.ax.yaxis


def label(text: str) -> str:
    """A user's text, fit for a figure: short, and without the control characters that SVG cannot hold."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def figure_bytes(figure: Figure, ending: str) -> bytes:
    buffer = BytesIO()
    with styled():
        figure.savefig(buffer, format=ending[1:], metadata={"Date": None} if ending == ".svg" else None)
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise LocantError(f"{path}: the ending picks a figure's format. End the name with {' or '.join(ENDINGS)}.")
    with replacing(path) as draft:
        draft.write_bytes(figure_bytes(figure, path.suffix.lower()))

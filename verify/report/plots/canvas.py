"""The look that all plots share, and the way from a drawing to the bytes of a file."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from verify.report.document import printable
from verify.report.plots.formats import METADATA

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#6b7280"

_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "grid.color": "#e5e7eb",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "svg.hashsalt": "bayes-verify",
    "text.usetex": False,
}


def image(draw: Callable[[Figure], object], format: str, size: tuple[float, float] = (7.0, 4.2)) -> bytes:
    """The file that `draw` makes of an empty figure; `size` is in inches."""
    output = io.BytesIO()
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure)
        figure.savefig(output, format=format, metadata=METADATA[format])
    return output.getvalue()


def literal(text: str, width: int = 70) -> str:
    """Users' words for a title or a label: wrapped, and never read as Matplotlib's markup."""
    return textwrap.fill(printable(text), width, max_lines=3, placeholder=" ...").replace("$", r"\$")

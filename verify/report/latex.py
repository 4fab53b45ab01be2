"""A document as LaTeX for pdfLaTeX, whole or as a fragment to paste into another."""

from __future__ import annotations

from collections.abc import Sequence

from verify.report import document as doc
from verify.report.document import Line, Style
from verify.report.formulas import parts
from verify.report.latex_text import ascii_math, escaped

_PACKAGES = r"\usepackage{amsmath,amssymb,booktabs,graphicx}"
_PREAMBLE = rf"""\documentclass[11pt]{{article}}
\usepackage[margin=1in]{{geometry}}
\IfFileExists{{lmodern.sty}}{{\usepackage[T1]{{fontenc}}\usepackage{{lmodern}}}}{{}}
{_PACKAGES}
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{0.6em}}
\raggedright
\raggedbottom
\setlength{{\normallineskip}}{{4pt}}
\normalbaselines"""

_FULL_SIZE = r"\displaystyle "
_SECTIONS = ("section", "subsection", "subsubsection")
_FONTS = {Style.CODE: "texttt", Style.FAINT: "textnormal"}

# A box cannot be broken across pages, so a long table is set as several.
_ROWS_A_PAGE = 36
# A cell with more characters than this is wrapped, and a formula with more is scaled if it has to be.
_WIDE = 45


def to_latex(document: doc.Document) -> str:
    title = rf"{{\LARGE\bfseries {escaped(document.title)}\par}}" if document.title else ""
    return "\n".join([_PREAMBLE, _environment("document", [title, _body(document)]), ""])


def to_latex_fragment(document: doc.Document) -> str:
    return f"% Needs {_PACKAGES}\n{_body(document)}\n"


def _body(document: doc.Document) -> str:
    return "\n\n".join(filter(None, map(_block, document.blocks)))


def _block(block: doc.Block) -> str:
    match block:
        case doc.Heading():
            return rf"\{_SECTIONS[block.level - 1]}*{{{_line(block.content)}}}"
        case doc.Paragraph():
            return _line(block.content)
        case doc.Verbatim():
            lines = (escaped(line).replace(" ", "\\ ") for line in block.text.splitlines())
            return _environment("flushleft", [r"\ttfamily\small", *(rf"\mbox{{}}{x}\par" for x in lines)])
        case doc.Equation():
            return _environment("center", [_math(block.math, _FULL_SIZE)])
        case doc.Chain():
            return _chain(block)
        case doc.Labelled():
            return _labelled(block.items)
        case doc.Bullets():
            return _environment("itemize", [rf"\item {_line(item)}" for item in block.items])
        case doc.Table():
            starts = range(0, len(block.rows) or 1, _ROWS_A_PAGE)
            return "\n\n".join(_table(block, start) for start in starts)
        case doc.Figure():
            image = rf"\includegraphics[width=0.85\linewidth]{{{block.name}}}"
            return _together([image, _caption(block.caption)])


def _environment(name: str, lines: Sequence[str], arguments: str = "") -> str:
    if not lines:
        return ""
    return "\n".join([rf"\begin{{{name}}}{arguments}", *filter(None, lines), rf"\end{{{name}}}"])


def _together(lines: Sequence[str]) -> str:
    """Centred, and kept on one page."""
    return _environment("center", [_environment("minipage", [r"\centering", *lines], r"{\linewidth}")])


def _caption(line: Line) -> str:
    return rf"\par\smallskip{{\small {_line(line)}\par}}\smallskip" if line else ""


def _fitted(box: str) -> str:
    return rf"\resizebox{{\ifdim\width>0.98\linewidth 0.98\linewidth\else\width\fi}}{{!}}{{{box}}}"


def _list(items: Sequence[str], widest_label: str) -> str:
    widths = r"\setlength{\leftmargin}{\dimexpr\labelwidth+\labelsep}"
    return _environment(
        "list", items, rf"{{}}{{\settowidth{{\labelwidth}}{{{widest_label}}}{widths}\raggedright}}"
    )


def _chain(chain: doc.Chain) -> str:
    start = _math(chain.start, _FULL_SIZE)
    items = [] if chain.starts_short else [rf"\item[] \hspace*{{-\leftmargin}}{start}\nopagebreak"]
    for link in chain.links:
        label = ("" if items else start + " ") + _math(link.relation)
        reason = rf"\\*[0.5ex]{{\small\itshape {_line(link.reason)}}}" if link.reason else ""
        items.append(rf"\item[{{{label}}}] {_math(link.result, _FULL_SIZE)}{reason}")
    return _list(items, "$WW = {}$")


def _labelled(items: Sequence[doc.Item]) -> str:
    """A long label pushes its own content along, and no other."""
    labels = (doc.text_of(item.label) for item in items)
    widest = max((label for label in labels if len(label) < _WIDE / 2), key=len, default="")
    return _list([_item(item) for item in items], rf"\textbf{{{escaped(widest)}}}\quad")


def _item(item: doc.Item) -> str:
    content = _math(item.formula, _FULL_SIZE) if item.formula else _line(item.content)
    details = (rf"\\*[0.5ex]{{\small {_line(detail)}}}" for detail in item.details if detail)
    return "\n".join([rf"\item[{{\bfseries {_line(item.label)}}}\hfill] \mbox{{}}{content}", *details])


def _table(table: doc.Table, start: int) -> str:
    header, *body = (
        " & ".join(map(_cell, row)) + r" \\"
        for row in (table.header, *table.rows[start : start + _ROWS_A_PAGE])
    )
    lines = [r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    tabular = _environment("tabular", lines, f"{{{table.alignments}}}")
    return _together([_caption("" if start else table.caption), _fitted(f"%\n{tabular}")])


def _cell(line: Line) -> str:
    if len(doc.text_of(line)) <= _WIDE:
        return _line(line)
    return rf"\begin{{minipage}}[t]{{0.45\linewidth}}\raggedright {_line(line)}\strut\end{{minipage}}"


def _line(line: Line) -> str:
    return "".join(map(_inline, doc.inlines(line)))


def _inline(part: doc.Inline) -> str:
    if isinstance(part, str):
        return escaped(part)
    if isinstance(part, doc.Math):
        return _math(part)
    return rf"\{_FONTS.get(part.style, 'textbf')}{{{escaped(part.text)}}}"


def _math(math: doc.Math, size: str = "") -> str:
    """Lines may break between the parts of a formula, and a part wider than the line is scaled down."""
    pieces = parts(math.latex)
    if pieces is None:
        return rf"\texttt{{{escaped(math.text)}}}"
    boxes = [f"${size}{'{}' * bool(index)}{ascii_math(piece)} $" for index, piece in enumerate(pieces)]
    return "\\allowbreak%\n".join(_fitted(box) if len(box) > 2 * _WIDE else box for box in boxes)

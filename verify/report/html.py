"""A document as HTML that needs no script, font or network: formulas are MathML, and figures are embedded."""

from __future__ import annotations

import base64
import mimetypes
import re
from collections.abc import Iterable
from html import escape, unescape
from importlib.resources import files
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from verify.report import document as doc
from verify.report.document import Line, Style
from verify.report.formulas import parts

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<title>{title}</title>
</head>
<body class="bayes-verify-page">
{body}
</body>
</html>
"""

# A cell with no more characters than this, such as a number, stays on one line.
_SHORT_CELL = 28


def to_html(document: doc.Document) -> str:
    return _PAGE.format(title=_text(document.title or "bayes-verify"), body=to_html_fragment(document))


def to_html_fragment(document: doc.Document) -> str:
    """One element of well-formed XML, whose styles reach nothing outside it."""
    style = _tag("style", files("verify.report").joinpath("page.css").read_text(encoding="utf-8"))
    title = [_tag("h1", _text(document.title))] if document.title else []
    return _tag("div", "\n".join([style, *title, *map(_block, document.blocks)]), "bayes-verify")


def _block(block: doc.Block) -> str:
    match block:
        case doc.Heading():
            return _tag(f"h{block.level + 1}", _line(block.content))
        case doc.Paragraph():
            return _tag("p", _line(block.content))
        case doc.Verbatim():
            return _tag("pre", "\n".join(map(_text, block.text.splitlines())))
        case doc.Equation():
            return _tag("div", _math(block.math, display=True), "equation")
        case doc.Chain():
            return _chain(block)
        case doc.Labelled():
            return _tag("dl", map(_item, block.items))
        case doc.Bullets():
            return _tag("ul", (_tag("li", _line(item)) for item in block.items))
        case doc.Table():
            return _table(block)
        case doc.Figure():
            source = (
                f"data:{mimetypes.guess_type(block.name)[0]};base64,{base64.b64encode(block.data).decode()}"
            )
            return _tag(
                "figure", [f'<img src="{source}" alt="{_text(block.alt)}"/>', _caption(block.caption)]
            )


def _tag(name: str, content: Iterable[str], css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{name}{attribute}>{content if isinstance(content, str) else ''.join(content)}</{name}>"


def _caption(line: Line) -> str:
    return _tag("figcaption", _line(line)) if line else ""


def _chain(chain: doc.Chain) -> str:
    start = _math(chain.start, display=True)
    rows = [] if chain.starts_short else [_tag("div", start, "start")]
    for link in chain.links:
        relation = _tag("span", ["" if rows else start + " ", _math(link.relation)], "relation")
        result = _tag("div", [relation, _math(link.result, display=True)], "result")
        rows.append(_tag("div", [result, _tag("div", _line(link.reason), "reason")], "link"))
    return _tag("div", rows, "chain")


def _item(item: doc.Item) -> str:
    content = _math(item.formula, display=True) if item.formula else _line(item.content)
    details = (_tag("div", _line(detail), "detail") for detail in item.details)
    return _tag("dt", _line(item.label)) + _tag("dd", [content, *details])


def _table(table: doc.Table) -> str:
    def row(name: str, cells: Iterable[Line]) -> str:
        aligned = zip(cells, table.alignments, strict=True)
        return _tag("tr", (_tag(name, _line(cell), _cell_class(cell, side)) for cell, side in aligned))

    head = _tag("thead", row("th", table.header))
    body = _tag("tbody", "\n".join(row("td", cells) for cells in table.rows))
    return _tag("figure", [_caption(table.caption), _tag("div", _tag("table", [head, body]), "scroll")])


def _cell_class(cell: Line, alignment: str) -> str:
    return alignment + " long" * (len(doc.text_of(cell)) > _SHORT_CELL)


def _line(line: Line) -> str:
    return "".join(map(_inline, doc.inlines(line)))


def _inline(part: doc.Inline) -> str:
    if isinstance(part, str):
        return _text(part)
    if isinstance(part, doc.Math):
        return _math(part)
    return (
        _tag("code", _text(part.text))
        if part.style is Style.CODE
        else _tag("span", _text(part.text), part.style)
    )


def _text(text: str) -> str:
    return escape(doc.printable(text))


def _math(math: doc.Math, *, display: bool = False) -> str:
    pieces = parts(math.latex)
    if not pieces or not math.latex.strip():
        return _tag("code", _text(math.text))
    elements = (_mathml("{}" * bool(index) + piece, display) for index, piece in enumerate(pieces))
    return _tag("span", "<wbr/>".join(elements), "formula")


def _mathml(latex: str, display: bool) -> str:
    # The converter's own serialiser unescapes all text, which would let `\text{<b>}` through as markup.
    root = convert_to_element(latex)
    for element in root.iter():
        _mend(element)
    if display:
        root.set("displaystyle", "true")
    return tostring(root, encoding="unicode")


def _mend(element: Element) -> None:
    """The converter leaves entities and escapes in its text, and misspaces tildes, names and signs."""
    text = re.sub(r"\\([_%&#$])", r"\1", unescape(element.text or ""))
    if text == "~":
        element.tag, text = "mo", "∼"
    elif element.tag == "mo" and len(text) > 1 and text.isalpha():
        element.attrib.update(lspace="0.1em", rspace="0.1em")
    element.text = text
    for before, after in pairwise(element):
        if before.get("form") == "prefix" and unescape(after.text or "") == "−":
            after.set("form", "prefix")

"""A document as GitHub's Markdown, with formulas between dollars."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import quote

from verify.report import document as doc
from verify.report.document import Line, Style

_SPECIAL = re.compile(r"[\\`*\[\]<>|$~&#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=](?:[-+= ]|$)))")


def to_markdown(document: doc.Document) -> str:
    title = [f"# {_escaped(document.title)}"] if document.title else []
    return "\n\n".join(filter(None, [*title, *map(_block, document.blocks)])) + "\n"


def _block(block: doc.Block) -> str:
    match block:
        case doc.Heading():
            return f"{'#' * (block.level + 1)} {_line(block.content)}"
        case doc.Paragraph():
            return _prose(block.content)
        case doc.Verbatim():
            fence = "``" + _ticks(block.text)
            return "\n".join([fence, *map(doc.printable, block.text.splitlines()), fence])
        case doc.Equation():
            return _display(block.math.latex)
        case doc.Chain():
            return _chain(block)
        case doc.Labelled():
            return "\n".join(map(_item, block.items))
        case doc.Bullets():
            return "\n".join(f"- {_prose(item)}" for item in block.items)
        case doc.Table():
            return _table(block)
        case doc.Figure():
            return f"![{_escaped(block.alt)}]({quote(block.name)})\n\n{_prose(block.caption)}".rstrip()


def _display(latex: str) -> str:
    return f"$$\n{latex}\n$$"


def _chain(chain: doc.Chain) -> str:
    """The steps as one aligned display, and their reasons, which are prose, numbered under it."""
    rows: list[str] = []
    reasons: list[str] = []
    for link in chain.links:
        if link.reason:
            reasons.append(f"{len(reasons) + 1}. {_prose(link.reason)}")
        number = f" && ({len(reasons)})" if link.reason else ""
        rows.append(f"&{link.relation.latex} {link.result.latex}{number}")
    start = f"{chain.start.latex} " if chain.starts_short else f"&{chain.start.latex} \\\\\n"
    body = start + " \\\\\n".join(rows)
    return "\n".join([_display(f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"), "", *reasons]).rstrip()


def _item(item: doc.Item) -> str:
    head = f"{_prose(item.label)}: {_line(item.content)}" if item.label else _prose(item.content)
    return "  \n  ".join([f"- {head}", *map(_prose, item.details)])


def _table(table: doc.Table) -> str:
    rule = ["---:" if alignment == "r" else ":---" for alignment in table.alignments]
    header, *body = ([_cell(cell) for cell in row] for row in (table.header, *table.rows))
    caption = [_prose(table.caption), ""] if table.caption else []
    return "\n".join([*caption, *map(_table_row, (header, rule, *body))])


def _table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(line: Line) -> str:
    """A bar ends a cell even inside code or a formula."""
    return "".join(
        _inline(part).replace("|", r"\vert ")
        if isinstance(part, doc.Math)
        else re.sub(r"(?<!\\)\|", r"\\|", _inline(part))
        for part in doc.inlines(line)
    )


def _prose(line: Line) -> str:
    """A line that starts a block, where a leading sign or number could start a list."""
    return _LIST_MARKER.sub(r"\1\\", _line(line).strip())


def _line(line: Line) -> str:
    return "".join(map(_inline, doc.inlines(line)))


def _inline(part: doc.Inline) -> str:
    if isinstance(part, doc.Math):
        return f"${part.latex.strip()}$"
    if isinstance(part, str) or part.style is Style.FAINT or not part.text.strip():
        return _escaped(doc.text_of(part))
    if part.style is Style.CODE:
        ticks = _ticks(part.text)
        space = " " * (len(ticks) > 1)
        return f"{ticks}{space}{doc.printable(part.text)}{space}{ticks}"
    return re.sub(r"\S(.*\S)?", r"**\g<0>**", _escaped(part.text))


def _ticks(text: str) -> str:
    """A run of backticks longer than any in `text`."""
    return "`" + max(re.findall("`+", text), key=len, default="")


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", doc.printable(text))

"""The report's sections, and the files that they become."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from verify.language.errors import CaseError
from verify.report import document as doc
from verify.report.render import render

_DEEPEST_HEADING = 3


@dataclass(frozen=True)
class PageFormat:
    """`images` is the figures' format. They lie beside the page unless it `embeds` them."""

    name: str
    images: str
    embeds: bool = False


_FORMATS = {
    ".html": PageFormat("html", "svg", embeds=True),
    ".htm": PageFormat("html", "svg", embeds=True),
    ".tex": PageFormat("latex", "pdf"),
    ".md": PageFormat("markdown", "png"),
}


@dataclass(frozen=True)
class Outline:
    """The quantities that a case's report derives, and those for which it has convergence tables."""

    derived: tuple[str, ...]
    estimated: tuple[str, ...]


def page_format(path: Path) -> PageFormat:
    if path.suffix.lower() not in _FORMATS:
        raise CaseError("a report's file name must end in .html, .tex or .md", place=str(path))
    return _FORMATS[path.suffix.lower()]


def section(title: str, blocks: Iterable[doc.Block]) -> list[doc.Block]:
    """`blocks` under a heading, with their own headings one level down; nothing if there are none."""
    lowered = [
        replace(block, level=min(block.level + 1, _DEEPEST_HEADING))
        if isinstance(block, doc.Heading)
        else block
        for block in blocks
    ]
    return [doc.Heading(title), *lowered] if lowered else []


def left_out(what: str, reason: str) -> doc.Paragraph:
    return doc.Paragraph(
        [doc.Styled(f"Left out: {what}.", doc.Style.STRONG), f" {reason[:1].upper()}{reason[1:]}."]
    )


def page_files(document: doc.Document, path: Path) -> dict[Path, str | bytes]:
    """Each file's content, with the page last, so that it never refers to a figure that is not there."""
    format = page_format(path)
    blocks: Sequence[doc.Block] = [
        replace(block, name=f"{_plain_stem(path)}-{block.name}") if isinstance(block, doc.Figure) else block
        for block in document.blocks
    ]
    figures = [block for block in blocks if isinstance(block, doc.Figure) and not format.embeds]
    files: dict[Path, str | bytes] = {path.with_name(figure.name): figure.data for figure in figures}
    return files | {path: render(replace(document, blocks=blocks), format.name)}


def _plain_stem(path: Path) -> str:
    """A name that LaTeX can take. If it had to change, a checksum keeps two reports' figures apart."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", path.stem)
    return (
        stem
        if stem == path.stem
        else f"{stem.strip('-') or 'report'}-{zlib.crc32(bytes(Path(path.stem))):08x}"
    )

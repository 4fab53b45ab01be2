"""Prints a document in any format. A format's code is imported only when it is asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pkgutil import resolve_name

from verify.language.errors import CaseError, suggestion
from verify.report.document import Document

# "latex" and "html" are whole files; their fragments go inside someone else's.
FORMATS = {
    "text": "verify.report.text:to_text",
    "markdown": "verify.report.markdown:to_markdown",
    "latex": "verify.report.latex:to_latex",
    "latex-fragment": "verify.report.latex:to_latex_fragment",
    "html": "verify.report.html:to_html",
    "html-fragment": "verify.report.html:to_html_fragment",
    "csv": "verify.report.spreadsheet:to_csv",
}


def render(document: Document, format: str) -> str:
    if format not in FORMATS:
        raise CaseError(f'unknown format "{format}"{suggestion(format, FORMATS)}')
    text: str = resolve_name(FORMATS[format])(document)
    return text


class Displayed(ABC):
    """A result that prints as text, and is typeset in Jupyter."""

    @abstractmethod
    def document(self) -> Document: ...

    def __str__(self) -> str:
        return render(self.document(), "text").rstrip("\n")

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return render(self.document(), "html-fragment")

    def _repr_latex_(self) -> str:
        return render(self.document(), "latex-fragment")

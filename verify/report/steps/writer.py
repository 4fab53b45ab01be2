"""Formulas and sentences for a derivation."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, count, islice, zip_longest

import sympy as sp

from verify.language.printing import latex, plain
from verify.report import document as doc
from verify.report.latex_text import escaped

# A formula with more nodes or characters fills over three lines, and is summarised.
_MAX_NODES = 260
_MAX_CHARACTERS = 420


def words(text: str) -> doc.Math:
    """Text inside a formula. It may be the user's."""
    return doc.Math(text, rf"\text{{{escaped(text)}}}")


def joined(parts: Iterable[doc.Math], sign: str = " = ", typeset: str | None = None) -> doc.Math:
    texts, latexes = zip(*((part.text, part.latex) for part in parts), strict=True)
    return doc.Math(sign.join(texts), (typeset or sign).join(latexes))


def with_commas(parts: Iterable[doc.Math]) -> doc.Math:
    return joined(parts, ", ", r",\ ")


def bracketed(inner: doc.Math, pair: str) -> doc.Math:
    opening, closing = (f"\\{mark}" if mark in "{}" else mark for mark in pair)
    return doc.Math(f"{pair[0]}{inner.text}{pair[1]}", rf"\left{opening}{inner.latex}\right{closing}")


def fraction(above: doc.Math, below: doc.Math) -> doc.Math:
    return doc.Math(f"{above.text}/{below.text}", rf"\frac{{{above.latex}}}{{{below.latex}}}")


@dataclass(frozen=True)
class Writer:
    """`names` are the case's own, which our letters keep clear of."""

    names: Collection[str]

    def fits(self, formula: sp.Basic) -> bool:
        few = next(islice(sp.preorder_traversal(formula), _MAX_NODES, None), None) is None
        return few and len(plain(formula)) <= _MAX_CHARACTERS

    def math(self, formula: sp.Basic) -> doc.Math:
        if isinstance(formula, sp.Union):
            return joined(map(self.math, formula.args), " U ", r" \cup ")
        if isinstance(formula, sp.Interval):
            return bracketed(self.listed((formula.start, formula.end)), "[]")
        if isinstance(formula, sp.FiniteSet):
            return bracketed(self.listed(formula.args), "{}")
        if self.fits(formula):
            return doc.Math(plain(formula, self.names), latex(formula))
        terms = max(len(sp.Add.make_args(factor)) for factor in sp.Mul.make_args(formula))
        return words(f"(a {f'sum of {terms} terms' if terms > 1 else 'formula'}, too long to show)")

    def listed(self, formulas: Iterable[sp.Basic]) -> doc.Math:
        return with_commas(map(self.math, formulas))

    def equal(self, *sides: sp.Basic) -> doc.Math:
        return joined(map(self.math, sides))

    def line(self, template: str, *parts: sp.Basic | doc.Inline) -> list[doc.Inline]:
        """`template` with one of `parts` for each {}."""
        inlines = (self.math(part) if isinstance(part, sp.Basic) else part for part in parts)
        return [each for pair in zip_longest(template.split("{}"), inlines) for each in pair if each]

    def paragraph(self, template: str, *parts: sp.Basic | doc.Inline) -> doc.Paragraph:
        return doc.Paragraph(self.line(template, *parts))

    def letter(self, wanted: str, taken: Collection[str] = ()) -> sp.Symbol:
        choices = chain(
            (wanted, wanted.upper()[0] + wanted[1:]), (f"{wanted[0]}_{index}" for index in count(1))
        )
        return sp.Symbol(next(name for name in choices if name not in self.names and name not in taken))

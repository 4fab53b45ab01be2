"""Signs of, and bounds on, formulas without names, by ball arithmetic."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from verify.exact.signs.functions import Lemma, lemma
from verify.exact.signs.sets import ANY, NEGATIVE, POSITIVE, ZERO, Signs
from verify.model.balls import enclose
from verify.model.evidence import Enclosure

_PRECISIONS = (64, 512, 4096)


def constant_signs(constant: sp.Expr) -> Signs:
    for bits in _PRECISIONS:
        if not isinstance(found := enclose(constant, bits), Enclosure):
            continue
        for signs, holds in (
            (POSITIVE, found.ball > 0),
            (NEGATIVE, found.ball < 0),
            (ZERO, found.ball.is_zero()),
        ):
            if holds:
                return signs
    return ANY


def constant_bounds(constant: sp.Expr) -> Iterator[Lemma]:
    """Rational bounds on an irrational constant."""
    yield from lemma(constant, constant_signs(constant))
    if isinstance(found := enclose(constant, _PRECISIONS[0]), Enclosure):
        for side, end in ((1, found.ball.lower()), (-1, found.ball.upper())):
            mantissa, exponent = map(int, end.man_exp())
            if abs(exponent) < _PRECISIONS[-1]:
                yield side * (constant - mantissa * sp.Integer(2) ** exponent), False

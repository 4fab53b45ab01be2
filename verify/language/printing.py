"""Formulas as a book sets them: in the case language, which parses back, and in LaTeX."""

from __future__ import annotations

from collections.abc import Collection

import sympy as sp
from flint import fmpq

from verify.language.notation import Notation, digits
from verify.language.typesetting import Typesetting

# Beyond this many zeros, a decimal is easier to read with a power of ten.
_MAX_ZEROS = 4


def plain(expression: sp.Basic | int, names: Collection[str] = ()) -> str:
    """Case-language text. Declared `names` such as `pi` or `gamma` are kept clear of."""
    expression = sp.Integer(expression) if isinstance(expression, int) else expression
    symbols = () if expression.is_Rational else expression.atoms(sp.Symbol)
    return Notation({*names, *(symbol.name for symbol in symbols)}).of(expression)


def latex(expression: sp.Basic | int) -> str:
    return Typesetting(()).of(sp.Integer(expression) if isinstance(expression, int) else expression)


def decimal(value: sp.Rational, places: int) -> str:
    """`value`, a multiple of 10^-places, with exactly that many places: 0.60, or 1.07e-44."""
    count = int((fmpq(int(value.p), int(value.q)) * fmpq(10) ** places).floor())
    sign, figures = "-" * (count < 0), digits(abs(count))
    if places < 0 or (count and places - len(figures) > _MAX_ZEROS):
        return f"{sign}{figures[0]}{'.' * (len(figures) > 1)}{figures[1:]}e{len(figures) - 1 - places}"
    figures = figures.zfill(places + 1)
    return sign + (f"{figures[:-places]}.{figures[-places:]}" if places else figures)

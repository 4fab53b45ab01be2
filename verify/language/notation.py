"""Laying a formula out: the order of terms, what goes under the line, and where brackets are needed.

`Notation` writes the case language. `typesetting.Typesetting` keeps the layout and changes the marks.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import ClassVar

import sympy as sp
from flint import fmpz

from verify.language.held import HeldPower

# A longer power of ten is written as a power.
_MAX_ZEROS = 9
_MIRRORED = {">": "<", ">=": "<="}
_SHORT_NAMES = {"Normal": "norm", "ChiSquared": "chisq", "Binomial": "binom", "Poisson": "pois"}


def digits(number: int) -> str:
    """Like `str`, which refuses more than 4,300 digits."""
    return str(fmpz(int(number)))


def _is_negative(term: sp.Expr) -> bool:
    coefficient = term.args[0] if term.is_Mul else term
    # Asking SymPy for the sign of a new fraction runs its whole engine of assumptions.
    return bool(coefficient.p < 0 if coefficient.is_Rational else coefficient is sp.S.NegativeInfinity)


def _is_divisor(factor: sp.Expr) -> bool:
    return bool(factor.is_Pow and all(map(_is_negative, sp.Add.make_args(factor.exp))))


def _degree(term: sp.Expr) -> float:
    """Higher powers come first in a sum, then other functions of names, and constants last."""
    if term.is_Mul:
        return sum(map(_degree, term.args))
    if term.is_Pow and term.exp.is_Integer and term.exp > 0:
        return _degree(term.base) * min(int(term.exp), 10**6)
    return 1.0 if term.free_symbols else 0.0


def _factor_rank(factor: sp.Expr) -> int:
    """Constants, then names and their powers, then brackets, then functions, with `exp` last."""
    base = factor.base if factor.is_Pow else factor
    if isinstance(base, sp.binomial):
        return 2
    if factor.is_number:
        return 0 if base.is_Rational else 1
    return 3 if base.is_Atom else 4 if base.is_Add else 6 if isinstance(base, sp.exp) else 5


class Notation:
    FUNCTIONS: ClassVar[dict[str, str]] = {
        "Abs": "abs({0})",
        "binomial": "choose({0}, {1})",
        "HeldGamma": "gamma({0})",
        "ceiling": "ceil({0})",
        "Min": "min({all})",
        "Max": "max({all})",
        "LambertW": "lambertw({all})",
        "Indicator": "indicator({0})",
        "InvLogit": "invlogit({0})",
        "BetaCdf": "pbeta({all})",
        "GammaCdf": "pgamma({all})",
        "GammaTail": "pgamma({all}, lower.tail=FALSE)",
        "Length": "len({0})",
        "Total": "sum({0})",
        "RowSum": "sum({0})",
        "Product": "prod({0})",
        "Least": "min({0})",
        "Greatest": "max({0})",
        "Contains": "{0} in {1}",
        "Tuple": "({all})",
        "Sum": "sum({0} for {1} in [{2}, {3}])",
        "Integral": "integral({0} for {1} in [{2}, {3}])",
        "Derivative": "d/d{1} ({0})",
    }
    SIGNS: ClassVar[dict[str, str]] = {"==": "=", "And": "and", "Or": "or"}
    ATOMS: ClassVar[dict[str, str]] = {
        "E": "exp(1)",
        "zoo": "undefined",
        "nan": "undefined",
        "Integers": "integers",
    }

    def __init__(self, names: Collection[str]) -> None:
        self.names = names

    def of(self, node: sp.Basic) -> str:
        if node.is_Symbol:
            return self.name(node.name)
        if node.is_Integer:
            return self._whole(node)
        if node.is_Add:
            return self._sum(node)
        if node.is_Mul or node.is_Rational or _is_divisor(node):
            return self._product(node)
        if node.is_Pow or isinstance(node, HeldPower):
            return self.root(node.args[0]) if node.args[1] == sp.S.Half else self.power(*node.args)
        if node.is_Relational:
            return self._chain([node.lhs, node.rhs], [node.rel_op])
        if isinstance(node, sp.And | sp.Or):
            return self._logic(node)
        if isinstance(node, sp.CRootOf):
            return self.root_of(node)
        return self.function(node) if node.args or isinstance(node, sp.Tuple) else self.atom(node)

    def name(self, name: str) -> str:
        return name

    def atom(self, node: sp.Basic) -> str:
        text = str(node)
        return "Pi" if text == "pi" and text in self.names else self.ATOMS.get(text, text)

    def bracketed(self, text: str) -> str:
        return f"({text})"

    def root(self, base: sp.Expr) -> str:
        return f"sqrt({self.of(base)})"

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        return f"{self.closed(base)}^{self.closed(exponent)}"

    def fraction(self, above: Sequence[sp.Expr], below: Sequence[sp.Expr]) -> str:
        under = self.side_by_side(below)
        return f"{self.side_by_side(above)}/{self.bracketed(under) if len(below) > 1 else under}"

    def gap(self, left: str, right: str) -> str:
        if right[0].isdigit():
            return " * "
        short_name = len(left) < 3 and len(right.partition("^")[0]) == 1 and right[0] not in "eEC"
        tight = (left.isdigit() and (right[0] == "(" or short_name)) or (
            left[0] + left[-1] + right[0] == "()(" and "^(" not in left
        )
        return "" if tight else " "

    def side_by_side(self, factors: Sequence[sp.Expr]) -> str:
        texts = [self.bracketed(self.of(f)) if f.is_Add or _is_negative(f) else self.of(f) for f in factors]
        return (
            "".join(self.gap(texts[i - 1], text) + text if i else text for i, text in enumerate(texts)) or "1"
        )

    def closed(self, node: sp.Expr) -> str:
        """`node` in brackets, unless it is one mark or one call."""
        is_open = node.is_Add or node.is_Mul or node.is_Pow or isinstance(node, HeldPower | sp.factorial)
        text = self.of(node)
        return self.bracketed(text) if is_open or (node.is_Number and not text.isalnum()) else text

    def function(self, node: sp.Basic) -> str:
        kind, arguments = type(node).__name__, node.args
        if kind == "factorial":
            return f"{self.closed(arguments[0])}!"
        if kind == "Piecewise":
            return self.cases([(self.of(v), None if c is sp.true else self.of(c)) for v, c in arguments])
        if kind == "polygamma" and arguments[0] == 0:
            return self.call("digamma", [self.of(arguments[1])])
        if kind == "hyper":
            upper, lower = ([self.of(part) for part in parts] for parts in arguments[:2])
            return self.hypergeometric(upper, lower, self.of(arguments[2]))
        if kind == "FamilyQuantile":
            return self.quantile(str(arguments[0]), [self.of(argument) for argument in arguments[1:]])
        if kind in ("Sum", "Integral"):
            text = self.side_by_side([arguments[0]])
            for limits in arguments[1:]:
                ends = [self.of(part) for part in limits] + ["", ""]
                text = self.FUNCTIONS[kind].format(text, *ends)
            return text
        if kind == "Derivative":
            arguments = (arguments[0], arguments[1][0])
        return self.call(kind, [self.of(argument) for argument in arguments])

    def call(self, kind: str, arguments: list[str]) -> str:
        text = self.FUNCTIONS.get(kind, kind + "({all})").format(*arguments, all=", ".join(arguments))
        hidden = text.partition("(")[0] in self.names and len(arguments) == 1
        return text[0].swapcase() + text[1:] if hidden else text

    def cases(self, rows: list[tuple[str, str | None]]) -> str:
        return f"cases({'; '.join(f'{v} if {c}' if c else f'{v} otherwise' for v, c in rows)})"

    def hypergeometric(self, upper: list[str], lower: list[str], z: str) -> str:
        if len(upper) in (1, 2) and len(lower) == 1:
            return f"hyp{len(upper)}f1({', '.join([*upper, *lower, z])})"
        return f"hyper([{', '.join(upper)}], [{', '.join(lower)}], {z})"

    def root_of(self, root: sp.CRootOf) -> str:
        return f"rootof([{', '.join(map(self.of, root.poly.all_coeffs()))}], {root.index + 1})"

    def quantile(self, family: str, arguments: list[str]) -> str:
        return f"q{_SHORT_NAMES.get(family, family.lower())}({', '.join(arguments)})"

    def _whole(self, number: sp.Integer) -> str:
        figures = digits(number.p)
        is_power_of_ten = len(figures) > _MAX_ZEROS and figures.rstrip("0") == "1"
        return self.power(sp.Integer(10), sp.Integer(len(figures) - 1)) if is_power_of_ten else figures

    def _sum(self, node: sp.Expr) -> str:
        terms = sorted((-_degree(term), _is_negative(term), self.of(term)) for term in node.args)
        first = next((term for term in terms if not term[1]), terms[0])
        terms.remove(first)
        rest = (f" - {text[1:]}" if text.startswith("-") else f" + {text}" for _, _, text in terms)
        return first[2] + "".join(rest)

    def _product(self, node: sp.Expr) -> str:
        above: list[sp.Expr] = []
        below: list[sp.Expr] = []
        negative = False
        for factor in sp.Mul.make_args(node):
            if factor.is_Number:
                negative ^= _is_negative(factor)
                top, bottom = (abs(factor.p), factor.q) if factor.is_Rational else (abs(factor), 1)
                above += [sp.S(top)] * (top != 1)
                below += [sp.Integer(bottom)] * (bottom != 1)
            elif _is_divisor(factor):
                below.append(
                    factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp, evaluate=False)
                )
            else:
                above.append(factor)
        above.sort(key=_factor_rank)
        below.sort(key=_factor_rank)
        return "-" * negative + (self.fraction(above, below) if below else self.side_by_side(above))

    def _chain(self, sides: list[sp.Basic], signs: list[str]) -> str:
        marks = ["", *(f" {self.SIGNS.get(sign, sign)} " for sign in signs)]
        return "".join(mark + self.of(side) for mark, side in zip(marks, sides, strict=True))

    def _logic(self, node: sp.Basic) -> str:
        if isinstance(node, sp.And) and len(node.args) == 2 and all(hasattr(a, "lts") for a in node.args):
            for low, high in (node.args, node.args[::-1]):
                if low.gts == high.lts:
                    signs = [_MIRRORED.get(part.rel_op, part.rel_op) for part in (low, high)]
                    return self._chain([low.lts, low.gts, high.gts], signs)
        parts = (self.bracketed(self.of(a)) if isinstance(a, sp.Or) else self.of(a) for a in node.args)
        return f" {self.SIGNS[type(node).__name__]} ".join(parts)

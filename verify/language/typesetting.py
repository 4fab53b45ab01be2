"""The LaTeX marks for the layout in `notation`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import ClassVar

import sympy as sp

from verify.language.lists import Aggregate, Length, ListName
from verify.language.marks import GREEK
from verify.language.notation import Notation

_NAME = re.compile(r"(?P<stem>.+?)_?(?P<accent>bar|hat|tilde)?(?:_(?P<low>\w+)|(?P<figures>\d+))?")
_BUILT_IN = {"log", "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth"}
# These reach over whatever follows them.
_REACHING = ("Total", "Product", "RowSum", "Sum", "Integral", "Least", "Greatest")


def _word(word: str) -> str:
    if word in GREEK.values():
        return f"\\{word}"
    word = re.sub(r"[^\w ]", "", word).replace("_", r"\_")
    return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"


class Typesetting(Notation):
    # `<...>` stands for round brackets that grow.
    FUNCTIONS: ClassVar[dict[str, str]] = {
        "Abs": r"\left|{0}\right|",
        "floor": r"\left\lfloor {0} \right\rfloor",
        "ceiling": r"\left\lceil {0} \right\rceil",
        "binomial": r"\binom{{{0}}}{{{1}}}",
        "gamma": r"\Gamma<{0}>",
        "HeldGamma": r"\Gamma<{0}>",
        "loggamma": r"\log \Gamma<{0}>",
        "uppergamma": r"\Gamma<{all}>",
        "lowergamma": r"\gamma<{all}>",
        "beta": r"\mathrm{{B}}<{all}>",
        "digamma": r"\psi<{0}>",
        "polygamma": r"\psi^{{({0})}}<{1}>",
        "zeta": r"\zeta<{all}>",
        "harmonic": r"H_{{{all}}}",
        "besselk": r"K_{{{0}}}<{1}>",
        "besseli": r"I_{{{0}}}<{1}>",
        "besselj": r"J_{{{0}}}<{1}>",
        "expint": r"E_{{{0}}}<{1}>",
        "LambertW": r"W<{all}>",
        "erfinv": r"\operatorname{{erf}}^{{-1}}<{0}>",
        "Min": r"\min<{all}>",
        "Max": r"\max<{all}>",
        "Phi": r"\Phi<{0}>",
        "InvLogit": r"\operatorname{{logit}}^{{-1}}<{0}>",
        "Indicator": r"\mathbf{{1}}<{0}>",
        "BetaCdf": r"I_{{{0}}}<{1}, {2}>",
        "GammaCdf": r"P<{1}, {0}>",
        "GammaTail": r"Q<{1}, {0}>",
        "Length": r"\operatorname{{len}}({0})",
        "Total": r"\sum_i {0}",
        "RowSum": r"\sum_i {0}",
        "Product": r"\prod_i {0}",
        "Least": r"\min_i {0}",
        "Greatest": r"\max_i {0}",
        "Contains": r"{0} \in {1}",
        "Tuple": "<{all}>",
        "Sum": r"\sum_{{{1}={2}}}^{{{3}}} {0}",
        "Integral": r"\int_{{{2}}}^{{{3}}} {0} \, d{1}",
        "Derivative": r"\frac{{d}}{{d{1}}}<{0}>",
    }
    SIGNS: ClassVar[dict[str, str]] = {
        "==": "=",
        "!=": r"\ne",
        "<=": r"\le",
        ">=": r"\ge",
        "And": r"\text{ and }",
        "Or": r"\text{ or }",
    }
    ATOMS: ClassVar[dict[str, str]] = {
        "E": "e",
        "pi": r"\pi",
        "oo": r"\infty",
        "-oo": r"-\infty",
        "EulerGamma": r"\gamma",
        "Catalan": "G",
        "I": "i",
        "Integers": r"\mathbb{Z}",
        "zoo": r"\text{undefined}",
        "nan": r"\text{undefined}",
    }

    def of(self, node: sp.Basic) -> str:
        return self.name(node.name, index="i") if isinstance(node, ListName) else super().of(node)

    def name(self, name: str, index: str = "") -> str:
        parts = _NAME.fullmatch(name)
        if parts is None:
            return _word(name)
        stem = _word(parts["stem"])
        low = ",".join(_word(part) for part in (parts["low"], parts["figures"], index) if part)
        return (rf"\{parts['accent']}{{{stem}}}" if parts["accent"] else stem) + (
            f"_{{{low}}}" if low else ""
        )

    def atom(self, node: sp.Basic) -> str:
        return self.ATOMS.get(str(node)) or (sp.latex(node) if node.is_Float else _word(str(node)))

    def bracketed(self, text: str) -> str:
        return rf"\left({text}\right)"

    def root(self, base: sp.Expr) -> str:
        return rf"\sqrt{{{self.of(base)}}}"

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        raised = f"{exponent.p}/{exponent.q}" if exponent.is_Rational and 1 < exponent.q < 100 else None
        return f"{self.closed(base)}^{{{raised or self.of(exponent)}}}"

    def closed(self, node: sp.Expr) -> str:
        reaches = type(node).__name__ in _REACHING or isinstance(node, sp.exp)
        return self.bracketed(self.of(node)) if reaches else super().closed(node)

    def fraction(self, above: Sequence[sp.Expr], below: Sequence[sp.Expr]) -> str:
        top, bottom = (
            self.of(part[0]) if len(part) == 1 else self.side_by_side(part) for part in (above, below)
        )
        return rf"\frac{{{top}}}{{{bottom}}}"

    def gap(self, left: str, right: str) -> str:
        return r" \cdot " if right[0].isdigit() else r" \, " if left.endswith("!") else " "

    def side_by_side(self, factors: Sequence[sp.Expr]) -> str:
        reaching = [factor for factor in factors if type(factor).__name__ in _REACHING]
        others = [factor for factor in factors if type(factor).__name__ not in _REACHING]
        if not reaching:
            return super().side_by_side(others)
        head = [super().side_by_side(others)] if others else []
        return " ".join([*head, *map(self.closed, reaching[:-1]), self.of(reaching[-1])])

    def function(self, node: sp.Basic) -> str:
        if isinstance(node, Length):
            return self.call("Length", [self.name(str(node.args[0]))])
        if isinstance(node, Aggregate) or type(node).__name__ == "RowSum":
            return self.call(type(node).__name__, [self.side_by_side(node.args[:1])])
        if isinstance(node, sp.exp):
            exponent = self.of(node.args[0])
            return rf"\exp{self.bracketed(exponent)}" if r"\frac" in exponent else f"e^{{{exponent}}}"
        return super().function(node)

    def call(self, kind: str, arguments: list[str]) -> str:
        name = (
            f"\\{kind}" if kind in _BUILT_IN else rf"\operatorname{{{{{re.sub('[^A-Za-z0-9]', '', kind)}}}}}"
        )
        template = self.FUNCTIONS.get(kind, name + "<{all}>").replace("<", r"\left(").replace(">", r"\right)")
        return template.format(*arguments, all=", ".join(arguments))

    def cases(self, rows: list[tuple[str, str | None]]) -> str:
        otherwise = r"\text{otherwise}"
        lines = r" \\ ".join(f"{value} & {condition or otherwise}" for value, condition in rows)
        return rf"\begin{{cases}} {lines} \end{{cases}}"

    def hypergeometric(self, upper: list[str], lower: list[str], z: str) -> str:
        arguments = "; ".join([", ".join(upper), ", ".join(lower), z])
        return f"{{}}_{{{len(upper)}}}F_{{{len(lower)}}}{self.bracketed(arguments)}"

    def root_of(self, root: sp.CRootOf) -> str:
        polynomial = self.of(root.poly.as_expr(sp.Symbol("z")))
        return rf"\operatorname{{root}}_{{{root.index + 1}}}{self.bracketed(polynomial)}"

    def quantile(self, family: str, arguments: list[str]) -> str:
        level, *others = arguments
        return rf"F^{{-1}}_{{{_word(family)}({', '.join(others)})}}{self.bracketed(level)}"

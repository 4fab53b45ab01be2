"""A tree to SymPy. Text is never evaluated: every node is built by a function named here."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

import sympy as sp

from verify.language import conditions, lists, sizes
from verify.language.calls import read_call
from verify.language.errors import CaseError, suggestion
from verify.language.functions import Indicator, symbol
from verify.language.nodes import Node
from verify.language.products import Factor, big_operator, factors_of, refuse_ambiguity
from verify.language.scope import Scope
from verify.language.series import read_sign
from verify.language.vocabulary import FORMS, FUNCTIONS, Function, function_named

_BRACKET_FUNCTIONS = {"||": "abs", "⌊⌋": "floor", "⌈⌉": "ceil"}
_INVERSES = {"Phi": "probit", "logit": "invlogit", "erf": "erfinv"}


class Formulas:
    """Builds formulas and conditions in a scope.

    With a `component`, each list that is written out stands for that item of it, as in R's
    `qbeta(c(0.025, 0.975), 8, 6)`.
    """

    def __init__(self, scope: Scope, component: int | None = None) -> None:
        self.scope = scope
        self.component = component
        self._indices: dict[str, sp.Symbol] = {}

    @cached_property
    def _builders(self) -> dict[str, Callable[[Node], sp.Expr]]:
        return {
            "NUMBER": lambda node: sizes.numeral(node).formula,
            "NAME": self._name,
            "BUILTIN": self._name,
            "sum": self._sum,
            "signed": self._signed,
            "product": self._product,
            "power": lambda node: self.apply(FUNCTIONS["pow"], node, *map(self.value, node.operands)),
            "postfix": self._postfix,
            "prefixed": self._prefixed,
            "binary": lambda node: self._two_sided(node.children[0].text, node, *node.children[1:]),
            "pair": lambda node: self._two_sided(node.children[1].text, node, *node.operands),
            "group": self._group,
            "call": partial(read_call, self),
            "method": self.method,
        }

    def value(self, node: Node) -> sp.Expr:
        """A formula, which may vary along data lists."""
        if node.type not in self._builders:
            raise _not_a_formula(node)
        value = self._builders[node.type](node)
        if value is sp.nan or value is sp.zoo:
            raise node.error(f'"{node.written}" is undefined')
        return value

    def scalar(self, node: Node) -> sp.Expr:
        value = self.value(node)
        if open_lists := lists.open_lists(value):
            name = min(map(str, open_lists))
            raise node.error(f'"{name}" is a list, and one number is needed; use sum({name}) or mean({name})')
        return value

    def condition(self, node: Node) -> sp.Basic:
        return conditions.condition(node, self.value)

    def apply(self, function: Function, node: Node, *arguments: sp.Expr) -> sp.Expr:
        try:
            self._check_size(function, arguments)
            value = function.build(*arguments)
            if all(argument.is_number for argument in arguments) and _is_complex(value):
                raise CaseError(f'"{node.written}" is not a real number')
        except CaseError as error:
            raise node.error(error.message) from None
        except (TypeError, ValueError, ArithmeticError):
            raise node.error(f'"{node.written}" is undefined') from None
        return value

    def other_call(self, node: Node) -> sp.Expr:
        """A call of something that is not in the table of functions."""
        hint = suggestion(node.callee, [*self.scope.meanings, *FUNCTIONS, *FORMS])
        if self.scope.lookup(node.callee) is not None:
            raise node.error(f'"{node.callee}" is not a function, so its bracket cannot hold a list')
        raise node.error(f'unknown function "{node.callee}"{hint}')

    def method(self, node: Node) -> sp.Expr:
        """`y.sum()`."""
        owner, name, _ = node.children
        if name.text not in ("sum", "prod", "mean", "max", "min") or node.items():
            raise name.error(f'unknown method "{name.text}"')
        return self.apply(FUNCTIONS[name.text], node, self.value(owner))

    def _check_size(self, function: Function, arguments: Sequence[sp.Expr]) -> None:
        if function.size == "power":
            sizes.check_power(arguments[0], arguments[1], self.scope.scale)
        elif function.size == "reduced":
            sizes.check_reducible(arguments[0])
        elif function.size:
            for value in arguments:
                if value.is_number and sizes.log_size(value) > 0:
                    sizes.check_power(sp.E if function.size == "exp" else value, value, self.scope.scale)

    def _name(self, node: Node) -> sp.Expr:
        value = self._indices.get(node.text) or self.scope.lookup(node.text, builtin=node.type == "BUILTIN")
        if value is None:
            raise self.scope.unknown(node)
        return value

    def _sum(self, node: Node) -> sp.Expr:
        terms = zip(["+", *node.operators], map(self.value, node.operands), strict=True)
        return sp.Add(*(term if sign == "+" else -term for sign, term in terms))

    def _signed(self, node: Node) -> sp.Expr:
        sign, operand = node.children
        return self.value(operand) if sign.text == "+" else -self.value(operand)

    def _product(self, node: Node) -> sp.Expr:
        factors = factors_of(node)
        refuse_ambiguity(factors)
        return self.multiplied(factors)

    def multiplied(self, factors: Sequence[Factor]) -> sp.Expr:
        values = list(self.factor_values(factors))
        if values:
            sizes.check_product(values, factors[0].node)
        return math.prod(values, start=sp.S.One) if all(v.is_Rational for v in values) else sp.Mul(*values)

    def factor_values(self, factors: Sequence[Factor]) -> Iterator[sp.Expr]:
        index = 0
        while index < len(factors):
            factor = factors[index]
            if big_operator(factor.node):
                value, taken = read_sign(self, factor, factors[index + 1 :])
            else:
                value, taken = self.value(factor.node), 0
            if factor.operator == "/" and value == 0:
                raise factor.node.error("this divides by zero")
            yield _reciprocal(value) if factor.operator == "/" else value
            index += 1 + taken

    def _postfix(self, node: Node) -> sp.Expr:
        operand, mark = node.children
        if mark.text == "%":
            if operand.type != "NUMBER":
                raise mark.error('"%" can only follow a number')
            return self.value(operand) / 100
        if mark.text == "...":
            raise mark.error('"..." can only end a number that is a whole answer; write the formula in full')
        if operand.type == "postfix" and operand.children[1].text == "!":
            raise mark.error('"!!" could be a double factorial or a factorial taken twice; write it out')
        return self.apply(FUNCTIONS["factorial"], node, self.value(operand))

    def _two_sided(self, sign: str, node: Node, left: Node, right: Node) -> sp.Expr:
        if sign in ("\\frac", "\\over"):
            return self.multiplied([Factor("*", left), Factor("/", right)])
        if sign in ("\\binom", "\\choose"):
            return self.apply(FUNCTIONS["choose"], node, self.value(left), self.value(right))
        if sign in self._indices:
            return self._indices[sign]
        if sign == "\\root":
            return self.apply(FUNCTIONS["pow"], node, self.value(right), self.multiplied([Factor("/", left)]))
        raise _not_a_formula(node)

    def _group(self, node: Node) -> sp.Expr:
        items = node.items()
        if len(items) == 2 and self.component is not None:
            return self.value(items[self.component])
        if len(items) != 1:
            raise _not_a_formula(node.children[1]) if items else node.error("these brackets are empty")
        if node.brackets in ("(]", "[)"):
            raise node.children[-1].error(f'this "{node.brackets[1]}" closes a "{node.brackets[0]}"')
        if items[0].type == "chain" and "=" not in items[0].operators:
            return Indicator(self.condition(items[0]))
        if node.brackets in _BRACKET_FUNCTIONS:
            return self.apply(FUNCTIONS[_BRACKET_FUNCTIONS[node.brackets]], node, self.value(items[0]))
        return self.value(items[0])

    def _prefixed(self, node: Node) -> sp.Expr:
        """A function without brackets, or with a power of its own: `ln 2`, `sin^2(x)`, `Phi^{-1}(u)`."""
        if big_operator(node):
            return self.multiplied([Factor("*", node)])
        name, *scripts, argument = node.children
        powers = [self.value(script.children[1]) for script in scripts if script.children[0].type == "CARET"]
        inverse = powers == [-1]
        function = function_named(_INVERSES.get(name.text, f"a{name.text}") if inverse else name.text)
        if function is None or 1 not in function.arities or len(powers) != len(scripts) or len(powers) > 1:
            raise node.error(f"write {name.text}(...) with its arguments in brackets")
        value = self.apply(function, node, self.value(argument))
        return self.apply(FUNCTIONS["pow"], node, value, *powers) if powers and not inverse else value

    def agree(self, first: sp.Expr, second: sp.Expr) -> bool:
        """Whether two formulas are the same, as far as is known here."""
        return bool(first == second)

    @contextmanager
    def binding(self, name: str) -> Iterator[sp.Symbol]:
        """Make `name` the index of a sum. The name `:` stands for any range such as `0:6`."""
        outer = self._indices
        label = "k" if name == ":" else name
        while self.scope.lookup(label) is not None or symbol(label) in outer.values():
            label += "_k"
        index = symbol(label)
        self._indices = {**outer, name: index}
        try:
            yield index
        finally:
            self._indices = outer


def _reciprocal(value: sp.Expr) -> sp.Expr:
    # A power of a new number costs SymPy twenty times as much as a fraction does.
    return sp.Rational(value.q, value.p) if value.is_Rational else sp.Pow(value, -1)


def _is_complex(value: sp.Expr) -> bool:
    if value.is_Rational:
        return False
    # Asking SymPy about a special function would have it evaluated, however long that takes.
    asked = value.atoms(sp.Pow, sp.asin, sp.acos, sp.acosh, sp.atanh)
    return bool(value.has(sp.I, sp.AccumBounds) or any(part.is_extended_real is False for part in asked))


def _not_a_formula(node: Node) -> CaseError:
    mark = node.children[1] if len(node.children) > 1 else node
    if node.type == "listing":
        return mark.error("one number is needed here, not a list; for a decimal, use a point")
    if node.type == "logic":
        return mark.error(f'"{mark.written}" joins several answers, and only one can be checked; give one')
    if node.type == "chain":
        return mark.error(
            f"a formula is needed here; to use a condition as 1 or 0, write indicator({node.written})"
        )
    return mark.error(f'"{mark.written}" cannot stand inside a formula')

"""A tree to SymPy. Text is never evaluated: every node is built by a function named here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import sympy as sp

from verify.language import lists, sizes, vocabulary
from verify.language.errors import CaseError, suggestion
from verify.language.functions import Indicator, symbol
from verify.language.nodes import Node
from verify.language.products import Factor, big_operator, factors_of, refuse_ambiguity, two_readings
from verify.language.scope import Scope
from verify.language.vocabulary import FUNCTIONS, Function, function_named

_RELATIONS = {"=": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
_BRACKET_FUNCTIONS = {"||": "abs", "⌊⌋": "floor", "⌈⌉": "ceil"}
_INVERSES = {"Phi": "probit", "logit": "invlogit", "erf": "erfinv"}
# These leave their argument as it is: consoles print them round numbers and lists.
WRAPPERS = frozenset({"float", "float64", "float32", "int64", "array", "mpf", "c"})
_MAX_ROOT_DEGREE = 200


def vector_items(node: Node) -> Sequence[Node]:
    """The items of `c(a, b)`, `[a, b]` or `array([a, b])`; nothing if the node is no such list."""
    node = node.bare()
    if node.type == "group" or node.callee in WRAPPERS:
        items = node.items()
        return vector_items(items[0]) if len(items) == 1 else items
    return ()


class Formulas:
    """Builds formulas and conditions in a scope.

    With a `component`, each list that is written out stands for that item of it, as in R's
    `qbeta(c(0.025, 0.975), 8, 6)`.
    """

    def __init__(self, scope: Scope, component: int | None = None) -> None:
        self.scope = scope
        self.component = component
        self._indices: dict[str, sp.Symbol] = {}
        self._builders: dict[str, Callable[[Node], sp.Expr]] = {
            "NUMBER": lambda node: sizes.numeral(node).value,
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
            "call": self._call,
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
        node = node.bare()
        if node.type == "logic":
            alternatives = [[self.condition(node.children[0])]]
            for operator, operand in zip(node.children[1::2], node.operands[1:], strict=True):
                if operator.type == "OR":
                    alternatives.append([])
                alternatives[-1].append(self.condition(operand))
            return sp.Or(*(sp.And(*parts) for parts in alternatives))
        if node.type == "listing":
            return sp.And(*map(self.condition, node.operands))
        if node.text in ("otherwise", "True", "False"):
            return sp.false if node.text == "False" else sp.true
        if node.type != "chain":
            raise node.error(f'a condition such as "p < 0.5" is needed here, not "{node.written}"')
        links = zip(node.children[1::2], pairwise(node.operands), strict=True)
        return sp.And(*(self._relation(sign, left, right) for sign, (left, right) in links))

    def apply(self, function: Function, node: Node, *arguments: sp.Expr) -> sp.Expr:
        try:
            self._check_size(function, arguments)
            value = function.build(*arguments)
        except CaseError as error:
            raise node.error(error.message) from None
        except (TypeError, ValueError, ArithmeticError):
            raise node.error(f'"{node.written}" is undefined') from None
        if value is not sp.nan and all(a.is_number for a in arguments) and _is_complex(value):
            raise node.error(f'"{node.written}" is not a real number')
        return value

    def other_call(self, node: Node) -> sp.Expr:
        """A call of something that is not in the table of functions."""
        hint = suggestion(node.callee, [*self.scope.meanings, *FUNCTIONS, *vocabulary.FORMS])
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
        if function.grows == "power":
            sizes.check_power(arguments[0], arguments[1], self.scope.scale)
        elif function.grows:
            for value in arguments:
                if value.is_number and sizes.log_size(value) > 0:
                    sizes.check_power(sp.E if function.grows == "exp" else value, value, self.scope.scale)

    def _relation(self, sign: Node, left: Node, right: Node) -> sp.Basic:
        value = self.value(left)
        if sign.text == "in":
            return sp.Or(*(self._membership(sign, value, part) for part in right.series("logic")))
        return _compare(sign, sign.text, value, self.value(right))

    def _membership(self, sign: Node, value: sp.Expr, node: Node) -> sp.Basic:
        if node.text.lower() in ("integers", "z"):
            return sp.Contains(value, sp.S.Integers, evaluate=False)
        ends = [self.value(item) for item in node.items()] if node.type == "group" else []
        if node.brackets == "{}":
            return sp.Or(*(_compare(sign, "=", value, end) for end in ends))
        if len(ends) != 2:
            raise node.error('"in" needs a range such as [0, 1], or a set such as {1, 2}')
        above = _compare(sign, ">" if node.brackets[0] == "(" else ">=", value, ends[0])
        return sp.And(above, _compare(sign, "<" if node.brackets[1] == ")" else "<=", value, ends[1]))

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
        return sp.Mul(*self._factor_values(factors))

    def _factor_values(self, factors: Sequence[Factor]) -> Iterator[sp.Expr]:
        index = 0
        while index < len(factors):
            factor = factors[index]
            if big_operator(factor.node):
                value, taken = self._big(factor, factors[index + 1 :])
            else:
                value, taken = self.value(factor.node), 0
            if factor.operator == "/" and value == 0:
                raise factor.node.error("this divides by zero")
            yield sp.Pow(value, -1) if factor.operator == "/" else value
            index += 1 + taken

    def _postfix(self, node: Node) -> sp.Expr:
        operand, mark = node.children
        if mark.text == "%":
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

    def _big(self, factor: Factor, later: Sequence[Factor]) -> tuple[sp.Expr, int]:
        """A sum or product sign, and how many later factors it takes: up to the last one that varies."""
        node = factor.node
        name, low, high = _limits(node)
        stop = next((i for i, other in enumerate(later) if big_operator(other.node)), len(later))
        with self._binding(name) as index:
            values = list(self._factor_values([Factor("*", node.children[-1]), *later[:stop]]))
        varying = [i for i, value in enumerate(values) if lists.open_lists(value) or value.has(index)]
        taken = max(varying, default=0)
        if big_operator(node) == "prod" and taken < stop and factor.operator != "/":
            raise two_readings(node, node.children[-1], [factor, *later][taken].node, later[stop - 1].node)
        body = sp.Mul(*values[: taken + 1])
        if body.has(index) and low and high and big_operator(node) == "sum" and not lists.open_lists(body):
            return sp.Sum(body, (index, self.scalar(low), self.scalar(high))), taken
        if body.has(index):
            raise node.error(f'"{name}" can only be the index of a data list here, as in y_{name}')
        value = self.apply(FUNCTIONS[str(big_operator(node))], node, body)
        if (low and self.value(low) != 1) or (high and not self.is_length(high, lists.anchor(body))):
            raise node.error(f"this must run over the whole list, from 1 to len({lists.anchor(body)})")
        return value, taken

    def is_length(self, node: Node, over: lists.ListName) -> bool:
        word = node.bare().text
        if word in ("n", "N", "m") and self.scope.lookup(word) is None:
            return True
        return self.agree(self.value(node), lists.Length(over))

    def agree(self, first: sp.Expr, second: sp.Expr) -> bool:
        """Whether two formulas are the same, as far as is known here."""
        return bool(first == second)

    @contextmanager
    def _binding(self, name: str) -> Iterator[sp.Symbol]:
        outer = self._indices
        index = sp.Dummy(name, real=True) if self.scope.lookup(name) is not None else symbol(name)
        self._indices = {**outer, name: index}
        try:
            yield index
        finally:
            self._indices = outer

    def _call(self, node: Node) -> sp.Expr:
        name, items = node.callee, node.items()
        if name in WRAPPERS and self.scope.lookup(name) is None or (name == "c" and len(items) == 2):
            return self._group(node.children[1])
        if name.lower() in ("indicator", "i", "ind") and len(items) == 1:
            return Indicator(self.condition(items[0]))
        if name in ("ifelse", "cases", "hyper", "rootof"):
            return self._form(node)
        function = function_named(name)
        if function is None:
            return self.other_call(node)
        if function is FUNCTIONS["sum"] and len(items) == 1 and items[0].type == "clauses":
            return self._finite_sum(items[0])
        if len(items) == 1 and self.component is None and (written := vector_items(items[0])):
            return self._of_written_list(function, node, [self.scalar(item) for item in written])
        if name in ("var", "sd") and node.source[node.start : node.end].startswith(("np", "numpy")):
            raise node.error(f"NumPy divides by n and R by n - 1; write {name}(y) for n - 1, or spell it out")
        if len(items) not in function.arities:
            count = " or ".join(map(str, function.arities[:2]))
            raise node.error(f"{name} takes {count} argument{'s' * (count != '1')}, and has {len(items)}")
        return self.apply(function, node, *map(self.value, items))

    def _of_written_list(self, function: Function, node: Node, values: list[sp.Expr]) -> sp.Expr:
        results: dict[str, Callable[[], sp.Expr]] = {
            "sum": lambda: sp.Add(*values),
            "prod": lambda: sp.Mul(*values),
            "len": lambda: sp.Integer(len(values)),
            "mean": lambda: sp.Add(*values) / len(values),
            "min": lambda: self.apply(function, node, *values),
            "max": lambda: self.apply(function, node, *values),
        }
        for name, result in results.items():
            if function is FUNCTIONS[name]:
                return result()
        raise node.error(f"{node.callee} needs one number here, not a list")

    def _finite_sum(self, node: Node) -> sp.Expr:
        """`sum(k^2 for k in [1, n])`."""
        body, where = node.children[0], node.children[-1]
        if node.operators != ["for"] or where.operators != ["in"] or len(where.children[2].items()) != 2:
            raise node.error('write a sum as "sum(k^2 for k in [1, n])", or over a list as "sum(y^2)"')
        if where.children[2].brackets != "[]" and where.children[2].items()[1].text != "oo":
            raise where.children[2].error("a sum includes both of its ends; write them as [first, last]")
        low, high = map(self.scalar, where.children[2].items())
        with self._binding(where.children[0].text) as index:
            return sp.Sum(self.scalar(body), (index, low, high))

    def _form(self, node: Node) -> sp.Expr:
        name, items = node.callee, node.items()
        if name == "ifelse" and len(items) == 3:
            return _first_that_holds([(self.value(items[1]), self.condition(items[0]))], self.value(items[2]))
        if name == "cases" and items and all(row.type == "clauses" for row in items):
            rows = [(self.value(row.children[0]), self.condition(row.children[-1])) for row in items]
            return _first_that_holds(rows, sp.S.Zero)
        if name == "hyper" and len(items) == 3:
            upper, lower = ([self.scalar(part) for part in item.items()] for item in items[:2])
            return self.apply(Function(lambda z: sp.hyper(upper, lower, z)), node, self.scalar(items[2]))
        if name == "rootof" and len(items) == 2 and len(items[0].items()) <= _MAX_ROOT_DEGREE:
            return self.apply(Function(_real_root), node, *map(self.scalar, [items[1], *items[0].items()]))
        raise node.error(f"write this as {_USAGE[name]}")


_USAGE = {
    "ifelse": "ifelse(condition, then, otherwise)",
    "cases": "cases(a if condition; b otherwise)",
    "hyper": "hyper([a1, a2], [b1], z)",
    "rootof": "rootof([coefficients from the highest power down], which real root)",
}


def _real_root(which: sp.Expr, *coefficients: sp.Expr) -> sp.Expr:
    if which.is_Integer and all(coefficient.is_Rational for coefficient in coefficients):
        roots = sp.Poly(coefficients, sp.Symbol("z")).real_roots(radicals=False)
        if 1 <= which <= len(roots):
            return roots[which - 1]
    raise CaseError("rootof needs rational coefficients, and counts the real roots upwards from 1")


def _first_that_holds(rows: list[tuple[sp.Expr, sp.Basic]], otherwise: sp.Expr) -> sp.Expr:
    terms, unmet = [], sp.true
    for value, condition in [*rows, (otherwise, sp.true)]:
        terms.append(value * Indicator(sp.And(unmet, condition)))
        unmet = sp.And(unmet, sp.to_nnf(sp.Not(condition), simplify=False))
    return sp.Add(*terms)


def _limits(node: Node) -> tuple[str, Node | None, Node | None]:
    """The index of a sum or product sign, and its two limits where they are written."""
    scripts = {script.children[0].type: script.children[1] for script in node.children[1:-1]}
    under = scripts["UNDER"].bare() if "UNDER" in scripts else None
    if under and under.type == "chain" and under.operators == ["="]:
        return under.children[0].text, under.children[2], scripts.get("CARET")
    if under and under.type == "NUMBER":
        return "i", under, scripts.get("CARET")
    if under and under.type != "NAME":
        raise under.error("write the limits as _{i=1}^{n}")
    return under.text if under else "i", None, scripts.get("CARET")


def _compare(sign: Node, relation: str, left: sp.Expr, right: sp.Expr) -> sp.Basic:
    if relation not in _RELATIONS:
        raise sign.error(f'a condition cannot use "{sign.written}"; use =, <, <=, > or >=')
    try:
        return _RELATIONS[relation](left, right)
    except TypeError:
        raise sign.error("these two cannot be compared, because one is not a real number") from None


def _is_complex(value: sp.Expr) -> bool:
    if value.is_Rational:
        return False
    return bool(value.has(sp.I, sp.AccumBounds) or (value is not sp.zoo and value.is_extended_real is False))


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

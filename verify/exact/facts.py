"""What follows from the conditions on a case's names: signs, comparisons and whole numbers.

Every answer is certain for all admissible values at which the formula is defined and real.
A list's name stands for any one of its elements.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, reduce
from itertools import combinations

import sympy as sp

from verify.exact.signs import certificates
from verify.exact.signs.certificates import Inequality, Polynomial, atoms, degree, polynomial
from verify.exact.signs.constants import constant_bounds, constant_signs
from verify.exact.signs.functions import (
    Lemma,
    as_one_total,
    bounds,
    for_whole_lists,
    function_signs,
    lemma,
    ordering,
    total_signs,
)
from verify.exact.signs.rewriting import settle, split_log, split_power
from verify.exact.signs.sets import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    OF_RELATION,
    POSITIVE,
    ZERO,
    Signs,
    of_product,
    of_sum,
)
from verify.language import held
from verify.language.functions import Indicator
from verify.language.lists import Greatest, Least, Length, Product, Total, anchor, open_lists

# The most inequalities that are multiplied together, by the degree sought; more would take many milliseconds.
_MAX_MULTIPLIED = {2: 14, 3: 7, 4: 5}
_WHOLE_FOR_WHOLE = (
    sp.Add,
    sp.Mul,
    sp.Abs,
    sp.Min,
    sp.Max,
    sp.binomial,
    sp.factorial,
    Total,
    Product,
    Least,
    Greatest,
)


class Facts:
    """The consequences of `conditions`: relations, their conjunctions, and `Contains(n, Integers)`."""

    def __init__(self, conditions: Iterable[sp.Basic] = ()) -> None:
        members = (member for each in conditions for member in sp.And.make_args(each) if member != sp.true)
        self.conditions: tuple[sp.Basic, ...] = tuple(dict.fromkeys(members))
        self._whole = {
            each.args[0]
            for each in self.conditions
            if isinstance(each, sp.Contains) and each.args[1] == sp.Integers
        }
        self._signs: dict[sp.Expr, Signs] = {}
        self._lemmas: dict[sp.Expr, list[Inequality]] = {}
        self._simplified: dict[tuple[sp.Basic, bool], sp.Basic] = {}

    def given(self, *more: sp.Basic) -> Facts:
        return _shared((*self.conditions, *more))

    def holds(self, condition: sp.Basic | bool) -> bool | None:
        """True if `condition` always holds, False if it never does, and None if that is not known."""
        if condition in (sp.true, sp.false):
            return bool(condition)
        if isinstance(condition, sp.Rel):
            possible, wanted = self.order(condition.lhs, condition.rhs), OF_RELATION[condition.rel_op]
            return True if possible <= wanted else False if possible.isdisjoint(wanted) else None
        if isinstance(condition, sp.And | sp.Or):
            decisive, answers = isinstance(condition, sp.Or), set(map(self.holds, condition.args))
            return decisive if decisive in answers else None if None in answers else not decisive
        if isinstance(condition, sp.Not):
            answer = self.holds(condition.args[0])
            return None if answer is None else not answer
        if isinstance(condition, sp.Contains) and condition.args[1] == sp.Integers:
            return self.is_integer(condition.args[0]) or None
        return None

    def is_integer(self, expression: sp.Expr) -> bool:
        """True only if `expression` is surely a whole number."""
        if expression.is_Integer or expression in self._whole:
            return True
        if isinstance(expression, _WHOLE_FOR_WHOLE):
            return all(map(self.is_integer, expression.args))
        if expression.is_Pow:
            return all(map(self.is_integer, expression.args)) and self.is_nonnegative(expression.exp)
        return isinstance(expression, sp.floor | sp.ceiling | sp.sign | Indicator | Length)

    def is_positive(self, expression: sp.Expr) -> bool:
        return self.signs(expression) <= POSITIVE

    def is_nonnegative(self, expression: sp.Expr) -> bool:
        return self.signs(expression) <= NONNEGATIVE

    def is_nonzero(self, expression: sp.Expr) -> bool:
        return self.signs(expression) <= NONZERO

    def order(self, left: sp.Expr, right: sp.Expr) -> Signs:
        """The signs that left - right may take. Either may be infinite."""
        if left == right:
            return ZERO
        for side, sign in ((left, 1), (right, -1)):
            if side in (sp.oo, -sp.oo):
                return frozenset([sign if side == sp.oo else -sign])
        return self.signs(left - right)

    def signs(self, expression: sp.Expr) -> Signs:
        """The signs that `expression` may take: a subset of {-1, 0, 1}."""
        if expression.is_Rational:
            return frozenset([(expression.p > 0) - (expression.p < 0)])
        if expression not in self._signs:
            self._signs[expression] = self._find_signs(expression)
        return self._signs[expression]

    def settled(self, expression: sp.Basic) -> sp.Basic:
        """`expression` with its conditions, Abs, Min, Max and floor resolved as far as the facts allow."""
        return self._rewritten(expression, split=False)

    def simplified(self, expression: sp.Basic) -> sp.Basic:
        """As `settled`, and with powers and logs of products split."""
        return self._rewritten(expression, split=True)

    def _rewritten(self, expression: sp.Basic, split: bool) -> sp.Basic:
        if not expression.args:
            return expression
        if (expression, split) not in self._simplified:
            arguments = [self._rewritten(argument, split) for argument in expression.args]
            node = expression if tuple(arguments) == expression.args else held.rebuild(expression, arguments)
            if split and node.is_Pow and not node.exp.is_Integer:
                node = split_power(self, *node.args)
            elif split and isinstance(node, sp.log):
                node = split_log(self, node.args[0])
            self._simplified[expression, split] = settle(self, node)
        return self._simplified[expression, split]

    def _find_signs(self, expression: sp.Expr) -> Signs:
        if expression.is_infinite:
            return self.order(expression, sp.S.Zero) if expression in (sp.oo, -sp.oo) else ANY
        possible = self._by_structure(expression)
        if len(possible) > 1 and not expression.free_symbols:
            return constant_signs(expression) & possible or ANY
        if len(possible) > 1:
            possible = self._excluding(expression, possible, self._relevant(expression))
        for narrow in (
            self._by_brackets,
            self._by_factoring,
            self._by_elements,
            self._by_discriminant,
            self._by_products,
        ):
            if len(possible) > 1 and expression.is_Add:
                possible = narrow(expression, possible)
        if len(possible) > 1 and (expression in self._nonzero or -expression in self._nonzero):
            possible -= ZERO
        # No sign is left only where the conditions contradict each other.
        return possible or ANY

    def _by_structure(self, expression: sp.Expr) -> Signs:
        if expression.is_Mul:
            return reduce(of_product, map(self.signs, expression.args))
        if expression.is_Add:
            return reduce(of_sum, map(self.signs, expression.args))
        if expression.is_Pow:
            return self._power_signs(*expression.args)
        if expression.is_Symbol:
            return POSITIVE if expression.is_positive else ANY
        return function_signs(expression, self.signs)

    def _power_signs(self, base: sp.Expr, exponent: sp.Expr) -> Signs:
        of_base, of_exponent = self.signs(base), self.signs(exponent)
        possible = of_base & POSITIVE
        if 0 in of_base:
            possible |= {1 - sign for sign in of_exponent & NONNEGATIVE}
        if -1 in of_base:
            possible |= {(-1) ** (exponent.p % 2)} if exponent.is_Integer else self._parities(exponent)
        return possible or ANY

    def _parities(self, exponent: sp.Expr) -> Signs:
        """The signs of a negative number's power. Its roots are not real, and so do not count."""
        return POSITIVE if exponent.is_Rational or self.is_integer(exponent / 2) else NONZERO

    def _by_brackets(self, expression: sp.Expr, possible: Signs) -> Signs:
        """A term such as n (m - y)^2 has a plain sign that multiplying out would hide."""
        is_plain = {term: term.has(sp.Add) and not self.signs(term) >= NONZERO for term in expression.args}
        plain, rest = sp.sift(expression.args, is_plain.get, binary=True)
        if not plain or len(rest) < 2:
            return possible
        return possible & reduce(of_sum, map(self.signs, plain), self.signs(sp.Add(*rest)))

    def _by_factoring(self, expression: sp.Expr, possible: Signs) -> Signs:
        numerator, denominator = expression.as_numer_denom()
        if denominator.free_symbols:
            return possible & of_product(self.signs(numerator), self.signs(denominator) - ZERO)
        terms = polynomial(expression)
        if degree(terms) < 2:
            return possible
        content, factors = certificates.factored(terms)
        if len(factors) == 1 and factors[0][1] == 1:
            return possible
        each = (self._power_signs(factor, sp.Integer(k)) for factor, k in factors)
        return possible & reduce(of_product, each, POSITIVE if content > 0 else NEGATIVE)

    def _by_elements(self, expression: sp.Expr, possible: Signs) -> Signs:
        """Sums over one list add up to the sum of a single formula, whose sign may be plain."""
        logs = (node for node in expression.atoms(sp.log) if isinstance(node.args[0], Product))
        factors = {node: node.args[0].args[0] for node in logs}
        totals = {node: Total(sp.log(each)) for node, each in factors.items() if self.is_positive(each)}
        parts = as_one_total(expression.xreplace(totals))
        return (
            possible
            if parts is None
            else possible & of_sum(total_signs(self.signs, parts[0]), self.signs(parts[1]))
        )

    def _by_discriminant(self, expression: sp.Expr, possible: Signs) -> Signs:
        """A quadratic without two real roots has the sign of its leading coefficient."""
        for square, linear, constant in certificates.quadratics(polynomial(expression)):
            if len(leading := self.signs(square)) == 1 and leading != ZERO:
                gap = self.signs(4 * square * constant - linear**2)
                return possible & (of_product(leading, gap | POSITIVE) if gap <= NONNEGATIVE else ANY)
        return possible

    def _by_products(self, expression: sp.Expr, possible: Signs) -> Signs:
        terms, known = polynomial(expression), self._relevant(expression)
        most = max([degree(terms), *(degree(each.polynomial) for each in known)])
        factors = [each for each in known if degree(each.polynomial) < most]
        if len(factors) > _MAX_MULTIPLIED.get(most, 0):
            return possible
        return self._excluding(expression, possible, known + certificates.products(factors, most))

    def _excluding(self, expression: sp.Expr, possible: Signs, known: list[Inequality]) -> Signs:
        """`possible`, less the signs that contradict what is known."""
        terms = polynomial(expression)
        for sign in possible - ZERO:
            supposed = {monomial: sign * coefficient for monomial, coefficient in terms.items()}
            if len(possible) > 1 and certificates.contradictory([*known, Inequality(supposed, True)]):
                possible -= {sign}
        if 0 in possible and len(possible) == 2:
            opposed = {monomial: -sum(possible) * coefficient for monomial, coefficient in terms.items()}
            if certificates.contradictory([*known, Inequality(opposed, False)]):
                possible -= ZERO
        return possible

    def _relevant(self, expression: sp.Expr) -> list[Inequality]:
        """The conditions and lemmas that share atoms with `expression`, directly or through each other."""
        terms = polynomial(expression)
        known = [each for atom in atoms(terms) - {expression} for each in self._about(atom)]
        if expression.is_Add:
            known += self._inequalities(self._between(terms))
        reached = atoms(terms).union(*(atoms(each.polynomial) for each in known))
        waiting = self._stated
        while joined := [each for each, among in waiting if not reached.isdisjoint(among)]:
            waiting = [(each, among) for each, among in waiting if reached.isdisjoint(among)]
            reached = reached.union(*(atoms(each.polynomial) for each in joined))
            known += joined
        return list({(frozenset(each.polynomial.items()), each.strict): each for each in known}.values())

    def _about(self, atom: sp.Expr) -> list[Inequality]:
        if atom not in self._lemmas:
            lemmas = [*lemma(atom, self._by_structure(atom)), *bounds(atom, self.signs)]
            if not atom.free_symbols:
                lemmas = list(constant_bounds(atom))
            self._lemmas[atom] = self._inequalities(lemmas)
        return self._lemmas[atom]

    def _between(self, terms: Polynomial) -> Iterator[Lemma]:
        """The signs of the monomials, and the order of values of one monotone function."""
        for monomial in terms:
            if degree({monomial: 1}) > 1:
                each = [self._power_signs(atom, sp.Integer(k)) for atom, k in monomial]
                yield from lemma(sp.Mul(*(atom**k for atom, k in monomial)), reduce(of_product, each))
        for first, second in combinations([atom for atom in atoms(terms) if atom.args], 2):
            if (order := ordering(first, second, self.signs)) != ANY:
                yield from lemma(first - second, order)

    def _tightened(self, value: sp.Expr, strict: bool) -> Lemma:
        """A positive whole number is at least 1."""
        return (value - 1, False) if strict and self.is_integer(value) else (value, strict)

    def _inequalities(self, lemmas: Iterable[Lemma]) -> list[Inequality]:
        tight = (self._tightened(*each) for each in lemmas)
        return [Inequality(polynomial(value), strict) for value, strict in tight]

    @cached_property
    def _relations(self) -> list[sp.Rel]:
        return [each for each in self.conditions if isinstance(each, sp.Rel) and not each.has(sp.oo, -sp.oo)]

    @cached_property
    def _nonzero(self) -> set[sp.Expr]:
        return {each.lhs - each.rhs for each in self._relations if each.rel_op == "!="}

    @cached_property
    def _stated(self) -> list[tuple[Inequality, set[sp.Expr]]]:
        """The conditions as inequalities, with what they say of whole lists and of their own atoms."""
        simpler = _shared(tuple(filter(_is_plain, self.conditions)))
        lemmas = [each for relation in self._relations for each in simpler._consequences(relation)]
        lemmas = [simpler._tightened(*each) for each in lemmas]
        lemmas += [(whole, strict) for value, strict in lemmas for whole in for_whole_lists(value)]
        known = simpler._inequalities(lemmas)
        for atom in set().union(*(atoms(each.polynomial) for each in known)):
            if isinstance(atom, Length) or atom.is_number or simpler.conditions != self.conditions:
                known += simpler._about(atom)
        return [(each, atoms(each.polynomial)) for each in known]

    def _consequences(self, relation: sp.Rel) -> Iterator[Lemma]:
        value, signs = relation.lhs - relation.rhs, OF_RELATION[relation.rel_op]
        if not _is_plain(relation):
            signs &= self.signs(value)
            factors = [factor for part in value.as_numer_denom() for factor in sp.Mul.make_args(part)]
            unknown, known = sp.sift(factors, lambda factor: len(self.signs(factor) - ZERO) > 1, binary=True)
            for factor in known if 0 not in signs else ():
                yield from lemma(factor, self.signs(factor) - ZERO)
            # Where the product may be 0, a factor that may be 0 leaves the last one free.
            if len(unknown) == 1 and (0 not in signs or all(map(self.is_nonzero, known))):
                yield from lemma(unknown[0], reduce(of_product, (self.signs(f) - ZERO for f in known), signs))
        yield from lemma(value, signs)
        for name in open_lists(value):
            yield from lemma(Length(name) - Length(anchor(value)), ZERO)


@lru_cache(maxsize=512)
def _shared(conditions: tuple[sp.Basic, ...]) -> Facts:
    return Facts(conditions)


def _is_plain(condition: sp.Basic) -> bool:
    """Whether `condition` is one that can be used without first knowing the sign of something else."""
    if not isinstance(condition, sp.Rel):
        return True
    if condition.rel_op == "!=" or condition.has(sp.oo, -sp.oo):
        return False
    terms = polynomial(condition.lhs - condition.rhs)
    is_product = len(terms) == 1 and degree(terms) > 1
    return not is_product and all(
        isinstance(atom, sp.Symbol | Length) or atom.is_number for atom in atoms(terms)
    )

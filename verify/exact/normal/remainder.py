"""Relations that the normal form does not see: among nested radicals, logarithms and inverse tangents."""

from __future__ import annotations

from functools import reduce

import sympy as sp
from flint import arb_poly, ctx, fmpq, fmpq_mpoly

from verify.exact.normal.elementary import Turn, compose, repeated
from verify.exact.normal.field import Generator, whole
from verify.exact.normal.form import NormalForm
from verify.model.balls import ball
from verify.model.conversions import from_flint

_MAX_ALGEBRAIC_DEGREE = 128
# A longer remainder comes from formulas that simply differ.
_MAX_TERMS = 400
_MAX_MULTIPLE = 200
_PRECISIONS = (256, 4096)


def is_zero(form: NormalForm, polynomial: fmpq_mpoly) -> bool:
    """True only if `polynomial` vanishes at the values that its generators stand for."""
    rest = form.essence(polynomial)
    tests = (_by_logarithms, _by_angles, _by_minimal_polynomials, _by_squaring)
    return rest.is_zero() or (len(rest) <= _MAX_TERMS and any(test(form, rest) for test in tests))


def _linear_forms(
    form: NormalForm, polynomial: fmpq_mpoly, generators: list[Generator]
) -> list[list[tuple[Generator, int]]]:
    """Whole multiples of `generators` whose sums must all vanish, if `polynomial` is linear in them."""
    sums = []
    for _, coefficient in form.collected(polynomial, generators):
        terms = list(form.monomials(coefficient))
        if any(monomial.total_degree() != 1 for monomial, _ in terms):
            return []
        unit = reduce(fmpq.gcd, (weight for _, weight in terms))
        sums.append([(form.among(monomial)[0], int(weight / unit)) for monomial, weight in terms])
    return sums


def _by_logarithms(form: NormalForm, polynomial: fmpq_mpoly) -> bool:
    """A sum of logarithms of magnitudes is 0 if the product of their arguments is 1 or -1."""
    logarithms = [each for each in form.among(polynomial) if whole(each.value).key in form.logarithms]

    def cancels(terms: list[tuple[Generator, int]]) -> bool:
        product = form.one
        for each, count in terms:
            product *= whole(form.logarithms[whole(each.value).key]) ** count
        return any(is_zero(form, product.above + sign * product.below) for sign in (-1, 1))

    sums = _linear_forms(form, polynomial, logarithms)
    return bool(sums) and all(map(cancels, sums))


def _by_angles(form: NormalForm, polynomial: fmpq_mpoly) -> bool:
    """A sum of angles is 0 if its sine is 0 and it lies strictly between -pi and pi."""
    angles = [each for each in form.among(polynomial) if isinstance(each.meaning, sp.atan | sp.asin)]
    if not angles:
        return False
    pi = form.among(form.pi.above)[0]
    # Each term keeps one angle, or else one factor pi; the rest of it is a cofactor.
    sums: dict[str, list[tuple[Generator, fmpq]]] = {}
    for monomial, weight in form.monomials(polynomial):
        present = form.among(monomial)
        if (angle := next((each for each in [*angles, pi] if each in present), None)) is None:
            return False
        sums.setdefault(str(monomial / angle.value), []).append((angle, weight))
    return all(_is_null_angle(form, terms) for terms in sums.values())


def _is_null_angle(form: NormalForm, terms: list[tuple[Generator, fmpq]]) -> bool:
    weights = [weight for each, weight in terms if each.meaning != sp.pi]
    if not weights:
        return False
    unit = reduce(fmpq.gcd, weights)
    if max(map(abs, weights)) > _MAX_MULTIPLE * abs(unit):
        return False
    _, sine = reduce(compose, (_turn(form, each.meaning, weight / unit) for each, weight in terms))
    total = sp.Add(*(each.meaning * from_flint(weight / unit) for each, weight in terms))
    within = form.facts.is_positive(sp.pi - total) and form.facts.is_positive(sp.pi + total)
    return within and is_zero(form, sine.above)


def _turn(form: NormalForm, angle: sp.Expr, multiple: fmpq) -> Turn:
    if angle == sp.pi:
        return form.turn(form.pi.scaled(multiple))
    (x,) = angle.args
    cosine = form.one if isinstance(angle, sp.atan) else form.of(sp.sqrt(1 - x**2))
    return repeated((cosine, form.of(x)), int(multiple))


def _by_minimal_polynomials(form: NormalForm, polynomial: fmpq_mpoly) -> bool:
    algebraic: list[Generator] = []
    for each in form.generators.values():
        if (
            each.relation is not None
            and each.meaning.is_number
            and set(form.among(each.relation)) <= {each, *algebraic}
        ):
            algebraic.append(each)
    coefficients = [coefficient for _, coefficient in form.collected(polynomial, algebraic)]
    return all(len(each) > 1 for each in coefficients) and all(
        _is_null_number(form, each) for each in coefficients
    )


def _is_null_number(form: NormalForm, number: fmpq_mpoly) -> bool:
    """The number is a root of its norm t^k M(t). If M is not zero on a ball round it, it is 0."""
    value = form.expression(number)
    if form.facts.is_nonzero(value):
        return False
    unknown = form.generator("norm", sp.Dummy).above
    norm, degree = unknown - number, 1
    while related := [each for each in form.among(norm) if each.relation is not None]:
        newest = related[0]
        if (degree := degree * newest.degree) > _MAX_ALGEBRAIC_DEGREE:
            return False
        norm = norm.resultant(newest.relation, newest.index)
    by_power = {int(sum(powers)): coefficient for powers, coefficient in norm.terms()}
    cofactor = [by_power.get(k, 0) for k in range(min(by_power), max(by_power) + 1)]
    for bits in _PRECISIONS:
        with ctx.workprec(bits):
            if abs(arb_poly(cofactor)(ball(value))) > 0:
                return True
    return False


def _by_squaring(form: NormalForm, polynomial: fmpq_mpoly) -> bool:
    """u + v r = 0, for a square root r, if u^2 = v^2 r^2 and u and v never share a sign."""
    roots = [each for each in form.among(polynomial) if each.degree == 2 and each.meaning.is_Pow]
    if not roots or polynomial.degrees()[roots[0].index] > 1:
        return False
    slope, rest = divmod(polynomial, roots[0].value)
    if rest.is_zero() or not is_zero(form, form.reduced(rest**2 - (slope * roots[0].value) ** 2)):
        return False
    return form.facts.is_nonnegative(-form.expression(rest) * form.expression(slope))

"""The operations that formulas are compiled into.

A node takes an exact point and a number of bits, and returns its value with about that many correct
bits. To do so it asks its arguments for as many more as cancellation or a large exponent destroys.
Numbers are mpmath's raw tuples, whose exponents are unbounded, so 10^-1672 needs no special care.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import mpmath
from mpmath import libmp
from mpmath.libmp import fone, fzero, mpf_add, mpf_div, mpf_exp, mpf_log, mpf_mul, mpf_neg, mpf_pow_int

# The sign, mantissa, exponent and bit count. mpmath gives these tuples no type.
Raw: TypeAlias = Any
Node = Callable[[Any, int], Raw]

_GUARD = 16
# A value that still cancels after this many extra bits is taken to be zero.
_CANCELLED = 6000
# The exponential of a number with more bits before the point than this is beyond reach.
_MAX_EXPONENT_BITS = 20_000
# Exact arithmetic at a point with a larger exponent than this would be slower than rounding.
_EXACT_RANGE = 1100


class Unevaluable(ArithmeticError):
    """The formula has no real value here, or none that can be reached."""


class OutOfRange(Unevaluable):
    """The value exists, but even its exponent is too long to write down."""


def magnitude(value: Raw) -> int:
    """The least m with |value| < 2^m."""
    size: int = value[2] + value[3]
    return size


def remembered(node: Node) -> Node:
    """A node that does not depend on the point, worked out again only when more bits are wanted."""
    by_bits: dict[int, Raw] = {}
    best = [(0, fzero)]

    def constant(point: Any, bits: int) -> Raw:
        value = by_bits.get(bits)
        if value is None:
            if best[0][0] < bits:
                best[0] = bits + 64, node(point, bits + 64)
            value = by_bits[bits] = libmp.mpf_pos(best[0][1], bits + 4, "n")
        return value

    return constant


def polynomial(numerators: Sequence[int], denominator: int, otherwise: Callable[[], Node]) -> Node:
    """Horner's rule in integers, exact until the last rounding. Coefficients run from the highest power."""
    first, *others = numerators
    room = denominator.bit_length() + 8

    def value(x: Raw, bits: int) -> Raw:
        negative, digits, exponent, size = x
        if abs(exponent) > size + _EXACT_RANGE:
            return otherwise()(x, bits)
        if exponent > 0:
            digits, exponent = digits << exponent, 0
        total, shift, step = first, 0, -digits if negative else digits
        for numerator in others:
            shift -= exponent
            total = total * step + (numerator << shift)
        excess = total.bit_length() - bits - room
        total = total >> excess if excess > 0 else total << -excess
        return libmp.from_man_exp(total // denominator, excess - shift)

    return value


def _more(work: int, bits: int, lost: int) -> int:
    """The next working precision; when every bit was lost, how many are needed is unknown."""
    return 2 * work if lost > work - 4 else bits + lost + _GUARD


def add(terms: Sequence[Node]) -> Node:
    slack = len(terms).bit_length()

    def total(point: Any, bits: int) -> Raw:
        work = bits + _GUARD + slack
        while True:
            result, largest = fzero, None
            for term in terms:
                value = term(point, work)
                if value[1]:
                    result = mpf_add(result, value, work)
                    if largest is None or value[2] + value[3] > largest:
                        largest = value[2] + value[3]
            if largest is None:
                return result
            lost = largest - result[2] - result[3] if result[1] else work
            if work - lost >= bits + slack:
                return result
            if work > 2 * bits + _CANCELLED:
                return fzero
            work = _more(work, bits + slack, lost)

    return total


def switched(switches: Sequence[Node], node: Node) -> Node:
    """A switch that is zero wins over an undefined factor."""
    return lambda point, bits: node(point, bits) if all(s(point, bits)[1] for s in switches) else fzero


def multiply(factors: Sequence[Node]) -> Node:
    first, *others = factors
    if not others:
        return first
    guard = len(factors).bit_length() + 2

    def product(point: Any, bits: int) -> Raw:
        work = bits + guard
        result = first(point, work)
        for factor in others:
            result = mpf_mul(result, factor(point, work), work)
        return result

    return product


def quotient(above: Node, below: Node) -> Node:
    def value(point: Any, bits: int) -> Raw:
        divisor = below(point, bits + 2)
        if not divisor[1]:
            raise Unevaluable("a division by zero")
        return mpf_div(above(point, bits + 2), divisor, bits + 4)

    return value


def whole_power(base: Node, exponent: int) -> Node:
    if exponent == 1:
        return base
    guard = exponent.bit_length() + 2

    def power(point: Any, bits: int) -> Raw:
        value = base(point, bits + guard)
        if exponent < 0 and not value[1]:
            raise Unevaluable("a division by zero")
        return mpf_pow_int(value, exponent, bits + 4)

    return power


def square_root(argument: Node) -> Node:
    def root(point: Any, bits: int) -> Raw:
        value = argument(point, bits + 2)
        if value[0]:
            raise Unevaluable("the root of a negative number")
        return libmp.mpf_sqrt(value, bits + 4)

    return root


def real_power(base: Node, exponent: Node, logarithm: Node) -> Node:
    """`logarithm` is the node for exponent times log(base)."""
    positive = exp(logarithm)

    def power(point: Any, bits: int) -> Raw:
        try:
            return positive(point, bits)
        except OutOfRange:
            raise
        except Unevaluable:
            order = exponent(point, bits + 64)
            if order[2] < 0 and (order[0] or base(point, bits)[1]):
                raise
            return whole_power(base, libmp.to_int(order) if order[2] >= 0 else 1)(point, bits)

    return power


def exp(argument: Node) -> Node:
    def exponential(point: Any, bits: int) -> Raw:
        value = argument(point, bits + _GUARD)
        size = value[2] + value[3]
        if size > _MAX_EXPONENT_BITS:
            if value[0]:
                return fzero
            raise OutOfRange("a number too large to hold")
        if size > _GUARD - 2:
            value = argument(point, bits + size + 2)
        return mpf_exp(value, bits + 4)

    return exponential


def exp_minus_one(argument: Node) -> Node:
    large = add([exp(argument), lambda point, bits: mpf_neg(fone)])

    def difference(point: Any, bits: int) -> Raw:
        value = argument(point, bits + 4)
        if magnitude(value) >= 0:
            return large(point, bits)
        if magnitude(value) < -bits - 4:
            return value
        return libmp.mpf_sub(mpf_exp(value, bits + 8 - magnitude(value)), fone, bits + 4)

    return difference


def log(argument: Node, minus_one: Callable[[], Node]) -> Node:
    """`minus_one` builds the node for argument - 1, which keeps the digits of a logarithm near zero."""

    def logarithm(point: Any, bits: int) -> Raw:
        value = argument(point, bits + _GUARD)
        if value[0] or not value[1]:
            raise Unevaluable("the logarithm of a number that is not positive")
        result = mpf_log(value, bits + 4)
        if result[1] and result[2] + result[3] > 4 - _GUARD:
            return result
        gap = minus_one()(point, bits + 4)
        return gap if magnitude(gap) < -bits - 4 else mpf_log(mpf_add(fone, gap), bits + 4)

    return logarithm


def wave(function: Callable[[Raw, int], Raw], argument: Node) -> Node:
    """Sine or cosine, whose absolute error is that of its argument."""

    def value(point: Any, bits: int) -> Raw:
        work = bits + _GUARD
        while True:
            phase = argument(point, work)
            if magnitude(phase) > _MAX_EXPONENT_BITS:
                raise OutOfRange("an angle too large to reduce")
            result = function(phase, bits + 4)
            lost = magnitude(phase) - magnitude(result)
            if work - lost >= bits:
                return result
            if work > 2 * bits + _CANCELLED + max(0, magnitude(phase)):
                return fzero
            work = _more(work, bits, lost)

    return value


def _call(function: Callable[..., Any], values: Sequence[Raw], bits: int) -> Raw:
    try:
        with mpmath.workprec(bits):
            result = function(*map(mpmath.mp.make_mpf, values))
    except OverflowError as error:
        raise OutOfRange("a number too large to hold") from error
    except (ValueError, ZeroDivisionError, libmp.NoConvergence) as error:
        raise Unevaluable(f"a special function failed ({error})") from error
    if not isinstance(result, mpmath.mpf) or not mpmath.isfinite(result):
        raise Unevaluable("a function has no finite real value")
    raw: Raw = result._mpf_
    return raw


def tame(function: Callable[..., Any], argument: Node, *, growth: int) -> Node:
    """A function that magnifies the relative error of its argument z by about |z|^growth at most."""

    def value(point: Any, bits: int) -> Raw:
        z = argument(point, bits + _GUARD)
        extra = growth * max(0, magnitude(z))
        if extra > _MAX_EXPONENT_BITS:
            raise OutOfRange("a number too large to hold")
        if extra > _GUARD // 2:
            z = argument(point, bits + _GUARD + extra)
        return _call(function, [z], bits + _GUARD + extra)

    return value


def checked(function: Callable[..., Any], arguments: Sequence[Node]) -> Node:
    """A function of unknown sensitivity: the precision rises until two results agree."""

    def value(point: Any, bits: int) -> Raw:
        extra, previous, failure = _GUARD, None, None
        while extra < 2 * _CANCELLED:
            values = [argument(point, bits + extra) for argument in arguments]
            try:
                result, failure = _call(function, values, bits + extra), None
            except Unevaluable as error:
                # Rounding may have moved the argument onto a pole, so it gets some more tries.
                if extra > 2 * bits + 1000:
                    raise
                result, failure = fzero, error
            if previous is not None and previous[1] and result[1]:
                gap = libmp.mpf_sub(result, previous, 8)
                if not gap[1] or magnitude(gap) < magnitude(result) - bits:
                    return result
            elif previous == result and failure is None and extra > 2 * bits + 1000:
                return result
            extra, previous = 3 * extra, result
        raise failure or Unevaluable("a special function did not settle")

    return value


def extreme(arguments: Sequence[Node], sign: int) -> Node:
    def value(point: Any, bits: int) -> Raw:
        best, *others = (argument(point, bits) for argument in arguments)
        for other in others:
            if libmp.mpf_cmp(other, best) == sign:
                best = other
        return best

    return value

"""Quantiles, modes and hpd sets whose ends are known in closed form."""

import mpmath
import pytest
import sympy as sp
from sympy import exp, log, oo, pi, sin, sqrt

from verify.enclosure.route import EnclosureRoute
from verify.language import held
from verify.language.functions import symbol
from verify.model.balls import enclose
from verify.model.evidence import Enclosure, Estimate, Exact, Region, Unknown
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.tasks import Hpd, Modes, Quantile

R, S = sp.Rational, sp.S
t = symbol("t")
N = 10**12


def on(density, low, high, kind=Kind.CONTINUOUS):
    return Measure((t,), (Piece(S(density), (Span(S(low), S(high), kind),)),))


def over(mass, low, high):
    return on(mass, low, high, Kind.INTEGERS)


def at(mass, place):
    return on(mass, place, place, Kind.POINT)


def mixed(*measures):
    return Measure((t,), tuple(piece for measure in measures for piece in measure.pieces))


def solve(task, guess=None):
    return EnclosureRoute().solve(task, 30, guess)


def assert_is(found, expected):
    """An expected `Exact` must be found exactly; any other formula must be enclosed to 30 digits."""
    if isinstance(expected, Exact):
        assert found == expected
    else:
        assert isinstance(found, Enclosure), found
        assert found.ball.overlaps(enclose(S(expected), 600).ball)
        assert found.ball.rel_accuracy_bits() > 100


def assert_region(found, parts):
    assert isinstance(found, Region), found
    for found_part, part in zip(found.parts, parts, strict=True):
        assert_is(found_part[0], part[0])
        assert_is(found_part[1], part[1])


def exactly(value):
    return Exact(S(value))


@pytest.mark.parametrize(
    ("measure", "level", "expected"),
    [
        (on(exp(-t), 0, oo), R(1, 2), log(2)),
        (on(exp(-t), 0, oo), 1 - R(1, 10**40), 40 * log(10)),
        (on(t ** R(-999, 1000), 0, 1), R(1, 4), R(1, 4) ** 1000),
        (on(t ** R(-101, 100), 1, oo), R(99, 100), S(10) ** 200),
        (on(1 / (1 + t**2), -oo, oo), R(1, 6), -sqrt(3)),
        (on(exp(-((t - 5000) ** 2)), -oo, oo), R(9, 10), 5000 + sp.erfinv(R(4, 5))),
        (mixed(on(1, 0, 1), at(1, R(1, 3))), R(1, 2), exactly(R(1, 3))),
        (mixed(on(1, 0, 1), at(1, R(1, 3))), R(9, 10), R(4, 5)),
        (mixed(at(1, R(1, 10)), at(2, R(1, 5)), at(4, R(7, 10))), R(2, 5), exactly(R(1, 5))),
        # The cdf at k is k/(k + 1).
        (over(1 / (t * (t + 1)), 1, oo), 1 - R(2, 2 * 10**6 + 1), exactly(10**6)),
    ],
)
def test_quantiles(measure, level, expected):
    assert_is(solve(Quantile(measure, t, level)), expected)


@pytest.mark.parametrize("guess", ["0.69314718055994531", "0.7", "-3", "1e9"])
def test_a_wrong_guess_changes_nothing(guess):
    hint = Estimate(mpmath.mpf(guess), mpmath.mpf("1e-40"))
    assert_is(solve(Quantile(on(exp(-t), 0, oo), t, R(1, 2)), hint), log(2))
    found = solve(Hpd(on(exp(-t), 0, oo), t, R(1, 2)), Region(((hint, hint),)))
    assert_region(found, [(exactly(0), log(2))])


def test_a_step_of_the_cdf_that_lands_on_the_level_is_not_guessed():
    found = solve(Quantile(over(1 / (t * (t + 1)), 1, oo), t, R(2, 3)))
    assert found == exactly(2) or isinstance(found, Unknown)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (on(t ** (3 * N // 10) * (1 - t) ** (7 * N // 10), 0, 1), [R(3, 10)]),
        (on(t ** R(2, 5) * exp(-t), 0, oo), [R(2, 5)]),
        (on(exp(-((t + 1) ** 2)), 0, oo), [exactly(0)]),
        (on(exp(-sqrt(t)), 0, oo), [exactly(0)]),
        (on(exp(-abs(t - R(1, 3)) - t**2 / 10), -oo, oo), [exactly(R(1, 3))]),
        (on(-log(1 - t), 0, 1), [exactly(1)]),
        (on(t ** R(-1, 2) * (1 - t) ** R(-1, 10), 0, 1), [exactly(0), exactly(1)]),
        (on(((t - R(1, 3)) ** 2) ** R(-1, 4), 0, 1), [exactly(R(1, 3))]),
        (on((t - 1) ** 2, 0, 2), [exactly(0), exactly(2)]),
        # A needle that holds a millionth of the mass.
        (mixed(on(exp(-(t**2)), -9, 9), on(2 * exp(-N * (t - 40) ** 2), -oo, oo)), [40]),
        (on(exp(-((t**2 - 5) ** 2)), -oo, oo), [-sqrt(5), sqrt(5)]),
        (on(1 / ((1 + (t - 1) ** 2) * (1 + (t - 7) ** 2)), -oo, oo), [4 - sqrt(8), 4 + sqrt(8)]),
        (on(sin(3 * pi * t) ** 2, 0, 1), [R(1, 6), R(1, 2), R(5, 6)]),
        (mixed(on(1 / sqrt(t), 0, 1), at(R(1, 1000), R(1, 2))), [exactly(R(1, 2))]),
        (over(100**t / sp.factorial(t), 0, oo), [exactly(99), exactly(100)]),
        (over(R(2 * 10**7 + 1, 2) ** t / sp.factorial(t), 0, oo), [exactly(10**7)]),
    ],
)
def test_modes(measure, expected):
    assert_region(solve(Modes(measure, t)), [(mode, mode) for mode in expected])


def test_a_plateau_is_an_interval_of_modes():
    assert_region(solve(Modes(mixed(on(t, 0, 1), on(1, 1, 2)), t)), [(exactly(1), exactly(2))])


@pytest.mark.parametrize(
    "measure",
    [
        on(exp(-((t**2 - 5) ** 2) + t / S(10) ** 90), -oo, oo),
        mixed(on(1, 0, 1), on(1 + R(1, 10**90), 1, 2)),
        mixed(at(1, R(1, 2)), at(1 + R(1, 10**120), R(1, 3))),
        on(1 - exp(-t), 0, oo),
    ],
)
def test_a_near_tie_or_a_height_never_reached_is_unknown(measure):
    assert isinstance(solve(Modes(measure, t)), Unknown)


@pytest.mark.parametrize(
    ("measure", "level", "expected"),
    [
        (on(exp(-((t - 3) ** 2)), -oo, oo), R(9, 10), [(3 - sp.erfinv(R(9, 10)), 3 + sp.erfinv(R(9, 10)))]),
        (on(t ** R(-99, 100), 0, 1), R(1, 2), [(exactly(0), held.power(R(1, 2), S(100)))]),
        (on(1 / sqrt(t * (1 - t)), 0, 1), R(2, 3), [(exactly(0), R(1, 4)), (R(3, 4), exactly(1))]),
        (mixed(on(t, 0, R(1, 2)), on(1 - t, R(1, 2), 1)), R(3, 4), [(R(1, 4), R(3, 4))]),
        (on(sin(t) ** 2, 0, 2 * pi), R(1, 2) + 1 / pi, [(pi / 4, 3 * pi / 4), (5 * pi / 4, 7 * pi / 4)]),
        (mixed(on(2 * t, 0, 1), at(1, R(1, 10))), R(7, 8), [(exactly(R(1, 10)),) * 2, (R(1, 2), exactly(1))]),
        (over(2**-t, 1, oo), R(9, 10), [(exactly(1), exactly(4))]),
    ],
)
def test_hpd_sets(measure, level, expected):
    assert_region(solve(Hpd(measure, t, level)), expected)


@pytest.mark.parametrize("measure", [on(1, 0, 1), over(1, 1, 7)])
def test_an_hpd_set_that_is_not_unique_is_unknown(measure):
    assert isinstance(solve(Hpd(measure, t, R(1, 2))), Unknown)

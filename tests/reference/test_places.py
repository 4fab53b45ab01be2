"""Quantiles, modes and highest-density regions."""

import mpmath
import pytest
import sympy as sp
from line_measures import density, family, masses, normal, pieces, span, x
from sympy import Rational as R
from sympy import exp, log, oo, pi, sin, sqrt

from verify.model.evidence import Diverges, Region, Unknown
from verify.model.measure import Kind, point
from verify.model.tasks import Hpd, Modes, Quantile
from verify.reference.route import ReferenceRoute

DIGITS = 20
HALF = R(1, 2)
SPIKE_AND_SLAB = pieces((HALF, point(sp.S(0))), (HALF, span(1, 2)))
TABLE = pieces((1, point(sp.S(1))), (3, point(pi)), (2, point(sp.S(2))))


def solved(task):
    return ReferenceRoute().solve(task, DIGITS)


def assert_holds(found, truth):
    with mpmath.workdps(DIGITS + 80):
        value = mpmath.mpf(sp.S(truth).evalf(DIGITS + 80))
        assert abs(found.value - value) <= found.error <= (abs(value) or 1) * mpmath.mpf(10) ** -DIGITS


def assert_region(found, parts):
    assert isinstance(found, Region), found
    assert len(found.parts) == len(parts)
    for ends, part in zip(found.parts, parts, strict=True):
        for end, truth in zip(ends, part if isinstance(part, tuple) else (part, part), strict=True):
            assert_holds(end, truth)


@pytest.mark.parametrize(
    ("measure", "level", "truth"),
    [
        (family("Normal", 10**9, R(1, 1000)), R(39, 40), 10**9 + sqrt(2) * sp.erfinv(R(19, 20)) / 1000),
        (family("Cauchy", 0, 1), HALF, 0),
        (family("Cauchy", 0, 1), 1 - R(1, 10**30), sp.cot(pi / 10**30)),
        (family("Beta", R(1, 1000), 1), R(1, 4), R(1, 4**1000)),
        (family("Beta", 6, 1), R(1, 10**42), R(1, 10**7)),
        (family("Beta", 1, 150), 1 - R(1, 10**30), 1 - 10 ** R(-1, 5)),
        (family("Exponential", 1), 1 - R(1, 10**600), 600 * log(10)),
        (family("Pareto", 1, R(1, 100)), R(99, 100), 10**200),
        (family("Laplace", 1, 1), HALF, 1),
        (density(1 / (x * log(x) ** 2), sp.E, oo), R(99, 100), exp(100)),
        (pieces((1, span(0, 1)), (1, span(2, 3))), R(3, 4), R(5, 2)),
        (SPIKE_AND_SLAB, R(49, 100), 0),
        (SPIKE_AND_SLAB, R(51, 100), R(102, 100)),
        (SPIKE_AND_SLAB, R(999, 1000), R(1998, 1000)),
        (TABLE, R(49, 100), 2),
        (TABLE, R(51, 100), pi),
        (family("Poisson", 10**9), HALF, 10**9),
        (family("DiscreteUniform", 1, 10**9), R(1, 3), 333_333_334),
        (masses(1 / (x * (x + 1)), 1), 1 - R(3, 10**12), 333_333_333_333),
        (pieces((1, point(sp.S(0))), (2 ** (-x), span(1, oo, Kind.INTEGERS))), R(4, 5), 2),
    ],
)
def test_a_quantile(measure, level, truth):
    assert_holds(solved(Quantile(measure, x, level)), truth)


@pytest.mark.parametrize(
    "measure", [TABLE, SPIKE_AND_SLAB, family("Binomial", 9, HALF), pieces((1, span(0, 1)), (1, span(2, 3)))]
)
def test_a_cdf_that_rests_on_the_level_leaves_the_quantile_unsettled(measure):
    assert isinstance(solved(Quantile(measure, x, HALF)), Unknown)


def test_an_improper_measure_has_no_quantile():
    found = solved(Quantile(density(1 / x, 1, oo), x, HALF))
    assert isinstance(found, Diverges)
    assert found.sign == 0


@pytest.mark.parametrize(
    ("measure", "parts"),
    [
        (family("Beta", 3 * 10**11 + 1, 7 * 10**11 + 1), [R(3, 10)]),
        (family("LogNormal", 0, 20), [exp(-400)]),
        (family("Gamma", 1 + R(1, 10**20), 1), [R(1, 10**20)]),
        (family("HalfNormal", 1), [0]),
        (family("Beta", HALF, R(1, 3)), [0, 1]),
        (family("Triangular", 0, 1, R(1, 3)), [R(1, 3)]),
        (family("Uniform", 2, 5), [(2, 5)]),
        (density(exp(-abs(x) - abs(x - 1))), [(0, 1)]),
        (density(exp(-((x - R(1, 3)) ** 8))), [R(1, 3)]),
        (density(exp(-((x**2 - 3) ** 2))), [-sqrt(3), sqrt(3)]),
        (density(normal(0, 1) + normal(100, 1) * (1 + R(1, 10**25))), [100]),
        (density(normal(0, 1) + normal(70, R(1, 10**7)) / 10**6), [70]),
        (density(2 + sin(x), 0, 15), [pi / 2, 5 * pi / 2, 9 * pi / 2]),
        (pieces((x, span(0, 1)), (x / 3, span(1, 2))), [1]),
        (pieces((R(1, 10**9), point(sp.S(3))), (1 / sqrt(x), span(0, 1))), [3]),
        (TABLE, [pi]),
        (family("Poisson", 10**9), [10**9 - 1, 10**9]),
        (family("Poisson", 10**9 + HALF), [10**9]),
    ],
)
def test_all_modes(measure, parts):
    assert_region(solved(Modes(measure, x)), parts)


def test_a_density_that_keeps_rising_has_no_mode():
    assert isinstance(solved(Modes(density(x / (1 + x), 0, oo), x)), Unknown)


@pytest.mark.parametrize(
    ("measure", "level", "parts"),
    [
        (family("Cauchy", 3, 1), HALF, [(2, 4)]),
        (family("Laplace", 0, 1), 1 - R(1, 10**12), [(-12 * log(10), 12 * log(10))]),
        (family("Exponential", 1), HALF, [(0, log(2))]),
        (family("Beta", HALF, HALF), R(1, 3), [(0, sin(pi / 12) ** 2), (sin(5 * pi / 12) ** 2, 1)]),
        (family("Beta", R(1, 1000), 1), R(1, 4), [(0, R(1, 4**1000))]),
        (density(abs(x - R(1, 3)) ** R(-9, 10), 0, R(2, 3)), HALF, [(R(1023, 3072), R(1025, 3072))]),
        (density(abs(sin(x)), 0, 2 * pi), HALF, [(pi / 3, 2 * pi / 3), (4 * pi / 3, 5 * pi / 3)]),
        (pieces((x, span(0, 1)), (5, span(1, 2))), R(19, 20), [(sqrt(R(11, 20)), 2)]),
        (pieces((1, point(sp.S(-3))), (exp(-x), span(0, oo))), R(3, 4), [-3, (0, log(2))]),
        (family("Binomial", 10, HALF), HALF, [(4, 6)]),
        (TABLE, R(3, 4), [2, pi]),
    ],
)
def test_a_highest_density_region(measure, level, parts):
    assert_region(solved(Hpd(measure, x, level)), parts)


@pytest.mark.parametrize("measure", [family("Uniform", 0, 1), family("Binomial", 10, HALF)])
def test_a_region_that_is_not_unique_is_not_given(measure):
    assert isinstance(solved(Hpd(measure, x, R(3, 10))), Unknown)

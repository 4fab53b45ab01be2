import mpmath
import pytest
import sympy as sp
from line_measures import density, family, normal, pieces, rows, span, x, y
from sympy import Rational as R
from sympy import exp, log, oo, pi, sin

from verify.model.data import RowSum
from verify.model.landscape import Decay, Pole, Tail, landscape
from verify.model.measure import point


@pytest.mark.parametrize(
    ("mean", "sd"), [(0, 1), (4000, 2), (10**9, R(1, 10**6)), (R(3, 10**12), R(1, 10**12)), (-7, 10**40)]
)
def test_a_normal_peak_is_found_at_any_scale(mean, sd):
    found = landscape(family("Normal", mean, sd))
    (peak,) = found.peaks
    assert abs(peak.location - mean) < sd
    assert peak.width / sd == pytest.approx(1, rel=0.01)
    assert float(peak.log_height) == pytest.approx(-float(log(sd * sp.sqrt(2 * pi))), abs=0.5)
    assert mean - 20 * sd < found.bulk[0] < mean - 4 * sd
    assert mean + 4 * sd < found.bulk[1] < mean + 20 * sd


@pytest.mark.parametrize(
    ("measure", "locations"),
    [
        (density(normal(0, 1) + normal(70, R(1, 10**7)) / 10**9), [0, 70]),
        (density(1 / ((1 + (x + 500) ** 2) * (1 + (x - 90) ** 2))), [-500, 90]),
        (density(exp(-sp.expand(10**6 * (x - 800) ** 2 * (x - 801) ** 2) - 10**30)), [800, 801]),
        (density(x ** (3 * 10**11) * (1 - x) ** (7 * 10**11), 0, 1), [0.3]),
        (density(exp(-abs(x) - 3 * abs(x - 2))), [2]),
        (density(2 + sin(x), 0, 4 * pi - 2), [mpmath.pi / 2, 5 * mpmath.pi / 2]),
        (family("Exponential", 5), [0]),
        (family("Poisson", 10**6), [10**6 - 0.5]),
        (pieces((1, point(sp.S(3))), (normal(0, 1), span(-oo, oo))), [0, 3]),
        (density(exp(-RowSum(log(1 + (x - y) ** 2), rows(k / 64 for k in range(-40, 41))))), [0]),
    ],
)
def test_every_peak_is_found_and_no_other(measure, locations):
    peaks = landscape(measure).peaks
    assert len(peaks) == len(locations)
    assert all(abs(peak.location - at) <= peak.width for peak, at in zip(peaks, locations, strict=True))


def test_poles_come_with_their_orders():
    found = landscape(density(x ** R(-1, 3) * abs(x - pi) ** R(-1, 2) * -log(4 - x), 0, 4))
    assert found.poles == (
        Pole(0, 1, R(-1, 3)),
        Pole(pi, -1, R(-1, 2)),
        Pole(pi, 1, R(-1, 2)),
        Pole(4, -1, 0),
    )
    assert found.support == (0, 4)
    assert [float(kink) for kink in found.kinks] == [float(pi)]


def test_tails_come_with_their_kinds():
    assert landscape(family("StudentT", 3, 0, 1)).tails == (
        Tail(-1, Decay.POWER, -4),
        Tail(1, Decay.POWER, -4),
    )
    assert landscape(family("LogNormal", 0, 1)).tails == (Tail(1, Decay.LIGHT),)
    assert landscape(density(sin(x) ** 2 / x**2, 1, oo)).tails == (Tail(1, Decay.POWER, -2, oscillates=True),)


def test_an_unreadable_formula_leaves_only_the_support():
    found = landscape(density(sp.Function("f")(x), 2, 5))
    assert (found.complete, found.support, found.peaks) == (False, (2, 5), ())

"""The cubature alone, on integrands written in NumPy whose integrals are known in closed form."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from verify.model.evidence import Diverges
from verify.reference.cubature.cell import Axis, Cell, Unsettled, Weight
from verify.reference.cubature.integrator import Cubature
from verify.reference.cubature.marginal import Marginal
from verify.reference.cubature.strip import Strip

WAYS = ("x goes down", "x goes up")
LINE = Axis(WAYS, None, None)


def above(low):
    return Axis(WAYS, lambda *_: np.float64(low), None)


def cubature(log_density, *axes, whole=False):
    def of_values(*coordinates):
        return log_density(*coordinates[::3])

    def careful(*coordinates):
        return float(of_values(*map(np.longdouble, coordinates)))

    return Cubature(Cell(axes, of_values, careful, whole))


def weight(function):
    return Weight(lambda *c: np.log(np.abs(function(*c[::3]))), lambda *c: np.sign(function(*c[::3])))


def assert_gives(estimate, truth, digits=11):
    assert abs(estimate.value - truth) <= estimate.error + 1e-14 * abs(truth)
    assert estimate.error < 10.0**-digits * abs(truth)


def normal_jeffreys():
    """The mean is 3 + t_3 / sqrt(6), and the precision is Gamma(3/2, 1)."""
    return cubature(lambda m, s: -5 * np.log(s) - (2 * (m - 3) ** 2 + 1) / s**2, LINE, above(0))


def twin_peaks(a, b):
    return np.logaddexp(-((a - 20) ** 2 + (b + 30) ** 2) / 2, -((a + 20) ** 2 + (b - 30) ** 2) / 2)


@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.floats(-300, 300), st.integers(-5, 5), st.floats(-0.999, 0.999))
def test_a_gaussian_is_found_wherever_it_lies(distance, decades, rho):
    sd = 10.0**decades

    def log_density(x, y):
        z = x / sd - distance
        return -(z**2) / 2 - (y - rho * z) ** 2 / (2 - 2 * rho**2)

    found = cubature(log_density, LINE, LINE).integral(None)
    assert_gives(found, 2 * math.pi * sd * math.sqrt(1 - rho**2))


def test_a_funnel_in_three_variables():
    funnel = cubature(lambda v, x, y: -(v**2) / 18 - v - (x**2 + y**2) * np.exp(-v) / 2, LINE, LINE, LINE)
    mass = 3 * (2 * math.pi) ** 1.5
    assert_gives(funnel.integral(None), mass)
    assert_gives(funnel.integral(weight(lambda v, x, y: x**2)), mass * math.exp(4.5))


def test_a_limit_may_hold_an_earlier_variable():
    wedge = cubature(lambda x, y: -x - 2 * y, above(0), Axis(WAYS, lambda x, *_: x, None))
    assert_gives(wedge.integral(None), 1 / 6)


def test_both_of_two_distant_peaks_are_counted():
    assert_gives(cubature(twin_peaks, LINE, LINE).integral(None), 4 * math.pi)


def test_cliffs_across_the_lines_are_followed():
    def log_density(a, b):
        return -(a**2 + b**2) / 2 - np.logaddexp(0, 3000 * (a - b))

    assert_gives(cubature(log_density, LINE, LINE).integral(None), math.pi)


def test_a_whole_number_is_summed_and_not_integrated():
    def log_density(rate, k):
        return k * np.log(rate) - 2 * rate - special.gammaln(np.float64(k) + 1)

    counts = cubature(log_density, above(0), above(-0.5), whole=True)
    assert_gives(counts.integral(None), 1)
    assert_gives(counts.integral(weight(lambda rate, k: k**2)), 3)


def test_the_last_moment_that_exists_has_a_value():
    posterior = normal_jeffreys()
    mass = posterior.integral(None).value
    assert_gives(posterior.integral(weight(lambda m, s: (m - 3) ** 2)), mass / 2)


@pytest.mark.parametrize(
    ("function", "sign"),
    [(lambda m, s: s**3, 1), (lambda m, s: -(m**4), -1), (lambda m, s: m**3, 0)],
)
def test_the_first_moment_that_does_not_exist_diverges(function, sign):
    found = normal_jeffreys().integral(weight(function))
    assert isinstance(found, Diverges)
    assert (found.sign, found.proved) == (sign, False)


def test_a_tail_that_dips_far_and_rises_again_diverges():
    student = cubature(lambda x, y: -100 * np.log1p(x**2 / 200) - y**2, LINE, LINE)
    found = student.integral(Weight(lambda x, *_: x, lambda x, *_: np.ones_like(x)))
    assert found.sign == 1


def test_a_ridge_without_end_diverges():
    assert cubature(lambda a, b: -((a + b) ** 2), LINE, LINE).integral(None).sign == 1


def test_a_tail_too_slow_for_doubles_is_neither_infinite_nor_given_a_value():
    with pytest.raises(Unsettled):
        cubature(lambda x, y: -0.999 * np.log(x) - x - y**2, above(0), LINE).integral(None)


def test_a_ridge_too_narrow_for_doubles_is_refused():
    with pytest.raises(Unsettled):
        cubature(lambda x, y: -(x**2) - (1e20 * (y - 1)) ** 2, LINE, LINE).integral(None)


def test_a_weight_that_is_not_real_is_refused():
    with pytest.raises(Unsettled, match="not a real number"):
        normal_jeffreys().integral(weight(lambda m, s: np.sqrt(m)))


@np.errstate(all="ignore")
def test_quantile_mode_and_hpd_of_a_student_marginal():
    marginal, student = Marginal([Strip(normal_jeffreys(), 0.0)]), stats.t(3, 3, 6**-0.5)
    ((low, high),) = marginal.hpd(0.9)
    places = [marginal.quantile(0.01), marginal.quantile(0.2, side=1), *marginal.modes(), low, high]
    for place, truth in zip(places, student.ppf([0.01, 0.8, 0.5, 0.05, 0.95]), strict=True):
        assert abs(place.value - truth) <= place.error + 1e-13 < 1e-9


@np.errstate(all="ignore")
def test_twin_peaks_give_two_modes_and_an_hpd_in_two_parts():
    marginal, half = Marginal([Strip(cubature(twin_peaks, LINE, LINE), 0.0)]), stats.norm.ppf(0.975)
    assert [mode.value for mode in marginal.modes()] == pytest.approx([-20, 20], abs=1e-10)
    ends = [end.value for part in marginal.hpd(0.95) for end in part]
    assert ends == pytest.approx([-20 - half, -20 + half, 20 - half, 20 + half], abs=1e-10)


@pytest.mark.parametrize(("power", "mode"), [(-0.1, 0), (0, 0), (0.1, 0.1)])
def test_a_mode_at_an_end_is_told_from_one_near_it(power, mode):
    gamma = cubature(lambda x, y: power * np.log(x) - x - (y - x) ** 2, above(0), LINE)
    with np.errstate(all="ignore"):
        (found,) = Marginal([Strip(gamma, 0.0)]).modes()
    assert abs(found.value - mode) <= found.error < 1e-9

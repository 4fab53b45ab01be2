import math

import mpmath
import numpy as np
import pytest
import sympy as sp
from estimators.problems import integral, posterior
from hypothesis import given, settings
from hypothesis import strategies as st

from verify.estimators import lookups
from verify.estimators.compiler import compile_scaled
from verify.estimators.outcome import EPSILON
from verify.estimators.plans import finished
from verify.judge.check import check_claim
from verify.judge.estimation import estimate
from verify.judge.runs import jobs, targets
from verify.language.functions import symbol

LONG = 10**7
x = symbol("x")


@pytest.fixture(params=[True, False], ids=["tables", "numpy"])
def either_processor(request, monkeypatch):
    monkeypatch.setattr(lookups, "are_faster", lambda: request.param)
    targets.target_for.cache_clear()


def looked_up(kernel, values):
    out = np.array(values, dtype=float)
    with np.errstate(all="ignore"):
        kernel(out, out=out)
    return out


def test_exp_is_within_four_roundings():
    points = np.random.default_rng(1).uniform(-699, 709, 2000)
    expected = [float(mpmath.exp(point)) for point in points]
    np.testing.assert_allclose(looked_up(lookups.exp, points), expected, rtol=4 * EPSILON)


def test_log_is_within_four_roundings():
    points = np.exp(np.random.default_rng(1).uniform(-1, 1, 2000) ** 5 * 27)
    expected = np.array([float(mpmath.log(point)) for point in points])
    assert np.all(
        abs(looked_up(lookups.log, points) - expected) <= 4 * EPSILON * np.maximum(abs(expected), 1)
    )


@pytest.mark.parametrize(
    ("point", "expected"),
    [(-math.inf, 0), (-1e300, 0), (-4e13, 0), (-800, 0), (0, 1), (710, math.inf), (math.inf, math.inf)],
)
def test_exp_beyond_its_table(point, expected):
    np.testing.assert_allclose(looked_up(lookups.exp, [point, 1]), [expected, math.e], rtol=4 * EPSILON)
    assert np.isnan(looked_up(lookups.exp, [point, math.nan])[1])


@pytest.mark.parametrize(
    ("point", "expected"),
    [(1, 0), (0, -math.inf), (-2, math.nan), (math.nan,) * 2, (math.inf,) * 2, (1e-300, -300 * math.log(10))],
)
def test_log_at_one_and_beyond_its_table(point, expected):
    np.testing.assert_allclose(looked_up(lookups.log, [point, math.e]), [expected, 1], rtol=4 * EPSILON)


def tabled(formula, points, also=()):
    compiled = compile_scaled(formula, [x], also=also, signed=False, fast_within=(0.0, 1.0), tabled=True)
    factor, exponent, *weights = compiled.program.run(points)
    with np.errstate(divide="ignore"):
        return np.log(factor) + exponent + float(abs(compiled.scale).log()), weights


bases = st.sampled_from([x, 1 - x, 1 / x - 1, 3 * x - 1, -sp.log(x), 1 + x**2])
powers = st.sampled_from([2, 33, 40, 197, -35, 1000, 1001, sp.Rational(121, 2), sp.Rational(7, 3)])
factors = st.one_of(
    st.builds(lambda base, power: abs(base) ** power, bases, powers),
    st.builds(lambda base, c, k: sp.exp(c * base**k), bases, st.integers(-60, 60), st.integers(1, 2)),
    st.builds(lambda base: 1 + sp.exp(base), bases),
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(factors, min_size=1, max_size=4))
def test_tables_keep_the_value(factors):
    formula, points = x * sp.Mul(*factors), np.array([0.6, 0.6001, 0.603, 0.61])
    with mpmath.workdps(40):
        expected = [float(mpmath.log(formula.evalf(40, subs={x: sp.Rational(point)}))) for point in points]
    np.testing.assert_allclose(tabled(formula, points)[0], expected, rtol=1e-13, atol=1e-11)


def test_a_peak_between_the_probes_does_not_overflow():
    points = np.linspace(0.1, 0.9, 100_001)
    logs, _ = tabled(x**40 * sp.exp(-(10**10) * (x - sp.S.Half) ** 2), points)
    assert logs.argmax() == 50_000
    assert logs.max() == pytest.approx(40 * math.log(0.5))


def test_a_jump_sees_the_ordinary_logarithm():
    points = np.linspace(0.9, 0.99, 10)
    jumps = [sp.sign(sp.log(x) - sp.Rational(level)) for level in np.log(points)]
    assert not np.diagonal(tabled(x, points, also=jumps)[1]).any()


@pytest.mark.parametrize(("shape", "rate"), [(60, 6), (1000, 51), (50_000, 5000), (10**9, 10**8)])
def test_a_long_rule_errs_by_no_more_than_the_round_off_that_it_owns_to(either_processor, shape, rate):
    solver = integral(f"t^{shape - 1} exp(-{rate} t) for t in [0, oo)")
    method, job = jobs.job_for(solver, jobs.read_run(solver, "integral", "midpoint", n=LONG))
    outcome = finished(method.run(job))
    with mpmath.workdps(40):
        expected = mpmath.gamma(shape) / mpmath.mpf(rate) ** shape
        # Even about its centre, the exponent has terms as large as the root of the shape.
        allowed = max(32 * outcome.rounding, expected * EPSILON * math.sqrt(shape))
        assert abs(outcome.values[0] - expected) < allowed
        assert outcome.rounding < expected / 10**10


def test_a_verdict_takes_no_short_cut(either_processor):
    # The mean of Gamma(50000, 5000) is 10, and the rule's own error is far below round-off.
    claims = [f"midpoint(mean, n={LONG}) ≈ {digits}" for digits in ("10.00000000000", "10.00000000002")]
    solver = posterior("t ~ Gamma(50000, 5000)")
    assert [check_claim(solver, claim).verdict for claim in claims] == ["confirmed", "refuted"]


def test_a_long_monte_carlo_run_has_the_same_bits_on_any_threads(either_processor):
    solver = posterior("p ~ Beta(2, 2)", "p^600 (1-p)^400")
    one, two = (estimate(solver, "mean", method="monte_carlo", n=LONG, threads=count) for count in (1, 2))
    assert one.value == two.value
    assert abs(one.value - 602 / 1004) < 4 * one.standard_error < 1e-4

import math

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from verify.estimators.compiler import compile_scaled
from verify.estimators.program import Graph, operands_first
from verify.estimators.shortcuts import UNBOUNDED, with_quadratics_merged, without_needless_abs
from verify.language.functions import symbol

x = symbol("x")
UNIT = (0.0, 1.0)
POINTS = np.array([1e-9, 0.11, 0.3, 0.4999, 0.77, 1 - 1e-9])


def assert_fast_program_is_right(formula, points, bounds, tolerance=1e-11):
    compiled = compile_scaled(formula, [x], signed=False, fast_within=bounds)
    factor, exponent = compiled.program.run(points)
    found = np.log(factor) + exponent + float(abs(compiled.scale).log())
    with mpmath.workdps(60):
        exact = sp.lambdify(x, formula, "mpmath")
        expected = [float(mpmath.log(abs(exact(mpmath.mpf(point))))) for point in points]
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


sevenths = st.integers(-30, 30).map(lambda n: sp.Rational(n, 7))
bases = st.sampled_from([x, 1 - x, 1 / x - 1, sp.log(x), x * (1 - x), sp.sqrt(x), sp.exp(x), x**2])
lines = st.builds(lambda base, a, b: (a or 1) * base + b, bases, sevenths, sevenths)
factors = st.one_of(
    st.builds(lambda line, power: line**power, lines, st.sampled_from([1, -1, -2, 3, 40, 41, -35])),
    st.builds(lambda line, c, power: sp.exp(c * line**power), lines, sevenths, st.integers(1, 3)),
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(factors, min_size=1, max_size=4))
def test_shortcuts_keep_the_value(factors):
    assert_fast_program_is_right(x * sp.Mul(*factors), POINTS[1:-1], UNIT)


def test_a_narrow_normal_far_from_zero_keeps_its_digits():
    formula = sp.exp(-(10**12) * (x - sp.S.Half) ** 2) * sp.exp(-3 * x)
    assert_fast_program_is_right(formula, 0.5 + np.array([-1e-6, 0, 2e-6]), UNIT, tolerance=1e-14)


def test_a_tiny_coefficient_does_not_underflow_when_squared():
    formula = sp.exp(-((x / 10**200 - 1) ** 2)) * sp.exp(-x / 10**200)
    assert_fast_program_is_right(formula, np.array([1e200, 3e200]), UNBOUNDED)


@pytest.mark.parametrize(
    ("offset", "bounds", "needed"),
    [(-1.0, UNIT, False), (-1.001, UNIT, True), (-1.0, (0.0, 1.001), True), (0.0, UNBOUNDED, True)],
)
def test_abs_goes_only_where_the_sign_is_certain(offset, bounds, needed):
    graph = Graph(1)
    inner = graph.sum(graph.apply(np.divide, 1.0, graph.inputs[0]), offset)
    size = graph.apply(np.abs, inner)
    assert without_needless_abs(graph, [size], bounds) == [size if needed else inner]


def test_quadratics_in_one_value_take_three_steps():
    graph = Graph(1)
    (t,) = graph.inputs
    bell = graph.product(-0.5, graph.power(graph.sum(t, -3.0), 2))
    total, level = with_quadratics_merged(graph, graph.sum(bell, graph.product(-7.0, t)))
    assert math.isclose(level, -4.5)
    assert [node.kernel for node in operands_first([total])] == [None, np.multiply, np.add, np.multiply]

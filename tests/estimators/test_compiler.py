import math
import subprocess
import sys

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

from verify.estimators import kernels
from verify.estimators.compiler import compile_formula, compile_log_density
from verify.estimators.program import BLOCK
from verify.language import held
from verify.language.errors import CaseError
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi, symbol
from verify.language.lists import list_name
from verify.model.data import Column, Data, RowSum
from verify.model.measure import WHOLE_LINE, Measure, Piece, Span

x, y = symbol("x"), symbol("y")
HALF = sp.S.Half
UNIT = Span(sp.S.Zero, sp.S.One)
POINTS = np.array([-2.5, -0.75, 0.125, 0.5, 0.875, 3.25])


def measure(density, span=WHOLE_LINE):
    return Measure((x,), (Piece(density, (span,)),))


@pytest.mark.parametrize(
    "formula",
    [
        x**7 * (1 - x) ** 5,
        x**41 * (1 - x) ** 40,
        (x - 1) ** -3 - x,
        sp.sqrt(x * (1 - x)),
        (x * (1 - x)) ** -HALF * sp.exp(x),
        (-2 * x * sp.exp(x)) ** sp.Rational(1, 3),
        x * sp.exp(-x) * sp.sin(3 * x),
        sp.exp(x) - 3 * sp.exp(-(x**2)) + x,
        (sp.exp(x) - 2) ** 35,
        sp.log(1 + x) + sp.log(x * sp.exp(x)),
        2**x * x**x,
        sp.gamma(x) * sp.binomial(x + 4, 2 * x) / sp.factorial(x),
        sp.beta(x, 3, evaluate=False),
        sp.Max(x, x**2, HALF) - sp.Min(x, 0) + sp.floor(x) * sp.Abs(x),
        sp.erfc(x) / sp.cosh(x) ** 2 + sp.polygamma(1, x + 3),
        sp.Piecewise((x**2, x < 0), (sp.cos(x), True)),
        *(function(x) for function in kernels.REWRITES if function.nargs == {1}),
        sp.Integer(3),
        x,
    ],
    ids=str,
)
def test_values_agree_with_sympy(formula):
    exact = [complex(formula.subs(x, sp.Rational(point)).evalf(30)) for point in POINTS]
    expected = [value.real if value.imag == 0 else math.nan for value in exact]
    np.testing.assert_allclose(compile_formula(formula, [x])(POINTS), expected, rtol=1e-13)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (InvLogit(x), special.expit),
        (Phi(x), stats.norm.cdf),
        (BetaCdf(x, 2, 5), stats.beta(2, 5).cdf),
        (GammaCdf(x, 3), stats.gamma(3).cdf),
        (GammaTail(x, 3), stats.gamma(3).sf),
    ],
)
def test_our_own_functions_agree_with_scipy(formula, expected):
    points = np.array([0.1, 0.7])
    np.testing.assert_allclose(compile_formula(formula, [x])(points), expected(points), rtol=1e-13)


def test_small_differences_keep_their_digits():
    assert compile_formula(1 - sp.exp(-x), [x])(1e-20) == pytest.approx(1e-20, rel=1e-14, abs=0)
    assert compile_formula(sp.log(1 + x), [x])(1e-20) == pytest.approx(1e-20, rel=1e-14, abs=0)
    assert compile_formula(sp.log(Phi(x)), [x])(-50.0) == pytest.approx(stats.norm.logcdf(-50))
    assert compile_formula(sp.log(InvLogit(x)), [x])(-2000.0) == -2000


def test_an_indicator_wins_over_an_undefined_cofactor():
    for cofactor in (sp.sqrt(x), sp.sqrt(x) * sp.exp(x - 4)):
        assert compile_formula(Indicator(x > 0) * cofactor, [x])([-1, 4]) == pytest.approx([0, 2])


def test_inputs_broadcast_across_blocks_and_are_left_alone():
    a, b = np.linspace(0, 1, 3)[:, None], np.linspace(1, 2, BLOCK + 7)
    result = compile_formula(x**2 * y + sp.log(y) + x, [x, y])(a, b)
    np.testing.assert_allclose(result, a**2 * b + np.log(b) + a, rtol=1e-14)


@pytest.mark.parametrize("name", ["e", "pi", "gamma", "lambda", "__import__('os')"])
def test_a_name_is_only_a_name(name):
    assert compile_formula(sp.E * symbol(name), [symbol(name)])(2.0) == pytest.approx(2 * math.e)


def test_a_name_without_a_value_is_an_error():
    with pytest.raises(CaseError, match='"y" has no value'):
        compile_formula(x * y, [x])


def test_a_trillion_trials_keep_their_digits():
    n, k = sp.Integer(10**12), sp.Integer(6 * 10**11)
    density = held.choose(n, k) * x**k * (1 - x) ** (n - k)
    points = 0.6 + np.array([-2e-6, 0, 1e-7, 1e-6])
    with mpmath.workdps(50):
        constant = mpmath.log(mpmath.binomial(int(n), int(k)))
        expected = [float(constant + int(k) * mpmath.log(p) + int(n - k) * mpmath.log1p(-p)) for p in points]
    found = compile_log_density(measure(density, UNIT), centre=[0.6])(points)
    np.testing.assert_allclose(found, expected, atol=1e-9, rtol=0)


def test_a_far_peak_keeps_its_digits_and_so_does_a_near_one_beside_it():
    far = sp.exp(-sp.expand((x - 10**6) ** 2) / 2)
    mixture = Measure((x,), (Piece(far, (WHOLE_LINE,)), Piece(sp.exp(-(x**2) / 2), (WHOLE_LINE,))))
    found = compile_log_density(mixture, centre=[1e6])([1e6 + 0.5, 0.5])
    np.testing.assert_allclose(found, [-0.125, -0.125], atol=1e-8)


def test_a_log_density_is_minus_infinity_outside_and_counts_a_joint_once():
    pieces = (Piece(4 * x, (Span(sp.S.Zero, HALF),)), Piece(4 * (1 - x), (Span(HALF, sp.S.One),)))
    found = np.exp(compile_log_density(Measure((x,), pieces))([-1, 0, 0.25, 0.5, 0.75, 2]))
    np.testing.assert_allclose(found, [0, 0, 1, 2, 1, 0])


def test_a_sum_over_rows():
    data, name = [*range(-100, 100), 7, 7], list_name("d")
    rows = Data(lists={name: Column.of(data)}).rows([name])
    density = sp.exp(RowSum(-sp.log(1 + (name - x) ** 2), rows))
    points = np.linspace(-5, 5, 501)
    expected = -np.log1p((np.array(data)[:, None] - points) ** 2).sum(axis=0)
    np.testing.assert_allclose(compile_log_density(measure(density))(points), expected, rtol=1e-13)


def test_scipy_is_not_imported_for_elementary_functions():
    script = (
        "import sys, sympy as sp; from verify.estimators.compiler import compile_formula;"
        "x = sp.Symbol('x'); compile_formula(x**50 * sp.exp(-x), [x])(1.0); sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("size", [0.5, 600.0, 1e15, 1e26])
def test_ratios_of_gamma_functions_keep_their_digits(size):
    ratio = sp.beta(x + 2, y + 1, evaluate=False) / sp.beta(x, y, evaluate=False)
    a, b = size, 3 * size
    expected = a * (a + 1) * b / ((a + b) * (a + b + 1) * (a + b + 2))
    assert compile_formula(ratio, [x, y])(a, b) == pytest.approx(expected, rel=1e-12)

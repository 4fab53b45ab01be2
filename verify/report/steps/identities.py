"""What each rule of a derivation is called, and the identity behind it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp
from sympy import Integral, S, Sum, beta, exp, gamma, hyper, oo, pi, sqrt

from verify.language.functions import BetaCdf, GammaCdf


@dataclass(frozen=True)
class Identity:
    """`sides` takes a variable and the `letters`, and gives formulas that are equal if `positive` are.

    With `names_variable`, the words go on with the variable that the step is about.
    """

    words: str
    letters: str = ""
    sides: Callable[..., tuple[sp.Expr, ...]] | None = None
    positive: str = ""
    names_variable: bool = False


def _beta_kernel(t: sp.Symbol, a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return t ** (a - 1) * (1 - t) ** (b - 1)


IDENTITIES = {
    "kernel": Identity("Collecting equal factors, and taking out those free of the variable"),
    "pieces": Identity("Splitting the range at each kink and jump, and writing tails as sums"),
    "ends by cases": Identity("Taking the ends case by case"),
    "linearity": Identity("Multiplying out, term by term"),
    "factorise": Identity("Factorising"),
    "fold": Identity("Reflecting the negative half of the range"),
    "substitution": Identity("Substituting", names_variable=True),
    "factorials": Identity("Writing Beta functions and binomial coefficients out"),
    "simplify": Identity("Cancelling and factorising"),
    "power": Identity("By the power rule"),
    "polynomial": Identity("Multiplying the polynomial out, and integrating each power"),
    "beta": Identity(
        "By the Beta integral",
        "ab",
        lambda t, a, b: (
            Integral(_beta_kernel(t, a, b), (t, 0, 1)),
            beta(a, b),
            gamma(a) * gamma(b) / gamma(a + b),
        ),
        "ab",
    ),
    "beta prime": Identity(
        "By the Beta integral of the second kind",
        "ab",
        lambda t, a, b: (Integral(t ** (a - 1) * (1 + t) ** (-a - b), (t, 0, oo)), beta(a, b)),
        "ab",
    ),
    "incomplete beta": Identity(
        "By the incomplete Beta integral",
        "abz",
        lambda t, a, b, z: (Integral(_beta_kernel(t, a, b), (t, 0, z)), beta(a, b) * BetaCdf(z, a, b)),
        "ab",
    ),
    "kummer": Identity(
        "By Kummer's integral",
        "abz",
        lambda t, a, b, z: (
            Integral(_beta_kernel(t, a, b) * exp(z * t), (t, 0, 1)),
            beta(a, b) * hyper([a], [a + b], z),
        ),
        "ab",
    ),
    "euler": Identity(
        "By Euler's integral",
        "abcz",
        lambda t, a, b, c, z: (
            Integral(_beta_kernel(t, a, b) * (1 - z * t) ** -c, (t, 0, 1)),
            beta(a, b) * hyper([c, a], [a + b], z),
        ),
        "ab",
    ),
    "gamma": Identity(
        "By the Gamma integral",
        "ab",
        lambda t, a, b: (Integral(t ** (a - 1) * exp(-b * t), (t, 0, oo)), gamma(a) * b**-a),
        "ab",
    ),
    "inverse gamma": Identity(
        "By the Gamma integral in the reciprocal",
        "ab",
        lambda t, a, b: (Integral(t ** (-a - 1) * exp(-b / t), (t, 0, oo)), gamma(a) * b**-a),
        "ab",
    ),
    "stretched gamma": Identity(
        "By the Gamma integral in a power of the variable",
        "abk",
        lambda t, a, b, k: (
            Integral(t ** (a * k - 1) * exp(-b * t**k), (t, 0, oo)),
            gamma(a) * b**-a / abs(k),
        ),
        "ab",
    ),
    "incomplete gamma": Identity(
        "By the incomplete Gamma integral",
        "abz",
        lambda t, a, b, z: (
            Integral(t ** (a - 1) * exp(-b * t), (t, 0, z)),
            gamma(a) * b**-a * GammaCdf(b * z, a),
        ),
        "ab",
    ),
    "bessel": Identity(
        "By the integral for the Bessel function K",
        "abc",
        lambda t, a, b, c: (
            Integral(t ** (a - 1) * exp(-b * t - c / t), (t, 0, oo)),
            2 * (c / b) ** (a / 2) * sp.besselk(a, 2 * sqrt(b * c)),
        ),
        "bc",
    ),
    "stieltjes": Identity(
        "By an integral for the incomplete Gamma function",
        "abc",
        lambda t, a, b, c: (
            Integral(t ** (a - 1) * exp(-b * t) / (t + c), (t, 0, oo)),
            c ** (a - 1) * exp(b * c) * gamma(a) * sp.uppergamma(1 - a, b * c),
        ),
        "abc",
    ),
    "parabolic cylinder": Identity(
        "Expanding the linear part of the exponent in its series (a parabolic cylinder function)"
    ),
    "gaussian": Identity(
        "Completing the square, and by the moments of the Gaussian integral",
        "mv",
        lambda t, m, v: (Integral(exp(-((t - m) ** 2) / (2 * v)), (t, -oo, oo)), sqrt(2 * pi * v)),
        "v",
    ),
    "incomplete gaussian": Identity("Completing the square, and by parts down to the normal cdf"),
    "probit": Identity("As the chance that one normal variable exceeds another"),
    "student": Identity(
        "By the moments of Student's integral",
        "acm",
        lambda t, a, c, m: (
            Integral(((t - m) ** 2 + c) ** -a, (t, -oo, oo)),
            c ** (S.Half - a) * sqrt(pi) * gamma(a - S.Half) / gamma(a),
        ),
    ),
    "elementary": Identity("By the antiderivatives of the exponential, sine and cosine"),
    "parts": Identity("Integrating by parts, until the polynomial is gone"),
    "parts once": Identity("Integrating by parts"),
    "partial fractions": Identity("By partial fractions"),
    "square root": Identity("By the reduction formula for the square root of a quadratic"),
    "log weight": Identity(
        "A logarithm is the derivative of a power in its exponent; differentiating that integral"
    ),
    "exponential integral": Identity("By the definitions of the exponential, sine and cosine integrals"),
    "frullani": Identity("By Frullani's integral, the limit of a sum of Gamma integrals"),
    "zeta integral": Identity("Expanding in a geometric series, with a Gamma integral for each term"),
    "beta series": Identity(
        "Expanding the sine and cosine in their series, with a Beta integral for each term"
    ),
    "fourier": Identity("By the Fourier transform of the kernel"),
    "dirichlet": Identity(
        "Writing the product as a sum of sines and cosines, with Dirichlet's integral for each"
    ),
    "wallis": Identity("By the Beta integral in its trigonometric form"),
    "von mises": Identity("By the integral for the Bessel function I"),
    "odd": Identity("The integrand is odd about its centre, and the integral converges"),
    "finite sum": Identity("Adding up the terms"),
    "sum of powers": Identity("By the formulas for sums of powers"),
    "geometric series": Identity("By the geometric series"),
    "telescoping": Identity("The sum telescopes"),
    "two tails": Identity("As the difference of two tails"),
    "zeta": Identity("By the definition of Hurwitz's zeta function"),
    "exponential series": Identity(
        "By the exponential series", "z", lambda k, z: (Sum(z**k / sp.factorial(k), (k, 0, oo)), exp(z))
    ),
    "binomial series": Identity("By the binomial theorem"),
    "logarithmic series": Identity("By the series for the logarithm"),
    "gauss sum": Identity("By Gauss's hypergeometric sum"),
    "vandermonde": Identity("By Vandermonde's identity"),
    "hypergeometric series": Identity("By the definition of the hypergeometric series"),
    "sympy": Identity("By SymPy's general integrator"),
    "independent": Identity("The integrand factorises, so the parameters are independent"),
    "integrate out": Identity("Integrating out", names_variable=True),
    "cases": Identity("Adding up a closed form for each value of", names_variable=True),
}

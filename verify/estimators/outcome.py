"""What one run of an estimator gives."""

from __future__ import annotations

from dataclasses import dataclass

import mpmath
from mpmath import mpf

NORMAL_975 = 1.959963984540054
EPSILON = 2.0**-52
# A share of the mass below this is lost to floats.
UNDERFLOW = 1e-295


@dataclass(frozen=True)
class Outcome:
    """`values` is one number, the ends of an interval, or the coordinates of a joint mode.

    `rounding` is the error that one rounding of every term would make. A search lists as `ties` the
    other points that floating point cannot tell from its best.
    """

    values: tuple[mpf, ...]
    standard_errors: tuple[mpf, ...] | None = None
    degrees_of_freedom: int = 0
    rounding: mpf = mpmath.mpf(0)  # noqa: RUF009
    ties: tuple[tuple[mpf, ...], ...] = ()

    @property
    def is_finite(self) -> bool:
        return all(map(mpmath.isfinite, self.values))

    @property
    def half_widths(self) -> tuple[mpf, ...] | None:
        """Of the 95% intervals."""
        multiple = student_975(self.degrees_of_freedom)
        return self.standard_errors and tuple(multiple * error for error in self.standard_errors)


def student_975(degrees_of_freedom: int) -> float:
    """Fisher's expansion of the quantile, good to 1% from three degrees of freedom."""
    z, small = NORMAL_975, 1 / max(degrees_of_freedom, 1)
    terms = [
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    ]
    return sum(term * small**order for order, term in enumerate(terms))

"""One cell's share of the marginal distribution of its first variable."""

from __future__ import annotations

import numpy as np
from numpy.polynomial import chebyshev

from verify.reference.cubature.cell import Array
from verify.reference.cubature.integrator import Cubature
from verify.reference.cubature.panels import TO_COEFFICIENTS, Panels, by_panel
from verify.reference.cubature.refinement import slices

# A density at an end is taken this far out in u, where it has come to its limit.
NEAR_END = 27.0


class Strip:
    """Masses and densities are as the cell's, times exp(`log_constant`)."""

    def __init__(self, cubature: Cubature, log_constant: float) -> None:
        self._cubature, self._log_constant = cubature, log_constant
        self._axis = cubature.cell.axes[0]
        self.low, self.high = self._axis.ends
        settled = cubature.settled(None)
        panels, tally = settled.tree, settled.tally
        assert tally.inner and isinstance(panels, Panels) and cubature.grown
        self._terrain, _ = cubature.grown
        self._centre, self._scale = panels.frames.centre[0], panels.frames.scale[0]
        order = np.flatnonzero(panels.live)[panels.edges[panels.live, 0].argsort()]
        self._panels, self._edges, unit = panels, panels.edges[order], np.exp(settled.log_unit + log_constant)
        half_widths = panels.half_widths[order]
        self._heights = unit * by_panel(tally.inner.value)[order] @ TO_COEFFICIENTS.T
        self._areas = chebyshev.chebint(self._heights, lbnd=-1, axis=1) * half_widths[:, None]
        self._masses = self._areas.sum(axis=1)
        self._errors = unit * (tally.step_error + tally.inherited)[order] + cubature.noise * self._masses
        self._height_errors = self._errors / half_widths
        self._errors[[0, -1]] += unit * tally.tails[:, 0]
        self.mass, self.error = float(self._masses.sum()), float(self._errors.sum())

    def nodes(self) -> Array:
        """The values of the variable at which it has been sampled."""
        points, _ = self._panels.nodes(np.zeros(len(self._edges), np.intp), self._edges)
        values: Array = self._cubature.cell.values(points)[0]
        return values[np.isfinite(values)]

    def tail(self, x: float, side: int) -> tuple[float, float]:
        """The mass above `x` for side 1, or below it for side -1, and its error."""
        panel, s = self._find(x)
        below = chebyshev.chebval(s, self._areas[panel])
        if side < 0:
            return self._masses[:panel].sum() + below, self._errors[: panel + 1].sum()
        return self._masses[panel:].sum() - below, self._errors[panel:].sum()

    def interpolated(self, x: float) -> tuple[float, float]:
        """The density and its error, from the nodes at hand: quick, and accurate away from the tails."""
        if not self.low < x < self.high:
            return 0.0, 0.0
        panel, s = self._find(x)
        u = self._axis.locate(np.array([x]))
        du_dt = np.hypot(self._scale, u[0] - self._centre)
        dx_dt = du_dt * np.exp(self._axis.place(u, [])[1][0])
        return chebyshev.chebval(s, self._heights[panel]) / dx_dt, self._height_errors[panel] / dx_dt

    def density(self, x: Array, reach: float = NEAR_END) -> Array:
        """A row of densities and a row of errors, integrated afresh at values within the closed range."""
        u = self._axis.locate(x)
        u = np.where(np.isinf(u), np.sign(u) * reach + self._centre, u)
        values, errors, log_unit = slices(self._terrain, u, self._cubature.tolerance, self._cubature.noise)
        unit = np.exp(log_unit + self._log_constant - self._axis.place(u, [])[1])
        return np.array([values * unit, errors * unit])

    def _find(self, x: float) -> tuple[int, float]:
        """The panel that holds `x`, and the place of `x` in it from -1 to 1."""
        u = self._axis.locate(np.array([min(max(x, self.low), self.high)]))[0]
        t = np.arcsinh((u - self._centre) / self._scale)
        panel = min(int(np.searchsorted(self._edges[:, 1], t)), len(self._edges) - 1)
        low, high = self._edges[panel]
        return panel, float(np.clip((2 * t - low - high) / (high - low), -1, 1))

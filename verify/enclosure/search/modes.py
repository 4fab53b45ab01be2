"""All global maxima. Peaks that no precision can tell apart count only if they are proved to be equal."""

from __future__ import annotations

from itertools import chain

import sympy as sp
from flint import arb

from verify.enclosure.curves.polynomials import canonical
from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.guessing import simple_number
from verify.enclosure.search.peaks import Peak, highest_peaks
from verify.enclosure.search.profiles import Atom, heaviest_first, ranks, stretches
from verify.language.held import cancel_constants, substitute
from verify.model.ball_functions.real import hull
from verify.model.balls import ball
from verify.model.evidence import Enclosure, Exact, Region, Value
from verify.model.measure import Kind, Measure
from verify.model.regions import compare

_UNTOLD = "several peaks have the same height to all digits tried, and were not proved to be equal"


def modes(measure: Measure, bits: int) -> Region:
    atoms = heaviest_first(measure, bits)
    first = next(atoms, None)
    if first is None:
        return _density_modes(measure, bits)
    heaviest = [first]
    for atom in atoms:
        if atom.mass < first.mass:
            break
        if not have_equal_mass(first, atom, measure.variable):
            raise NoEnclosureError(_UNTOLD)
        heaviest.append(atom)
    return Region(
        tuple((Exact(place), Exact(place)) for place in ranks([atom.place for atom in heaviest])[0])
    )


def have_equal_mass(a: Atom, b: Atom, variable: sp.Symbol) -> bool:
    return _are_equal(substitute(a.formula, {variable: a.place}), substitute(b.formula, {variable: b.place}))


def _are_equal(a: sp.Expr, b: sp.Expr) -> bool:
    if not (ball(a).is_finite() and ball(b).is_finite()):
        return False
    return a == b or compare(cancel_constants(a / b), sp.S.One) == 0


def _density_modes(measure: Measure, bits: int) -> Region:
    peaks = highest_peaks(stretches(measure, Kind.CONTINUOUS, bits))
    if not peaks or not all(peak.location.is_finite() for peak in peaks):
        raise NoEnclosureError("the density may have no highest point")
    groups: list[list[Peak]] = []
    for peak in sorted(peaks, key=lambda peak: peak.location.mid()):
        if groups and any(peak.location.overlaps(other.location) for other in groups[-1]):
            groups[-1].append(peak)
        else:
            groups.append([peak])
    is_one_point = len(groups) == 1 and not any(
        peak.exact and peak.exact[0] != peak.exact[1] for peak in peaks
    )
    if not is_one_point and not _all_tie(groups, measure.variable):
        raise NoEnclosureError(_UNTOLD)
    return Region(tuple(map(_part, groups)))


def _location(group: list[Peak]) -> arb:
    location = group[0].location
    for peak in group[1:]:
        location = hull(location, peak.location)
    return location


def _part(group: list[Peak]) -> tuple[Value, Value]:
    if all(peak.exact for peak in group):
        places, _ = ranks([place for peak in group for place in peak.exact or ()])
        if len(places) == 1 or any(peak.exact and peak.exact[0] != peak.exact[1] for peak in group):
            return Exact(places[0]), Exact(places[-1])
    point = Enclosure(_location(group))
    return point, point


def _all_tie(groups: list[list[Peak]], variable: sp.Symbol) -> bool:
    peaks = list(chain(*groups))
    if not peaks[0].height.is_finite():
        return True
    if all(peak.exact for peak in peaks):
        first, *others = (substitute(p.owner.density, {variable: p.exact[0]}) for p in peaks if p.exact)
        return all(_are_equal(first, other) for other in others)
    smooth = all(
        peak.owner is group[0].owner and peak.owner.curve.node.varies for group in groups for peak in group
    )
    return smooth and all(_are_images(groups[0], other, variable) for other in groups[1:])


def _are_images(a: list[Peak], b: list[Peak], x: sp.Symbol) -> bool:
    """Whether a reflection or a shift carries the density around one peak onto that around the other.

    Then either peak, if it is a global maximum, makes the other one too.
    """
    here, there = _location(a), _location(b)
    for sign in (-1, 1):
        shift = simple_number(there - sign * here)
        if shift is None:
            continue
        images = (sign * (there - ball(shift)), a[0].owner.root), (sign * here + ball(shift), b[0].owner.root)
        if all(root.low < image < root.high for image, root in images):
            moved = substitute(b[0].owner.density, {x: sign * x + shift})
            if canonical(moved, x) == canonical(a[0].owner.density, x):
                return True
    return False

"""Each value is a sum of areas of triangles, rectangles or arches of a sine."""

import pytest

from verify.files.case import spec_from
from verify.judge.check import check_claim
from verify.judge.loading import solver_for


@pytest.mark.parametrize(
    ("integral", "value"),
    [
        ("acos(cos(t)) for t in [0, 3 pi]", "3 pi^2/2"),
        ("asin(sin(2t)) for t in [0, 3 pi/2]", "pi^2/8"),
        ("atan(tan(t)) for t in [0, 3]", "(3 - pi)^2/2"),
        ("sqrt(1 - cos(t)) for t in [0, 4 pi]", "8 sqrt(2)"),
        ("sqrt(3 + 3 cos(t)) for t in [0, 3 pi]", "6 sqrt(6)"),
        ("sqrt(1 - sin(2t)) for t in [0, pi/2]", "2 sqrt(2) - 2"),
        ("sqrt(1 + sin(2t)) for t in [0, pi/2]", "2"),
        ("floor(5/2 - t) floor(t) for t in [0, 4]", "-5"),
    ],
)
def test_each_branch_is_integrated_exactly(integral, value):
    solver = solver_for(spec_from({"integral": integral}))
    assert check_claim(solver, f"integral = {value}").verdict == "proved"


def test_a_staircase_peaks_where_its_top_step_begins():
    solver = solver_for(spec_from({"prior": "t ~ 2 - t + floor(3t) on [0, 1)"}))
    assert check_claim(solver, "mode = 2/3").verdict == "proved"

import os
import signal
import subprocess
import sys
import time
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp

import verify
from verify.api import worker

PARABOLIC = {"prior": "p ~ 6p(1-p) on [0, 1]", "likelihood": "x ~ Binomial(n, p)", "data": {"n": 10, "x": 6}}


@pytest.fixture(scope="module")
def case():
    return verify.Case(**PARABOLIC)


def test_check_gives_a_verdict_for_one_claim_and_raises_if_it_is_unreadable(case):
    assert case.check("mode = 0.5833").verdict == "proved"
    assert not case.check("mode = 0.5834")
    with pytest.raises(verify.CaseError, match="did you mean"):
        case.check("maen = 0.5")


def test_an_unreadable_claim_among_several_costs_only_itself(case):
    results = case.check(["mean = 4/7", "mean = (", "mean = 1/2"])
    assert [result.verdict for result in results] == ["proved", None, "refuted"]
    assert results[1].error


def test_derive_works_at_the_data_and_in_symbols(case):
    n, x = sp.symbols("n x")
    assert case.derive("marginal").formula == sp.Rational(35, 286)
    assert case.derive("marginal").steps
    assert "Beta integral" in str(case.derive("marginal"))
    expected = 6 * (x + 1) * (n - x + 1) / ((n + 3) * (n + 2) * (n + 1))
    assert sp.cancel(case.derive("marginal", general=["n", "x"]).formula - expected) == 0


@pytest.mark.parametrize("digits", [30, 200])
def test_the_reference_has_the_digits_asked_for(case, digits):
    with mpmath.workdps(digits + 10):
        assert abs(case.reference("mean", digits=digits).value * 7 / 4 - 1) < mpmath.mpf(10) ** -digits


def test_an_estimate_is_within_its_sampling_error(case):
    assert case.estimate("mean", method="monte_carlo", n=10**5, seed=1).value == pytest.approx(
        4 / 7, abs=3e-3
    )


def test_the_answer_key_names_the_family_and_is_typeset(case):
    key = case.solve(digits=6)
    assert (key["mean"].exact, key["mean"].value) == ("4/7", "0.571429")
    assert key["posterior"].exact == "Beta(a=8, b=6)"
    assert "<mfrac>" in key._repr_html_()


def test_data_can_be_changed(case):
    assert case.with_data(x=Fraction(0)).check("mean = 1/7").verdict == "proved"


def stuck_in_c(solver):
    return 9**9**9


def spinning(solver):
    yield "kept"
    while True:
        pass


@pytest.fixture
def fresh_worker(monkeypatch):
    """One that can import this file's jobs."""
    monkeypatch.syspath_prepend(os.path.dirname(__file__))  # noqa: PTH120
    monkeypatch.setattr(worker, "_idle", [])


def test_a_deadline_holds_inside_one_long_call_and_the_case_still_works(case, fresh_worker):
    with pytest.raises(verify.DeadlineError):
        case.run("test_case:stuck_in_c", timeout=0.3)
    assert case.check("mean = 4/7").verdict == "proved"
    assert case.run("test_case:spinning", timeout=1) == "kept"


def test_a_claim_that_runs_out_of_time_is_undecided_and_the_rest_are_kept(case):
    results = case.check(["midpoint(mean, n=10^10) = 0.5714", "mean = 4/7"], timeout=3)
    assert [result.verdict for result in results] == ["undecided", "proved"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_no_process_behind(tmp_path):
    script = (
        "import verify; case = verify.Case(integral='t for t in [0, 1]'); case.check('integral = 1/2')\n"
        "print('ready', flush=True); case.check('monte_carlo(integral, n=10^10, rng=numpy, seed=1) = 0.50')"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [sys.executable, "-c", script], start_new_session=True, cwd=tmp_path, **pipes
    ) as user:
        assert user.stdout.readline() == b"ready\n"
        time.sleep(0.3)
        os.killpg(user.pid, signal.SIGINT)
        user.wait(30)
    with pytest.raises(ProcessLookupError):
        os.killpg(user.pid, 0)


def test_a_stray_module_in_the_current_folder_is_not_run(tmp_path):
    (tmp_path / "sympy.py").write_text("raise SystemExit('shadowed')")
    command = [sys.executable, "-P", "-m", "verify", "check", "--integral", "t for t in [0, 1]"]
    assert (
        subprocess.run([*command, "--claim", "integral = 1/2"], cwd=tmp_path, capture_output=True).returncode
        == 0
    )


def test_a_verdict_reads_the_same_at_the_prompt_as_in_print(case):
    for result in (case.check("mean = 4/7"), case.check(["mean = 4/7"])):
        assert repr(result) == str(result)


def test_data_under_the_wrong_name_are_pointed_out():
    model = {"prior": "theta ~ Gamma(3, 2)", "likelihood": "y ~ Poisson(theta)"}
    result = verify.Case(**model, data={"x": [2, 4, 3]}).check(["mean = 2.57"])
    assert "no value for y, and the model does not use x" in str(result)
    assert "assume" not in result[0].reason
    assert not verify.Case(**model, data={"y": 2, "x": 1}).check().model.notes


def test_a_plot_without_a_path_is_shown_by_jupyter(case):
    assert case.plot()._repr_png_().startswith(b"\x89PNG")


def test_a_series_of_draws_is_one_chain_although_it_has_keys(case):
    class Series:
        def keys(self):
            return range(1000)

        def __array__(self, dtype=None, copy=None):
            return np.random.default_rng(0).beta(8, 6, 1000)

    assert case.check_draws(Series()).verdict == "confirmed"

import h5py
import numpy as np
import pytest
from scipy import signal, stats

import verify
from verify.testing import assert_draws_match

BETA = stats.beta(8, 6)
LAWS = {
    "p ~ Beta(8, 6)": BETA,
    "p ~ Beta(1/2, 1/2)": stats.beta(0.5, 0.5),
    "p ~ Beta(3*10^9, 7*10^9)": stats.beta(3e9, 7e9),
    "t ~ Gamma(1/10, 2)": stats.gamma(0.1, scale=0.5),
    "t ~ Cauchy(4000, 1/1000)": stats.cauchy(4000, 0.001),
    "t ~ Laplace(1, 2)": stats.laplace(1, 2),
    "t ~ Pareto(2, 1/2)": stats.pareto(0.5, scale=2),
    "k ~ Poisson(7/2)": stats.poisson(3.5),
    "k ~ Geometric(1/10^6)": stats.nbinom(1, 1e-6),
}


@pytest.fixture(scope="module")
def case():
    return verify.Case(prior="p ~ Beta(2, 2)", likelihood="x ~ Binomial(10, p)", data={"x": 6})


def correlated(law, rho=0.8, shape=(4, 5000), seed=0):
    """A stationary AR(1) chain with exactly this marginal."""
    noise = np.random.default_rng(seed).standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return law.ppf(stats.norm.cdf(signal.lfilter([1], [1, -rho], noise)))


@pytest.mark.parametrize(("prior", "law"), LAWS.items(), ids=LAWS)
def test_the_posteriors_functions_match_scipy_and_its_draws_pass(prior, law):
    case = verify.Case(prior=prior)
    posterior, levels = case.posterior(), np.array([0.001, 0.2, 0.5, 0.77, 0.999])
    x = law.ppf(levels)
    assert posterior.cdf(x) == pytest.approx(law.cdf(x), abs=1e-7)
    assert posterior.quantile(levels) == pytest.approx(x, rel=1e-5)
    assert posterior.log_density(x) == pytest.approx(
        (law.logpmf if "k ~" in prior else law.logpdf)(x), abs=1e-4
    )
    assert_draws_match(law.rvs(20_000, random_state=1), case)
    assert case.check_draws(law.ppf(np.random.default_rng(1).random(20_000) ** 1.1)).verdict == "refuted"


def test_point_masses_are_drawn_and_checked():
    case = verify.Case(prior="t ~ 0.3 Point(0.1) + 0.7 Normal(0, sd=1)")
    draws = case.posterior().draws(20_000, seed=2)
    assert np.mean(draws == 0.1) == pytest.approx(0.3, abs=0.015)
    assert stats.kstest(draws[draws != 0.1], "norm").pvalue > 0.001
    assert_draws_match(draws, case)
    assert case.check_draws(stats.norm.rvs(size=20_000, random_state=3)).verdict == "refuted"


@pytest.mark.parametrize(
    ("spoil", "finding"),
    [
        (lambda x: x + 0.02 * x * (1 - x) * 4, "shifted up"),
        (lambda x: BETA.mean() + 0.9 * (x - BETA.mean()), "too narrow"),
        (lambda x: x * np.array([[1], [1], [0.9], [1]]), "chain 3"),
        (lambda x: np.where(x == x.max(), 1.2, x), "outside the support"),
        (lambda x: np.where(x == x.max(), np.nan, x), "outside the support"),
    ],
)
def test_correlated_draws_pass_until_they_are_spoilt(case, spoil, finding):
    draws = correlated(BETA)
    assert_draws_match(draws, case)
    with pytest.raises(AssertionError, match=finding):
        assert_draws_match(spoil(draws), case)


def test_the_effective_size_is_that_of_the_chain(case):
    (check,) = case.check_draws(correlated(BETA, rho=0.5, shape=(2, 50_000))).parameters
    assert check.effective_draws == pytest.approx(100_000 * (1 - 0.5) / (1 + 0.5), rel=0.15)


@pytest.mark.parametrize("draws", [correlated(BETA, rho=0.995), np.full(5000, 0.5), [0.5, 0.6], [0.5]])
def test_too_few_effective_draws_are_undecided(case, draws):
    assert case.check_draws(draws).verdict == "undecided"


def test_right_marginals_joined_wrongly_are_refuted():
    case = verify.Case(prior=["a ~ Normal(0, sd=1)", "b ~ Normal(a, sd=1)"])
    a, noise = np.random.default_rng(4).standard_normal((2, 5000))
    assert_draws_match({"a": a, "b": a + noise}, case)
    with pytest.raises(AssertionError, match="medians"):
        assert_draws_match({"a": a, "b": noise * np.sqrt(2)}, case)


def cmdstan(folder, chains):
    for number, chain in enumerate(chains):
        warm_up = ["-9,0.01"] * 300
        rows = [
            "# model = m",
            "lp__,p",
            *warm_up,
            "# Adaptation terminated",
            *(f"-7,{x:.6g}" for x in chain),
            "# Elapsed",
        ]
        (folder / f"out_{number}.csv").write_text("\n".join(rows))


def r_posterior(folder, chains):
    rows = [
        f'"{i}";{x:.15g};{c + 1};{i}'.replace(".", ",")
        for c, chain in enumerate(chains)
        for i, x in enumerate(chain)
    ]
    (folder / "draws.csv").write_text("\n".join(['"";"p";".chain";".iteration"', *rows]))


def interleaved(folder, chains):
    rows = [f"{c},{x}" for draws in chains.T for c, x in enumerate(draws)]
    (folder / "draws.csv").write_text("\n".join(["Chain,theta", *rows]))


def arviz(folder, chains):
    with h5py.File(folder / "fit.nc", "w") as file:
        file["posterior/p"], file["posterior/chain"] = chains, np.arange(len(chains))


@pytest.mark.parametrize("write", [cmdstan, r_posterior, interleaved, arviz])
def test_each_layout_of_file_gives_what_the_array_does(case, tmp_path, write):
    chains = correlated(BETA, rho=0.3, shape=(3, 700))
    write(tmp_path, chains)
    (from_files,), (from_array,) = (
        case.check_draws(d).parameters for d in (sorted(tmp_path.iterdir()), chains)
    )
    assert (from_files.verdict, from_files.draws, from_files.chains) == ("confirmed", 2100, 3)
    assert from_files.shift == pytest.approx(from_array.shift, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "--column"),
        ("p\n0.5\nNA\n0.4\n", "row 3"),
        ("p,.log_weight\n0.5,1\n0.4,2\n", "weighted"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(case, tmp_path, text, message):
    (tmp_path / "draws.csv").write_text(text)
    with pytest.raises(verify.CaseError, match=message):
        case.check_draws(tmp_path / "draws.csv")

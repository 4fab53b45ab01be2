import pytest

from verify.files.case import spec_from
from verify.model.reading.problem import read_problem


def problem_of(**fields):
    return read_problem(spec_from(fields))


@pytest.fixture(scope="session")
def read():
    """Reads a case from keywords."""
    return problem_of


@pytest.fixture(scope="session")
def coin():
    return problem_of(prior="p ~ Beta(3, 2)", likelihood="x ~ Binomial(n, p)", data={"n": 12, "x": 5})


@pytest.fixture(scope="session")
def heights():
    return problem_of(
        prior="mu ~ Normal(mu_0, tau)",
        likelihood="y ~ Normal(mu, sigma)",
        data={"mu_0": 1, "tau": 2, "sigma": 3, "y": [1, 2, 6], "n": "len(y)"},
    )


@pytest.fixture(scope="session")
def spread():
    return problem_of(
        prior=["sigma^2 ~ Inv-Gamma(2, 3)", r"\mu \mid \sigma^2 \sim \mathcal{N}(0, \sigma^2)"],
        likelihood=r"y_i \overset{iid}{\sim} N(\mu, \sigma^2)",
        data={"y": [1, 2]},
    )

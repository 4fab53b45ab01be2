"""Small problems whose answers are known from calculus."""

from functools import cache

from verify.judge.convergence import converge
from verify.judge.loading import solver_for
from verify.model.spec import CaseSpec


@cache
def integral(text):
    return solver_for(CaseSpec(integral=text))


@cache
def posterior(prior, likelihood=None, **data):
    priors = (prior,) if isinstance(prior, str) else prior
    likelihoods = (likelihood,) if isinstance(likelihood, str) else likelihood or ()
    return solver_for(CaseSpec(prior=priors, likelihood=likelihoods, data=tuple(data.items())))


def coin():
    """Its posterior is Beta(8, 6), and its marginal is 35/286."""
    return posterior("p ~ 6p(1-p) on [0, 1]", "x ~ Binomial(n, p)", n=10, x=6)


def two_coins():
    """Its posteriors are Beta(3, 2) and Beta(2, 4)."""
    priors = ("a ~ Uniform(0, 1)", "b ~ Uniform(0, 1)")
    return posterior(priors, ("x ~ Binomial(3, a)", "y ~ Binomial(4, b)"), x=2, y=1)


def table(solver, quantity=None, **options):
    *_, last = converge(solver, quantity, **options)
    return last

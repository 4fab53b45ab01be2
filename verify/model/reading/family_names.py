"""What books and programs call the families."""

from __future__ import annotations

from verify.model.families import FAMILIES, Family

_SHORT_FORMS = {
    "Normal": "n norm gaussian gauss",
    "LogNormal": "lnorm lognorm logn",
    "HalfNormal": "halfnorm",
    "StudentT": "t student",
    "Laplace": "doubleexponential",
    "Logistic": "logis",
    "Uniform": "u unif",
    "Triangular": "triangle triang tri",
    "Beta": "be",
    "Exponential": "exp expo expon",
    "Gamma": "ga gam",
    "InverseGamma": "invgamma igamma ig invgam",
    "ChiSquared": "chisq chisquare chi2",
    "Weibull": "weib wbl",
    "Rayleigh": "rayl",
    "Pareto": "pa",
    "Bernoulli": "bern ber",
    "Binomial": "bin binom bino",
    "Poisson": "pois poiss poi po",
    "Geometric": "geom geo",
    "NegativeBinomial": "negbin negbinom negbinomial nbinom nbin nb",
    "Hypergeometric": "hyper hypergeom hyge",
    "BetaBinomial": "betabin betabinom bb",
    "DiscreteUniform": "discunif",
    "Multinomial": "multinom mult",
    "Point": "pointmass dirac delta",
}
_BY_NAME = {
    spelling: family
    for name, family in FAMILIES.items()
    for spelling in (name.lower(), *_SHORT_FORMS.get(name, "").split())
}


def family_called(word: str) -> Family | None:
    return _BY_NAME.get(word.lower().replace("_", ""))

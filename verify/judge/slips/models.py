"""Slips that solve another model: each function gives the problems that its slip would solve."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from verify.judge.numbers import rounded
from verify.judge.slips.likelihood import ONE, hull
from verify.judge.slips.workings import DIGITS, Variant, Workings
from verify.language.lists import substitute_open
from verify.model.conditions import takes_whole_values
from verify.model.densities import mapped, names_in
from verify.model.evidence import Exact
from verify.model.families import POINT
from verify.model.statements import Distribution, Named, Number, Problem, Quantity, Term

# Each component costs a model of its own.
_MAX_COMPONENTS = 4
_SHAPES = {"Beta": ("a", "b"), "Gamma": ("shape",), "InverseGamma": ("shape",), "Pareto": ("shape",)}
_SHAPES |= {"StudentT": ("df",), "ChiSquared": ("df",)}
_WITH_RATE_OR_SCALE = ("Exponential", "Gamma", "InverseGamma", "Weibull", "Laplace")

# New values for some of a family's arguments, and a remark on them.
Change = tuple[dict[str, sp.Expr], str]
Misreading = Callable[[Named, dict[str, sp.Expr]], Iterable[Change]]
Places = Iterator[tuple[str, Distribution, Callable[[Distribution], Problem]]]


def _with(problem: Problem, field: str, old: Distribution, new: Distribution) -> Problem:
    return replace(problem, **{field: tuple(new if s is old else s for s in getattr(problem, field))})  # type: ignore[arg-type]


def _priors(workings: Workings) -> Places:
    for statement in workings.problem.priors:
        yield "prior", statement, partial(_with, workings.problem, "priors", statement)


def _likelihoods(workings: Workings) -> Places:
    for statement in workings.solver.model.observations:
        yield "likelihood", statement, partial(_with, workings.problem, "likelihood", statement)


def _posterior(workings: Workings) -> Places:
    if (named := workings.named_posterior) and len(named.terms) == 1:
        yield "posterior", named, workings.as_posterior


def _misread(misreading: Misreading, *places: Places) -> Iterator[Variant]:
    for role, statement, problem_with in (place for group in places for place in group):
        for term in statement.terms if len(statement.terms) <= _MAX_COMPONENTS else ():
            if not isinstance(named := term.shape, Named):
                continue
            arguments = dict(zip(named.family.parameters, named.arguments, strict=False))
            for changes, detail in misreading(named, arguments):
                if arguments | changes != arguments:
                    new = replace(term, shape=replace(named, arguments=(*(arguments | changes).values(),)))
                    terms = tuple(new if each is term else each for each in statement.terms)
                    what = f"the {role}'s {named.family.name}"
                    yield Variant(problem_with(replace(statement, terms=terms)), what, detail)


def _everywhere(misreading: Misreading, workings: Workings) -> Iterator[Variant]:
    return _misread(misreading, _posterior(workings), _priors(workings), _likelihoods(workings))


def rate_for_scale(workings: Workings) -> Iterator[Variant]:
    def inverted(named: Named, arguments: dict[str, sp.Expr]) -> Iterator[Change]:
        if named.family.name in _WITH_RATE_OR_SCALE:
            last = named.family.parameters[-1]
            yield {last: 1 / arguments[last]}, ""

    return _everywhere(inverted, workings)


def variance_for_sd(workings: Workings) -> Iterator[Variant]:
    def confused(named: Named, arguments: dict[str, sp.Expr]) -> Iterator[Change]:
        if "var" in named.family.spellings:
            sd = named.family.spellings["var"].parameter
            yield from (({sd: arguments[sd] ** power}, "") for power in (2, sp.S.Half))

    return _everywhere(confused, workings)


def swapped_arguments(workings: Workings) -> Iterator[Variant]:
    def swapped(named: Named, arguments: dict[str, sp.Expr]) -> Iterator[Change]:
        if len(arguments) == 2:
            yield dict(zip(arguments, reversed(named.arguments), strict=False)), ""

    return _misread(swapped, _posterior(workings), _priors(workings))


def off_by_one(workings: Workings) -> Iterator[Variant]:
    def moved(named: Named, arguments: dict[str, sp.Expr]) -> Iterator[Change]:
        shapes = _SHAPES.get(named.family.name, ())
        for names in dict.fromkeys([*((name,) for name in shapes), shapes]):
            for step, word in ((-1, "small"), (1, "large")):
                verb = "are each" if names[1:] else "is"
                detail = f"Here {' and '.join(names)} {verb} 1 too {word}."
                yield {name: arguments[name] + step for name in names}, detail

    return _misread(moved, _posterior(workings) if workings.named_posterior else _priors(workings))


def failures_for_successes(workings: Workings) -> Iterator[Variant]:
    def opposite(named: Named, arguments: dict[str, sp.Expr]) -> Iterator[Change]:
        if "p" in arguments:
            yield {"p": 1 - arguments["p"]}, ""

    return _misread(opposite, _likelihoods(workings))


def trials_for_failures(workings: Workings) -> Iterator[Variant]:
    for place in _likelihoods(workings):

        def more(named: Named, arguments: dict[str, sp.Expr], seen: sp.Expr) -> Iterator[Change]:
            if named.family.name == "Binomial":
                yield {"n": arguments["n"] + seen}, ""

        yield from _misread(partial(more, seen=place[1].variables[0]), iter([place]))


def datum_left_out(workings: Workings) -> Iterator[Variant]:
    """An exposure or a sample size in the likelihood taken as 1."""
    for _, statement, problem_with in _likelihoods(workings):
        for name in sorted(
            names_in(statement) - {*workings.problem.parameters, *statement.variables}, key=str
        ):
            without = mapped(statement, partial(substitute_open, values={name: sp.S.One}))
            yield Variant(problem_with(without), str(name))


def one_observation(workings: Workings) -> Iterator[Variant]:
    """In an exponential family, the nth root of the likelihood is that of one average observation."""
    model, lists = workings.solver.model, workings.solver.data.lists
    counts = {
        len(lists[name]) for statement in model.observations if (name := statement.variables[0]) in lists
    }
    if len(counts) == 1 and (count := counts.pop()) > 1:
        varying = model.likelihood.as_independent(*model.parameters, as_Add=False)[1]
        powers = (factor.as_base_exp() for factor in sp.Mul.make_args(varying))
        root = sp.Mul(*(base ** (exponent / count) for base, exponent in powers))
        yield Variant(replace(workings.problem, likelihood=(root,)))


def range_ignored(workings: Workings) -> Iterator[Variant]:
    for places in (_posterior(workings), _priors(workings)):
        for _, statement, problem_with in places:
            if all(isinstance(term.shape, Named) and term.spans for term in statement.terms):
                terms = tuple(replace(term, spans=()) for term in statement.terms)
                yield Variant(problem_with(replace(statement, terms=terms)))


def censoring_ignored(workings: Workings) -> Iterator[Variant]:
    """The last value that a censored observation may have, taken as the one that was seen."""
    for _, statement, problem_with in _likelihoods(workings):
        event, name = statement.observed, statement.variables[0]
        if isinstance(event, sp.Lt | sp.Le | sp.Gt | sp.Ge) and name in event.args:
            bound, inwards = event.lhs + event.rhs - name, 1 if event.gts == name else -1
            is_strict = takes_whole_values(statement) and isinstance(event, sp.Lt | sp.Gt)
            seen = sp.Eq(name, bound + inwards if is_strict else bound)
            yield Variant(problem_with(replace(statement, observed=seen)))


def _mixtures(workings: Workings) -> Places:
    for role, statement, problem_with in _priors(workings):
        is_table = all(isinstance(t.shape, Named) and t.shape.family is POINT for t in statement.terms)
        if 1 < len(statement.terms) <= _MAX_COMPONENTS and not is_table:
            yield role, statement, problem_with


def one_component(workings: Workings) -> Iterator[Variant]:
    for _, statement, problem_with in _mixtures(workings):
        whole = tuple(hull(workings.solver.model.prior, variable) for variable in statement.variables)
        for number, term in enumerate(statement.terms, 1):
            is_named = isinstance(term.shape, Named)
            alone = Term(ONE, term.shape, term.spans if is_named else whole)
            what = f"{'component' if is_named else 'piece'} {number}"
            yield Variant(problem_with(replace(statement, terms=(alone,))), what)


def prior_weights_kept(workings: Workings) -> Iterator[Variant]:
    """Dividing each prior weight by its component's marginal makes the posterior weights the prior's."""
    for _, statement, problem_with in _mixtures(workings):
        if not all(isinstance(term.shape, Named) for term in statement.terms):
            continue
        terms = []
        for term in statement.terms:
            marginal = _marginal(
                workings, problem_with(replace(statement, terms=(replace(term, weight=ONE),)))
            )
            terms.append(replace(term, weight=Number(term.weight.value / marginal)))
        yield Variant(problem_with(replace(statement, terms=tuple(terms))))


def _marginal(workings: Workings, problem: Problem) -> sp.Expr:
    found = workings.solver_of(problem).exact(Quantity("marginal"))
    if isinstance(found, Exact):
        return found.formula
    return rounded(workings.number(Quantity("marginal"), problem), DIGITS + 2)

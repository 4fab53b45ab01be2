"""A case's text to a `Problem`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from verify.language.errors import CaseError
from verify.language.functions import symbol
from verify.language.lists import ListName, list_name, open_lists
from verify.language.nodes import Node
from verify.language.scope import Scope
from verify.language.syntax import parse
from verify.language.tokens import outermost
from verify.language.vocabulary import is_function
from verify.model.families import MULTINOMIAL
from verify.model.reading.distribution import ONE, read_distribution
from verify.model.reading.family_names import family_called
from verify.model.reading.ranges import read_spans
from verify.model.reading.reader import Reader, scope_of
from verify.model.reading.values import data_name, declared_name, is_list, placed, read_data, tokens_of
from verify.model.spec import CaseSpec
from verify.model.statements import Distribution, Named, Problem, Term

_FUNCTIONS_FIRST = ("exp", "gamma", "beta", "hyper")


@dataclass(frozen=True)
class _Statement:
    """The names before a `~`, and the tokens after it. A likelihood function has no names."""

    names: tuple[str, ...]
    body: list[Node]
    first: Node


def read_problem(spec: CaseSpec) -> Problem:
    if bool(spec.prior) == bool(spec.integral) or (spec.integral and spec.likelihood):
        raise CaseError("a case needs either a prior (with or without a likelihood) or an integral")
    values = {data_name(key): value for key, value in spec.data}
    names = {name: list_name(name) if is_list(value) else symbol(name) for name, value in values.items()}
    with placed("integral" if spec.integral else "prior"):
        heads = [_integral_head(spec.integral)] if spec.integral else [_prior_head(t) for t in spec.prior]
        parameters = _declare_parameters(heads, names)
    with placed("likelihood"):
        factors = [_likelihood_head(text, names, parameters) for text in spec.likelihood]
    with placed("assume"):
        conditions = [tokens_of(text) for text in spec.assume]
        for tokens in conditions:
            _declare_assumed(tokens, names)
    data, definitions = read_data(values, names)
    reader = Reader(scope_of(names | definitions, data), data)
    with placed("integral" if spec.integral else "prior"):
        stated = [
            _integral(head, reader) if spec.integral else _prior(head, parameters, reader) for head in heads
        ]
    with placed("likelihood"):
        likelihood = tuple(_factor(factor, names, reader) for factor in factors)
    with placed("assume"):
        assumptions = tuple(part for tokens in conditions for part in _assumed(tokens, parameters, reader))
    priors, integral = ((), stated[0]) if spec.integral else (tuple(stated), None)
    return Problem(
        spec.title, spec.source, priors, likelihood, integral, assumptions, data, names, definitions
    )


def _split_at_tilde(tokens: list[Node]) -> _Statement | None:
    """`p ~`, `(a, b) ~` and `y | p ~`; also a density given as `f(p) =` or `pi(p) ∝`."""
    sign = next((i for i, token in outermost(tokens) if token.text in ("~", "=", "∝")), None)
    if sign is None:
        return None
    left, body = tokens[:sign], tokens[sign + 1 :]
    if not body:
        raise tokens[sign].error(f'a distribution must follow "{tokens[sign].written}"')
    if tokens[sign].text != "~":
        if len(left) < 4 or left[1].type != "OPEN":
            return None
        left = left[1:]
    if left and left[0].text == "(" and left[-1].text == ")":
        left = left[1:-1]
    groups: list[list[Node]] = [[]]
    for token in left:
        if token.text in ("|", ";"):
            break
        if token.type == "COMMA":
            groups.append([])
        else:
            groups[-1].append(token)
    names = [name for name in map(declared_name, groups) if name]
    if len(names) < len(groups):
        raise tokens[0].error(f'a name must stand before "{tokens[sign].written}", as in "p ~ Beta(2, 2)"')
    return _Statement(tuple(names), body, tokens[0])


def _prior_head(text: str) -> _Statement:
    tokens = tokens_of(text)
    statement = _split_at_tilde(tokens)
    if statement is None:
        raise tokens[0].error('a prior starts with its parameter and "~", as in "p ~ Beta(2, 2)"')
    return statement


def _integral_head(text: str) -> _Statement:
    tokens = tokens_of(text)
    start = next((i for i, token in outermost(tokens) if token.text == "for"), len(tokens))
    words = [token.text for token in tokens[start + 1 : start + 3]]
    if words[1:] != ["in"] or not (name := declared_name([tokens[start + 1]])):
        raise tokens[-1].error('an integral ends with its range, as in "t^2 for t in [0, 1]"')
    return _Statement((name,), tokens, tokens[start + 1])


def _declare_parameters(heads: Sequence[_Statement], names: dict[str, sp.Symbol]) -> list[sp.Symbol]:
    parameters: list[sp.Symbol] = []
    for head in heads:
        for name in head.names:
            if name in names:
                also = "has a prior already" if names[name] in parameters else "has a value in the data"
                raise head.first.error(f'"{name}" {also}, so it cannot be a parameter here')
            names[name] = symbol(name)
            parameters.append(names[name])
    return parameters


def _likelihood_head(text: str, names: dict[str, sp.Symbol], parameters: list[sp.Symbol]) -> _Statement:
    tokens = tokens_of(text)
    statement = _split_at_tilde(tokens)
    if statement is None or tokens[-len(statement.body) - 1].text != "~":
        return _Statement((), statement.body if statement else tokens, tokens[0])
    if len(statement.names) > 1:
        raise tokens[0].error("give each observed name its own statement")
    (name,) = statement.names
    known = Scope(names).lookup(name)
    is_covariate = any(token.text == str(known) != name.partition("_")[0] for token in statement.body)
    if known in names.values() and not is_covariate:
        name = str(known)
    if names.setdefault(name, symbol(name)) in parameters:
        raise tokens[0].error(f'"{name}" is a parameter; the data stand before the "~" of a likelihood')
    return _Statement((name,), statement.body, tokens[0])


def _declare_assumed(tokens: list[Node], names: dict[str, sp.Symbol]) -> None:
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        scope, word = Scope(names), token.text
        if token.type != "NAME" or word.lower() == "integers" or scope.lookup(word) is not None:
            continue
        is_call = after is not None and after.type == "OPEN" and (after.listed or is_function(word))
        if not is_call and not scope.split(token, before_power=False):
            names[word] = symbol(word)


def _assumed(tokens: list[Node], parameters: list[sp.Symbol], reader: Reader) -> Iterator[sp.Basic]:
    condition = reader.condition(parse(tokens, reader.scope))
    if condition is sp.false:
        raise tokens[0].error("this condition never holds")
    if clash := [name for name in parameters if condition.has(name)]:
        raise tokens[0].error(f'"{clash[0]}" is a parameter; limit its range with "on" in its prior')
    yield from (part for part in sp.ordered(sp.And.make_args(condition)) if part is not sp.true)


def _integral(head: _Statement, reader: Reader) -> Distribution:
    variables = (symbol(head.names[0]),)
    terms = []
    for piece in parse(head.body, reader.scope).series("pieces"):
        if piece.operators != ["for"]:
            raise piece.error('an integral ends with its range, as in "t^2 for t in [0, 1]"')
        spans = read_spans([piece.children[2]], variables, reader)
        terms.append(Term(ONE, reader.scalar(piece.children[0]), spans))
    return Distribution(variables, tuple(terms))


def _prior(head: _Statement, parameters: list[sp.Symbol], reader: Reader) -> Distribution:
    variables = tuple(map(symbol, head.names))
    prior = _distribution(head, variables, reader)
    if prior.observed is not None:
        raise head.first.error('"observed" belongs in a likelihood')
    if any(isinstance(term.shape, Named) and term.shape.family is MULTINOMIAL for term in prior.terms):
        raise head.body[0].error("Multinomial describes a list of counts, so it can only be a likelihood")
    for formula in formulas_in(prior):
        if lists := open_lists(formula):
            raise head.body[0].error(f'"{min(map(str, lists))}" is a list, and a prior needs single numbers')
        for later in parameters[parameters.index(variables[-1]) + 1 :]:
            if formula.has(later):
                raise head.first.error(f'this prior uses "{later}", so the prior of {later} must come first')
    return prior


def _factor(statement: _Statement, names: Mapping[str, sp.Symbol], reader: Reader) -> Distribution | sp.Expr:
    if not statement.names:
        return _likelihood_function(parse(statement.body, reader.scope), reader)
    (name,) = statement.names
    observed = names[name]
    if open_lists(reader.scope.meanings[name]) and not isinstance(observed, ListName):
        raise statement.first.error(f'"{name}" is worked out from a list; give its values as a list instead')
    # An observed name stands for itself in its own statement, even where a formula defines its value.
    own = Reader(Scope({**reader.scope.meanings, name: observed}, reader.scope.scale), reader.data)
    factor = _distribution(statement, (observed,), own)
    lists = frozenset().union(*map(open_lists, formulas_in(factor)))
    if lists and not isinstance(observed, ListName):
        raise statement.first.error(f'"{min(map(str, lists))}" is a list, so "{name}" must be a list as well')
    if factor.observed is not None and not factor.observed.has(observed):
        raise statement.first.error(f'what was observed must be a condition on "{name}"')
    return factor


def _likelihood_function(node: Node, reader: Reader) -> sp.Expr:
    """Alone, `Binomial(n, p)` or `Exp(rate)` means the family, though a function has that name as well."""
    word = node.bare().callee
    if family_called(word) and word not in _FUNCTIONS_FIRST and word not in reader.scope.meanings:
        raise node.error(f'a family needs the name of the data and "~" before it, as in "x ~ {word}(...)"')
    return reader.scalar(node)


def _distribution(statement: _Statement, variables: tuple[sp.Symbol, ...], reader: Reader) -> Distribution:
    found = read_distribution(parse(statement.body, reader.scope), variables, reader)
    if any(not term.spans and not isinstance(term.shape, Named) for term in found.terms):
        last = statement.body[-1]
        example = ", ".join(["(0, oo)"] * len(variables))
        raise CaseError(f'a formula needs its range; add one, such as "on {example}"', last.source, last.end)
    return found


def formulas_in(distribution: Distribution) -> Iterator[sp.Expr]:
    for term in distribution.terms:
        yield term.weight.value
        yield from term.shape.arguments if isinstance(term.shape, Named) else [term.shape]
        for span in term.spans:
            yield from (span.low, span.high)

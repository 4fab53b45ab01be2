"""The left-hand side of a claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from verify.language.errors import CaseError, suggestion
from verify.language.lists import open_lists
from verify.language.nodes import Node, split_arguments
from verify.language.scope import Scope
from verify.language.syntax import parse
from verify.language.vocabulary import function_named
from verify.model.reading.estimator import METHODS, method_called, read_run
from verify.model.reading.quantity_names import SHAPES, quantity_called
from verify.model.reading.reader import Reader
from verify.model.statements import Distribution, EstimatorRun, Problem, Quantity

# Letters that books use for a density, as in `f(p | x)`, or for the marginal, as in `m(x)`.
_DENSITY_LETTERS = ("f", "g", "h", "m", "p", "P", "pi")
_LEVEL_NAMES = ("level", "prob", "q")


@dataclass(frozen=True)
class QuantityReader:
    problem: Problem
    reader: Reader

    def read(self, tokens: Sequence[Node]) -> Quantity | EstimatorRun:
        tree = parse(self._marked(tokens), self.reader.scope)
        if tree.type == "listing":
            raise tree.error("name one quantity at a time")
        if method_called(tree.callee):
            return read_run(tree, self._quantity, self.reader)
        return self._quantity(tree)

    def _marked(self, tokens: Sequence[Node]) -> list[Node]:
        """The tokens with the quantity's name as one word, which no declared name can hide."""
        if len(tokens) > 2 and tokens[1].text == "%" and tokens[2].type == "NAME":
            # `95% CI`.
            level, name = tokens[:2], self._marked(tokens[2:])
            if len(name) == 1:
                ends = level[1].respelled("OPEN", "("), name[0].respelled("CLOSE", ")")
                return [name[0].respelled("CALL"), ends[0], *level, ends[1]]
        count = next((i for i, token in enumerate(tokens) if token.type != "NAME"), len(tokens))
        word = "_".join(token.text for token in tokens[:count])
        rest = list(tokens[count:])
        opens = bool(rest) and rest[0].type == "OPEN"
        if method_called(word) and opens:
            if quantity_called(rest[1].text):
                rest[1] = rest[1].respelled("CALL" if rest[2].type == "OPEN" else "WORD")
        elif not (quantity_called(word) or (opens and word in _DENSITY_LETTERS)) or (rest and not opens):
            return list(tokens)
        head = tokens[0].respelled("CALL" if opens else "WORD", word)
        head.end = tokens[count - 1].end
        return [head, *rest]

    def _quantity(self, node: Node) -> Quantity:
        word = node.callee or node.text
        found = quantity_called(word) if node.type in ("call", "NAME") else None
        quantity = self._in_book_notation(node)
        if quantity is None and found and not self._is_of_data(node, found[0]):
            quantity = self._filled(Quantity(*found), node)
        quantity = quantity or self._data_formula(node)
        is_integral = quantity == Quantity("integral")
        if self.problem.integral and not is_integral and quantity.name != "value":
            raise node.error('the only quantity of a plain integral is "integral"')
        if is_integral and not self.problem.integral:
            raise node.error('this case has a prior, so ask for "prior_integral", "marginal" or "normalizer"')
        return replace(quantity, text=node.written)

    def _is_of_data(self, node: Node, name: str) -> bool:
        """`mean(y)` and `sd(y)` describe a data list."""
        if name not in ("mean", "variance", "sd") or not function_named(node.callee):
            return False
        formulas = self.reader.scope.meanings_in(node.items())
        return any(map(open_lists, formulas)) and not any(f.has(*self.problem.parameters) for f in formulas)

    def _data_formula(self, node: Node) -> Quantity:
        word = node.callee or node.text
        is_word = node.type in ("NAME", "call")
        if is_word and self.reader.scope.lookup(word) is None and not function_named(word):
            known = [*SHAPES, *METHODS, *(f"prior_{name}" for name in SHAPES)]
            hint = suggestion(word, known) or "; the usual ones are mean, mode, sd, marginal and posterior"
            raise node.error(f'unknown quantity "{word}"{hint}')
        formula = self.reader.scalar(node)
        if formula.has(*self.problem.parameters):
            raise node.error(
                f'"{node.written}" is not a number; ask for E({node.written}), or for mode or sd'
            )
        if not formula.free_symbols:
            raise node.error('a claim starts with a quantity, as in "mean = 4/7"')
        return Quantity("value", subjects=(formula,))

    def _in_book_notation(self, node: Node) -> Quantity | None:
        """`p | x` and `f(p | x)` for the posterior, and `m(x)` for the marginal."""
        inner = node.children[1].children[1] if node.callee in _DENSITY_LETTERS else node
        subject = inner.children[0] if inner.operators == ["|"] else inner
        if subject.type in ("chain", "logic", "listing"):
            return self._filled(Quantity("P"), node) if node.callee == "p" else None
        if subject is not inner:
            self._check_given(inner.children[2].series("listing"))
            return Quantity("posterior", subjects=(self._parameter(subject),))
        is_observed = inner is not node and self.reader.scope.lookup(inner.text) in self._observed
        return Quantity("marginal") if is_observed and len(self.problem.likelihood) == 1 else None

    def _filled(self, quantity: Quantity, node: Node) -> Quantity:
        items = list(node.items()) if node.type == "call" else []
        if len(items) == 1 and items[0].type == "clauses" and items[0].operators == ["|"]:
            self._check_given(items[0].children[2].series("listing"), of_prior=quantity.prior)
            items = list(items[0].children[0].series("listing"))
        shape = SHAPES[quantity.name]
        if quantity.name.startswith("predictive"):
            return self._predictive(quantity, node, items)
        if shape.level:
            quantity = replace(quantity, level=self._level(quantity, node, items))
        if shape.subjects == "event" and items:
            return replace(quantity, subjects=(self._event(items),))
        least, most = shape.counts
        if not items and shape.optional and len(self.problem.parameters) == 1:
            return replace(quantity, subjects=self.problem.parameters)
        if not items and quantity.name in ("mode", "posterior"):
            return quantity
        if not least <= len(items) <= most:
            raise self._usage(quantity, node)
        read = self._parameter if shape.subjects == "parameter" else self.reader.scalar
        return replace(quantity, subjects=tuple(map(read, items)))

    def _usage(self, quantity: Quantity, node: Node) -> CaseError:
        first, *others = self.problem.parameters
        observed = next(iter(self._observed), "x")
        shape = SHAPES[quantity.name]
        usage = shape.usage.format(a=first, b=others[0] if others else first, x=observed)
        if shape.optional and not others:
            usage = usage.removeprefix(f"{first}").lstrip(", ")
        name = "prior_" * quantity.prior + quantity.name
        why = "name one of the parameters, so " if shape.optional and others else ""
        return node.error(f"{why}write this as {name}({usage})" if usage else f"{name} takes no arguments")

    def _level(self, quantity: Quantity, node: Node, items: list[Node]) -> sp.Expr:
        """Takes the level, or the point of `pdf` and `cdf`, out of `items`."""
        if not items:
            raise self._usage(quantity, node)
        positional, named = split_arguments([items.pop()])
        if not positional and not named.keys() <= {*_LEVEL_NAMES, *map(str, self.problem.parameters)}:
            raise self._usage(quantity, node)
        written = positional[0] if positional else next(iter(named.values()))
        level = self.reader.scalar(written)
        if level.has(*self.problem.parameters):
            raise self._usage(quantity, node)
        value = self.problem.data.put_into(level)
        if SHAPES[quantity.name].level == "level" and sp.And(value > 0, value < 1) is sp.false:
            is_percent = value.is_Rational and 1 < value < 100
            repair = f"; for a percentage, write {written.written}%" if is_percent else ""
            raise written.error(f"a level must be between 0 and 1{repair}")
        return level

    def _parameter(self, node: Node) -> sp.Symbol:
        value = self.reader.scalar(node)
        if value not in self.problem.parameters:
            raise node.error(f"a parameter is needed here: {' or '.join(map(str, self.problem.parameters))}")
        return value

    def _event(self, items: Sequence[Node]) -> sp.Basic:
        event = sp.And(*map(self.reader.condition, items))
        if open_lists(event) or (event.free_symbols and not event.has(*self.problem.parameters)):
            raise items[0].error(
                f"this event is not about {self.problem.parameters[0]}; for a new observation, "
                f"write predictive({items[0].written})"
            )
        return event

    def _check_given(self, givens: Sequence[Node], *, of_prior: bool = False) -> None:
        """After `|` only the data may stand, because that is what the posterior is given."""
        for given in givens:
            name, *values = given.series("chain")
            meaning = self.reader.scope.lookup(name.text)
            is_data = name.type == "NAME" and (meaning is None or not meaning.has(*self.problem.parameters))
            if values:
                is_data &= given.operators == ["="] and meaning is not None
                is_data = is_data and self.reader.agree(meaning, self.reader.value(values[0]))
            if of_prior or not is_data:
                raise given.error('only the case\'s own data can follow "|", as in E(p | x)')

    @property
    def _observed(self) -> list[sp.Symbol]:
        return [factor.variables[0] for factor in self.problem.likelihood if isinstance(factor, Distribution)]

    def _predictive(self, quantity: Quantity, node: Node, items: list[Node]) -> Quantity:
        if not self._observed:
            raise node.error('a prediction needs a likelihood in the form "x ~ ..."')
        own = {str(name): name for name in self._observed}
        reader = Reader(
            Scope({**self.reader.scope.meanings, **own}, self.reader.scope.scale), self.reader.data
        )
        subject: sp.Basic | None = None
        if quantity.name == "predictive" and items:
            subject = reader.condition(items.pop(0))
        elif items and reader.scope.lookup(items[0].text) in self._observed:
            subject = reader.value(items.pop(0))
        elif len(self._observed) == 1 and quantity.name != "predictive":
            subject = self._observed[0]
        if subject is None or not subject.has(*self._observed) or subject.has(*self.problem.parameters):
            raise self._usage(quantity, node)
        positional, named = split_arguments(items)
        if SHAPES[quantity.name].level:
            quantity = replace(quantity, level=self._level(quantity, node, positional))
        if positional:
            raise self._usage(quantity, node)
        return replace(quantity, subjects=(subject,), changes=tuple(self._change(*c) for c in named.items()))

    def _change(self, name: str, value: Node) -> tuple[sp.Symbol, sp.Expr]:
        meaning = self.reader.scope.lookup(name)
        if name in self.problem.definitions:
            raise value.error(
                f'"{name}" is defined by a formula, so it cannot be changed; give it as a number'
            )
        taken = (*self.problem.parameters, *self._observed)
        free = {key: symbol for key, symbol in self.problem.names.items() if symbol not in taken}
        if meaning not in free.values():
            raise value.error(f'"{name}" is not a data name that can be changed{suggestion(name, free)}')
        new = self.reader.scalar(value)
        if new.has(*self.problem.parameters):
            raise value.error("a new value cannot depend on a parameter")
        return meaning, new

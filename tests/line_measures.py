"""Short ways to write one-variable measures in tests."""

import sympy as sp

from verify.language.functions import symbol
from verify.language.lists import list_name
from verify.model.data import Column, Data
from verify.model.families import FAMILIES
from verify.model.measure import Kind, Measure, Piece, Span

x = symbol("x")
y = list_name("y")


def span(low, high, kind=Kind.CONTINUOUS):
    return Span(sp.S(low), sp.S(high), kind)


def pieces(*parts):
    return Measure((x,), tuple(Piece(sp.S(density), (where,)) for density, where in parts))


def density(formula, low=-sp.oo, high=sp.oo):
    return pieces((formula, span(low, high)))


def masses(formula, low, high=sp.oo):
    return pieces((formula, span(low, high, Kind.INTEGERS)))


def family(name, *arguments):
    return FAMILIES[name].measure(x, [sp.S(argument) for argument in arguments])


def normal(mean, sd):
    return family("Normal", mean, sd).pieces[0].density


def rows(values):
    return Data({}, {y: Column.of(values)}).rows([y])

"""Each integral, quantile, mode or highest-density set that a quantity is made from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp

from verify.judge.derivation import Goal, Working
from verify.language.functions import FamilyQuantile
from verify.model.steps import Step
from verify.report import document as doc
from verify.report.steps.chains import Chains
from verify.report.steps.writer import Writer

# A reader checks no more stretches or candidates than this.
_MAX_LISTED = 12
_SHAPES = {1: "positive, so the density rises", -1: "negative, so the density falls", 0: "zero"}
_MASSES = {
    Goal.PRIOR_MASS: "Let {} be the mass of the prior as written.",
    Goal.JOINT_MASS: "Let {} be the mass of the joint density.",
    Goal.PLAIN: "Let {} be the integral.",
    Goal.INTEGRAL: "Let {} be the mass of the event.",
}


def integral_blocks(chains: Chains, working: Working, letter: sp.Symbol, density: str) -> Iterator[doc.Block]:
    write = chains.write
    if working.weight == 1:
        yield write.paragraph(_MASSES[working.goal], letter)
    else:
        yield write.paragraph("Let {} be the integral of {} times the {}.", letter, working.weight, density)
    if working.result is None:
        yield from [] if working.posed is None else [doc.Equation(write.equal(letter, working.posed))]
        yield doc.Paragraph(
            f"It diverges: {working.remark}." if working.remark else "No rule gives it in closed form."
        )
    elif working.posed is None:
        yield from chains.each(working.steps)
        yield doc.Equation(write.equal(letter, working.result))
    else:
        yield chains.one(letter, working.posed, working.steps, working.result)


def quantile_blocks(write: Writer, working: Working, letter: sp.Symbol) -> Iterator[doc.Block]:
    yield write.paragraph("Let {} be the least value at which the cdf reaches {}.", letter, working.posed)
    if working.result is None:
        return
    match working.steps:
        case (Step("cdf") as step,):
            yield doc.Paragraph("The mass up to a point is")
            yield doc.Equation(write.equal(step.before, step.after))
            yield write.paragraph("Setting this equal to {} and solving gives", dict(step.letters)["mass"])
        case (Step("symmetry"),):
            yield doc.Paragraph("The density is its own mirror image about that point, so")
        case _ if isinstance(working.result, FamilyQuantile):
            yield doc.Paragraph("The distribution is of a named family, whose quantile function gives")
        case _:
            yield doc.Paragraph("Comparing the cdf with that level, in exact arithmetic, gives")
    yield doc.Equation(write.equal(letter, working.result))


def summit_blocks(write: Writer, working: Working) -> Iterator[doc.Block]:
    """The derivative, the sign check, and the heights that were compared."""
    yield from _derivatives(write, working.steps)
    slopes = [_slope(write, step) for step in working.steps if step.rule == "slope"]
    heights = [(step.letters[0][1], step.after) for step in working.steps if step.rule == "height"]
    if 0 < len(slopes) <= _MAX_LISTED:
        yield doc.Bullets(slopes)
    if 0 < len(heights) <= _MAX_LISTED:
        yield doc.Table(
            ["candidate", "height, up to a constant"], [list(map(write.math, row)) for row in heights]
        )
    if working.result is None:
        yield from (
            [doc.Paragraph("The mode is at a zero of the derivative, or at an end.")] if working.steps else []
        )
    elif working.goal is Goal.HPD:
        yield doc.Paragraph("With this shape, the set of highest density lies between two quantiles, so")
    elif slopes or heights:
        yield doc.Paragraph("No other point is as high, ends and kinks included, so")
    else:
        yield doc.Paragraph("The highest point is where the rise stops, or else an end, so")


def _derivatives(write: Writer, steps: Sequence[Step]) -> Iterator[doc.Block]:
    for step in steps[: 2 * _MAX_LISTED]:
        if step.rule == "log derivative":
            rest = ", the logarithm of the density, less its constant, has the derivative"
            yield doc.Paragraph([*_where(write, step), rest])
            yield doc.Equation(write.equal(step.before, step.after))
        elif step.rule == "same sign" and step.after.args and step.after != step.before:
            yield write.paragraph(
                "Without its positive factors, this has the sign of {}.", step.after.args[0]
            )
        elif step.rule == "ratio":
            template = "The masses rise while the ratio of the next to each one, {}, exceeds 1."
            yield write.paragraph(template, step.after)


def _where(write: Writer, step: Step) -> list[doc.Inline]:
    return write.line("For {}", sp.And(*step.needs)) if step.needs else ["On the whole line"]


def _slope(write: Writer, step: Step) -> doc.Line:
    return [*_where(write, step), f" the derivative is {_SHAPES[int(step.after)]}."]

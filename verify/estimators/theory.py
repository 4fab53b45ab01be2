"""The rate that theory predicts for a method on one particular integrand, with the reason.

For equal steps this is the Euler-Maclaurin formula, with Navot's terms for a power at an end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from verify.estimators.goals import Quantiles
from verify.estimators.methods import Law, Method
from verify.estimators.smoothness import POWERS, UNSEEN, Joint, Smoothness
from verify.estimators.target import Target
from verify.language.printing import plain

_FASTER = "faster than any power of n"
# A steeper pole keeps more than 1e-14 of its mass within 1e-275 of the end, past the last node.
_TOO_STEEP = -0.95


@dataclass(frozen=True)
class Prediction:
    """The error falls like n^-order; or, with no order, as `words` say.

    An `erratic` error does so only on average, and one known `at_least` may well fall faster.
    """

    order: float | None
    reason: str
    words: str = ""
    erratic: bool = False
    at_least: bool = False


@dataclass(frozen=True)
class _Setting:
    method: Method
    target: Target
    shape: Smoothness
    sizes: Sequence[int]

    def at(self, joint: Joint) -> str:
        if joint is self.shape.ends:
            return f"u = {0 if joint.above.singular == joint.singular else 1}"
        return f"{self.target.density.axes[0].variable} = {plain(joint.place)}"

    def singularities(self, joints: Sequence[Joint]) -> Iterator[tuple[float, str]]:
        for joint in joints:
            if (power := joint.singular) is not None:
                like = (
                    f"d^{power:.3g}"
                    if power % 1
                    else f"d^{power:.0f} times a logarithm"
                    if power
                    else "log d"
                )
                kind = "has a pole" if power <= 0 else "is not smooth"
                yield power, f"The integrand {kind} at {self.at(joint)} (like {like} at distance d)"

    def breaks(self, joints: Sequence[Joint]) -> Iterator[Prediction]:
        """A jump in the k-th derivative, at no fixed place in its cell, costs n^-(k + 1)."""
        for joint in joints:
            power = next((power for power in range(POWERS) if joint.jump(power)), None)
            if power is not None:
                kind = ("a jump", "a kink", f"a jump in derivative {power}")[min(power, 2)]
                reason = f"There is {kind} at {self.at(joint)}, which may fall anywhere in its cell."
                yield Prediction(power + 1, reason, erratic=True)

    def on_every_grid(self, joint: Joint) -> bool:
        cells = [joint.u * n / self.method.multiple for n in self.sizes]
        return all(abs(cell - round(cell)) < 1e-6 for cell in cells)


def predict(method: Method, target: Target, shape: Smoothness | None, sizes: Sequence[int]) -> Prediction:
    if method.law in (Law.SPACING, Law.BRACKET):
        return _search(method, target.dimension)
    if shape is None:
        return _in_general(method, target)
    setting = _Setting(method, target, shape, sizes)
    singular = min(setting.singularities([shape.ends, *shape.joints]), default=None)
    if singular and singular[0] <= -1:
        return Prediction(
            None, f"{singular[1]}: the integral diverges, or exists only by cancellation.", "no limit"
        )
    found = _LAWS[method.law](setting)
    if isinstance(target.goal, Quantiles) and (found.order is None or found.order > 1):
        return Prediction(
            1, "A quantile is one of the points, so it is no better than their spacing.", erratic=True
        )
    return found


NO_LIMIT = Prediction(None, "The quantity has no finite value.", "no limit")


def _slowest(predictions: Sequence[Prediction], otherwise: Prediction) -> Prediction:
    return min(predictions, key=lambda prediction: prediction.order or 0, default=otherwise)


def _equal_steps(setting: _Setting) -> Prediction:
    shape, usual = setting.shape, int(setting.method.order or 0)
    if shape.degree is not None and shape.degree < usual:
        return Prediction(None, f"The rule is exact for a polynomial of degree {shape.degree}.", "exact")
    closed = setting.method.name != "midpoint"
    for side, used in ((shape.ends.above, closed), (shape.ends.below, closed and usual > 1)):
        if used and side.singular is not None and side.singular <= 0:
            return Prediction(
                None, "The rule needs the integrand at an end, where it is infinite.", "no limit"
            )
    aligned = [joint for joint in shape.joints if setting.on_every_grid(joint)]
    found = [
        Prediction(power + 1, f"{why}.") for power, why in setting.singularities([shape.ends, *shape.joints])
    ]
    found += setting.breaks(
        [joint for joint in shape.joints if joint not in aligned or (closed and joint.jump(0))]
    )
    # Of the even derivatives, only the value itself leaves a term, and only in a one-sided rule.
    for power in (power for power in range(usual - 1, POWERS) if power % 2 or power == 0):
        jumps = [joint.jump(power) for joint in (shape.ends, *aligned)]
        if abs(sum(jumps)) > max(UNSEEN, 1e-4 * sum(map(abs, jumps))):
            found.append(Prediction(power + 1, _end_term(power, usual, any(jumps[1:]))))
            break
    reason = "The integrand's derivatives vanish or match at the ends, so the usual error terms cancel."
    return _slowest(found, Prediction(None, reason, f"faster than n^-{POWERS}"))


def _end_term(power: int, usual: int, at_joints: bool) -> str:
    if power + 1 == usual:
        if at_joints:
            return "The integrand's pieces meet at edges of the intervals, so the rule keeps its usual order."
        return "That is the rule's usual order."
    return (
        f"That beats the rule's usual order {usual}: the error comes from the integrand's derivatives at the "
        f"ends, and those that count vanish or cancel until derivative {power}."
    )


def _gauss(setting: _Setting) -> Prediction:
    shape = setting.shape
    if shape.degree is not None:
        reason = (
            f"The integrand is a polynomial of degree {shape.degree}; n nodes are exact to degree 2n - 1."
        )
        return Prediction(None, reason, f"exact from n = {shape.degree // 2 + 1}")
    found = [Prediction(2 * power + 2, f"{why}.") for power, why in setting.singularities([shape.ends])]
    return _slowest([*found, *_within(setting)], Prediction(None, "The integrand is smooth.", _FASTER))


def _double_exponential(setting: _Setting) -> Prediction:
    reason = "The integrand is smooth between the ends, and the rule is not slowed by what happens at them."
    for power, why in setting.singularities([setting.shape.ends]):
        if power < _TOO_STEEP:
            reason = f"{why}, so some of its mass is nearer to the end than floats can go."
    return _slowest(_within(setting), Prediction(None, reason, _FASTER))


def _within(setting: _Setting) -> list[Prediction]:
    singular = setting.singularities(setting.shape.joints)
    return [
        *(Prediction(power + 1, f"{why}.", erratic=True) for power, why in singular),
        *setting.breaks(setting.shape.joints),
    ]


def _poles(setting: _Setting, joints: Sequence[Joint], below: float) -> Iterator[Prediction]:
    for power, why in setting.singularities(joints):
        if power <= -0.5 + 1e-9:
            yield Prediction(
                power + 1,
                f"{why}, so its variance is infinite: rare draws throw runs off and standard errors mislead.",
            )
        elif power < below:
            yield Prediction(power + 1, f"{why}.")


def _central_limit(setting: _Setting) -> Prediction:
    shape = setting.shape
    if setting.method.fitted:
        # In z, a power at an end falls off exponentially, which the t's tails cover.
        return _slowest(list(_poles(setting, shape.joints, -0.5)), _CENTRAL_LIMIT)
    if shape.degree is not None and shape.degree < setting.method.multiple:
        return Prediction(None, "Every draw, or pair of draws, gives the same value.", "exact")
    return _slowest(list(_poles(setting, [shape.ends, *shape.joints], -0.5)), _CENTRAL_LIMIT)


_CENTRAL_LIMIT = Prediction(
    0.5, "By the central limit theorem, each further digit takes 100 times the draws."
)


def _stratified(setting: _Setting) -> Prediction:
    shape = setting.shape
    found = list(_poles(setting, [shape.ends, *shape.joints], 0.5))
    loose = [joint for joint in shape.joints if not setting.on_every_grid(joint)]
    found += [prediction for prediction in setting.breaks(loose) if prediction.order == 1]
    reason = "Each point keeps to a cell of width 1/n, which gains that factor over plain Monte Carlo."
    return _slowest(found, Prediction(1.5, reason))


_LAWS: dict[Law, Callable[[_Setting], Prediction]] = {
    Law.EULER_MACLAURIN: _equal_steps,
    Law.GAUSS: _gauss,
    Law.DOUBLE_EXPONENTIAL: _double_exponential,
    Law.CENTRAL_LIMIT: _central_limit,
    Law.STRATIFIED: _stratified,
}


def _search(method: Method, dimension: int) -> Prediction:
    if method.law is Law.BRACKET:
        reason = (
            "Each cut leaves 0.618 of the bracket, which closes on a peak, though not always the highest."
        )
        return Prediction(None, reason, "a digit for every 5 cuts")
    spacing = "1/n" if dimension == 1 else f"n^(-1/{dimension})"
    return Prediction(
        1 / dimension, f"The best point is within about one spacing, {spacing}, of the mode.", erratic=True
    )


def _in_general(method: Method, target: Target) -> Prediction:
    """Where the integrand's own smoothness is not known."""
    dimension = target.dimension
    if method.law is Law.CENTRAL_LIMIT:
        return replace(_CENTRAL_LIMIT, reason="If the variance is finite, that holds in any dimension.")
    order, why = method.order, "for a smooth integrand"
    if any(axis.whole for axis in target.density.axes):
        order, why = 1, "since a sum over whole numbers is the integral of a step function"
    elif isinstance(target.goal, Quantiles) or target.has_edges:
        order, why = 1, "since the grid takes no account of the edge of an event or a range"
    if method.law is Law.STRATIFIED:
        if not method.on_grid and order != 1:
            return Prediction(
                1.5, "That is the limit for a smooth integrand; more dimensions put it off to a larger n."
            )
        gain = 0.5 if order == 1 else 1
        return Prediction(
            0.5 + gain / dimension, f"That is 1/2 + {gain:g}/d in d = {dimension} dimensions, {why}."
        )
    if order is None:
        return Prediction(None, f"That holds {why}.", _FASTER)
    reason = f"The order is {order:g} in the intervals along one axis, {why}."
    if dimension > 1:
        reason += f" But n cells give each axis only n^(1/{dimension}): that is the cost of dimension."
    return Prediction(
        order / dimension, reason, erratic=order != method.order, at_least=order == method.order
    )

"""The stochastic integrators."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import mpmath
import numpy as np

from verify.estimators.fit import ThroughFit
from verify.estimators.plans import Blocks, Job, Plan, Spread, along
from verify.estimators.program import Array
from verify.estimators.rules import counted
from verify.estimators.sample import Sample
from verify.estimators.target import Density, Target
from verify.language.errors import CaseError

# A proposal turns uniforms into points z, and gives the reciprocal of its density there.
Proposal = Callable[[Sequence[Array]], tuple[list[Array], Array]]

# The cells on which a prior is tabulated, or a density searched for its greatest height.
_CELLS = 4096
# This share of a tabulated prior is spread evenly, so that no cell with mass can be left out.
_DEFENSIVE_SHARE = 1e-3
_ENVELOPE_MARGIN = 1.02
SCRAMBLES = 8
_SOBOL_BITS = 52
# Each chain starts at one of this many draws from the fitted t, picked by weight, and then warms up.
_CANDIDATES = 16
WARM_UP = 40
_MIN_CHAINS = 16
_MAX_STEPS = 500
_CHAINS_A_TASK = 2000
# Roberts, Gelman and Gilks's step for a random walk, in sds, before dividing by the root of the dimension.
_STEP = 2.38


@dataclass(frozen=True)
class Draws:
    """A method that averages independent draws. Each takes `uniforms` numbers and `points` evaluations."""

    sample: Callable[[Sequence[Array]], Sample]
    scale: mpmath.mpf
    uniforms: int
    points: int = 1


def independent(draws_for: Callable[[Job], Draws], job: Job) -> Plan:
    draws = draws_for(job)
    blocks = Blocks.of([range(job.n // draws.points)])

    def samples(task: int) -> Iterator[Sample]:
        uniforms = job.uniforms(task)
        for (indices,) in blocks[task]:
            yield draws.sample(list(uniforms((draws.uniforms, len(indices)))))

    # The spread of a long run's batches gives the standard error to about 0.4%, with far fewer passes.
    in_batches = job.is_long and draws.points == 1
    return Plan(blocks.tasks, samples, draws.scale / job.n, Spread.BATCHES if in_batches else Spread.POINTS)


def plain(job: Job) -> Draws:
    integrand, _ = job.in_u
    return Draws(integrand.sample, integrand.scale, job.target.dimension)


def antithetic(job: Job) -> Draws:
    def sample(uniforms: Sequence[Array]) -> Sample:
        return replace(job.target.in_u.sample([np.stack([u, 1 - u]) for u in uniforms]), grouped=True)

    return Draws(sample, job.target.in_u.scale, job.target.dimension, points=2)


def importance(job: Job) -> Draws:
    target = job.target
    if job.proposal == "t":
        return Draws(target.through_fit.sample, target.in_z.scale, target.dimension)
    if target.prior is None:
        raise CaseError("drawing from the prior needs a proper prior and a likelihood; use the proposal t")
    proposal = _tabulated(target.prior)

    def sample(uniforms: Sequence[Array]) -> Sample:
        points, volume = proposal(uniforms)
        return target.in_z.sample(points).times(volume)

    return Draws(sample, target.in_z.scale, target.dimension + 1)


def _cell_centres(dimension: int) -> tuple[list[Array], int]:
    side = round(_CELLS ** (1 / dimension))
    return list((np.indices((side,) * dimension).reshape(dimension, -1) + 0.5) / side), side


@lru_cache(maxsize=8)
def _tabulated(prior: Density) -> Proposal:
    """The prior as a histogram over the quantiles of a t fitted to it, so that any formula can be drawn from.

    The weights use the histogram's own density, so its small difference from the prior adds no bias.
    """
    centres, side = _cell_centres(len(prior.axes))
    with np.errstate(all="ignore"):
        masses = ThroughFit(prior.free, prior.fitted).sample(centres).mass
    chances = (1 - _DEFENSIVE_SHARE) * masses / masses.sum() + _DEFENSIVE_SHARE / len(masses)
    edges = np.cumsum(chances)[:-1]

    def proposal(uniforms: Sequence[Array]) -> tuple[list[Array], Array]:
        cells = np.searchsorted(edges, uniforms[0])
        within = [centre[cells] + (u - 0.5) / side for centre, u in zip(centres, uniforms[1:], strict=True)]
        points, volume = prior.fitted.points(within)
        return points, volume / (chances[cells] * len(chances))

    return proposal


def rejection(job: Job) -> Draws:
    """Under a fitted t. A point that tops the envelope keeps its own height, so that adds no bias."""
    target = job.target
    scan = target.through_fit.sample(_cell_centres(target.dimension)[0])
    envelope = _ENVELOPE_MARGIN * np.abs(scan.mass).max()

    def sample(uniforms: Sequence[Array]) -> Sample:
        drawn = target.through_fit.sample(uniforms[1:])
        height = drawn.mass * np.exp(drawn.shift - scan.shift)
        kept = np.abs(height) > envelope * uniforms[0]
        return Sample(
            kept * np.copysign(np.maximum(np.abs(height), envelope), height), scan.shift, drawn.weights
        )

    return Draws(sample, target.in_z.scale, target.dimension + 1)


def stratified(job: Job) -> Plan:
    """One draw in each cell of a grid."""
    blocks, integrand = Blocks.of(*([range(n)] for n in job.counts)), job.target.in_u

    def samples(task: int) -> Iterator[Sample]:
        uniforms = job.uniforms(task)
        for block in blocks[task]:
            corners = [along(i, len(block), counted(indices)) for i, indices in enumerate(block)]
            within = uniforms((len(block), *map(len, block)))
            yield integrand.sample([(c + u) / n for c, u, n in zip(corners, within, job.counts, strict=True)])

    return Plan(blocks.tasks, samples, integrand.scale / job.n, Spread.NEIGHBOURS)


def sobol(job: Job) -> Plan:
    """Independent scramblings share the points, since only their spread can show the standard error."""
    from scipy.stats import qmc

    integrand, scrambles = job.target.in_u, min(SCRAMBLES, job.n)

    def samples(task: int) -> Iterator[Sample]:
        engine = qmc.Sobol(job.target.dimension, bits=_SOBOL_BITS, rng=job.stream.generator(task))
        (blocks,) = Blocks.of([range(len(range(task, job.n, scrambles)))]).cuts
        for indices in blocks:
            # SciPy warns of a first call that is not for a power of 2, and a first call for one point is.
            points = np.concatenate([engine.random(1), engine.random(len(indices) - 1)])
            yield integrand.sample(list(job.nudged(np.ascontiguousarray(points.T))))

    return Plan(scrambles, samples, integrand.scale / job.n, Spread.TASKS)


def metropolis(job: Job) -> Plan:
    """Random-walk chains in z, side by side. The spread between chains gives the standard error."""
    steps = max(1, min(math.isqrt(job.n) // 2, job.n // _MIN_CHAINS, _MAX_STEPS))
    chains, spare = divmod(job.n, steps)

    def samples(task: int) -> Iterator[Sample]:
        own = np.arange(task * _CHAINS_A_TASK, min(chains, (task + 1) * _CHAINS_A_TASK))
        paths = _walk(job.target, job.stream.generator(task), len(own), steps + 1)
        # The last step is kept in as many chains as make the draws up to n.
        mass = np.ones((steps + 1, len(own)))
        mass[-1] = own < spare
        yield Sample(mass, 0.0, list(paths), grouped=True)

    return Plan(-(-chains // _CHAINS_A_TASK), samples, mpmath.mpf(1), Spread.POINTS)


def _walk(target: Target, generator: np.random.Generator, chains: int, steps: int) -> Array:
    """The weights along the chains, indexed by weight, step and chain."""
    fitted, size = target.density.fitted, target.dimension

    def state_at(points: Sequence[Array]) -> Array:
        logs, _, weights = target.in_z.logs(points)
        return np.array(np.broadcast_arrays(logs, *points, *weights))

    points, volume = fitted.points(list(generator.random((size, _CANDIDATES, chains))))
    candidates = state_at(points)
    picked = (candidates[0] + np.log(volume) + generator.gumbel(size=volume.shape)).argmax(axis=0)
    state = candidates[:, picked, np.arange(chains)]
    paths = np.empty((len(target.goal.weights), steps, chains))
    for step in range(-WARM_UP * size, steps):
        moves = generator.standard_normal((size, chains)) * (_STEP / math.sqrt(size))
        proposed = state_at(fitted.moved(state[1:], moves))
        np.copyto(state, proposed, where=proposed[0] + generator.standard_exponential(chains) > state[0])
        paths[:, max(step, 0)] = state[1 + size :]
    return paths

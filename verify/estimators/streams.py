"""Uniform random numbers: our own, which split among threads, and other programs', replayed in order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from verify.estimators.program import Array, aligned
from verify.language.errors import CaseError, suggestion

Shape = tuple[int, ...]
# Gives an array of that shape, which the next call may write over.
Uniforms = Callable[[Shape], Array]

_MATLAB_DEFAULT_SEED = 5489
_WORD = 2**32
# Keeps a uniform from rounding to 0 or 1.
_MARGIN = 2**-20


def _matlab(seed: int) -> Uniforms:
    """`rng(seed); rand(n, 1)`."""
    return np.random.RandomState(seed or _MATLAB_DEFAULT_SEED).random_sample


def _r(seed: int) -> Uniforms:
    """`set.seed(seed); runif(n)`: a Mersenne Twister filled by a congruential generator, 32 bits a draw."""
    words = []
    # R discards 50 words, and one more that its state keeps for the position.
    for _ in range(51 + 624):
        seed = (69069 * seed + 1) % _WORD
        words.append(seed)
    twister = np.random.MT19937()
    twister.state = {
        "bit_generator": "MT19937",
        "state": {"key": np.array(words[51:], np.uint32), "pos": 624},
    }
    return lambda shape: np.maximum(twister.random_raw(shape) / _WORD, 0.5 / (_WORD - 1))


def _numpy(seed: int) -> Uniforms:
    """`default_rng(seed).random(n)`."""
    return np.random.default_rng(seed).random


def _two_a_word(generator: np.random.Generator) -> Uniforms:
    """Drawing is a third of a run's time, so each 64-bit word makes two uniforms.

    The block shares one random offset below their last bit, which leaves no bias from the coarser grid.
    """
    words, buffer = generator.bit_generator.random_raw, lru_cache(maxsize=1)(aligned)

    def draw(shape: Shape) -> Array:
        uniforms = buffer(shape)
        uniforms[...] = words((uniforms.size + 1) // 2).view(np.int32)[: uniforms.size].reshape(shape)
        uniforms += _WORD // 2 + _MARGIN + (1 - 2 * _MARGIN) * generator.random()
        uniforms *= 1 / _WORD
        return uniforms

    return draw


@dataclass(frozen=True)
class Replay:
    program: str
    start: Callable[[int], Uniforms]
    seeds: range


REPLAYS = {
    "matlab": Replay("MATLAB", _matlab, range(_WORD)),
    "r": Replay("R", _r, range(1 - _WORD // 2, _WORD // 2)),
    "numpy": Replay("NumPy", _numpy, range(2**128)),
}


@dataclass(frozen=True)
class Stream:
    """The randomness of one run. Runs with different keys are independent."""

    seed: int = 0
    rng: str | None = None
    key: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if self.rng is not None and self.rng not in REPLAYS:
            raise CaseError(f'rng is matlab, r or numpy, not "{self.rng}"{suggestion(self.rng, REPLAYS)}')
        seeds = REPLAYS[self.rng or "numpy"].seeds
        if self.seed not in seeds:
            raise CaseError(
                f"the seed must be a whole number from {seeds[0]} to 2^{seeds[-1].bit_length()} - 1"
            )

    def generator(self, task: int) -> np.random.Generator:
        return np.random.Generator(
            np.random.SFC64(np.random.SeedSequence(self.seed, spawn_key=(*self.key, task)))
        )

    def uniforms(self, task: int) -> Uniforms:
        """A replayed stream goes on from where the last task left it, so its tasks must run in order."""
        return self._replayed if self.rng else _two_a_word(self.generator(task))

    @cached_property
    def _replayed(self) -> Uniforms:
        return REPLAYS[self.rng or "numpy"].start(self.seed)

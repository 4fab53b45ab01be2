"""The mean of a score over Markov chains, and how sure it is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from verify.judge.draws.cdf import Array

# Averaging neighbours keeps a mean's variance, and shortens the transform of a long chain to this.
_MAX_BLOCKS = 4096


@dataclass(frozen=True)
class Average:
    """`within` is n times the variance of a mean of n draws, judged from inside the chains.

    `overall` also counts how far the chains lie apart, as Stan's effective sample size does. `lags` is
    how many draws apart correlation was still seen.
    """

    mean: float
    variance: float
    chain_means: Array
    within: float
    overall: float
    lags: int


def average(scores: Array, lengths: Sequence[int]) -> Average:
    """`scores` holds the chains one after another."""
    starts = np.cumsum([0, *lengths])
    chain_means = np.add.reduceat(scores, starts[:-1]) / np.asarray(lengths)
    block = max(1, min(lengths) // _MAX_BLOCKS)
    lags = min(lengths) // block
    covariances, blocks = np.zeros(lags), 0
    for start, length, mean in zip(starts, lengths, chain_means, strict=False):
        series = scores[start : start + length - length % block].reshape(-1, block).mean(axis=1) - mean
        size = 1 << (2 * series.size - 1).bit_length()
        covariances += np.fft.irfft(np.abs(np.fft.rfft(series, size)) ** 2, size)[:lags]
        blocks += series.size
    covariances /= blocks
    between = float(np.var(chain_means, ddof=1)) if len(lengths) > 1 else 0.0
    (within, seen), (overall, _) = _long_run(covariances), _long_run(covariances + between)
    return Average(
        float(scores.mean()), float(scores.var()), chain_means, block * within, block * overall, block * seen
    )


def _long_run(covariances: Array) -> tuple[float, int]:
    """Geyer's (1992) initial monotone sequence estimate, and the lags that it used."""
    pairs = covariances[: covariances.size - covariances.size % 2].reshape(-1, 2).sum(axis=1)
    positive = int(np.argmax(np.append(pairs, 0) <= 0))
    total = 2 * np.minimum.accumulate(pairs[:positive]).sum() - covariances[0]
    return max(float(total), 0.0), 2 * max(positive, 1)

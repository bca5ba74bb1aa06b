"""The entropy of a user's activity over several rounds, by randomised quasi-Monte Carlo.

The likelihood of each pattern depends only on the inner products of the user's `T` contributions and the
rest of the output, so the Bartlett factor of their Gram matrix is sampled, whatever the dimension is.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, ndtri
from scipy.stats import qmc

from symbounds.results import Estimate

Array = NDArray[np.float64]

_REPLICATES = 20
# Up to this many rounds every true pattern is taken in turn; past it, one is drawn for each point.
_MOST_STRATIFIED = 4


def entropy_change(p: float, d: int, before: Sequence[float], after: Sequence[float], seed: int) -> Estimate:
    """`H(B | output, statistics)` with the shares `after`, less the same with the shares `before`."""
    rounds = len(after)
    patterns = np.array(list(product((0.0, 1.0), repeat=rounds)))
    prior = patterns.sum(axis=1) * np.log(p) + (rounds - patterns.sum(axis=1)) * np.log1p(-p)
    rows, columns = np.tril_indices(rounds + 1, m=min(d, rounds + 1))
    stratified = rounds <= _MOST_STRATIFIED
    exponent = min(13, 18 - 2 * rounds) if stratified else min(13, 19 - rounds)
    generator, means = np.random.default_rng(seed), []
    for _ in range(_REPLICATES):
        points = qmc.Sobol(len(rows) + 1, seed=generator).random_base2(exponent).clip(1e-15, 1 - 1e-15)
        factor = np.zeros((len(points), rounds + 1, min(d, rounds + 1)))
        for place, (row, column) in enumerate(zip(rows, columns, strict=True), 1):
            u = points[:, place]
            factor[:, row, column] = np.sqrt(2 * gammaincinv((d - row) / 2, u)) if row == column else ndtri(u)
        gram = np.ascontiguousarray(np.einsum("pac,pbc->abp", factor, factor))
        drawn = np.searchsorted(np.cumsum(np.exp(prior))[:-1], points[:, 0])
        truths = (
            zip(np.exp(prior), patterns[:, None], strict=True) if stratified else [(1.0, patterns[drawn])]
        )
        total = 0.0
        for chance, truth in truths:
            new, old = (_entropy(gram, truth, patterns, prior, np.array(x), d) for x in (after, before))
            total += chance * float(np.mean(new - old))
        means.append(total)
    return Estimate.of_mean(np.array(means))


def _entropy(gram: Array, truth: Array, patterns: Array, prior: Array, shares: Array, d: int) -> Array:
    """The posterior's entropy at each point. Vector 0 is the rest of the output; vector `s` is round `s`."""
    root = np.sqrt(np.maximum(shares, 0))
    output = np.column_stack([np.sqrt(1 - truth @ shares), truth * root]).T
    guess = np.column_stack([np.zeros(len(patterns)), patterns * root])
    against = (gram * output).sum(axis=1)
    squares = (guess[:, :, None] * guess[:, None, :]).reshape(len(guess), -1)
    distance = (
        (against * output).sum(axis=0) - 2 * guess @ against + squares @ gram.reshape(-1, gram.shape[2])
    )
    variance = (1 - patterns @ shares)[:, None]
    score = prior[:, None] - d / 2 * np.log(variance) - distance / (2 * variance)
    score -= score.max(axis=0)
    weight = np.exp(score)
    total = weight.sum(axis=0)
    return np.log(total) - (weight * score).sum(axis=0) / total

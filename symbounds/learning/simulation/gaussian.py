"""Runs of a problem with Gaussian data.

Runs come in blocks that share one schedule. Within a block an affine rule's output is jointly Gaussian with
the data, so a regression gives an unbiased estimate of information. Blocks are independent, and their spread
gives every standard error.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import digamma
from sympy import Expr

from symbounds.algebra.norm import sqnorm
from symbounds.errors import DomainError, ModelError
from symbounds.learning.simulation.arrays import FRESH, MODEL, PREVIOUS, Chunk, Constants, Indices, StandIn
from symbounds.learning.simulation.tally import Risks, Simulation, Tally, Watched, choose_active, runs_at_once
from symbounds.learning.simulation.values import GivenValues
from symbounds.learning.spec import Spec
from symbounds.probability.gaussian.affine import is_affine
from symbounds.probability.gaussian.family import has_matrices
from symbounds.probability.gaussian.normals import with_gaussians
from symbounds.probability.gaussian.quadratic import constant_part
from symbounds.rules.adapter import Rule
from symbounds.rules.call import Call

_FEWEST_BLOCKS = 30
_BLOCK_SIZES = (1000, 100, 10, 1)
_MOST_REGRESSORS = 200
# Arrays of this many numbers stay in the processor's cache.
_COMFORTABLE = 2**15
# A squared residual this small is rounding error: relative to the output's size, or to its spread.
_OF_SIZE, _OF_SPREAD = 1e-28, 1e-22
_SQUARED_ERROR = sqnorm(FRESH - MODEL)


class GaussianRuns:
    def __init__(
        self, spec: Spec, parameters: GivenValues, watched: Watched, runs: int, random: np.random.Generator
    ) -> None:
        self.spec, self.constants, self.random = spec, Constants(parameters), random
        parameters.infer_sizes(spec.family.variance)
        self._dim, self._rounds = self.constants.count(spec.family.dim, {}), self._size()
        self.watched = watched.within(self._size)
        runs_at_once(self._rounds * self._size(1) * self._dim)
        self._local, self._fusion, self._loss = spec.rules(Call(given=parameters.of))
        self._answers: dict[tuple[Any, ...], Expr] = {}
        self._start = spec.origin(*spec.family.ranges)
        self._some_sit_out = False
        self._risks = Risks(spec.loss is None, random)
        trial = Chunk(self.constants, random, 1, self._dim)
        regressors = len(self._run(trial, 1)[3])
        fitting = runs_at_once(trial.drawn)
        wanted = 100 if 3 * regressors <= 100 * self._dim or regressors > _MOST_REGRESSORS else 1000
        self._block = next(m for m in _BLOCK_SIZES if m <= min(wanted, fitting, runs // _FEWEST_BLOCKS))
        self._blocks_at_once = max(1, min(fitting, _COMFORTABLE // self._dim) // self._block)
        self.runs = -(-runs // self._block) * self._block
        answers = {value for (rule, *_), value in self._answers.items() if rule is not self._loss}
        # The regression pools the coordinates, so they must be alike.
        affine = all(is_affine(x) and not has_matrices(x) for x in (spec.family, self._start, *answers))
        freedom = self._dim * (self._block - 1)
        self._regress = affine and freedom >= 9, affine and regressors <= min(_MOST_REGRESSORS, freedom - 8)
        self._information, self._pilot, self._leakage = Tally(), Tally(), Tally()

    def _size(self, *places: int) -> int:
        """The number of rounds, of users in a round, or of samples of a user."""
        index = self.spec.indices[len(places)]
        return (
            1
            if index is None
            else self.constants.count(self.spec.family.ranges[index], self.spec.point(*places))
        )

    def _answer(self, rule: Rule, place: tuple[int, ...], *arguments: Any) -> Expr:
        """What the rule gives in a round, or for a user in a round, in terms of the stand-ins."""
        if (rule, place) not in self._answers:
            value = rule.expression(rule.at(self.spec.point(*place), *arguments))
            self._answers[rule, place] = with_gaussians(value, self.spec.sizes(len(place)))
        return self._answers[rule, place]

    def _on_members(self, rule: Rule, place: tuple[int, ...], length: int, ordered: bool = True) -> Expr:
        index, name = self.spec.indices[len(place)], "models" if rule is self._fusion else "data"
        size = self.spec.family.ranges[index] if ordered else self.spec.active
        members = StandIn(name, index, size, self.spec.where, length, ordered)
        return self._answer(rule, place, members, *[PREVIOUS] * (self.spec.paradigm == "federated"))

    def _run(self, chunk: Chunk, block: int) -> tuple[np.ndarray, ...]:
        """Each run's mean losses; whether the watched user was active in each block; the watched
        sample and output; that user's samples of all rounds; and the last output."""
        output = np.broadcast_to(chunk(self._start, {}), chunk.shape)
        own = []
        for t in range(1, self._rounds + 1):
            users = range(1, self._size(t) + 1)
            batches = [chunk.row(self.spec.family, (t, k)[3 - len(self.spec.family.ranges) :]) for k in users]
            present = self._present(t, len(users), chunk.shape[0] // block)
            in_runs = None if present is None else np.repeat(present, block, axis=0)
            chunk.bound[PREVIOUS] = output
            output = self._round(chunk, t, batches, in_runs)
            own += batches[self.watched.user - 1 : self.watched.user]
            if t == self.watched.round:
                losses = self._losses(chunk, t, batches, output, in_runs)
                active = (
                    np.full(len(output) // block, True)
                    if present is None
                    else present[:, self.watched.user - 1]
                )
                pair = np.stack([own[-1][self.watched.sample - 1], output])
        return losses, active, pair, np.concatenate(own), output

    def _present(self, t: int, users: int, blocks: int) -> np.ndarray | None:
        active = (
            users if self.spec.active is None else self.constants.count(self.spec.active, self.spec.point(t))
        )
        if active > users:
            raise DomainError(f"Those values are outside the model: {active} of {users} users are active.")
        self._some_sit_out |= active < users
        return choose_active(self.random, blocks, users, active) if active < users else None

    def _round(
        self, chunk: Chunk, t: int, batches: list[np.ndarray], present: np.ndarray | None
    ) -> np.ndarray:
        models = np.empty((len(batches), *chunk.shape))
        for k, batch in enumerate(batches, 1):
            chunk.bind(batch)
            models[k - 1] = chunk(self._on_members(self._local, (t, k), len(batch)), self.spec.point(t, k))
        if self._fusion is None:
            return models[0]
        chunk.bind(models, present)
        fused = self._on_members(self._fusion, (t,), len(models), present is None)
        return np.broadcast_to(chunk(fused, self.spec.point(t)), chunk.shape)

    def _losses(
        self, chunk: Chunk, t: int, batches: list[np.ndarray], output: np.ndarray, present: np.ndarray | None
    ) -> np.ndarray:
        """The loss on one fresh sample of each user, that on the training samples, and any rival's."""
        runs, rivals = len(output), []
        if self._risks.has_rival:
            active = len(batches) if present is None else int(present[0].sum())
            places = self._risks.rivals(runs, list(map(len, batches)), active)
            rivals.append(np.concatenate(batches)[places, np.arange(runs)])
        total, samples = np.zeros((2 + len(rivals), runs)), np.zeros(runs)
        varies = any(
            part.has(self.spec.indices[2]) for part in (self.spec.family.mean, self.spec.family.variance)
        )
        for k, batch in enumerate(batches, 1):
            at = self.spec.point(t, k)
            fresh = chunk.draw(self.spec.family, at, len(batch) if varies else 1)
            loss = _SQUARED_ERROR if self._loss is None else self._answer(self._loss, (t, k), FRESH, MODEL)
            pairs = [(fresh, output), (batch, output), *((fresh, rival) for rival in rivals)]
            weight = len(batch) * (1 if present is None else present[:, k - 1])
            total += weight * np.stack([self._risk(chunk, loss, *pair, at) for pair in pairs])
            samples += weight
        return total / samples

    def _risk(
        self, chunk: Chunk, loss: Expr, samples: np.ndarray, output: np.ndarray, at: Indices
    ) -> np.ndarray:
        chunk.bound[FRESH], chunk.bound[MODEL] = samples, output
        losses = chunk(loss, at)
        if np.shape(losses)[-1:] not in ((), (1,)):  # A loss such as (s - w)**2 is summed over coordinates.
            if loss.has(sqnorm):
                raise ModelError(
                    "The loss mixes sb.sqnorm with single coordinates: write it with one of them."
                )
            constant = chunk(constant_part(loss), at)  # It counts once, and not for each coordinate.
            constant = constant if np.shape(constant)[-1:] in ((), (1,)) else 0
            losses = (losses - constant).sum(axis=-1, keepdims=True) + constant
        return np.broadcast_to(losses, (*samples.shape[:2], 1)).mean(axis=0)[:, 0]

    def advance(self, most: int, pilot: bool) -> int:
        blocks = min(self._blocks_at_once, -(-most // self._block))
        chunk = Chunk(self.constants, self.random, blocks * self._block, self._dim)
        with np.errstate(all="ignore"):
            losses, active, pair, own, output = self._run(chunk, self._block)
        if not (np.isfinite(losses).all() and np.isfinite(output).all()):
            raise DomainError(
                "The rules or the loss overflow, or are not defined, on some of the sampled data."
            )
        self._risks.add(losses.reshape(len(losses), blocks, -1).mean(axis=2))
        if self._regress[0]:
            self._information.add(_informations(pair[:1], pair[1], self._block)[active, 0])
        if self._regress[1]:
            (self._pilot if pilot else self._leakage).add(_informations(own, output, self._block))
        return blocks * self._block

    def result(self) -> Simulation:
        information = self._information.estimate() if self._information.count >= 10 else None
        revealed = self._leakage.estimate(self._pilot.largest()) if self._leakage.count else None
        leakage = None if self._some_sit_out else revealed
        return self._risks.result(information, leakage, revealed, self.runs)


def _informations(samples: np.ndarray, output: np.ndarray, block: int) -> np.ndarray:
    """For each block and sample, an unbiased estimate of `I(sample; output | the other samples)`.

    It is `d/2 log` of the ratio of the residual variances without and with the sample. A residual sum of
    squares is a scaled chi-square, so the mean of its logarithm is known.
    """
    count, _, dim = samples.shape
    x, y = samples.reshape(count, -1, block, dim), output.reshape(-1, block, dim)
    floor = _OF_SIZE * np.einsum("bmd,bmd->b", y, y)[:, None]
    # Taking the first run away first leaves exactly 0 of a sample that does not vary.
    x = x - x[:, :, :1]
    x = (x - _block_means(x)).reshape(count, len(y), -1).transpose(1, 0, 2)
    y = (y - _block_means(y)).reshape(len(y), 1, -1)
    floor += _OF_SPREAD * np.einsum("bij,bij->bi", y, y)
    gram = x @ x.transpose(0, 2, 1)
    diagonal = np.arange(count)
    constant = gram[:, diagonal, diagonal] == 0
    gram[:, diagonal, diagonal] += constant
    inverse = np.linalg.inv(gram)
    slopes = y @ x.transpose(0, 2, 1) @ inverse
    residual = ((y - slopes @ x) ** 2).sum(axis=2)
    explained = slopes[:, 0] ** 2 / inverse[:, diagonal, diagonal]
    freedom = dim * (block - 1) - count + constant.sum(axis=1, keepdims=True)
    bias = digamma((freedom + 1) / 2) - digamma(freedom / 2)
    with np.errstate(all="ignore"):
        estimates = np.where(residual > floor, dim / 2 * (np.log1p(explained / residual) - bias), np.inf)
    return np.where(constant | (residual + explained <= 2 * floor), 0.0, estimates)


def _block_means(values: np.ndarray) -> np.ndarray:
    return np.full((1, values.shape[-2]), 1 / values.shape[-2]) @ values

"""What a simulation returns, and the running means behind it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from symbounds.errors import LimitError, ModelError

# How many random numbers are held at once, and the most that one run may need.
NUMBERS_AT_ONCE = 2**22
MOST_NUMBERS_IN_A_RUN = 2**24


class Sampled(NamedTuple):
    """A value found by simulation."""

    value: float
    standard_error: float

    def __repr__(self) -> str:
        return f"{self.value:.6g} +- {self.standard_error:.2g}"


@dataclass(frozen=True, repr=False)
class Simulation:
    """Estimates of what a problem's calls of the same names derive. `None` means no sound estimate.

    `revealed_leakage` is `leakage(schedule="revealed")`, which differs from `leakage` only if users sit out.
    `excess_risk` is estimated for the default loss only.
    """

    gen: Sampled
    information: Sampled | None
    leakage: Sampled | None
    revealed_leakage: Sampled | None
    runs: int
    risk: Sampled
    empirical_risk: Sampled
    excess_risk: Sampled | None

    def __repr__(self) -> str:
        shown = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.revealed_leakage == self.leakage:
            del shown["revealed_leakage"]
        shown["runs"] = shown.pop("runs")
        return "\n".join(f"{name}: {'no sound estimate' if x is None else x}" for name, x in shown.items())


class Watched(NamedTuple):
    """The round, user and sample that information is about. Leakage is that user's, after the last round."""

    round: int
    user: int
    sample: int

    def within(self, size: Callable[..., int]) -> Watched:
        """With round 0 as the last, and each index checked against `size` of those before it."""
        place = self._replace(round=self.round or size())
        for level, (name, index) in enumerate(place._asdict().items()):
            if not 1 <= index <= (last := size(*place[:level])):
                raise ModelError(f"{name}={index} is out of range: it runs from 1 to {last}.")
        return place


class Tally:
    """The mean of independent draws and its standard error, in constant memory. A draw may be a row."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Any = 0.0
        self._squares: Any = 0.0
        self._infinite: Any = False

    def add(self, draws: np.ndarray) -> None:
        if not len(draws):
            return
        infinite = np.isposinf(draws)
        self._infinite = self._infinite | infinite.any(axis=0)
        draws = np.where(infinite, 0.0, draws)
        mean, total = draws.mean(axis=0), self.count + len(draws)
        shift = mean - self.mean
        self._squares += ((draws - mean) ** 2).sum(axis=0) + shift**2 * self.count * len(draws) / total
        self.mean, self.count = self.mean + shift * len(draws) / total, total

    def largest(self) -> int:
        """The column with the largest mean."""
        return int(np.argmax(np.where(self._infinite, np.inf, self.mean)))

    def estimate(self, column: Any = ()) -> Sampled:
        if np.asarray(self._infinite)[column]:
            return Sampled(math.inf, 0.0)
        variance = np.asarray(self._squares)[column] / (self.count - 1)
        return Sampled(float(np.asarray(self.mean)[column]), math.sqrt(variance / self.count))


class Risks:
    """The tallies of gen and of the three risks.

    Under squared error the least risk is the variance of a sample, which is half the risk of a `rival`:
    another sample, drawn independently with the same weights.
    """

    def __init__(self, is_squared_error: bool, random: np.random.Generator) -> None:
        self.has_rival = is_squared_error
        self.gen, self._risk, self._empirical, self._excess = Tally(), Tally(), Tally(), Tally()
        self._random = random.spawn(1)[0]

    def rivals(self, runs: int, sizes: Sequence[int], active: int) -> np.ndarray:
        """For each run, a place among all the users' samples: a uniform one, in an active set of its own."""
        if active == len(sizes) or len(set(sizes)) == 1:
            return self._random.integers(sum(sizes), size=runs)
        ends = np.cumsum(choose_active(self._random, runs, len(sizes), active) * np.array(sizes), axis=1)
        place = self._random.integers(ends[:, -1])
        user = (ends > place[:, None]).argmax(axis=1)
        return np.cumsum(sizes)[user] - (ends[np.arange(runs), user] - place)

    def add(self, losses: np.ndarray) -> None:
        """Rows of mean losses: the output's on fresh and on training samples, then any rival's on fresh."""
        self.gen.add(losses[0] - losses[1])
        self._risk.add(losses[0])
        self._empirical.add(losses[1])
        if self.has_rival:
            self._excess.add(losses[0] - losses[2] / 2)

    def result(
        self, information: Sampled | None, leakage: Sampled | None, revealed: Sampled | None, runs: int
    ) -> Simulation:
        risks = self._risk.estimate(), self._empirical.estimate()
        excess = self._excess.estimate() if self.has_rival else None
        return Simulation(self.gen.estimate(), information, leakage, revealed, runs, *risks, excess)


def runs_at_once(numbers: int) -> int:
    """How many runs fit in memory, if each draws that many numbers."""
    if numbers > MOST_NUMBERS_IN_A_RUN:
        raise LimitError(
            f"One run needs {numbers:,} or more random numbers, and the limit is {MOST_NUMBERS_IN_A_RUN:,}. "
            "Simulate smaller sizes."
        )
    return max(1, NUMBERS_AT_ONCE // numbers)


def choose_active(random: np.random.Generator, count: int, users: int, active: int) -> np.ndarray:
    """`count` uniform active sets, as rows of booleans."""
    return random.permuted(np.tile(np.arange(users) < active, (count, 1)), axis=1)

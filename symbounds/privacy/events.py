"""What was run on the database, as a tree. An accountant reads it; nothing here bounds anything."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sympy import Expr, S

from symbounds.errors import InputError, UnsupportedError

ADD_REMOVE, REPLACE = "add_remove", "replace"


@dataclass(frozen=True)
class Gaussian:
    """Gaussian noise, where `mu` is the sensitivity in units of the noise."""

    mu: Expr


@dataclass(frozen=True)
class Laplace:
    """Laplace noise, where `epsilon` is the sensitivity in units of the scale."""

    epsilon: Expr


@dataclass(frozen=True)
class Approximate:
    """Any `(epsilon, delta)`-DP mechanism."""

    epsilon: Expr
    delta: Expr


@dataclass(frozen=True)
class Stated:
    """A mechanism known only by a divergence or an information, which fixes no worst case."""

    notion: str


@dataclass(frozen=True)
class Sampled:
    """`part`, run on a secret sample that holds each entry independently with probability `rate`."""

    part: Gaussian | Laplace | Approximate
    rate: Expr


@dataclass(frozen=True)
class Repeated:
    part: Event
    count: Expr


@dataclass(frozen=True)
class Composed:
    parts: tuple[Event, ...]

    @classmethod
    def of(cls, events: Iterable[Event]) -> Composed:
        """Flat, so that composing in a loop builds no deep tree."""
        return cls(tuple(part for x in events for part in (x.parts if isinstance(x, Composed) else (x,))))


Run = Gaussian | Laplace | Approximate | Stated | Sampled
Event = Run | Repeated | Composed


def runs(event: Event, count: Expr = S.One) -> Iterator[tuple[Run, Expr]]:
    """Each mechanism in the tree, and how often it runs."""
    if isinstance(event, Composed):
        for part in event.parts:
            yield from runs(part, count)
    elif isinstance(event, Repeated):
        yield from runs(event.part, count * event.count)
    else:
        yield event, count


def relation(*stated: str | None) -> str | None:
    """The one neighbouring relation that all of these allow. `None` leaves it open."""
    for name in stated:
        if name is not None and not (isinstance(name, str) and name in (ADD_REMOVE, REPLACE)):
            raise InputError(f"neighbours is {ADD_REMOVE!r} or {REPLACE!r}, not {name!r}.")
    if ADD_REMOVE in stated and REPLACE in stated:
        raise UnsupportedError(
            "A guarantee for replacing an entry, such as MI-DP, does not compose with one for adding or "
            "removing an entry, such as a subsampled one. State them for the same neighbours."
        )
    return next(filter(None, stated), None)

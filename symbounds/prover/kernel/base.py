"""What every part of the kernel uses: sets of signs, facts, and the refusal of a rule."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from sympy import Expr

T = TypeVar("T")

# A set of signs is a bit mask.
LT, EQ, GT = 1, 2, 4
LE, NE, GE, ANY = LT | EQ, LT | GT, EQ | GT, LT | EQ | GT

_caches: list[Any] = []


def cached(function: Callable[..., T]) -> Callable[..., T]:
    _caches.append(lru_cache(maxsize=1 << 15)(function))
    return _caches[-1]


def forget_everything() -> None:
    for cache in _caches:
        cache.cache_clear()


class Rejected(Exception):
    """A rule does not apply, or its work is past a limit of size."""


class Fact(NamedTuple):
    """The sign of `term` is one of `signs`."""

    term: Expr
    signs: int


def flip(signs: int) -> int:
    return signs & EQ | (LT if signs & GT else 0) | (GT if signs & LT else 0)

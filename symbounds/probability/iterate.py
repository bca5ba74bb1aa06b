"""Iterative algorithms, unrolled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympy import Expr, ImmutableMatrix, Symbol

from symbounds.algebra.sums.normal import name_indices
from symbounds.algebra.sums.systems import System
from symbounds.algebra.values import as_meant
from symbounds.errors import InputError, LimitError
from symbounds.notation.read.scope import Scope
from symbounds.probability.gaussian.affine import split_previous
from symbounds.probability.gaussian.family import Placeholder
from symbounds.probability.gaussian.normals import with_gaussians
from symbounds.rules.adapter import Rule
from symbounds.rules.call import current

MOST_STATES = 8


def iterate(rule: Callable[..., Any], start: Any = 0, *, index: Symbol) -> Any:
    """`W[index]` as an expression, where `W[t] = rule(W[t-1])` and `W[0] = start`.

    The rule is affine in its argument, and may mention the index, as a step size or in noise `Z[t]`.
    With a tuple as `start` there are several states: the rule takes them all, and it and `iterate` return
    a tuple, as in `w, v = iterate(lambda w, v: (w - eta * v, beta * v + w), (1, 0), index=t)`.

    `index` is a symbol, which counts the steps from 1. Give it a number afterwards, with `.subs`.
    """
    if not callable(rule):
        raise InputError("iterate takes a rule such as `lambda previous: previous - eta * (previous - W)`.")
    if not isinstance(index, Symbol):
        raise InputError(f"index={index!r} must be a symbol. For a number of steps, use .subs() afterwards.")
    is_single = not isinstance(start, tuple | list)
    starts = [start] if is_single else list(start)
    if not starts:
        raise InputError("start needs a value for each state, as in start=(0, 0).")
    if len(starts) > MOST_STATES:
        raise LimitError(f"{len(starts)} states are past the limit of {MOST_STATES}.")
    names = ["previous"] if is_single else [f"state{place + 1}" for place in range(len(starts))]
    states, sizes = [Placeholder(name, real=True) for name in names], {index: None}
    readers = [
        Rule("The rule", rule, current(), None if is_single else (j, len(starts))) for j in range(len(starts))
    ]
    updates = [with_gaussians(reader.read(sizes, *states), sizes) for reader in readers]
    factors, increments = zip(*(_split(update, states) for update in updates), strict=True)
    scope = Scope(*updates, *starts, index)
    first = tuple(with_gaussians(scope.expression(as_meant(x))) for x in starts)
    system = System(ImmutableMatrix(factors), increments, first, index)
    current().iterates += (*readers[0].iterates, system)
    found = tuple(map(name_indices, system.unrolled()))
    return found[0] if is_single else found


def _split(update: Expr, states: list[Placeholder]) -> tuple[list[Expr], Expr]:
    factors = []
    for state in states:
        factor, update = split_previous(update, state)
        factors.append(factor)
    return factors, update

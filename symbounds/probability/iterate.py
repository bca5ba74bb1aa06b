"""Iterative algorithms, unrolled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympy import Expr, Symbol

from symbounds.algebra.sums.normal import name_indices
from symbounds.algebra.sums.recurrence import unroll
from symbounds.algebra.values import as_meant
from symbounds.errors import InputError
from symbounds.notation.read.scope import Scope
from symbounds.probability.gaussian.affine import split_previous
from symbounds.probability.gaussian.family import Placeholder
from symbounds.probability.gaussian.normals import with_gaussians
from symbounds.rules.adapter import Rule
from symbounds.rules.call import current


def iterate(rule: Callable[[Expr], Any], start: Any = 0, *, index: Symbol) -> Expr:
    """`W[index]` as an expression, where `W[t] = rule(W[t-1])` and `W[0] = start`.

    The rule is affine in its argument, and may mention the index, as a step size or in noise `Z[t]`.
    """
    if not callable(rule):
        raise InputError("iterate takes a rule such as `lambda previous: previous - eta * (previous - W)`.")
    if not isinstance(index, Symbol):
        raise InputError(f"index={index!r} must be a symbol. For a number of steps, use .subs() afterwards.")
    previous = Placeholder("previous", real=True)
    sizes, current().iterates = {index: None}, True
    update = with_gaussians(Rule("The rule", rule, current()).read(sizes, previous), sizes)
    factor, increment = split_previous(update, previous)
    first = with_gaussians(Scope(update, start, index).expression(as_meant(start)))
    return name_indices(unroll(factor, increment, first, index))

"""What Gaussian and discrete families share: a name, and indices with their ranges."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from sympy import Basic, Expr, Symbol

from symbounds.algebra.table import entry
from symbounds.algebra.values import as_meant, exact
from symbounds.errors import InputError, ModelError
from symbounds.notation.read.scope import Scope


def read_name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d_]\w{0,39}", name):
        raise InputError(f'A family needs a short name such as "S", not {name!r}.')
    return name


def read_ranges(name: str, over: Mapping[Symbol, Any], scope: Scope) -> dict[Symbol, Expr]:
    """Each index with its size, outermost first. A size may mention the indices before it.

    A sequence of sizes has one entry for each value of the index just before.
    """
    if not isinstance(over, Mapping) or not all(isinstance(index, Symbol) for index in over):
        raise ModelError(f"{name}: `over` maps index symbols to sizes, as in over={{k: K, i: n[k]}}.")
    ranges: dict[Symbol, Expr] = {}
    for index, given in over.items():
        what = f"the size of {name} along {index}"
        size = read_parameter(what, given, dict(list(ranges.items())[-1:]), scope)
        later = (set(over) - set(ranges)) & size.free_symbols
        if later:
            raise ModelError(f"{name}: the size along {index} mentions {later.pop()}, which must come first.")
        for value in map(exact, given) if is_sequence(given) else [size]:
            if value.is_integer is False or value.is_positive is False:
                raise ModelError(f"{name}: the size along {index} must be a positive integer, not {value}.")
        ranges[index] = size
    return ranges


def is_sequence(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | Expr | Mapping)


def read_parameter(what: str, given: Any, ranges: Mapping[Symbol, Expr], scope: Scope) -> Expr:
    """An expression, or a sequence with one entry for each value of the one index of that length."""
    if not is_sequence(given):
        return scope.expression(as_meant(given))
    values = [scope.expression(as_meant(item)) for item in given]
    fitting = [index for index, size in ranges.items() if size == len(values)]
    if len(fitting) != 1:
        raise ModelError(
            f"Cannot tell which index the {len(values)} entries of {what} belong to. "
            "Write it with an indexed base, such as sigma[k]**2, or a vector with a symbol, such as mu, "
            "and give the entries to .subs()."
        )
    return entry(what, values, fitting[0])


def stats_variables(expression: Basic) -> list[Any]:
    """The variables of `sympy.stats` in it, which is slow to import, and so not loaded here."""
    stats = sys.modules.get("sympy.stats.rv")
    return sorted(expression.atoms(stats.RandomSymbol), key=str) if stats else []

"""Python answers `t == 1` with False when `t` is a symbol. So a rule gets numbers for its indices,
and one that still compares a symbol is refused."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Number
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from sympy import Expr

from symbounds.algebra.substitute import Values, substitute
from symbounds.errors import ModelError
from symbounds.rules.values import Exact

# Code that uses one of these treats an index as a symbol, and would go wrong on a number.
_SYMBOLIC = {"subs", "xreplace", "replace", "diff", "coeff", "Sum", "Product", "summation", "iterate"}
_LIBRARIES = {"sympy", "symbounds", "mpmath", *sys.stdlib_module_names}


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(part) for part in code.co_consts if isinstance(part, CodeType)))


def with_numbers(rule: Any, point: Values) -> Any:
    """A copy of the rule, and of the helpers from its module, in which the point's indices are numbers."""
    entered: set[FunctionType] = set()

    def fixed(thing: Any) -> Any:
        if isinstance(thing, Expr) and not thing.free_symbols.isdisjoint(point):
            number = substitute(thing, point) if thing.free_symbols <= set(point) else thing
            return Exact(number.p, number.q) if number.is_Rational else thing
        if not isinstance(thing, FunctionType) or thing.__globals__ is not rule.__globals__:
            return thing
        if thing in entered or _names(thing.__code__) & _SYMBOLIC:
            return thing
        entered.add(thing)
        copy = _copy(thing, fixed)
        entered.remove(thing)
        return copy

    return fixed(rule) if point and isinstance(rule, FunctionType) else rule


def _copy(function: FunctionType, fixed: Callable[[Any], Any]) -> FunctionType:
    def cell(old: CellType) -> CellType:
        try:
            new = fixed(old.cell_contents)
        except ValueError:  # The variable has no value yet.
            return old
        return old if new is old.cell_contents else CellType(new)

    scope, cells = function.__globals__, function.__closure__ or ()
    used = {name: fixed(scope[name]) for name in _names(function.__code__) if name in scope}
    if any(value is not scope[name] for name, value in used.items()):
        scope = {**scope, **used}
    defaults = tuple(map(fixed, function.__defaults__ or ()))
    copy = FunctionType(function.__code__, scope, function.__name__, defaults, tuple(map(cell, cells)))
    copy.__kwdefaults__ = function.__kwdefaults__
    unchanged = scope is function.__globals__ and all(
        old is new
        for old, new in zip(
            (*cells, *(function.__defaults__ or ())), (*(copy.__closure__ or ()), *defaults), strict=True
        )
    )
    return function if unchanged else copy


@contextmanager
def no_symbol_compared(name: str) -> Iterator[None]:
    """Refuse user code that, inside the block, tests a symbolic formula against a number with `==`."""
    compared: list[tuple[Expr, Any]] = []

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or frame.f_code.co_name not in ("__eq__", "__ne__") or frame.f_back is None:
            return
        if str(frame.f_back.f_globals.get("__name__")).partition(".")[0] not in _LIBRARIES:
            sides = [frame.f_locals.get(side) for side in frame.f_code.co_varnames[:2]]
            if len(sides) == 2 and isinstance(sides[0], Expr) and isinstance(sides[1], Number):
                compared.append((sides[0], sides[1]))

    # A profiler that is already running could not be put back.
    free = sys.getprofile() is None
    if free:
        sys.setprofile(watch)
    try:
        yield
    finally:
        if free:
            sys.setprofile(None)
    for formula, number in compared:
        if formula.free_symbols and (formula - number).is_zero is None:
            raise ModelError(
                f"{name} tests {formula} == {number}, which Python takes to be false for every value. "
                f"Use a number for it, or return Piecewise((..., Eq({formula}, {number})), (..., True))."
            )

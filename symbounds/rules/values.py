"""Numbers, and the values of finite variables, as a user's Python code meets them.

A value is a number, a string, or a tuple of values. SymPy's own numbers will not do: `Rational(1, 2) == 0.5`
is false, and their comparisons cannot be added up.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy
from sympy import Eq, Expr, Ge, Gt, Le, Lt, Ne, Rational, S, Symbol, Tuple
from sympy.logic.boolalg import BooleanAtom

from symbounds.algebra.values import intended
from symbounds.rules.call import ASKS_TYPE, CURRENT, current
from symbounds.rules.floats import Watched, watched

Value = Any

ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
BITWISE = ("and", "or", "xor", "lshift", "rshift")
# NumPy applies these to an object of ours by calling its method of that name.
FUNCTIONS = ("exp", "log", "sqrt", "sin", "cos", "tanh")
COMPARISONS = {"eq": Eq, "ne": Ne, "lt": Lt, "le": Le, "gt": Gt, "ge": Ge}


class StandIn:
    """What a rule holds in place of one of Python's numbers, and whose type it may ask for."""

    __slots__ = ()

    def python_types(self) -> tuple[type, ...]:
        """What it could be in a plain run of the rule; nothing if it would be no number of Python's."""
        return int, float

    def python_type(self) -> type:
        kind, *others = self.python_types() or (type(self),)
        return current().refuse(ASKS_TYPE) if others else kind

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`match` and `singledispatch` go by this. Only a rule's own code has globals that are no `dict`."""
        names = sys._getframe(1).f_globals
        is_the_rule = type(names) is not dict or names.get("__name__") == "functools"
        return self.python_type() if is_the_rule and CURRENT.get(None) else type(self)


class Exact(StandIn, Fraction):
    """A fraction that stays exact beside decimals, and is an `int` for `&`, `^` and indexing when whole."""

    __slots__ = ("_digest",)
    _digest: int

    def __hash__(self) -> int:  # type: ignore[override]
        # Values are dictionary keys throughout, and a fraction's hash costs a modular inverse.
        try:
            return self._digest
        except AttributeError:
            self._digest = super().__hash__()
            return self._digest

    def __index__(self) -> int:
        if self.denominator != 1:
            raise TypeError(f"{self} is not an integer")
        return self.numerator

    def __float__(self) -> float:
        current().floated = True
        return self.numerator / self.denominator

    def __repr__(self) -> str:
        return str(self)

    def __format__(self, style: str) -> str:
        return format(int(self) if self.denominator == 1 else float(self), style) if style else str(self)

    def __neg__(self) -> Exact:
        return Exact(-self.numerator, self.denominator)

    def __abs__(self) -> Exact:
        return Exact(abs(self.numerator), self.denominator)

    def __invert__(self) -> Exact:
        return Exact(~operator.index(self))


class Formula:
    """An irrational or symbolic value. A comparison that depends on a parameter has no truth value."""

    __slots__ = ("expression",)

    def __init__(self, expression: Expr) -> None:
        self.expression = expression

    def _sympy_(self) -> Expr:
        return self.expression

    def __hash__(self) -> int:
        return hash(self.expression)

    def __repr__(self) -> str:
        return str(self.expression)

    def __bool__(self) -> bool:
        return bool(Ne(self.expression, 0))

    def __float__(self) -> float:
        current().floated = True
        return float(self.expression)

    def __int__(self) -> int:
        return int(self.expression)

    def __round__(self, digits: int | None = None) -> Any:
        return round(float(self), digits)

    def __neg__(self) -> Formula:
        return Formula(-self.expression)

    def __abs__(self) -> Formula:
        return Formula(abs(self.expression))


class Rounded(float):
    """A float that a rule returned, and that stands for no fraction."""


class Blurred(Rounded):
    """One that rounding may have made equal to another."""


class Chances(list[tuple[Any, Any]]):
    """A dict that a rule returned, as pairs: keys that the rule held apart may prove equal."""


def leaves(value: Value) -> list[Value]:
    """The numbers and strings in a value, in order."""
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, tuple) else [value]


def to_sympy(value: Any) -> Any:
    """A value or a probability as a SymPy object."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, Formula):
        return value.expression
    if isinstance(value, tuple):
        return Tuple(*map(to_sympy, value))
    if isinstance(value, str):
        return Symbol(value)
    if isinstance(value, float):
        return S(value) if (fraction := fraction_of(value)) is None else to_sympy(fraction)
    return Rational(int(value.numerator), int(value.denominator))


def fraction_of(x: float) -> Fraction | None:
    """The fraction that a float stands for, if at most a few roundings lie between them.

    Once a call has met a float such as `exp(-30)`, a small gap may be real, so none is closed.
    """
    call, fraction = current(), intended(x)
    slack = 0.0 if call.inexact else 4 * math.ulp(max(1.0, abs(x)))
    if fraction is not None and abs(float(fraction) - x) <= slack:
        return fraction
    call.inexact = True
    return None


def _operand(other: Any) -> Any:
    fraction = fraction_of(other) if isinstance(other, float) else None
    return other if fraction is None else fraction


def _exact_arithmetic(name: str) -> Callable[..., Any]:
    inherited = getattr(Fraction, name)

    def method(self: Exact, other: Any) -> Any:
        if isinstance(other, Formula):
            return NotImplemented
        if not (isinstance(other, Watched) and current().lossy):  # That one must not pass for exact.
            other = _operand(other)
        if name.endswith("pow__") and isinstance(other, int | Fraction):
            base, power = (self, other) if name == "__pow__" else (other, self)
            if power.denominator != 1:
                return as_value(to_sympy(base) ** to_sympy(power))
            return Exact(Fraction(base) ** int(power))
        result = inherited(self, other)
        if isinstance(result, int | Fraction):
            return Exact(result)
        return watched(result, name.strip("_").removeprefix("r"), self, other)

    return method


def _exact_comparison(name: str) -> Callable[..., Any]:
    inherited = getattr(Fraction, name)
    return lambda self, other: inherited(self, _operand(other))


def _exact_bitwise(name: str) -> Callable[..., Any]:
    inherited = getattr(int, name)
    return lambda self, other: Exact(inherited(operator.index(self), operator.index(other)))


def as_value(expression: Expr) -> Exact | Formula:
    return Exact(expression.p, expression.q) if expression.is_Rational else Formula(expression)


def _formula_method(operation: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def method(self: Formula, other: Any) -> Any:
        if not isinstance(other, int | float | Fraction | Expr | Formula):
            return NotImplemented
        operands = (self.expression, to_sympy(other))
        result = operation(*(reversed(operands) if reflected else operands))
        if isinstance(result, BooleanAtom):
            return bool(result)
        return as_value(result) if isinstance(result, Expr) else result

    return method


def _function(name: str) -> Callable[..., Any]:
    return lambda self: as_value(getattr(sympy, name)(to_sympy(self)))


for _name in FUNCTIONS:
    setattr(Exact, _name, _function(_name))
    setattr(Formula, _name, _function(_name))
for _name in ARITHMETIC:
    for _side in ("", "r"):
        _method = f"__{_side}{_name}__"
        setattr(Exact, _method, _exact_arithmetic(_method))
        setattr(Formula, _method, _formula_method(getattr(operator, _name), reflected=bool(_side)))
for _name in BITWISE:
    for _method in (f"__{_name}__", f"__r{_name}__"):
        setattr(Exact, _method, _exact_bitwise(_method))
for _name, _relation in COMPARISONS.items():
    setattr(Formula, f"__{_name}__", _formula_method(_relation))
    if _name != "ne":
        setattr(Exact, f"__{_name}__", _exact_comparison(f"__{_name}__"))

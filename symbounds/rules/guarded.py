"""SymPy's objects as a rule holds them.

Python takes `t == 1` for false and `k % 2` for true when those are symbols, and says nothing. So a rule never
holds a bare symbol. An index is a number that remembers its formula, and any other formula answers Python
only if its value is known. What goes to SymPy is unwrapped, and what comes back is wrapped again.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from types import FunctionType
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr, Indexed, IndexedBase, Ne, Piecewise, Rational, S, Set, Symbol
from sympy.logic.boolalg import Boolean, BooleanAtom

from symbounds.algebra.values import variables
from symbounds.errors import SymboundsError
from symbounds.rules.call import NEEDS_COUNT, NeedsNumber, branches, branches_on_data, current
from symbounds.rules.unrolled import Combination
from symbounds.rules.values import (
    ARITHMETIC,
    BITWISE,
    COMPARISONS,
    FUNCTIONS,
    Exact,
    Formula,
    StandIn,
    as_value,
    leaves,
    to_sympy,
)

# After this many operations a number forgets its formula, which would only swell.
_LONGEST_FORMULA = 40
# From this many terms on, a sum is added to and scaled without SymPy.
_LONG_SUM = 12
# SymPy answers these with False or None when it cannot tell.
_QUESTIONS = ("ask", "equals", "eq")


class Known(Exact):
    """A formula with a rational value. Python sees the value, and SymPy the formula, built when asked for."""

    __slots__ = ("formula", "indices", "length")
    formula: Callable[[], Expr]
    indices: frozenset[Basic]
    length: int

    @staticmethod
    def of(value: Any, formula: Callable[[], Expr], indices: frozenset[Basic], length: int = 0) -> Known:
        known = Known(value.numerator, value.denominator)
        known.formula, known.indices, known.length = formula, indices, length
        return known

    def python_types(self) -> tuple[type, ...]:
        return _types_of(self.formula()) if self.indices else ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Exact, (self.numerator, self.denominator)

    def __copy__(self) -> Known:
        return self

    def __deepcopy__(self, memo: Any) -> Known:
        return self

    def __neg__(self) -> Any:
        return -1 * self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return inward(getattr(outward(self, numbers=name.startswith("is_")), name))


class Guarded(StandIn, Formula):
    """Any other expression or condition."""

    __slots__ = ()

    def value(self) -> Any:
        """What Python asks for when it branches on this, counts with it or rounds it."""
        call = current()
        value = call.value(self.expression)
        if value is None or not (value.is_number or isinstance(value, BooleanAtom)):
            if call.path and not isinstance(self.expression, Expr):
                return call.path.decide(self.expression)
            if self._is_counted():
                call.refuse(NEEDS_COUNT, NeedsNumber)
            if self._is_random():
                call.refuse(branches_on_data(self.expression))
            call.refuse(branches(self.expression), NeedsNumber)
        call.read |= variables(self.expression)
        if isinstance(value, BooleanAtom):
            return bool(value)
        return as_value(value)

    def _is_counted(self) -> bool:
        path = current().path
        return path is not None and not path.counts.isdisjoint(variables(self.expression))

    def _is_random(self) -> bool:
        if self._is_counted():
            return False
        return any(x.is_Dummy or not isinstance(x, Symbol | Indexed) for x in self.expression.free_symbols)

    def python_types(self) -> tuple[type, ...]:
        if self._is_counted():
            return (int, float) if isinstance(self.expression, Expr) else (bool,)
        call, names = current(), variables(self.expression)
        is_of_indices = names and names <= call.symbolic | call.point.keys() and not self._is_random()
        return _types_of(self.expression) if is_of_indices else ()

    def __bool__(self) -> bool:
        if not isinstance(self.expression, Expr):
            return bool(self.value())
        return isinstance(self.expression, IndexedBase) or bool(inward(Ne(self.expression, 0)))

    def __hash__(self) -> int:
        call = current()
        if call.value(self.expression) is not None:
            return hash(self.value())
        call.keys.add(self.expression)
        return hash(self.expression)

    def __index__(self) -> int:
        return operator.index(self.value())

    def __float__(self) -> float:
        return float(self.value())

    def __int__(self) -> int:
        return int(self.value())

    def __repr__(self) -> str:
        return format(self)

    def __format__(self, style: str) -> str:
        call = current()
        if style or call.value(self.expression) is not None:
            return format(self.value(), style)
        if not self._is_random():
            call.spelled.add(self.expression)
        return str(self.expression)

    def __invert__(self) -> Any:
        return _logical(operator.invert)(self)

    def __getitem__(self, key: Any) -> Any:
        return through(operator.getitem, self, key)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self.expression, name)
        if found is None and name.startswith("is_"):  # SymPy cannot tell, and Python would read "no".
            return getattr(to_sympy(self.value()), name)
        return inward(found)


class _LongSum(Guarded):
    """A sum of many terms, which becomes an expression only when something looks at it."""

    __slots__ = ("combination",)

    def __init__(self, combination: Combination) -> None:
        self.combination = combination

    @property
    def expression(self) -> Expr:
        return self.combination.expression


def _types_of(formula: Basic) -> tuple[type, ...]:
    """Those of a formula in the indices, which are whole whatever their flags."""
    if not isinstance(formula, Expr):
        return (bool,)
    whole = formula.xreplace({x: Dummy(integer=True, positive=True) for x in formula.atoms(Symbol)})
    return (int,) if whole.is_integer else (int, float)


class Wrapped:
    """Anything else of SymPy's or ours: a function, a class, a matrix, a rule's symbolic argument."""

    __slots__ = ("thing",)

    def __init__(self, thing: Any) -> None:
        self.thing = thing

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return through(self.thing, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        return inward(getattr(self.thing, name))

    def __iter__(self) -> Iterator[Any]:
        return map(inward, self.thing)

    def __reversed__(self) -> Iterator[Any]:
        return reversed(list(self))

    def __len__(self) -> int:
        return len(self.thing)

    def __bool__(self) -> bool:
        return bool(self.thing)

    def __contains__(self, item: Any) -> bool:
        if isinstance(self.thing, Set):
            return bool(through(self.thing.contains, item))
        return any(item == member for member in self)

    def __eq__(self, other: Any) -> Any:
        return through(operator.eq, self, other)

    def __hash__(self) -> int:
        return hash(self.thing)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(outward(instance), self.thing)

    def __repr__(self) -> str:
        return repr(self.thing)


def is_symbolic(thing: Any) -> bool:
    """Whether it is SymPy's or ours, and may therefore hand out a symbol."""
    owner = thing if isinstance(thing, type | FunctionType) else getattr(thing, "__self__", thing)
    kind = owner if isinstance(owner, type | FunctionType) else type(owner)
    if isinstance(kind, type) and issubclass(kind, BaseException | Exact):
        return False
    is_basic = isinstance(kind, type) and issubclass(kind, Basic)
    return is_basic or str(kind.__module__).partition(".")[0] in ("sympy", "symbounds")


def inward(thing: Any) -> Any:
    """What SymPy or our own code made, as the rule is to hold it."""
    if isinstance(thing, Exact | Guarded | Wrapped | int | float | str):
        return thing
    if isinstance(thing, BooleanAtom):
        return bool(thing)
    if isinstance(thing, Expr | Boolean) and not thing.is_Matrix:
        call = current()
        value = call.value(thing, parameters=False) if variables(thing) <= call.point.keys() else None
        return _held(thing, value if value is not None and value.is_Rational else None)
    if type(thing) in (tuple, list, set, frozenset):
        return type(thing)(map(inward, thing))
    if type(thing) is dict:
        return {key_of(key): inward(value) for key, value in thing.items()}
    return Wrapped(thing) if not isinstance(thing, Formula) and is_symbolic(thing) else thing


@lru_cache(maxsize=4096, typed=True)
def _held(expression: Basic, value: Expr | None) -> Known | Guarded:
    """One object for each, so that `x is oo` holds as it does outside."""
    if value is None:
        return Guarded(expression)
    return Known.of(value, lambda: expression, frozenset(variables(expression)))


def key_of(key: Any) -> Any:
    """A dict's key. A symbol stays bare there: as numbers, two indices could become one key."""
    return key if isinstance(key, Basic) and variables(key) else inward(key)


def outward(thing: Any, numbers: bool = False) -> Any:
    """What the rule holds, as SymPy is to get it: with the indices as symbols, or else as `numbers`."""
    if isinstance(thing, Known):
        if not numbers:
            return thing.formula()
        current().read |= thing.indices
        return to_sympy(thing)
    if isinstance(thing, Formula):
        value = current().value(thing.expression) if numbers else None
        return thing.expression if value is None else value
    if isinstance(thing, Wrapped):
        return thing.thing
    if isinstance(thing, dict):
        keys = [outward(key, numbers) for key in thing]
        current().keys.difference_update(leaves(tuple(keys)))
        return {key: outward(value, numbers) for key, value in zip(keys, thing.values(), strict=True)}
    if isinstance(thing, tuple | list | set | frozenset | Iterator):
        kind = next((kind for kind in (tuple, set, frozenset) if isinstance(thing, kind)), list)
        return kind(outward(item, numbers) for item in thing)
    if type(thing).__name__ == "ndarray" and thing.dtype == object:
        return outward(thing.tolist(), numbers)
    if isinstance(thing, FunctionType) or callable(thing) and not isinstance(thing, type | Basic):
        return lambda *arguments, **options: outward(thing(*inward(arguments), **inward(options)))
    return thing


def through(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a function of SymPy's or ours for the rule."""
    call, asks = current(), getattr(function, "__name__", None) in _QUESTIONS
    plain, named = outward(arguments, asks), outward(options, asks)
    summed = (x[0] for x in plain if isinstance(x, tuple) and len(x) == 3 and isinstance(x[0], Basic))
    for index in call.read.intersection(summed):
        call.refuse(f"uses the value of {index} and also sums over it: give the sum another index")
    for keyed in (x for x in (*arguments, *options.values()) if isinstance(x, dict)):
        if len(call.point) > 1 and any(isinstance(key, Known) and key.indices for key in keyed):
            call.refuse(
                "branches on an index and also uses it as a dict's key: use pairs in place of the dict"
            )
    try:
        result = function(*plain, **named)
    except SymboundsError:
        raise
    except (TypeError, ValueError, IndexError):  # As `Rational(1, t)` does, it may take only numbers.
        numbers = outward(arguments, numbers=True)
        if numbers == plain:
            raise
        result = function(*numbers, **named)
    if asks and not result:
        parts = (getattr(function, "__self__", None), *plain)
        if unknown := [x for x in parts if getattr(x, "free_symbols", None) and not isinstance(x, type)]:
            call.refuse(branches(unknown[0]), NeedsNumber)
    return inward(result)


def _number(thing: Any) -> Any:
    """An operand of arithmetic, in which a condition counts 1 or 0."""
    plain = to_sympy(thing) if isinstance(thing, Real) and not isinstance(thing, Known) else outward(thing)
    is_condition = isinstance(plain, Boolean) and not isinstance(plain, Expr)
    return Piecewise((1, plain), (0, True)) if is_condition else plain


def _symbolic(operation: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        if not all(isinstance(x, Real | Formula | Basic | Wrapped) for x in operands):
            return NotImplemented
        operands = operands[::-1] if reflected else operands
        _note_divisor(operation, operands)
        found = _combined(operation, operands) if any(map(_is_long, operands)) else None
        if found is None:
            return _decided(inward(operation(*map(_number, operands))))
        return _LongSum(found) if len(found.scales) >= _LONG_SUM else inward(found.expression)

    return method


def _note_divisor(operation: Callable[..., Any], operands: tuple[Any, ...]) -> None:
    if (path := current().path) is None or len(operands) != 2:
        return
    left, right = map(_number, operands)
    if operation is operator.pow and getattr(right, "is_negative", False):
        path.divisors.add(left)
    elif operation in (operator.truediv, operator.floordiv, operator.mod):
        path.divisors.add(right)


def _decided(result: Any) -> Any:
    """A comparison of counts is a `bool` at once, as it is on concrete data."""
    path = current().path
    if path and isinstance(result, Guarded) and not isinstance(result.expression, Expr):
        return result.value() if variables(result.expression) <= path.counts else result
    return result


def _is_long(thing: Any) -> bool:
    if isinstance(thing, _LongSum):
        return True
    return isinstance(thing, Guarded) and thing.expression.is_Add and len(thing.expression.args) >= _LONG_SUM


def _combined(operation: Callable[..., Any], operands: tuple[Any, ...]) -> Combination | None:
    """The result, if the operation only adds or scales by a fraction."""
    parts = [x.combination if isinstance(x, _LongSum) else _number(x) for x in operands]
    if not all(isinstance(x, Combination) or (isinstance(x, Expr) and not x.is_Matrix) for x in parts):
        return None
    sums = [x if isinstance(x, Combination) else Combination.of(x) for x in parts]
    match operation, parts:
        case operator.add, _:
            return sums[0].plus(sums[1])
        case operator.sub, _:
            return sums[0].plus(sums[1].times(S.NegativeOne))
        case operator.neg, _:
            return sums[0].times(S.NegativeOne)
        case operator.mul, [Rational() as number, _]:
            return sums[1].times(number)
        case operator.mul | operator.truediv, [_, Rational() as number] if number:
            return sums[0].times(operation(S.One, number))
    return None


def _logical(operation: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    """`&`, `|`, `^` and `~` join conditions. On anything else they work on bits, and need the value."""

    def method(*operands: Any) -> Any:
        operands = operands[::-1] if reflected else operands
        plain = outward(operands)
        if all(isinstance(x, bool | Boolean) and not isinstance(x, Expr) for x in plain):
            return inward(operation(*map(sympy.sympify, plain)))
        return operation(*(x.value() if isinstance(x, Guarded) else x for x in operands))

    return method


def _remembering(name: str, reflected: bool) -> Callable[..., Any]:
    on_numbers = getattr(Exact, f"__{'r' * reflected}{name}__")
    on_formulas = _symbolic(getattr(operator, name), reflected)

    def method(self: Known, other: Any) -> Any:
        value = on_numbers(self, other) if isinstance(other, int | float | Fraction) else NotImplemented
        if isinstance(value, float):
            current().read |= self.indices
            return value
        if not isinstance(value, Exact):
            return on_formulas(self, other)
        indices, length = self.indices, self.length + 1
        if isinstance(other, Known):
            indices, length = indices | other.indices, length + other.length
        if length > _LONGEST_FORMULA:
            current().read |= indices
            return value
        pair = (other, self) if reflected else (self, other)
        return Known.of(value, lambda: getattr(operator, name)(*map(_number, pair)), indices, length)

    return method


def _noted(inherited: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Known, *others: Any) -> Any:
        current().read |= self.indices
        return inherited(self, *others)

    return method


def _forwarded(name: str) -> Callable[..., Any]:
    def method(self: Wrapped, *others: Any) -> Any:
        own = getattr(self.thing, name, None)
        if own is None and name.strip("_").removeprefix("r") not in (*ARITHMETIC, "matmul"):
            raise TypeError(f"{self.thing!r} does not support {name}")
        return NotImplemented if own is None else through(own, *others)

    return method


for _name in ARITHMETIC:
    for _side in ("", "r"):
        _method = f"__{_side}{_name}__"
        setattr(Known, _method, _remembering(_name, reflected=bool(_side)))
        setattr(Guarded, _method, _symbolic(getattr(operator, _name), reflected=bool(_side)))
        setattr(Wrapped, _method, _forwarded(_method))
for _name in BITWISE:
    for _side in ("", "r"):
        setattr(Guarded, f"__{_side}{_name}__", _logical(getattr(operator, f"__{_name}__"), bool(_side)))
for _name in FUNCTIONS:
    setattr(Known, _name, _symbolic(getattr(sympy, _name)))
    setattr(Guarded, _name, _symbolic(getattr(sympy, _name)))
_UNARY = {"neg": operator.neg, "pos": operator.pos, "abs": abs, "floor": sympy.floor, "ceil": sympy.ceiling}
for _name, _operation in (COMPARISONS | _UNARY).items():
    setattr(Guarded, f"__{_name}__", _symbolic(_operation))
for _name in ("eq", "lt", "le", "gt", "ge", "bool", "hash", "index", "int", "float", "str", "format"):
    setattr(Known, f"__{_name}__", _noted(getattr(Exact, f"__{_name}__")))
for _name in ("getitem", "setitem", "matmul", "rmatmul", "neg", "float", "enter", "exit"):
    setattr(Wrapped, f"__{_name}__", _forwarded(f"__{_name}__"))

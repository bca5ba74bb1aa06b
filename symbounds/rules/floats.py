"""Floats inside a rule, and the signs that rounding may have made two outputs one, or one output two."""

from __future__ import annotations

import math
from collections.abc import Callable
from types import CodeType
from typing import Any

from symbounds.rules.call import current

# Of two numbers this far apart, the smaller barely survives their addition.
_APART = 1e13


class Watched(float):
    """A float worked out from a rule's numbers. The call takes note if its arithmetic loses an operand."""

    __slots__ = ()

    def __neg__(self) -> Watched:
        return Watched(-float(self))

    def __pos__(self) -> Watched:
        return self

    def __abs__(self) -> Watched:
        return Watched(abs(float(self)))


def watched(result: Any, operation: str, *operands: Any) -> Any:
    """The result of an operation such as "add", which is watched from here on if it is a float."""
    if not isinstance(result, float):
        return result
    call = current()
    call.floated = True
    if operation in ("add", "sub"):
        small, large = sorted(abs(float(x)) for x in operands)
        call.lossy |= 0 < small * _APART < large
    else:
        underflows = result == 0 and operation in ("mul", "truediv", "pow", "exp") and all(operands)
        call.lossy |= underflows or is_coarse(result)
    return Watched(result) if type(result) is float else result


def is_coarse(thing: Any) -> bool:
    """Whether a number, an array or a function's constants are too large or small to add, or too short."""
    if isinstance(thing, int | float):
        return bool(0 < abs(thing) <= 1 / _APART or _APART <= abs(thing) < math.inf)
    if isinstance(thing, CodeType | tuple):
        return any(map(is_coarse, thing if isinstance(thing, tuple) else thing.co_consts))
    if isinstance(thing, str):
        return thing in ("float32", "float16")
    if isinstance(thing, type):
        return is_coarse(thing.__name__)
    if type(thing).__module__ != "numpy" or getattr(getattr(thing, "dtype", None), "kind", "") != "f":
        return False
    sizes = abs(thing[(thing != 0) & (abs(thing) < math.inf)])
    return thing.itemsize < 8 or bool(sizes.size and (is_coarse(sizes.min()) or is_coarse(sizes.max())))


def _watching(operation: str, side: str) -> Callable[..., Any]:
    inherited = getattr(float, f"__{side}{operation}__")
    return lambda self, other: watched(inherited(self, other), operation, self, other)


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    for _side in ("", "r"):
        setattr(Watched, f"__{_side}{_name}__", _watching(_name, _side))

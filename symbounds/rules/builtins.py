"""Python's built-in names, where they must see through the objects that stand for a rule's numbers."""

from __future__ import annotations

import sys
from types import UnionType
from typing import Any

from symbounds.rules.call import current
from symbounds.rules.floats import Watched, is_coarse
from symbounds.rules.guarded import Wrapped, outward
from symbounds.rules.values import Formula, StandIn


class _AsFloat(type):
    """Makes a class pass for `float`, with NumPy too."""

    def __call__(cls, value: Any = 0.0) -> Watched:
        current().lossy |= is_coarse(type(value))
        return Watched(value)

    def __instancecheck__(cls, instance: Any) -> bool:
        return _isinstance(instance, float)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, float)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is float

    def __hash__(cls) -> int:
        return hash(float)

    @property
    def dtype(cls) -> Any:
        return sys.modules["numpy"].dtype(float)


Float = _AsFloat("float", (float,), {})


class _Type(Wrapped):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if len(arguments) > 1:
            return type(*arguments, **options)
        kind = arguments[0].python_type() if isinstance(arguments[0], StandIn) else type(arguments[0])
        return Float if kind in (float, Watched) else kind

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (type,)


def _isinstance(thing: Any, classes: Any) -> bool:
    classes = _plain_classes(classes)
    if isinstance(thing, classes):
        return True
    kinds = thing.python_types() if isinstance(thing, StandIn) else ()
    answers = {isinstance(kind(), classes) for kind in kinds}
    return isinstance(thing.python_type()(), classes) if len(answers) > 1 else any(answers)


def _plain_classes(classes: Any) -> Any:
    if isinstance(classes, tuple | UnionType):
        return tuple(map(_plain_classes, classes if isinstance(classes, tuple) else classes.__args__))
    return float if classes is Float else classes


def _print(*things: Any, **options: Any) -> None:
    """What is printed decides nothing, so a symbol may show its name."""
    print(*(outward(x, numbers=True) if isinstance(x, Formula) else x for x in things), **options)


BUILTINS = {"float": Float, "type": _Type(type), "isinstance": _isinstance, "print": _print}

"""Pickling that keeps an expression as it was typed. SymPy's own rebuilds it, which turns `x/x` into 1."""

from __future__ import annotations

import io
from functools import partial
from typing import Any

import cloudpickle
from sympy import Basic, Indexed, IndexedBase
from sympy.core.function import UndefinedFunction

_NOT_STATE = {"_mhash", "_args", "_assumptions", "__weakref__", "__dict__"}


def _restore(kind: type[Basic], args: tuple[Any, ...], state: dict[str, Any]) -> Basic:
    made = Basic.__new__(kind, *args)
    for name, value in state.items():
        setattr(made, name, value)
    return made


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, UndefinedFunction):
            return NotImplemented
        if isinstance(obj, IndexedBase):  # SymPy's own pickle keeps only the flags of its label.
            return partial(IndexedBase, **obj.assumptions0), obj.args
        if not isinstance(obj, Basic) or not obj._args or isinstance(obj, Indexed):
            return super().reducer_override(obj)
        slots = {name for kind in type(obj).__mro__ for name in getattr(kind, "__slots__", ())} - _NOT_STATE
        state = {name: getattr(obj, name) for name in slots if hasattr(obj, name)} | getattr(
            obj, "__dict__", {}
        )
        return _restore, (type(obj), obj._args, state)


def dumps(obj: Any) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream).dump(obj)
    return stream.getvalue()

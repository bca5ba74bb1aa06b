"""A rule's twin: the same code, in which everything that it can reach is guarded, watched or barred.

The user's own objects are never changed. Global names and modules are followed only as the rule uses them.
"""

from __future__ import annotations

import builtins
import copy
import io
import operator
import sys
import sysconfig
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property, partial, singledispatch
from numbers import Number
from random import Random
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any, NoReturn

from sympy import Basic

from symbounds.rules.builtins import BUILTINS, Float
from symbounds.rules.call import DRAWS, REMEMBERS, current
from symbounds.rules.floats import Watched, is_coarse, watched
from symbounds.rules.guarded import Wrapped, inward, is_symbolic, key_of, outward
from symbounds.rules.values import fraction_of

INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})
_RANDOM = ("random.", "_random.", "secrets.", "numpy.random.")
_RECORDS = ("types", "collections", "argparse")  # Their classes only hold what the user put in.
_CACHED = type(cache(len))


class Twin:
    """`logs` holds the ids of the user's containers that the rule may write to, but not read.

    `is_coarse` says that the rule can reach a number or a type that floats may lose digits to.
    """

    def __init__(self, rule: Callable[..., Any], logs: set[int]) -> None:
        self._logs, self._home = logs, _package(_namespace(rule))
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._watched: list[tuple[Any, Callable[[], list[Any]], list[Any]]] = []
        self._scopes: dict[int, Names] = {}
        self.size, self.is_coarse = 0, False
        self.keys: set[Basic] = set()
        self.rule = self.of(rule)

    def changed(self) -> list[Any]:
        """The user's objects whose twins the rule has altered."""
        return [
            original
            for original, contents, before in self._watched
            if len(now := contents()) != len(before) or not all(map(operator.is_, now, before))
        ]

    def watch(self, original: Any, contents: Callable[[], list[Any]]) -> None:
        self._watched.append((original, contents, contents()))
        self.size += len(self._watched[-1][2])

    def of(self, thing: Any) -> Any:
        self.is_coarse |= is_coarse(thing)
        if thing is float:
            return Float
        if thing is None or isinstance(thing, str | bytes | range | Enum | bool | int | float):
            return thing
        if id(thing) not in self._copies:
            self._keep(thing, self._made(thing))
        return self._copies[id(thing)][1]

    def _keep(self, original: Any, twin: Any) -> Any:
        """A twin is kept before its parts are made, as they may lead back to it."""
        self._copies[id(original)] = original, twin
        return twin

    def is_theirs(self, namespace: Mapping[str, Any]) -> bool:
        """Whether a module is the user's: not installed, or else the package that the rule is from."""
        package, file = _package(namespace), namespace.get("__file__")
        if package in ("sympy", "symbounds") or not file and package in sys.builtin_module_names:
            return False
        if package == self._home and package not in (*sys.stdlib_module_names, "numpy", "scipy"):
            return True
        return not str(file).startswith(INSTALLED)

    def _made(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType):
            return _Module(thing, self)
        if id(thing) in self._logs:
            return _Log(thing)
        if isinstance(thing, FunctionType) and self.is_theirs(thing.__globals__):
            return self._function(thing, self._names(thing.__globals__))
        if isinstance(thing, Basic) or is_symbolic(thing) or _is_random(thing):
            return self.of_library(thing)
        match thing:
            case FunctionType() if hasattr(thing, "registry") and hasattr(thing, "dispatch"):
                return self._dispatcher(thing)
            case FunctionType():  # A library's decorator may hold the user's function.
                holds = any(self._is_own(x) for cell in thing.__closure__ or () for x in _inside(cell))
                return self._function(thing, thing.__globals__) if holds else thing
            case type():
                return self._class(thing) if self._is_own(thing) else thing
            case MethodType():
                return MethodType(self.of(thing.__func__), self.of(thing.__self__))
            case BuiltinMethodType() | MethodWrapperType() if not isinstance(
                thing.__self__, ModuleType | None
            ):
                return getattr(self.of(thing.__self__), thing.__name__)
            case partial():
                keywords = {name: self.of(value) for name, value in thing.keywords.items()}
                return partial(self.of(thing.func), *map(self.of, thing.args), **keywords)
            case staticmethod() | classmethod():
                return type(thing)(self.of(thing.__func__))
            case property():
                return property(self.of(thing.fget), self.of(thing.fset))
            case cached_property():
                return property(self.of(thing.func))
            case _ if isinstance(thing, _CACHED):
                return _remembered(self.of(thing.__wrapped__))
            case Iterator() if not isinstance(thing, io.IOBase) and not self._is_own(type(thing)):
                return _Barred(REMEMBERS)
        return self._data(thing)

    def of_library(self, thing: Any) -> Any:
        """A library's own object, whose state is not the rule's."""
        if isinstance(thing, ModuleType):
            return self.of(thing)
        self.is_coarse |= is_coarse(thing)
        if type(thing) is float:
            return Watched(thing)
        if thing is Random:
            return _hashing
        if _is_random(thing):
            return _Barred(DRAWS)
        if getattr(thing, "__module__", None) == "math" or type(thing).__name__ == "ufunc":
            return _Rounding(thing)
        return inward(thing) if is_symbolic(thing) else thing

    def _is_own(self, thing: Any) -> bool:
        if isinstance(thing, FunctionType):
            return self.is_theirs(thing.__globals__)
        if isinstance(thing, type):
            methods = (x for x in vars(thing).values() if isinstance(x, FunctionType))
            return self.is_theirs(_namespace(thing)) or any(map(self._is_own, methods))
        return isinstance(thing, Basic | partial | MethodType)

    def _names(self, scope: dict[str, Any]) -> Names:
        if id(scope) not in self._scopes:
            self._scopes[id(scope)] = Names(scope, self)
        return self._scopes[id(scope)]

    def _function(self, function: FunctionType, names: dict[str, Any]) -> FunctionType:
        self.is_coarse |= is_coarse(function.__code__)
        cells = function.__closure__ or ()
        # The cells are filled only once the function exists, as one of them may hold it.
        new = [cell for cell in cells if id(cell) not in self._copies]
        for cell in new:
            self._keep(cell, CellType())
        closure = tuple(map(self.of, cells))
        twin = self._keep(function, FunctionType(function.__code__, names, function.__name__, None, closure))
        for cell in new:
            self._cell(cell)
        twin.__defaults__, twin.__kwdefaults__ = (
            self.of(function.__defaults__),
            self.of(function.__kwdefaults__),
        )
        self._attributes(function, twin)
        return twin

    def _dispatcher(self, function: Any) -> Any:
        """A `singledispatch` function, with the twins of what was registered."""
        twin = self._keep(function, singledispatch(lambda *arguments: None))
        for kind, part in function.registry.items():
            twin.register(
                self.of(kind) if self._is_own(kind) and not is_symbolic(kind) else kind, self.of(part)
            )
        return twin

    def _cell(self, cell: CellType) -> None:
        twin = self.of(cell)
        for value in _inside(cell):
            twin.cell_contents = self.of(value)
        self.watch(cell, partial(_inside, twin))

    def _class(self, kind: type) -> type:
        parts = {
            name: part
            for name, part in vars(kind).items()
            if not isinstance(part, MemberDescriptorType | GetSetDescriptorType) and name != "_abc_impl"
        }
        bases = tuple(map(self.of, kind.__bases__))
        if id(kind) in self._copies:  # A base's method names it.
            return self._copies[id(kind)][1]
        twin = self._keep(kind, type(kind)(kind.__name__, bases, dict(parts)))
        for name, part in parts.items():
            if not name.startswith("__") or callable(part):
                setattr(twin, name, self.of(part))
        self.watch(kind, lambda: [part for name, part in vars(twin).items() if not name.startswith("__")])
        return twin

    def _data(self, thing: Any) -> Any:
        kind = type(thing)
        if kind.__name__ == "ndarray":
            twin = thing.copy() if thing.dtype == object else thing.view()
            for place, item in enumerate(thing.flat if thing.dtype == object else ()):
                twin.flat[place] = self.of(item)
            twin.flags.writeable = False
            return twin
        for fixed in (tuple, frozenset):
            if isinstance(thing, fixed) and (kind is fixed or self._is_own(kind)):
                return fixed.__new__(self.of(kind), map(self.of, thing))
        is_container = isinstance(thing, list | set | dict | deque | MappingProxyType)
        is_record = not isinstance(thing, Number) and (kind.__module__ in _RECORDS or self._is_own(kind))
        if not (is_container or is_record or any(map(self._is_own, getattr(thing, "__dict__", {}).values()))):
            return self.of_library(thing)
        twin = self._keep(thing, dict(thing) if kind is MappingProxyType else copy.copy(thing))
        if self.of(kind) is not kind:
            object.__setattr__(twin, "__class__", self.of(kind))
        self._attributes(thing, twin)
        if is_container:
            self._fill(thing, twin)
            self.watch(thing, partial(_members, twin))
        return twin

    def _attributes(self, thing: Any, twin: Any) -> None:
        own = getattr(thing, "__dict__", {})
        slots = [
            name
            for kind in type(thing).__mro__
            for name, part in (vars(kind).items() if "__slots__" in vars(kind) else ())
            if isinstance(part, MemberDescriptorType) and hasattr(thing, name)
        ]
        for name, value in (*own.items(), *((name, getattr(thing, name)) for name in slots)):
            object.__setattr__(twin, name, self.of(value))
        if slots or hasattr(twin, "__dict__"):
            self.watch(
                None, lambda: [*getattr(twin, "__dict__", {}).values(), *(getattr(twin, x) for x in slots)]
            )

    def _fill(self, thing: Any, twin: Any) -> None:
        twin.clear()
        if not isinstance(thing, Mapping):
            (twin.update if isinstance(twin, set) else twin.extend)(map(self.of, thing))
            return
        self.keys |= {key for key in thing if isinstance(key, Basic)}
        for key, value in thing.items():
            twin[key_of(key) if isinstance(key, Basic) else self.of(key)] = self.of(value)


class Names(dict[str, Any]):
    """A module's global names, as its twin functions see them."""

    def __init__(self, scope: dict[str, Any], twin: Twin) -> None:
        def imported(*arguments: Any, **options: Any) -> Any:
            return twin.of(builtins.__import__(*arguments, **options))

        super().__init__({name: scope.get(name) for name in ("__name__", "__package__", "__spec__")})
        self["__builtins__"] = {**vars(builtins), **BUILTINS, "__import__": imported}
        self._scope, self._twin, self._given = scope, twin, dict(self)
        twin.watch(None, lambda: [x for name, x in self.items() if self._given.get(name, self) is not x])

    def __missing__(self, name: str) -> Any:
        self[name] = self._given[name] = self._twin.of(self._scope[name])
        return self[name]


class _Module:
    def __init__(self, module: ModuleType, twin: Twin) -> None:
        made = twin.of if twin.is_theirs(vars(module)) else twin.of_library
        vars(self)["_find"] = lambda name: made(getattr(module, name))

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, self._find(name))

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        current().refuse(REMEMBERS)


class _Barred:
    """What a rule may name, but not use."""

    def __init__(self, why: str) -> None:
        self._why = why

    def __getattr__(self, name: str) -> _Barred:
        return self

    def __call__(self, *arguments: Any, **options: Any) -> NoReturn:
        current().refuse(self._why)

    __iter__ = __next__ = __len__ = __getitem__ = __contains__ = __call__


class _Log(_Barred):
    """A container that the rule only writes to, which cannot change an answer."""

    def __init__(self, container: Any) -> None:
        super().__init__(REMEMBERS)
        self._container = container

    def __getattr__(self, name: str) -> Any:
        if name not in ("append", "add", "extend", "update"):
            return _Barred(REMEMBERS)
        return lambda entry: getattr(self._container, name)(outward(entry, numbers=True))

    def __setitem__(self, key: Any, entry: Any) -> None:
        self._container[outward(key, numbers=True)] = outward(entry, numbers=True)


class _Rounding(Wrapped):
    """A function on floats. The call takes note of an answer that stands for no fraction."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        result = self.thing(*arguments, **options)
        for x in getattr(result, "flat", [result]):
            if isinstance(x, float):
                fraction_of(x)
                levels_off = abs(x) == 1 and self.thing.__name__ in ("tanh", "erf", "expit", "ndtr")
                current().lossy |= levels_off
        current().lossy |= is_coarse(result) and not isinstance(result, int)
        return watched(result, self.thing.__name__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.thing, name)


def _remembered(function: Callable[..., Any]) -> Callable[..., Any]:
    """A cached function, whose cache goes by formulas and not by their values."""
    stored = cache(lambda *given, **named: function(*inward(given), **inward(named)))
    return lambda *given, **named: stored(*outward(given), **outward(named))


def _namespace(thing: Any) -> Mapping[str, Any]:
    """The global names of the module in which a callable was written."""
    while not isinstance(thing, FunctionType | type):
        inner = [getattr(thing, name, None) for name in ("func", "__func__", "__wrapped__")]
        thing = next(filter(callable, inner), type(thing))
    if isinstance(thing, FunctionType):
        return thing.__globals__
    return getattr(sys.modules.get(thing.__module__), "__dict__", {"__name__": thing.__module__})


def _package(namespace: Mapping[str, Any]) -> str:
    return str(namespace.get("__name__")).partition(".")[0]


def _is_random(thing: Any) -> bool:
    owner = getattr(thing, "__self__", None)
    homes = [getattr(x, "__module__", None) or type(x).__module__ for x in (thing, owner)]
    return any(f"{x}.".startswith(_RANDOM) for x in homes)


def _hashing(seed: Any = None) -> Random:
    """A generator seeded with a text is a hash function. With any other seed it is meant for noise."""
    return Random(seed) if isinstance(seed, str) else current().refuse(DRAWS)


def _inside(cell: CellType) -> list[Any]:
    with suppress(ValueError):  # The variable has no value yet.
        return [cell.cell_contents]
    return []


def _members(container: Any) -> list[Any]:
    if not isinstance(container, dict):
        return list(container)
    # Merely reading a defaultdict adds an entry.
    made = container.default_factory if isinstance(container, defaultdict) else None
    default = made() if made else container
    return [part for item in container.items() if item[1] is not default for part in item]

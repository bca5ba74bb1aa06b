"""The public interface as plain data. `python -m tests.released.interface` prints it, to pin a release."""

import dataclasses
import inspect
import json

import sympy

import symbounds


def _parameters(function):
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def _members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("symbounds")]
    for member in {member for base in ours for member in vars(base) if not member.startswith(("_", "is_"))}:
        if inspect.isroutine(found := getattr(kind, member)) and not hasattr(sympy.Function, member):
            yield f"{name}.{member}", _parameters(found)
        else:
            yield f"{name}.{member}", None
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        yield from [] if field.name.startswith("_") else [(f"{name}.{field.name}", None)]


def interface():
    """Each name with its parameters, or with `None` if it is not ours to call."""
    found = {}
    for name in symbounds.__all__:
        thing = getattr(symbounds, name)
        found[name] = None if name in ("Privacy", "SymboundsError", "sqnorm") else _parameters(thing)
        if inspect.isclass(thing):
            found.update(_members(name, thing))
    return found


if __name__ == "__main__":
    rows = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in sorted(interface().items()))
    print("{\n" + ",\n".join(rows) + "\n}")

"""What a paper's names mean in one claim: the model's own, and those that `where` maps to ours."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import count
from typing import Any

from sympy import Basic, Dummy, Expr, Indexed, IndexedBase, Symbol
from sympy.core.relational import Relational

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.errors import InputError
from symbounds.notation.names import key
from symbounds.notation.read.scope import Scope
from symbounds.results import Derivation

_ELEMENT = re.compile(r"(?P<base>\\?[A-Za-z]+)(?:_\{?|\[)(?P<index>[A-Za-z])[\]}]?")


class Names:
    """Reads what a paper says in the model's terms. With a `derived` value, an unknown name is an error."""

    def __init__(self, derived: Any, said: Any, where: Mapping[Any, Any], assume: Any) -> None:
        assume = [assume] if isinstance(assume, str | Basic | Derivation) else list(assume or ())
        ours = [derived, *where.values(), *assume]
        self.results = [x for x in (*ours, said) if isinstance(x, Derivation)]
        self._model = _model_variables(ours)
        self._scope = scope = Scope(ours, list(self._model.values()))
        scope.learn(said if isinstance(said, str | Derivation) or derived is None else None)
        self.derived = derived
        if derived is not None and not isinstance(derived, Derivation):
            self.derived = Derivation(scope.expression(derived))
        # All the values are read before any name changes its meaning, so that {"n": K*n} works.
        meanings = {_spelling(name): self._meaning(name, value) for name, value in where.items()}
        self._stand_ins: dict[Basic, Any] = {}
        self._families: dict[IndexedBase, tuple[Symbol, Expr]] = {}
        self._renamed: dict[tuple[object, bool], Basic] = {}
        for name, value in meanings.items():
            self._rename(name, value)
        needed = len(scope.defined)
        assumed = [self._assumption(item) for item in assume]
        self._assumed = merge(*assumed, map(self._ours, scope.defined[needed:]))  # What holds is defined.
        self._before = scope.new

    @property
    def conditions(self) -> Conditions:
        return merge(self._scope.conditions, self._assumed)

    @property
    def defined(self) -> Conditions:
        return merge(map(self._ours, self._scope.defined))

    def expression(self, said: Any) -> Expr:
        if isinstance(said, Derivation):
            return said.value
        if isinstance(said, str):
            return self._checked([self._scope.expression(said)])[0]
        return self._by_name(Scope().expression(said))

    def claim(self, said: Any) -> tuple[Relational, ...]:
        claim = self._scope.claim(said)
        if isinstance(said, str):
            return tuple(self._checked(list(claim)))
        return tuple(map(self._by_name, claim))

    def _meaning(self, name: Any, value: Any) -> Any:
        is_function = isinstance(name, str) and name.endswith(")") and isinstance(value, str)
        return value if is_function or isinstance(value, IndexedBase) else self._scope.expression(value)

    def _rename(self, name: str, value: Any) -> None:
        """The text is read with a plain real stand-in, which lends the value no flag of a namesake's."""
        if isinstance(value, str):
            self._scope.define(name, value)
            return
        element = _ELEMENT.fullmatch(name)
        index = element and next((x for x in value.free_symbols if str(x) == element["index"]), None)
        if element and index is not None:  # Such as {"w_k": n[k] / N}, which speaks of every w_j.
            name, family = element["base"], IndexedBase(Dummy(real=True))
            self._families[family], value = (index, value), family
        if isinstance(value, IndexedBase):
            spelled = name.lstrip("\\")
            stand_in = self._model.get((key(name), True), IndexedBase(spelled, real=True))
            self._scope.learn(stand_in)
        else:
            spare = (f"standin{'x' * size}" for size in count(len(self._stand_ins)))
            stand_in = Symbol(next(x for x in spare if (key(x), False) not in self._model), real=True)
            self._scope.learn(stand_in)
            self._scope.define(name, stand_in.name)
        self._stand_ins[stand_in] = value
        self._renamed[key(name), isinstance(value, IndexedBase)] = value

    def _assumption(self, item: Any) -> Conditions:
        stated = self._scope.assumptions(item)
        return tuple(map(self._ours, stated)) if isinstance(item, str) else stated

    def _ours(self, formula: Basic) -> Any:
        return self._with_families(_put(formula, self._stand_ins))

    def _with_families(self, formula: Basic) -> Any:
        values = {}
        for element in formula.atoms(Indexed):
            if element.base in self._families:
                index, value = self._families[element.base]
                values[element] = substitute(value, {index: element.indices[0]})
        if isinstance(formula, Relational):
            return formula.func(*(side.xreplace(values) for side in formula.args), evaluate=False)
        return formula.xreplace(values)

    def _checked(self, formulas: list[Basic]) -> list[Any]:
        self._refuse([x for x in self._scope.new if x not in self._before])
        return [self._ours(formula) for formula in formulas]

    def _by_name(self, formula: Basic) -> Any:
        """In an expression too, a symbol is known by its name, whatever flags it was given."""
        known = {_identity(x): x for x in self._before} | self._model
        own = {x: x if x in known.values() else known.get(_identity(x)) for x in variables(formula)}
        values = {x: self._renamed.get(_identity(x), value) for x, value in own.items()}
        self._refuse([x for x, value in values.items() if value is None])
        values = {x: value for x, value in values.items() if value is not None}
        return self._with_families(_put(formula, {x: value for x, value in values.items() if value != x}))

    def _refuse(self, unknown: list[Any]) -> None:
        if not unknown or self.derived is None:
            return
        name, known = (
            min(map(_shown, unknown)),
            sorted({_shown(x) for x in (*self._model.values(), *self._before)}),
        )
        close = [x for x in known if x.lower() == name.lower()] or get_close_matches(name, known, 1, 0.75)
        raise InputError(
            f"The printed formula uses {name}, which the model does not know. "
            + (f"Did you mean {close[0]}? " if close else "")
            + (f"It knows {', '.join(known)}. " if known else "")
            + f'If it is the paper\'s own name for something, give where={{"{name.split("[")[0]}": ...}}.'
        )


def _put(formula: Basic, values: Mapping[Basic, Any]) -> Any:
    if not values or not formula.has(*values):
        return formula
    if isinstance(formula, Relational):
        return formula.func(*(_put(side, values) for side in formula.args), evaluate=False)
    return substitute(formula, values)


def _spelling(name: Any) -> str:
    if not isinstance(name, str | Symbol | IndexedBase | Indexed):
        raise InputError(f"A key of where is one of the paper's names, such as 'n', not {name}.")
    return name if isinstance(name, str) else str(name)


def _identity(x: Symbol | IndexedBase) -> tuple[object, bool]:
    """A bare `n` and an indexed `n` are different things."""
    return key(x.name), isinstance(x, IndexedBase)


def _shown(x: Symbol | IndexedBase) -> str:
    return f"{x.name}[...]" if isinstance(x, IndexedBase) else x.name


def _model_variables(things: list[Any]) -> dict[tuple[object, bool], Any]:
    """Every variable of the results, their models and their steps. A value's own come first for a name."""
    results = [x for x in things if isinstance(x, Derivation)]
    steps = [step for result in results for step in (*result.model, *result.steps)]
    formulas = [x for result in results for x in (*result.expressions(), *result.known)] + things
    formulas += [x for step in steps for x in (step.statement, *step.terms)]
    found: dict[tuple[object, bool], Any] = {}
    for formula in formulas:
        for x in variables(formula) if isinstance(formula, Basic) else ():
            if isinstance(x, Symbol | IndexedBase) and not x.is_Dummy:
                found.setdefault(_identity(x), x)
    return found

"""What a paper's names mean in one claim: the model's own, and those that `where` maps to ours."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import count
from typing import Any

from sympy import Basic, Indexed, IndexedBase, Symbol

from symbounds.convert.build import Said
from symbounds.convert.inert import inert, variable
from symbounds.convert.matrices import matrix_symbols, scalars
from symbounds.errors import InputError
from symbounds.notation.names import key
from symbounds.notation.read.scope import Scope
from symbounds.results import Derivation
from symbounds.results.comparison import Comparison
from symbounds.statements.matrices.sizes import is_matrix
from symbounds.statements.terms import Binder, Term, Variable, substitute

_ELEMENT = re.compile(r"(?P<base>\\?[A-Za-z]+)(?:_\{?|\[)(?P<index>[A-Za-z])[\]}]?")


class Names:
    """Reads what a paper says in the model's terms. With a `derived` value, an unknown name is an error."""

    def __init__(self, derived: Any, said: Any, where: Mapping[Any, Any], assume: Any) -> None:
        assume = [assume] if isinstance(assume, str | Basic | Derivation | Comparison) else list(assume or ())
        ours = [derived, *where.values(), *assume, *_compared([*assume, said])]
        self.results = [x for x in (*ours, said) if isinstance(x, Derivation)]
        self._model = _model_variables(ours)
        self._matrices = {key(x.name): x for x in matrix_symbols(*_formulas(ours))}
        self._scope = scope = Scope(
            ours, [*self._model.values(), *self._matrices.values()], calculus=derived is None
        )
        scope.learn(said if isinstance(said, str | Derivation) or derived is None else None)
        self.derived = derived
        if derived is not None and not isinstance(derived, Derivation):
            self.derived = Derivation(scope.expression(derived))
        # All the values are read before any name changes its meaning, so that {"n": K*n} works.
        meanings = {_spelling(name): self._meaning(name, value) for name, value in where.items()}
        self._stand_ins: dict[Variable, Term] = {}
        self._renamed: dict[tuple[object, bool], Term] = {}
        for name, value in meanings.items():
            self._rename(name, value)
        self.assumed: list[Said] = [
            self._ours(said) if isinstance(said, Term) else said for said in scope.assumed(assume)
        ]
        self._before = scope.new

    @property
    def readings(self) -> dict[Variable, Term]:
        return {x: self._ours(other) for x, other in self._scope.readings.items()}

    @property
    def taken(self) -> set[object]:
        """The keys of the bare names that stand for something other than the derived value."""
        itself = inert(self.derived.value)
        renamed = [name for name, value in self._renamed.items() if value != itself]
        return {name for name, is_indexed in (*self._model, *renamed) if not is_indexed}

    def provisos(self, said: Any) -> list[Term]:
        return list(map(self._ours, self._scope.provisos(said)))

    def expression(self, said: Any) -> Said:
        if isinstance(said, Derivation):
            return said.value
        if isinstance(said, str):
            return self._checked([self._scope.term(said)])[0]
        return self._by_name(Scope().expression(said))

    def claim(self, said: Any) -> list[Said]:
        claim = self._scope.claim(said)
        return self._checked(claim) if isinstance(said, str) else list(map(self._by_name, claim))

    def _meaning(self, name: Any, value: Any) -> Term | str:
        is_function = isinstance(name, str) and name.endswith(")") and isinstance(value, str)
        return value if is_function else self._scope.term(value)

    def _rename(self, name: str, value: Term | str) -> None:
        """The text is read with a plain real stand-in, which lends the value no flag of a namesake's."""
        if isinstance(value, str):
            self._scope.define(name, value)
            return
        if is_matrix(value):
            self._scope.define_matrix(name, value)
            self._renamed[key(name), False] = value
            return
        element = _ELEMENT.fullmatch(name)
        index = element and next(
            (x for x in value.free if (x.name, x.kind) == (element["index"], "value")), None
        )
        if element and index:  # Such as {"w_k": n[k] / N}, which speaks of every w_j.
            name, value = element["base"], Binder("lambda", (index,), value)
        is_indexed = value.op == "lambda" or (isinstance(value, Variable) and value.kind == "sequence")
        if is_indexed:
            stand_in = self._model.get((key(name), True), IndexedBase(name.lstrip("\\"), real=True))
            self._scope.learn(stand_in)
        else:
            spare = (f"standin{'x' * size}" for size in count(len(self._stand_ins)))
            stand_in = Symbol(next(x for x in spare if (key(x), False) not in self._model), real=True)
            self._scope.learn(stand_in)
            self._scope.define(name, stand_in.name)
        self._stand_ins[variable(stand_in)] = self._renamed[key(name), is_indexed] = value

    def _ours(self, term: Term) -> Term:
        return substitute(term, self._stand_ins)

    def _checked(self, terms: list[Term]) -> list[Term]:
        self._refuse([x for x in self._scope.new if x not in self._before])
        return [self._ours(term) for term in terms]

    def _by_name(self, formula: Basic) -> Said:
        """In an expression too, a symbol is known by its name, whatever flags it was given."""
        known = {_identity(x): x for x in self._before} | self._model
        own = {x: x if x in known.values() else known.get(_identity(x)) for x in scalars(formula)}
        values = {
            x: self._renamed.get(_identity(x), None if same is None else inert(same))
            for x, same in own.items()
        }
        self._refuse([x for x, value in values.items() if value is None])
        for matrix in matrix_symbols(formula):
            if (key(matrix.name), False) in self._renamed:
                raise InputError(
                    f"where= renames the matrix {matrix} only in text. Put its value in instead."
                )
            self._refuse([matrix] * (matrix.name not in map(str, self._matrices.values())))
        term = substitute(inert(formula), {variable(x): value for x, value in values.items() if value})
        return formula if term == inert(formula) else term

    def _refuse(self, unknown: list[Any]) -> None:
        if not unknown or self.derived is None:
            return
        name, known = (
            min(map(_shown, unknown)),
            sorted({_shown(x) for x in (*self._model.values(), *self._matrices.values(), *self._before)}),
        )
        close = [x for x in known if x.lower() == name.lower()] or get_close_matches(name, known, 1, 0.75)
        raise InputError(
            f"The printed formula uses {name}, which the model does not know. "
            + (f"Did you mean {close[0]}? " if close else "")
            + (f"It knows {', '.join(known)}. " if known else "")
            + f'If it is the paper\'s own name for something, give where={{"{name.split("[")[0]}": ...}}.'
        )


def _compared(thing: Any) -> list[Derivation]:
    """The sides of the comparisons in it."""
    if isinstance(thing, list | tuple):
        return [side for part in thing for side in _compared(part)]
    return [thing.left, thing.right] if isinstance(thing, Comparison) else []


def _spelling(name: Any) -> str:
    if not isinstance(name, str | Symbol | IndexedBase | Indexed):
        raise InputError(f"A key of where is one of the paper's names, such as 'n', not {name}.")
    return name if isinstance(name, str) else str(name)


def _identity(x: Symbol | IndexedBase) -> tuple[object, bool]:
    """A bare `n` and an indexed `n` are different things."""
    return key(x.name), isinstance(x, IndexedBase)


def _shown(x: Symbol | IndexedBase) -> str:
    return f"{x.name}[...]" if isinstance(x, IndexedBase) else x.name


def _formulas(things: list[Any]) -> list[Basic]:
    """Those of the results, their models and their steps, the values first."""
    results = [x for x in things if isinstance(x, Derivation)]
    steps = [step for result in results for step in (*result.model, *result.steps)]
    formulas = [x for result in results for x in (*result.expressions(), *result.known)] + things
    formulas += [x for step in steps for x in (step.statement, *step.terms)]
    return [formula for formula in formulas if isinstance(formula, Basic)]


def _model_variables(things: list[Any]) -> dict[tuple[object, bool], Any]:
    """Every number and sequence in the formulas. A value's own come first for a name."""
    found: dict[tuple[object, bool], Any] = {}
    for formula in _formulas(things):
        for x in scalars(formula):
            if isinstance(x, Symbol | IndexedBase) and not x.is_Dummy:
                found.setdefault(_identity(x), x)
    return found

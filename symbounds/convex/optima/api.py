"""`minimize` and `maximize`: read the arguments into a program, and write the answer as a result."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from numbers import Real
from typing import Any

import sympy as sp
from sympy import Basic, Expr, Ge, Gt, Indexed, IndexedBase, S, Symbol, oo

from symbounds.algebra.conditions import Conditions, flag_conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.series.continuity import require_fixed_sizes
from symbounds.algebra.signs import evident
from symbounds.algebra.values import natural_logs
from symbounds.convert.build import as_sympy
from symbounds.convex.optima.program import Program, is_undefined, needs
from symbounds.convex.optima.result import Optimum
from symbounds.convex.optima.scalars import minimum
from symbounds.convex.optima.weights import over_weights
from symbounds.convex.question import inherited, require_possible, with_domain
from symbounds.errors import DomainError, InputError, LimitError, UnsupportedError, brief
from symbounds.notation.read.scope import Scope
from symbounds.prover import holds
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation
from symbounds.results.verdict import Point

MOST_UNKNOWNS = 3


def minimize(
    objective: Any, over: Any, subject_to: Any = (), assume: Any = (), timeout: float = 60
) -> Optimum:
    """The global minimum over one to three symbols, or over weights `w[k]`. If none is proved, it raises.

    `.optimum` maps each unknown to its best value, and is `None` for an infimum that is only approached.
    """
    return _optimum(1, objective, over, subject_to, assume, timeout)


def maximize(
    objective: Any, over: Any, subject_to: Any = (), assume: Any = (), timeout: float = 60
) -> Optimum:
    """The global maximum, as `minimize` gives the minimum."""
    return _optimum(-1, objective, over, subject_to, assume, timeout)


def _optimum(sign: int, objective: Any, over: Any, subject_to: Any, assume: Any, timeout: float) -> Optimum:
    if isinstance(timeout, bool) or not isinstance(timeout, Real) or not float(timeout) > 0:
        raise InputError(f"timeout must be a positive number of seconds; got {timeout!r}.")
    deadline = time.monotonic() + timeout
    names = over.replace(",", " ").split() if isinstance(over, str) else over
    names = list(names) if isinstance(names, list | tuple) else [names]
    scope = Scope(objective, names, subject_to, assume)
    stated = merge(scope.assumptions(assume), scope.assumptions(subject_to))
    f = with_domain(objective, natural_logs(scope.expression(objective)))
    if is_undefined(f):
        raise InputError(
            "The objective is undefined or not real. Look for a division by 0 or a negative root."
        )
    unknowns = _unknowns(scope, names, (f, *stated))
    for x, result in product(unknowns, scope.results):
        require_fixed_sizes([f], x, result.dimension)
    weight = unknowns[0] if isinstance(unknowns[0], Indexed) else None
    moving = unknowns if weight is None else (weight.base,)
    defined = merge(*map(needs, (f, *stated)), scope.defined)
    flags = merge(*map(flag_conditions, unknowns)) if weight is None else ()
    every = merge(flags, defined, scope.conditions, stated)
    if S.false in every:
        raise DomainError("No point is feasible: a constraint is false, or goes against its symbols' flags.")
    if weight is not None:
        flagged = _as_flags(stated, weight)
        f, every = f.xreplace(flagged), merge(c.xreplace(flagged) for c in every)
    constraints = tuple(c for c in every if c.has(*moving))
    known = tuple(c for c in every if not c.has(*moving) and c not in defined)
    known += tuple(c for c in every if not c.has(*moving) and c not in known and not holds(c, known))
    require_possible(known)
    typed = merge(flags, known, map(as_sympy, scope.assumed([assume, subject_to])))
    for result in scope.results:
        if result.known and result.value.is_Symbol:
            raise UnsupportedError(f"{result.value} is known only through the bounds in .known: use those.")
        ignored = (sign * oo,) if result is objective else (oo, -oo)
        _require_no_cases(result, ignored, moving, typed)
    program = Program(sign * f, unknowns, constraints, known, sign, deadline)
    answer = minimum(program) if weight is None else over_weights(program, weight)
    value = _signed(sign, answer.value)
    cases = tuple(Case(_signed(sign, case.value), merge(known, case.conditions)) for case in answer.cases)
    label = _label(sign, answer.point is not None and not cases, unknowns)
    ranged = [Step(c, "a constraint of the feasible set") for c in constraints]
    steps = (Step(f, "the objective"), *ranged, *answer.steps, equation(label, value, "the global optimum"))
    found = Optimum(value, merge(known, answer.conditions), steps, cases, label)
    found = replace(found, optimum=None if answer.point is None else Point(answer.point))
    return Optimum(**vars(inherited(found, *scope.results)))


def _signed(sign: int, value: Expr) -> Expr:
    if isinstance(value, sp.Piecewise):
        return sp.Piecewise(*((sign * e, where) for e, where in value.args))
    return sign * value


def _unknowns(scope: Scope, names: Sequence[Any], formulas: Sequence[Basic]) -> tuple[Any, ...]:
    """Each as it stands in the formulas. A sequence comes as its element at a symbolic index."""
    found = []
    elements = [e for formula in formulas for e in sp.ordered(formula.atoms(Indexed))]
    for name in names:
        own = name.name if isinstance(name, IndexedBase) else name
        x = next((e for e in elements if e.base.name == own and not e.indices[0].is_number), None)
        x = scope.expression(name) if x is None else x
        if not (x.is_Symbol or (isinstance(x, Indexed) and [type(i) for i in x.indices] == [Symbol])):
            raise InputError(f"over takes symbols, their names, or weights such as w[k]; not {brief(x)}.")
        if x.is_even or x.is_odd or x.is_prime or x.is_composite or x.is_irrational or x.is_real is False:
            raise UnsupportedError(f"{x} may be flagged as real or as an integer, and with a sign; no more.")
        stem = x.base if isinstance(x, Indexed) else x
        symbols = {s for formula in formulas for s in formula.atoms(type(stem)) if s.name == stem.name}
        if symbols != {stem}:
            why = "has a namesake with other flags in" if symbols else "is not in"
            raise InputError(f"{x} {why} the objective or the constraints.")
        if any(norm.has(stem) for formula in formulas for norm in formula.atoms(sqnorm)):
            raise UnsupportedError(
                f"{x} stands inside a norm, where it may be a vector. Unknowns are numbers."
            )
        if any(matrix.has(stem) for formula in formulas for matrix in formula.atoms(sp.MatrixExpr)):
            raise UnsupportedError(f"{x} stands inside a matrix: give the matrices with .subs() first.")
        found.append(x)
    if not found or len(set(found)) < len(found):
        raise InputError("over must name each unknown once, and at least one.")
    if len(found) > MOST_UNKNOWNS:
        raise LimitError(f"over takes up to {MOST_UNKNOWNS} unknowns, or one sequence of weights.")
    if len(found) > 1 and any(isinstance(x, Indexed) for x in found):
        raise UnsupportedError("Optimise the weights alone, then that result over the other unknowns.")
    return tuple(found)


def _as_flags(stated: Conditions, weight: Indexed) -> dict[Basic, Basic]:
    """`v[k] > 0`, at the weights' index, is about every k. Only a flag can say that in a result."""
    flagged: dict[Basic, Basic] = {}
    for c in (c.canonical for c in stated if c.is_Relational):
        is_sign = isinstance(c, Gt | Ge) and isinstance(c.lhs, Indexed) and c.rhs == 0
        if is_sign and str(c.lhs.indices) == str(weight.indices) and c.lhs.base != weight.base:
            flags = c.lhs.base.assumptions0 | {"positive" if isinstance(c, Gt) else "nonnegative": True}
            flagged[c.lhs.base] = IndexedBase(Symbol(c.lhs.base.name, **flags), **flags)
    return flagged


def _require_no_cases(
    result: Derivation, ignored: Sequence[Expr], moving: Sequence[Basic], given: Conditions
) -> None:
    """A result's conditions cut the feasible set, so it must have no value that matters beyond them."""
    cuts = [c for c in result.conditions if c.has(*moving) and not (evident(c, given) or holds(c, given))]
    for case in result.cases if cuts else ():
        if case.value not in ignored and not set(cuts) <= set(case.conditions):
            raise UnsupportedError(
                f"{brief(result.value)} takes another form unless {', '.join(map(str, cuts))}. "
                "Add that to subject_to, and look at the result's .cases apart."
            )


def _label(sign: int, attained: bool, unknowns: Sequence[Expr]) -> Label:
    name = {(1, True): "min", (1, False): "inf", (-1, True): "max", (-1, False): "sup"}[sign, attained]
    places = ", ".join(f"#{k + 1}" for k in range(len(unknowns)))
    return Label(f"{name} over {places}", rf"\{name}_{{{places}}}", *unknowns)

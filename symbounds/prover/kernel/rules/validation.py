"""That the arguments of a rule are well-formed terms, and bring no fact of their own."""

from __future__ import annotations

from typing import Any

from sympy import Add, Basic, Mul, Pow, Rational, S, Symbol

from symbounds.prover.kernel import terms
from symbounds.prover.kernel.base import Fact, cached
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.rules.basic import require
from symbounds.prover.kernel.terms import Apply, Bound, Head, Lambert, Over, Root, leaves

_UNARY = (terms.Exp, terms.Log, terms.Erf, terms.Atan, terms.Sin, terms.Cos, terms.Gamma, terms.Floor)
_ARITIES = dict.fromkeys([*_UNARY, terms.Magnitude], 1) | {Pow: 2, Root: 2, Lambert: 2, terms.Pi: 0}
_ARITIES |= dict.fromkeys([terms.BySign, terms.Total, terms.Times], 4)
_MAY_BE_INFINITE = {"slope": (1,), "extremes": (1, 2)}


def validate(goal: Goal, rule: str, arguments: tuple[Any, ...]) -> None:
    for place, argument in enumerate(arguments):
        is_end = place in _MAY_BE_INFINITE.get(rule, ())
        if not (is_end and (argument is S.Infinity or argument is S.NegativeInfinity)):
            _validate(goal, argument)


def _validate(goal: Goal, argument: Any) -> None:
    if type(argument) in (tuple, Fact):
        for part in argument:
            _validate(goal, part)
    elif isinstance(argument, Basic):
        require(_is_term(argument), "not a term")
        # A head's signs and a symbol's flags are facts, so only the goal's own may have any.
        new = leaves(argument) - leaves(goal.term)
        for x in new - goal.context.leaves() if new else ():
            require(type(x) is Symbol and x == Symbol(x.name, real=True), "not a term of the goal")
    elif type(argument) is int:
        require(argument >= 0, "not a count or a set of signs")
    else:
        require(argument is None or type(argument) in (bool, str), "not an argument")


@cached
def _is_term(term: Basic) -> bool:
    kind, parts = type(term), term.args
    if isinstance(term, Rational | Symbol):
        return kind.__module__.startswith("sympy.") or kind is Bound
    if kind is Apply:
        return type(parts[0]) is Head and all(map(_is_term, parts[1:]))
    if kind not in (Add, Mul) and _ARITIES.get(kind) != len(parts):
        return False
    if kind in (Pow, Root, Lambert):
        allowed = parts[1].is_Integer and (
            kind is Pow or (parts[1] >= 1 if kind is Root else parts[1] in (0, -1))
        )
        return bool(allowed) and _is_term(parts[0])
    return all(map(_is_term, parts)) and (not isinstance(term, Over) or type(parts[1]) is Bound)

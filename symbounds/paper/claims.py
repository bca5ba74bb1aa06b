"""Turns one claim of a paper into a question for the prover."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sympy import Basic, Eq, Ge, Gt, Le, Lt, Ne, Symbol
from sympy.core.relational import Relational

from symbounds.algebra.conditions import merge
from symbounds.errors import InputError, SymboundsError
from symbounds.notation.read.scope import Latex, Scope
from symbounds.notation.read.tokens.source import Source
from symbounds.paper.names import Names
from symbounds.prover import judge
from symbounds.report.findings import Finding
from symbounds.results import Derivation, Step, Verdict

RELATIONS = {"==": Eq, "=": Eq, "<=": Le, "<": Lt, ">=": Ge, ">": Gt, "!=": Ne}

_SIGN = re.compile(r"[<>=≤≥≠]|!=|\\(?:[lg]eq?|[lg]eqslant|neq?)(?![a-zA-Z])")
_GROUP = r"\{\0*\}"
# Matched against text whose bracketed parts are blanked: a name with scripts, then at most one argument list.
_QUANTITY = re.compile(
    rf"\s*(?P<head>\\[a-zA-Z]+\s*{_GROUP}|\\?[^\W\d_]+)(?:\s*[_^]\s*(?:{_GROUP}|\\[a-zA-Z]+|[^\W_]|[-+*])|'){{0,4}}"
    r"\s*(?:\\!)?(?:\\left|\\[bB]igg?l?)?(?:[(\[]\0*[)\]])?\s*&?\s*"
)

Where = Mapping[Any, Any]


def judge_formula(
    id: str, derived: Any, printed: Any, relation: str | None, where: Where, assume: Any, timeout: float
) -> Finding:
    """Judge `derived <relation> printed` under the conditions of both."""
    if relation is not None and (not isinstance(relation, str) or relation not in RELATIONS):
        raise InputError(f"The relation must be one of {', '.join(RELATIONS)}, not {relation!r}.")
    derived = _called(derived)
    if isinstance(derived, tuple):
        raise InputError("derived= takes one result. Unpack a pair first: lower, upper = problem.bounds().")
    formula, name = _without_name(printed) if isinstance(printed, str) else (printed, None)
    names = Names(derived, formula, where, assume)
    assert names.derived is not None
    if name:
        _check_name(name, names.derived)
        first, *rest = names.claim(formula)
        if relation is not None and RELATIONS[relation] is not first.func:
            raise InputError(f"The printed formula says {first.rel_op}, but relation= says {relation}.")
        claim = (first.func(names.derived.value, first.rhs, evaluate=False), *rest)
    else:
        claim = (RELATIONS[relation or "=="](names.derived.value, names.expression(formula), evaluate=False),)
    typed = printed if isinstance(printed, str) else None
    return Finding(id, _judge(claim, names, timeout), typed, claim[0].rhs, names.derived)


def judge_statement(id: str, statement: Any, where: Where, assume: Any, timeout: float) -> Finding:
    """Judge a statement, or take the verdict that another call has already given."""
    statement = _called(statement)
    if isinstance(statement, Verdict):
        if where or assume not in ((), [], None):
            raise InputError("This statement is already judged, so assume= and where= cannot apply to it.")
        return Finding(id, statement)
    names = Names(None, statement, where, assume)
    verdict = _judge(names.claim(statement), names, timeout)
    return Finding(id, verdict, statement if isinstance(statement, str) else None)


def _judge(claim: tuple[Relational, ...], names: Names, timeout: float) -> Verdict:
    conditions, results = names.conditions, names.results
    known = tuple(fact for fact in merge(*(result.known for result in results)) if fact not in conditions)
    verdict = judge(claim, conditions + known, defined=names.defined, timeout=timeout)
    if verdict.status == "refuted" and any(result.known and result.value.is_Symbol for result in results):
        # The point gives the quantity some value within its bounds, which need not be its true one.
        verdict = Verdict("undecided", claim, conditions, reason="The proved bounds do not settle it.")
    facts = tuple(Step(fact, "proved of the derived quantity") for fact in known)
    rests_on = (*(name for result in results for name in result.rests_on), *verdict.rests_on)
    return replace(
        verdict,
        claim=claim,
        conditions=tuple(condition for condition in verdict.conditions if condition not in known),
        steps=facts + verdict.steps,
        rests_on=tuple(dict.fromkeys(rests_on)),
    )


def _called(value: Any) -> Any:
    return value() if callable(value) and not isinstance(value, Basic) else value


def _without_name(printed: str) -> tuple[str, str | None]:
    """`I(S;W) = f` as `0 = f` and `I(S;W)`. Only a bare name with its arguments is set aside."""
    is_latex = Source.of(printed).is_latex
    printed = printed.strip().strip("$")
    depth, outline = 0, []
    for character in printed:
        depth -= character in ")]}"
        outline.append("\0" if depth > 0 else character)
        depth += character in "([{"
    sign = _SIGN.search("".join(outline))
    kind = Latex if is_latex else str
    if not sign:
        return kind(printed), None
    left = printed[: sign.start()]
    name = _QUANTITY.fullmatch("".join(outline[: sign.start()]))
    if not name or not _is_name(left[name.start("head") : name.end("head")]):
        raise _not_a_name(left)
    return kind("0" + printed[sign.start() :]), kind(left)


def _is_name(head: str) -> bool:
    if head.startswith((r"\mathbb", r"\Pr")):
        return True
    try:
        return isinstance(Scope().expression(head.replace("operatorname", "mathrm")), Symbol)
    except SymboundsError:
        return False


def _check_name(name: str, derived: Derivation) -> None:
    """`n(K-1)` only looks like a quantity with its argument."""
    scope = Scope(derived)
    try:
        scope.expression(name)
    except SymboundsError:
        return
    if not scope.new:
        raise _not_a_name(name)


def _not_a_name(left: str) -> InputError:
    return InputError(
        f'The left side of the printed formula, "{left.strip()}", is not just a name for the derived value. '
        "Give the right side alone, or make the whole of it a statement."
    )

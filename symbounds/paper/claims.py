"""Turns one claim of a paper into a question for the prover."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, TypeVar, cast

from sympy import Basic, Expr, Or, Rel

from symbounds.algebra.conditions import merge
from symbounds.algebra.signs import evident, impossible
from symbounds.convert.build import Said, as_sympy, as_term, build
from symbounds.convert.inert import inert
from symbounds.errors import DomainError, Impossible, InputError
from symbounds.paper.names import Names
from symbounds.paper.printed import check_name, without_name
from symbounds.prover import Question, ask
from symbounds.report.findings import Finding
from symbounds.results import Case, Derivation, Step, Verdict
from symbounds.results.comparison import Comparison
from symbounds.statements.terms import Binder, Term, call, free_in

RELATIONS = ("==", "=", "<=", "<", ">=", ">", "!=")


Where = Mapping[Any, Any]
T = TypeVar("T")

# It yields each question for the prover and is sent the verdict, so its caller decides when to wait.
Asking = Generator[Question, Verdict, T]


def judge_formula(
    id: str,
    derived: Any,
    printed: Any,
    relation: str | None,
    where: Where,
    assume: Any,
    in_cases: bool = True,
) -> Asking[Finding]:
    """Judge `derived <relation> printed` under the conditions of both."""
    if relation is not None and (not isinstance(relation, str) or relation not in RELATIONS):
        raise InputError(f"The relation must be one of {', '.join(RELATIONS)}, not {relation!r}.")
    derived, op = _called(derived), "==" if relation in (None, "=") else relation
    if isinstance(derived, tuple):
        raise InputError("derived= takes one result. Unpack a pair first: lower, upper = problem.bounds().")
    formula, name, exponent = without_name(printed) if isinstance(printed, str) else (printed, None, None)
    names = Names(derived, formula, where, assume)
    result = names.derived
    if in_cases and (variants := _wheres(where, names.assumed))[1:]:
        findings: list[Finding] = []

        def in_case(variant: Where) -> Asking[Verdict]:
            findings.append(
                (yield from judge_formula(id, derived, printed, relation, variant, assume, False))
            )
            return cast(Verdict, findings[-1].verdict)

        verdict = yield from _in_every_case([partial(in_case, variant) for variant in variants])
        return replace(findings[0], verdict=verdict)
    if name:
        check_name(name, result, names.taken)
        first, *rest = map(as_term, names.claim(formula))
        if isinstance(first, Binder) or (relation is not None and op != first.op):
            raise InputError(f"The printed formula says {first.op}, but relation= says {relation or op}.")
        op, right = first.op, first.args[1]
    else:
        right, rest = names.expression(formula), []
    others = [x for x in names.results if x is not result and x is not printed]

    values: list[Expr] = []

    def judged(left: Derivation, other: Derivation | None) -> Asking[Verdict]:
        values.append(left.value)
        value = left.value if exponent is None else call("pow", inert(left.value), exponent)
        sides = value, right if other is None else other.value
        claim = [call(op, *map(as_term, sides)), *rest]
        shown = (Rel(*map(as_sympy, sides), op, evaluate=False), *map(build, rest))
        results = [left, *others, *([] if other is None else [other])]
        return replace((yield from _judge(claim, names, results)), claim=shown)

    rights = _branches(printed, names.assumed) if isinstance(printed, Derivation) else [None]
    verdict = yield from _in_every_case(
        [partial(judged, a, b) for a in _branches(result, names.assumed) for b in rights]
    )
    result = replace(result, cases=tuple(x for x in result.cases if not _is_ruled_out(x, names.assumed)))
    cases = tuple(case for case in result.cases if case.value in values[1:])
    typed = printed if isinstance(printed, str) else None
    return Finding(id, verdict, typed, as_sympy(right), result, judged_cases=cases)


def _is_ruled_out(case: Case, assumed: list[Said]) -> bool:
    """Whether the user's own assumptions evidently exclude the degenerate case."""
    given = merge(map(as_sympy, assumed))
    return any(impossible(x, merge(case.conditions)) for x in given) or any(
        impossible(x, given) for x in case.conditions
    )


def _is_admitted(case: Case, result: Derivation, assumed: list[Said]) -> bool:
    """Whether the user's own assumptions speak of what sets the degenerate case apart."""
    own = [c for c in case.conditions if c not in result.conditions]
    own = own or [c for c in result.conditions if c not in case.conditions]
    return not free_in(*map(inert, own)).isdisjoint(free_in(*map(as_term, assumed)))


def _branches(result: Derivation, assumed: list[Said]) -> list[Any]:
    """The result, and each admitted case as a result of its own. The first case that fits counts."""
    found = [result]
    for place, case in enumerate(result.cases):
        if _is_admitted(case, result, assumed):
            earlier = (result.conditions, *(x.conditions for x in result.cases[:place]))
            denials = (Or(*(~c for c in conditions if c not in case.conditions)) for conditions in earlier)
            apart = merge(case.conditions, (c for c in denials if not evident(c, case.conditions)))
            found.append(replace(result, value=case.value, conditions=apart, cases=(), known=()))
    return found


def _wheres(where: Where, assumed: list[Said]) -> list[Where]:
    """`where` itself, and then with the admitted cases of the results in it."""
    choices = (_branches(x, assumed) if isinstance(x, Derivation) else [x] for x in where.values())
    return [dict(zip(where, values, strict=True)) for values in product(*choices)]


def _in_every_case(questions: list[Callable[[], Asking[Verdict]]]) -> Asking[Verdict]:
    """A refutation in any case, else an open one, else the proof of the main one."""
    verdicts, vacuous = [], None
    for place, question in enumerate(questions):
        try:
            verdicts.append((yield from question()))
        except Impossible as error:
            vacuous = vacuous or error
        except DomainError as error:
            if not place:
                raise
            reason = f"The assumptions admit a degenerate case, which is not settled. {error}"
            verdicts += [
                replace(x, status="undecided", reason=reason, steps=(), proof=None) for x in verdicts[:1]
            ]
            if not verdicts:
                raise
        if verdicts and verdicts[-1].status == "refuted":
            break
    if vacuous and not verdicts:
        raise vacuous
    found = min(verdicts, key=lambda verdict: ("refuted", "undecided", "proved").index(verdict.status))
    is_cut_short = any(verdict.cut_short for verdict in verdicts)
    return found.stopped("Time ran out in another case of the claim.") if is_cut_short else found


def judge_statement(id: str, statement: Any, where: Where, assume: Any) -> Asking[Finding]:
    """Judge a statement, or take the verdict that another call has already given."""
    statement = _called(statement)
    if isinstance(statement, Verdict):
        if where or assume not in ((), [], None):
            raise InputError("This statement is already judged, so assume= and where= cannot apply to it.")
        return Finding(id, statement)
    if isinstance(statement, Comparison) and not where:
        return (yield from judge_formula(id, statement.left, statement.right, statement.op, where, assume))

    def judged(variant: Where) -> Asking[Verdict]:
        names = Names(None, statement, variant, assume)
        return _judge(names.claim(statement), names, names.results, names.provisos(statement))

    variants = _wheres(where, Names(None, statement, where, assume).assumed)
    verdict = yield from _in_every_case([partial(judged, variant) for variant in variants])
    return Finding(id, verdict, statement if isinstance(statement, str) else None)


def _judge(
    claim: Sequence[Said],
    names: Names,
    results: list[Derivation],
    provisos: Sequence[Term] = (),
) -> Asking[Verdict]:
    informed = [replace(result, conditions=merge(result.conditions, result.known)) for result in results]
    question = ask(claim, names.assumed, informed, names.readings, provisos)
    given = merge(*(result.conditions for result in results), map(as_sympy, names.assumed))
    known = tuple(fact for fact in merge(*(result.known for result in results)) if fact not in given)
    verdict = yield question
    if verdict.status == "refuted" and any(result.known and result.value.is_Symbol for result in results):
        # The point gives the quantity some value within its bounds, which need not be its true one.
        reason = "The proved bounds do not settle it."
        verdict = Verdict(
            "undecided", verdict.claim, verdict.conditions, reason=reason, statement=verdict.statement
        )
    facts = tuple(Step(fact, "proved of the derived quantity") for fact in known)
    rests_on = (*(name for result in results for name in result.rests_on), *verdict.rests_on)
    return replace(
        verdict,
        conditions=tuple(condition for condition in verdict.conditions if condition not in known),
        steps=facts + verdict.steps,
        rests_on=tuple(dict.fromkeys(rests_on)),
    )


def _called(value: Any) -> Any:
    return value() if callable(value) and not isinstance(value, Basic) else value

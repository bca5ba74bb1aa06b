"""A checked proof as steps that a person can follow: each line follows from the lines above it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp
from sympy import Basic

from symbounds.convert.build import build
from symbounds.prover.display import plain, relation
from symbounds.prover.kernel.base import EQ, GT, Fact, Rejected
from symbounds.prover.kernel.checker import Proof, premises
from symbounds.prover.kernel.goals import FALSE, Goal
from symbounds.prover.kernel.normal import factors, product
from symbounds.prover.kernel.problem import goals_of
from symbounds.prover.kernel.signs import INTEGERS, QUICK
from symbounds.prover.kernel.terms import Exp, Log, atoms, leaves, size
from symbounds.results import Step
from symbounds.statements.statement import Statement

_MOST_STEPS = 200
_SILENT = ("simplify", "forget")
_NESTING = ("cases", "slope", "extremes", "induct", "contrapose")


def explain(claimed: Statement, proofs: Sequence[Proof]) -> tuple[Step, ...]:
    goals, steps, shown = goals_of(claimed), list[Step](), set[Goal]()
    claims = (None,) * (len(goals) - len(claimed.claim)) + tuple(map(build, claimed.claim))
    for goal, proof, claim in zip(goals, proofs, claims, strict=True):
        if claim is None and _is_routine(proof):
            continue
        steps += [Step(None, "The claim is defined, because:")] if claim is None and not steps else []
        steps += _steps(goal, proof, 0, shown, claim)
    if len(steps) > _MOST_STEPS:
        note = f"({len(steps) - _MOST_STEPS} more lines were checked, and are left out here.)"
        steps = [*steps[: _MOST_STEPS - 1], Step(None, note), steps[-1]]
    return tuple(steps)


def _is_routine(proof: Proof) -> bool:
    return proof.rule in (*_SILENT, "algebra", "number", "replace", "name") and all(
        map(_is_routine, proof.parts)
    )


def statement(goal: Goal) -> Basic:
    return relation(_shortest(goal), goal.signs)


def _shortest(goal: Goal) -> sp.Expr:
    """The goal's term, factored if that is shorter."""
    try:
        return min(goal.term, product(*factors(goal.term, goal.context)), key=size)
    except Rejected:
        return goal.term


def _steps(
    goal: Goal, proof: Proof, depth: int, shown: set[Goal], claim: Basic | None = None
) -> Iterator[Step]:
    line = statement(goal) if claim is None else claim
    if goal in shown:
        yield Step(line, "shown above", (), depth)
        return
    shown.add(goal)
    left = list(zip(premises(goal, proof.rule, proof.arguments) or (), proof.parts, strict=True))
    if proof.rule in _SILENT and all(_is_routine(part) for _, part in left[:-1]):
        yield from _simplified(goal, line, left[-1:], depth, shown, claim)
        return
    for place, (premise, part) in enumerate(left):
        new = [fact for fact in premise.context.facts if fact not in goal.context.facts]
        last = all(later.context != premise.context for later, _ in left[place + 1 :])
        main = _is_main(proof, premise, place == len(left) - 1, last and bool(new))
        if FALSE in new or (_is_routine(part) and not main):
            continue
        rate = proof.rule == "slope" and main and proof.arguments[0] in leaves(premise.term)
        nested = proof.rule in _NESTING or (proof.rule == "termwise" and place < len(left) - 1)
        header = _header(proof, new, rate, depth) if nested else []
        yield from header
        yield from _introduction(proof, depth) if place == len(left) - 1 else []
        yield from _steps(premise, part, depth + len(header), shown, _sign_of(premise) if rate else None)
    because, *terms = _because(goal, proof)
    yield Step(line, because, tuple(terms), depth)


def _simplified(
    goal: Goal, line: Basic, rest: list[tuple[Goal, Proof]], depth: int, shown: set[Goal], claim: Basic | None
) -> Iterator[Step]:
    if not rest:
        yield Step(
            line,
            "both sides have the same normal form" if goal.signs == EQ else "by the signs of its factors",
            (),
            depth,
        )
        return
    inner = list(_steps(*rest[0], depth, shown))
    last = inner[-1]
    if last.statement == line or (len(inner) == 1 and rest[0][1].rule != "slope"):
        yield from (*inner[:-1], Step(line, last.because, last.terms, depth))
    else:
        yield from (
            *inner,
            Step(line, "the line above, rearranged and times factors of known sign", (), depth),
        )


def _is_main(proof: Proof, premise: Goal, last: bool, last_of_case: bool) -> bool:
    """Whether a premise is part of the argument, and so is shown even if it is routine."""
    if proof.rule in ("cases", "slope", "extremes"):
        return last or last_of_case
    if proof.rule in ("termwise", "induct"):
        return last or size(premise.term) > 6
    return last or proof.rule in ("lemma", "at_least", "both")


def _header(proof: Proof, new: list[Fact], rate: bool, depth: int) -> list[Step]:
    if proof.rule in ("slope", "extremes"):
        new = [fact for fact in new if proof.arguments[0] in leaves(fact.term)]
    terms = [relation(*fact) for fact in new[:4]]
    words = ["where " + ", ".join(f"#{i + 1}" for i in range(len(terms)))] if terms else []
    if rate:
        words.append(f"the derivative in #{len(terms) + 1}, taken outward")
        terms.append(proof.arguments[0])
    return [Step(None, ", ".join(words).capitalize() + ":", tuple(terms), depth)] if words else []


def _sign_of(goal: Goal) -> Basic:
    return (sp.Gt if goal.signs == GT else sp.Ge)(plain(_shortest(goal)), 0, evaluate=False)


def _is(left: Basic, right: Basic) -> Basic:
    return sp.Eq(plain(left), plain(right), evaluate=False)


def _introduction(proof: Proof, depth: int) -> Iterator[Step]:
    if proof.rule == "name":
        for old, new in zip(*proof.arguments, strict=True):
            yield Step(
                _is(new, old), "a name for this term, of which only its basic properties are used", (), depth
            )
    if proof.rule == "change":
        yield Step(_is(*proof.arguments[1:3]), "a new variable", (), depth)
    if proof.rule == "replace":
        yield Step(_is(*proof.arguments), "here, and it is put in below", (), depth)


def _because(goal: Goal, proof: Proof) -> tuple[Any, ...]:
    rule, arguments = proof.rule, proof.arguments
    if rule == "algebra":
        curved = any(isinstance(atom, Exp | Log) and leaves(atom) for atom in atoms(goal.term))
        if arguments[0] == INTEGERS:
            return ("by algebra over the integers",)
        if curved and arguments[0] != QUICK:
            return ("by algebra, as exp lies above its tangents and log below",)
        return ("by algebra, as exp and log increase" if curved else "by algebra",)
    if rule == "slope":
        return _because_of_slope(goal, *arguments[:3])
    if rule == "extremes":
        x, low, high, divisor, concave = arguments
        middle = "is concave in #1" if concave else "has that sign at any local minimum in #1"
        because = f"{_subject(divisor, 4)} {middle}, and is not negative towards #2 and #3"
        return because, x, plain(low), plain(high), plain(divisor)
    if rule == "compare":
        how = {"exp": "taking logarithms", "log": "exponentiating", 2: "taking square roots"}
        return (f"from the line above, by {how.get(arguments[0], 'taking roots')}",)
    if rule == "termwise":
        return "summing #1 term by term", plain(arguments[0])
    if rule == "induct":
        return "by induction on #1 from #2", arguments[0], plain(arguments[1])
    if rule == "contrapose":
        return "since otherwise, as shown, #1 would fail", relation(*arguments[0])
    if rule == "peel":
        return f"taking the {'last' if arguments[1] else 'first'} term out of #1", plain(arguments[0])
    return (_PLAIN_REASONS.get(rule, "from the lines above"),)


_PLAIN_REASONS = {
    "number": "by interval arithmetic",
    "boxes": "by interval arithmetic on pieces of the range",
    "cases": "in every case",
    "both": "each side is at least the other",
    "at_least": "by the two lines above",
    "name": "the line above, with the terms put back",
    "change": "the line above, in the old variable",
    "replace": "from the line above",
}


def _subject(divisor: sp.Expr, place: int) -> str:
    return "the difference" if divisor == 1 else f"the difference over #{place}"


def _because_of_slope(goal: Goal, x: sp.Symbol, anchor: sp.Expr, divisor: sp.Expr) -> tuple[Any, ...]:
    subject = _subject(divisor, 3)
    start = "as #1 tends to #2" if anchor.is_infinite else "at #1 = #2"
    because = f"{subject} is not negative {start}, and grows outward from there"
    return because, x, plain(anchor), *([] if divisor == 1 else [plain(divisor)])

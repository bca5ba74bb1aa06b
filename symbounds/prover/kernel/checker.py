"""The one place that makes a proved verdict."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from symbounds.prover.kernel.base import Rejected, cached, forget_everything
from symbounds.prover.kernel.calculus import rules
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.problem import goals_of
from symbounds.prover.kernel.rules import basic, calculus, decoupling
from symbounds.prover.kernel.rules.validation import validate
from symbounds.results import Verdict
from symbounds.statements.reals import LOCK
from symbounds.statements.statement import Statement

RULES: dict[str, Callable[..., list[Goal]]] = {
    rule.__name__: rule
    for rule in (
        *(basic.algebra, basic.number, basic.simplify, basic.cases, basic.lemma, basic.both, basic.at_least),
        *(basic.contrapose, basic.forget, basic.replace, basic.change, basic.name, basic.compare),
        *(basic.termwise, basic.peel, basic.induct, calculus.slope, calculus.extremes, calculus.boxes),
    )
}
# These take a statement to one that implies it, whose goals are then proved. The calculus has more.
OPENINGS: dict[str, Callable[..., Statement]] = {
    "directly": lambda statement: statement,
    "donsker_varadhan": decoupling.donsker_varadhan,
}


class Proof(NamedTuple):
    """A rule by name, its arguments, and a proof of each premise. It never says what the premises are."""

    rule: str
    arguments: tuple[Any, ...] = ()
    parts: tuple[Proof, ...] = ()


@cached
def premises(goal: Goal, rule: str, arguments: tuple[Any, ...]) -> tuple[Goal, ...] | None:
    """What the rule leaves to prove, or `None` if it does not apply."""
    try:
        validate(goal, rule, arguments)
        return tuple(RULES[rule](goal, *arguments))
    except Rejected:
        return None


@cached
def reduced(
    statement: Statement, rule: str, arguments: tuple[Any, ...]
) -> tuple[Statement | Goal, ...] | None:
    """The same for a whole statement."""
    try:
        if rule in OPENINGS:
            return goals_of(OPENINGS[rule](statement, *arguments))
        return tuple(rules.apply(statement, rule, arguments))
    except Rejected:
        return None


def _proves(proof: Proof, goal: Statement | Goal, done: set[tuple[int, Statement | Goal]]) -> bool:
    if (id(proof), goal) in done:
        return True
    left = (premises if isinstance(goal, Goal) else reduced)(goal, proof.rule, proof.arguments)
    if left is None or len(left) != len(proof.parts):
        return False
    if not all(_proves(part, premise, done) for part, premise in zip(proof.parts, left, strict=True)):
        return False
    done.add((id(proof), goal))
    return True


def check(statement: Statement, proof: Proof, cold: bool = True) -> bool:
    """Whether the proof shows that the claim is defined and true wherever the assumptions hold.

    A cold replay first drops all that the kernel remembers, and so all that the search had it work out.
    """
    with LOCK:
        if cold:
            forget_everything()
        try:
            return _proves(proof, statement, set())
        except (Rejected, KeyError, TypeError, AttributeError):  # not a rule, or not its arguments
            return False


def accept(statement: Statement, proof: Proof) -> Verdict:
    if not check(statement, proof):
        raise Rejected("the checker refused the proof that was found")
    return Verdict("proved", proof=proof, statement=statement)

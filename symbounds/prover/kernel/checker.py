"""The one place that calls a claim proved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from symbounds.numeric.balls.evaluate import LOCK
from symbounds.prover.kernel import calculus, rules
from symbounds.prover.kernel.base import Rejected, cached
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.problem import Problem

RULES: dict[str, Callable[..., list[Goal]]] = {
    rule.__name__: rule
    for rule in (
        *(rules.algebra, rules.number, rules.simplify, rules.cases, rules.lemma, rules.both, rules.at_least),
        *(rules.contrapose, rules.forget, rules.replace, rules.change, rules.name, rules.compare),
        *(rules.termwise, rules.peel, rules.induct, calculus.slope, calculus.extremes, calculus.boxes),
    )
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
        return tuple(RULES[rule](goal, *arguments))
    except Rejected:
        return None


def proves(proof: Proof, goal: Goal) -> bool:
    try:
        left = premises(goal, proof.rule, proof.arguments)
    except (KeyError, TypeError, AttributeError):  # not a rule, or not its arguments
        return False
    return left is not None and _prove_all(proof.parts, left)


def _prove_all(proofs: Sequence[Proof], goals: Sequence[Goal]) -> bool:
    return len(proofs) == len(goals) and all(map(proves, proofs, goals))


def check(problem: Problem, proofs: Sequence[Proof]) -> bool:
    """Whether the proofs show that the claim is defined and true wherever the assumptions hold."""
    with LOCK:
        return _prove_all(proofs, problem.goals())

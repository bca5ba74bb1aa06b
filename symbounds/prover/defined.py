"""What a claim needs in order to be defined, beyond its assumptions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sympy import Basic

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.signs import pruned
from symbounds.convert.build import build
from symbounds.notation.write.text import text
from symbounds.prover.display import relation
from symbounds.prover.kernel.translate import SIGNS, Translator
from symbounds.prover.search.budget import QUICK_WORK, Budget
from symbounds.prover.search.deepening import is_proved
from symbounds.statements.domain import needs
from symbounds.statements.statement import Statement, stated
from symbounds.statements.terms import Binder, Term, conjuncts, denied, has, joined
from symbounds.statements.text import show


def open_needs(statement: Statement) -> tuple[Term, ...]:
    """Events that hold at just those points of the assumptions where the claim is defined."""
    found: list[Term] = []

    def follows(event: Term) -> bool:
        asked = stated([event], settled=(*statement.assumptions, *found))
        return is_proved(asked, Budget(QUICK_WORK / 3), 2)

    for need in conjuncts(*(need for event in statement.claim for need in needs(event))):
        if need.op == "or" and not any(map(follows, need.args)):
            need = joined("or", [option for option in need.args if not follows(denied(option))] or need.args)
        found += [] if follows(need) else [need]
    return conjuncts(*found)


def plainest(need: Term) -> Term:
    """Enough for the need, such as a positive base for a power."""
    if isinstance(need, Binder):
        return replace(need, body=plainest(need.body))
    return plainest(need.args[0]) if need.op == "or" and need.args else need


def shown(events: Iterable[Term]) -> Conditions:
    """As SymPy conditions, with a bound on one variable solved for it."""

    def condition(event: Term) -> Basic:
        is_plain = event.op in SIGNS and not has([event], "pow", "cases", Binder)
        return relation(*Translator(to_prove=True).fact(event)) if is_plain else build(event)

    events = list(events)
    quantified = [event for event in events if isinstance(event, Binder)]  # Their ranges stay whole.
    plain = pruned(merge(condition(event) for event in events if event not in quantified))
    return merge(plain, map(build, quantified))


def described(events: Sequence[Term]) -> str:
    """For a message, where a quantifier can be shown too."""
    quantified = [event for event in events if isinstance(event, Binder)]
    plain = shown(event for event in events if event not in quantified)
    return ", ".join([*map(text, plain), *map(show, quantified)])

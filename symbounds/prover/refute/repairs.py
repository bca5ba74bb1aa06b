"""Proved statements close to a refuted claim."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

from symbounds.convert.build import build
from symbounds.convert.inert import inert
from symbounds.prover.display import plain
from symbounds.prover.kernel.base import GE, Rejected
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.normal import factors, product
from symbounds.prover.kernel.problem import context_of
from symbounds.prover.kernel.terms import div, size
from symbounds.prover.kernel.translate import Translator, free_symbol
from symbounds.prover.refute.refuter import Witness
from symbounds.prover.refute.witness import meaning
from symbounds.prover.search.samples import cloud
from symbounds.results import Step
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Term, Variable, call

_REVERSED = {
    "<=": (">=",),
    "<": ("<=", ">", ">="),
    ">=": ("<=",),
    ">": (">=", "<", "<="),
    "==": ("<=", ">="),
    "!=": ("==",),
}
_LARGEST_FACTOR = 16
_MOST_VARIABLES = 3


def repairs(statement: Statement, witness: Witness, is_proved: Callable[[Statement], bool]) -> Iterator[Step]:
    claim = witness.relation
    if claim.op not in _REVERSED:
        return

    def shown(relation: Term, *extra: Term) -> bool:
        return is_proved(Statement((relation,), statement.assumptions).assuming(*extra))

    with suppress(Rejected):
        context = context_of(statement)
        left, right = map(Translator(context.whole).term, claim.args)
        ratio = product(*factors(div(left, right), context))
        if ratio not in (0, 1) and size(ratio) <= min(_LARGEST_FACTOR, size(left), size(right)):
            scaled = call("==", claim.args[0], call("mul", inert(plain(ratio)), claim.args[1]))
            if shown(scaled):
                yield Step(None, "the sides differ by the factor #1", (plain(ratio),))
                return
    for other in _REVERSED[claim.op]:
        if shown(turned := call(other, *claim.args)):
            how = "with equality allowed" if other == claim.op + "=" else "reversed"
            yield Step(build(turned), f"it holds {'as an inequality' if claim.op == '==' else how}")
            return
    for x in [x for x in witness.model if isinstance(x, Variable) and x in claim.free][:_MOST_VARIABLES]:
        for op, edge in ((">=", 0), (">", 0), ("<=", 1), (">=", 1), ("<=", 0), (">=", 2)):
            condition, own = call(op, x, edge), free_symbol(x)
            narrower = context_of(statement.assuming(condition))
            if (
                meaning(witness.model, 64).truth(condition) is False
                and len({str(v) for v in cloud(Goal(narrower, own, GE)).values(own)}) > 3
                and shown(claim, condition)
            ):
                yield Step(build(claim), "it holds for #1", (build(condition),))
                return

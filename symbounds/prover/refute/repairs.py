"""Proved statements close to a refuted claim."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy as sp
from sympy import Basic, S, Symbol

from symbounds.numeric.balls.evaluate import truth
from symbounds.prover.display import plain
from symbounds.prover.kernel.base import GE, Rejected
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.normal import factors, product
from symbounds.prover.kernel.problem import Problem
from symbounds.prover.kernel.terms import div, size
from symbounds.prover.kernel.translate import Translator
from symbounds.prover.refute.refuter import Witness
from symbounds.prover.search.samples import cloud
from symbounds.results import Step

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


def repairs(problem: Problem, witness: Witness, is_proved: Callable[[Problem], bool]) -> Iterator[Step]:
    claim = witness.relation
    if not isinstance(claim, sp.Rel):
        return

    def shown(statement: Basic, *extra: Basic) -> bool:
        return is_proved(Problem((statement,), (*problem.assumptions, *extra), problem.defined))

    with suppress(Rejected):
        translator = Translator(problem.context().whole)
        left, right = (translator.term(side) for side in claim.args)
        ratio = product(*factors(div(left, right), problem.context()))
        if ratio not in (0, 1) and size(ratio) <= min(_LARGEST_FACTOR, size(left), size(right)):
            scaled = sp.Eq(claim.lhs, sp.Mul(plain(ratio), claim.rhs, evaluate=False), evaluate=False)
            if shown(scaled):
                yield Step(None, "the sides differ by the factor #1", (plain(ratio),))
                return
    for other in _REVERSED[claim.rel_op]:
        statement = sp.Rel(*claim.args, other, evaluate=False)
        if shown(statement):
            weaker = other == claim.rel_op + "="
            yield Step(
                statement,
                "it holds with equality allowed"
                if weaker
                else "it holds as an inequality"
                if claim.rel_op == "=="
                else "it holds reversed",
            )
            return
    for x in [x for x in witness.point if isinstance(x, Symbol) and x in claim.free_symbols][
        :_MOST_VARIABLES
    ]:
        for kind, edge in ((sp.Ge, 0), (sp.Gt, 0), (sp.Le, 1), (sp.Ge, 1), (sp.Le, 0), (sp.Ge, 2)):
            condition = kind(x, edge, evaluate=False)
            narrower = Problem((), (*problem.assumptions, condition))
            if (
                truth(condition, witness.point, 64) is False
                and len({str(v) for v in cloud(Goal(narrower.context(), x + S.Zero, GE)).values(x)}) > 3
                and shown(claim, condition)
            ):
                yield Step(claim, "it holds for #1", (condition,))
                return

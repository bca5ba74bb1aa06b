"""A counterexample as a verdict."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbounds.convert.build import build
from symbounds.notation.write.text import text
from symbounds.numeric.balls.evaluate import rational
from symbounds.prover.refute.refuter import Witness
from symbounds.prover.refute.witness import PRECISIONS, meaning
from symbounds.results import Point, Step, Verdict
from symbounds.statements.reals import Unsettled
from symbounds.statements.statement import Statement
from symbounds.statements.terms import DENIED, Term


def refuted(statement: Statement, witness: Witness) -> Verdict:
    values = ((build(x), build(v) if isinstance(v, Term) else rational(v)) for x, v in witness.model.items())
    point, sides = Point(sorted(values, key=lambda item: str(item[0]))), sides_of(witness)
    at = ", ".join(text(sp.Eq(x, value, evaluate=False)) for x, value in point.items())
    return Verdict(
        "refuted",
        counterexample=point,
        sides=sides,
        steps=(failure(build(witness.relation), sides),) if sides else (),
        reason=f"It fails at {at}." if point else "It is false.",
        statement=statement,
    )


def failure(relation: sp.Basic, sides: tuple[Expr, Expr]) -> Step:
    return Step(relation, "fails here, where the sides are #1 and #2", sides)


def sides_of(witness: Witness) -> tuple[Expr, Expr] | None:
    """The two sides, to enough digits to tell them apart if some hundreds do."""
    found = None
    for bits in PRECISIONS if witness.relation.op in DENIED else ():
        with suppress(Unsettled):
            left, right = meaning(witness.model, bits, exact=True).values(*witness.relation.args)
            for count in (6, 12, 20, 30, 50, 100, 200, 400, 800):
                pair = _decimal(left, count, bits), _decimal(right, count, bits)
                found = pair if count == 6 else found
                if str(pair[0]) != str(pair[1]):
                    return pair
    return found


def _decimal(x: Any, count: int, bits: int) -> Expr:
    if not isinstance(x, arb):
        return sp.Float(rational(x), count) if isinstance(x, fmpq) else sp.oo * sp.sign(x)
    if x.rel_accuracy_bits() < 3.33 * count + 8 and not (bits == PRECISIONS[-1] and x.contains(0)):
        raise Unsettled
    return sp.Float(0 if x.contains(0) else x.mid()._mpf_, count)

"""A counterexample at positive values, which are those that an author mostly has in mind."""

from __future__ import annotations

from contextlib import suppress

from symbounds.prover.kernel.base import Rejected
from symbounds.prover.refute.refuter import Refuter, Witness
from symbounds.prover.refute.witness import failing, meaning
from symbounds.prover.search.budget import QUICK_WORK, Budget, Exhausted
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Term, call

_EFFORTS, _MOST_ALONE = 2, 3


def at_positive_values(statement: Statement, witness: Witness) -> Witness:
    """One with all its values positive, or else with more of them so, if it is quickly found."""
    unsigned = _unsigned(witness)
    groups = [unsigned, *([x] for x in unsigned[:_MOST_ALONE] if len(unsigned) > 1)]
    budget = Budget(QUICK_WORK / 3)
    with suppress(Exhausted, Rejected):
        for group in groups:
            left = _unsigned(witness)
            if set(group).isdisjoint(left):
                continue
            wanted = (call(">", x, 0) for x in witness.model if x in group or x not in left)
            refuter = Refuter(statement.assuming(*wanted), budget)
            found = next(filter(None, map(refuter.find, range(_EFFORTS))), None)
            if found and found.model.keys() == witness.model.keys():
                relation = failing(statement, found.model, refuter.lenient)
                witness = witness if relation is None else Witness(found.model, relation)
    return witness


def _unsigned(witness: Witness) -> list[Term]:
    return [x for x in witness.model if meaning(witness.model, 64).truth(call(">", x, 0)) is False]

"""The search for a proof of a claim about every learning problem."""

from __future__ import annotations

from contextlib import suppress

from symbounds.errors import Impossible
from symbounds.prover.decide import confirmed, is_impossible
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.checker import Proof, accept
from symbounds.prover.kernel.clock import OutOfTime, alone
from symbounds.prover.kernel.rules.decoupling import Sample, donsker_varadhan
from symbounds.prover.kernel.solver import STALLED
from symbounds.prover.search.budget import QUICK_WORK, Budget
from symbounds.prover.search.deepening import find_proof, is_proved
from symbounds.results import Verdict
from symbounds.statements.statement import Statement
from symbounds.statements.terms import call
from symbounds.statements.text import assumed


def by_decoupling(statement: Statement, is_met: bool = False) -> Verdict | None:
    """Proved, or undecided if its assumptions are in doubt; `None` if no proof of this kind is found.

    `is_met` says that the caller has a model of the assumptions.
    """
    try:
        return _decoupled(statement, is_met)
    except OutOfTime:
        return Verdict("undecided", reason=STALLED, cut_short=True)


def _decoupled(statement: Statement, is_met: bool) -> Verdict | None:
    with alone(), suppress(Rejected):
        if not is_met and is_impossible(statement):
            raise Impossible(f"The assumptions {', '.join(assumed(statement))} cannot all hold.")
        sample = Sample(statement)
        for relation in sample.relations:
            sample.plain(relation)
        known, least = (*statement.assumptions, *sample.ranges), sample.plain(sample.information)
        bounded = tuple(
            x
            for x in list(sample.inverses)
            if is_proved(Statement((call(">=", sample.plain(x.args[0]), least),), known), Budget(QUICK_WORK))
        )
        posed = donsker_varadhan(statement, bounded)
        if proof := find_proof(posed, Budget(QUICK_WORK * len(posed.claim))):
            verdict = accept(statement, Proof("donsker_varadhan", (bounded,), proof.parts))
            return verdict if is_met else list(confirmed(verdict, posed))[-1]
    return None

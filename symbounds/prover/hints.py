"""The judge of statements near a refuted claim about numbers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from symbounds.convert.inert import inert
from symbounds.prover.defined import open_needs, plainest
from symbounds.prover.display import plain, relation
from symbounds.prover.kernel.base import GE, Rejected
from symbounds.prover.kernel.facts import assume
from symbounds.prover.kernel.goals import Context, Goal
from symbounds.prover.kernel.normal import factors, product
from symbounds.prover.kernel.problem import context_of, goals_of
from symbounds.prover.kernel.terms import div, size
from symbounds.prover.kernel.translate import SIGNS, Translator, free_symbol
from symbounds.prover.refute.nearby import parameters
from symbounds.prover.refute.refuter import Witness
from symbounds.prover.refute.repairs import Events, Judge
from symbounds.prover.refute.witness import meaning
from symbounds.prover.search.deepening import is_proved
from symbounds.prover.search.samples import cloud, seems_false
from symbounds.prover.vacuity import Contradiction, unmet
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Binder, Term, call, has

_LARGEST_FACTOR, _DEPTH = 16, 8


class NumberJudge(Judge):
    def __init__(self, statement: Statement, witness: Witness) -> None:
        super().__init__(statement, witness.relation)
        self._at = meaning(witness.model, 64)

    def seems_false(self, statement: Statement) -> bool:
        if (
            self._at.truth(call("and", *self._added(statement)))
            and self._at.truth(statement.claim[0]) is False
        ):
            return True
        with suppress(Rejected):
            return any(map(seems_false, goals_of(statement)))
        return True

    def _added(self, statement: Statement) -> Events:
        return tuple(x for x in statement.assumptions if x not in self.statement.assumptions)

    def proves(self, statement: Statement) -> bool:
        return is_proved(statement, self.share(), _DEPTH)

    def has_room(self, added: Events) -> bool:
        narrower = self.statement.assuming(*added)
        with suppress(Contradiction):
            return self._leaves_room(added) and not any(unmet(narrower))
        return False

    def _leaves_room(self, added: Events) -> bool:
        context = context_of(self.statement.assuming(*added))
        names = map(free_symbol, parameters(*added))
        return all(len({str(v) for v in cloud(Goal(context, x, GE)).values(x)}) > 3 for x in names)

    def conditions(self) -> Iterator[Events]:
        excluding = (x for x in super().conditions() if self._at.truth(call("and", *x)) is False)
        return filter(self._leaves_room, excluding)

    def needs(self) -> Events:
        found = [plainest(x) for x in open_needs(self.statement)]
        simple = [x for x in found if x.op in SIGNS and not has([x], "pow", "cases", Binder)]
        solved = assume(Context(), *map(Translator(to_prove=True).fact, simple)).facts
        return *(inert(relation(*fact)) for fact in solved), *(x for x in found if x not in simple)

    def ratio(self) -> Term | None:
        with suppress(Rejected):
            context = context_of(self.statement)
            left, right = map(Translator(context.whole).term, self.relation.args)
            ratio = product(*factors(div(left, right), context))
            if ratio not in (0, 1) and size(ratio) <= min(_LARGEST_FACTOR, size(left), size(right)):
                return inert(plain(ratio))
        return None

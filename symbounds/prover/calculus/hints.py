"""The judge of statements near a refuted claim of the calculus."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from symbounds.prover.calculus.models.batch import Batch
from symbounds.prover.calculus.models.cloud import Cloud, batches
from symbounds.prover.calculus.search import EFFORTS, Search
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.checker import check
from symbounds.prover.refute import nearby
from symbounds.prover.refute.repairs import Events, Judge
from symbounds.prover.search.budget import Exhausted
from symbounds.statements.calculus import sources
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Term, call, number

_BATCHES, _ROOM, _EFFORTS, _MOST_RANGES = 3, 512, 3, 8


class CalculusJudge(Judge):
    work = 240  # Its steps are dearer.

    def __init__(self, statement: Statement, relation: Term) -> None:
        super().__init__(statement, relation)
        self._batches: dict[Events, list[Batch]] = {}

    def _models(self, assumptions: Events) -> list[Batch]:
        """Those that were checked against every assumption."""
        if assumptions not in self._batches:
            made = islice(batches(self.statement.assuming(*assumptions), _ROOM), _BATCHES)
            self._batches[assumptions] = [x for x in made if x and x.valid.any() and not x.skipped]
        return self._batches[assumptions]

    def _cloud(self, statement: Statement) -> Cloud:
        return Cloud(statement, self._models(statement.assumptions))

    def seems_false(self, statement: Statement) -> bool:
        return self._cloud(statement).denies(statement.assumptions, statement.claim[0])

    def proves(self, statement: Statement) -> bool:
        search = Search(statement, self._cloud(statement), self.share())
        with suppress(Exhausted, Rejected):
            for search.effort, (links, *_) in enumerate(EFFORTS[:_EFFORTS]):
                if found := search.prove(Statement(statement.claim, statement.assumptions), links):
                    return check(statement, found.proof, cold=False)
        return False

    def has_room(self, added: Events) -> bool:
        """A condition that makes a random name constant, or a side 0, mends nothing."""
        narrower = self.statement.assuming(*added)
        cloud, sides = self._cloud(narrower), self.relation.args
        random = (x for event in added for x in event.free if x.kind == "value" and sources(x))
        dull = [call("==", x, call("expectation", x)) for x in random]
        dull += [call("==", x, edge) for x in nearby.parameters(*added) for edge in (0, 1)]
        dull += [] if number(0) in sides else [call("==", side, call("neg", side)) for side in sides]
        return cloud.has_models and all(cloud.denies(narrower.assumptions, x) for x in dull)

    def conditions(self) -> Iterator[Events]:
        for guess in (*nearby.independences(self.relation), *islice(super().conditions(), _MOST_RANGES)):
            self.budget.spend()
            if self.has_room(guess):
                yield guess

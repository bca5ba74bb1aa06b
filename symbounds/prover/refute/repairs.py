"""Proved statements close to a refuted claim. A `Judge` does the proving, for numbers or for the calculus."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from symbounds.convert.build import in_order
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.refute import nearby
from symbounds.prover.search.budget import Budget, Exhausted
from symbounds.prover.wording import Phrase, sentence, series
from symbounds.results import Step, Verdict
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Term, call

Events = tuple[Term, ...]

_REVERSED = {
    "<=": (">=",),
    "<": ("<=", ">", ">="),
    ">=": ("<=",),
    ">": (">=", "<", "<="),
    "==": ("<=", ">="),
    "!=": ("==",),
}
_MOST_FAILURES = 3  # of proofs, for each kind of hint


class Judge(ABC):
    """Answers quick questions about statements near a refuted one, whose `relation` is the one that fails."""

    work = 600  # for all the hints: two hard proofs, or many easy ones

    def __init__(self, statement: Statement, relation: Term) -> None:
        self.statement, self.relation = replace(statement, claim=(relation,)), relation
        self.budget = Budget(self.work)

    def share(self) -> Budget:
        """For one proof, so that a bad guess leaves work for the next."""
        return Budget(self.work / 2, self.budget)

    @abstractmethod
    def seems_false(self, statement: Statement) -> bool:
        """Whether it fails at a sample. This is much cheaper than a proof."""

    @abstractmethod
    def proves(self, statement: Statement) -> bool:
        """Whether the checker accepts a proof that is quickly found."""

    @abstractmethod
    def has_room(self, added: Events) -> bool:
        """Whether these can hold with the assumptions, and leave the names in them free to vary."""

    def needs(self) -> Events:
        """What the relation needs in order to be defined, beyond the assumptions."""
        return ()

    def ratio(self) -> Term | None:
        """The left side over the right, if that is short."""
        return None

    def conditions(self) -> Iterator[Events]:
        """What the author may have left unsaid, the likeliest first."""
        return nearby.ranges(self.relation)


def hinted(verdict: Verdict, judge: Judge) -> Iterator[Verdict]:
    """The refutation with one more hint each time."""
    with suppress(Exhausted, Rejected):
        for hint in _Repairs(judge).hints() if judge.relation.op in _REVERSED else ():
            verdict = replace(verdict, hints=(*verdict.hints, hint))
            yield verdict


class _Repairs:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.claim, self._failures = judge, judge.relation, 0
        self.needs = judge.needs()
        self._is_tight = False  # whether it fails only for being strict

    def hints(self) -> Iterator[Step]:
        if exact := self._by_ratio():
            yield exact
            return
        if self.claim.op == "==":
            yield from filter(None, [self._narrowed() or self._rescaled() or self._turned()])
            return
        # Where the reverse holds, a condition could only force a tie.
        yield from filter(None, [self._turned() or self._narrowed()])
        if self.claim.op != "!=" and not self._is_tight:
            yield from filter(None, [self._rescaled()])

    def _holds(self, relation: Term, added: Events) -> bool:
        self.judge.budget.spend()
        statement = replace(self.judge.statement, claim=(relation,)).assuming(*added)
        if self._failures >= _MOST_FAILURES or self.judge.seems_false(statement):
            return False
        is_proved = self.judge.proves(statement)
        self._failures += not is_proved
        return is_proved

    def _holds_where_defined(self, relation: Term) -> bool:
        return self._holds(relation, self.needs) and (not self.needs or self.judge.has_room(self.needs))

    def _hint(self, relation: Term | None, *words: str | Term) -> Step:
        said = [x if isinstance(x, str) else in_order(x) for x in words]
        said += [", for ", *_listed(self.needs)] if self.needs else []
        return sentence(None if relation is None else in_order(relation), *said)

    def _by_ratio(self) -> Step | None:
        (left, right), ratio = self.claim.args, self.judge.ratio()
        if ratio is not None and self._holds_where_defined(call("==", left, call("mul", ratio, right))):
            return self._hint(None, "the sides differ by the factor ", ratio)
        return None

    def _turned(self) -> Step | None:
        self._failures, op = 0, self.claim.op
        for other in _REVERSED[op]:
            if self._holds_where_defined(turned := call(other, *self.claim.args)):
                self._is_tight = other == op + "="
                how = "with equality allowed" if self._is_tight else "reversed"
                return self._hint(turned, f"it holds {'as an inequality' if op == '==' else how}")
        return None

    def _rescaled(self) -> Step | None:
        self._failures = 0
        for relation, words in nearby.constants(self.claim):
            if self._holds_where_defined(relation):
                return self._hint(relation, "it holds with ", *words)
        return None

    def _narrowed(self) -> Step | None:
        self._failures = 0
        for guess in self.judge.conditions():
            added = tuple(dict.fromkeys((*guess, *self.needs)))
            if self._holds(self.claim, added) and self.judge.has_room(added):
                for spare in reversed(added):
                    fewer = tuple(x for x in added if x != spare)
                    added = fewer if fewer and self._holds(self.claim, fewer) else added
                return sentence(in_order(self.claim), "it holds for ", *_listed(added))
        return None


def _listed(events: Sequence[Term]) -> list[Phrase]:
    return series([in_order(x) for x in events])

"""A step with its verdict, and the taking back of refutations that the manuscript may explain."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from sympy import Basic, Symbol

from symbounds.algebra.values import variables
from symbounds.errors import SymboundsError
from symbounds.manuscript import facts
from symbounds.manuscript.comments import Comments, letters
from symbounds.manuscript.excuses import excuses, lone_name
from symbounds.manuscript.questions import Posed
from symbounds.manuscript.steps import Link
from symbounds.notation.read.scope import Latex
from symbounds.prover import judge
from symbounds.results import Verdict
from symbounds.statements.terms import Term, Uninterpreted, has


@dataclass
class Judged:
    """A link with its verdict, or with the reason that it has none.

    `rests_on` has the standing of each cited display. `unused` says which could not be used, and
    `unread` what words were left aside.
    """

    posed: Posed
    verdict: Verdict | None = None
    reason: str | None = None
    rests_on: dict[str, str] = field(default_factory=dict)
    lemmas: list[Term] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    unread: list[str | None] = field(default_factory=list)

    @property
    def link(self) -> Link:
        return self.posed.link

    @property
    def status(self) -> str:
        return "skipped" if self.verdict is None else self.verdict.status

    @property
    def note(self) -> str | None:
        statement = self.verdict.statement if self.verdict is not None else None
        if self.reason or self.unused:
            return self.reason or " ".join(self.unused)
        if self.status == "undecided" and statement and has(statement.claim, Uninterpreted):
            advice = ' For a trace or a determinant, declare its matrix: "A positive definite".'
            is_of_matrix = any(word in self.link.source for word in (r"\det", "{tr}", "{Tr}"))
            unknown = "It has a term that cannot be interpreted, which is taken as an unknown number."
            return unknown + advice * is_of_matrix
        asides = (
            x.text
            for x in (*self.link.own, *self.link.others)
            if x.condition not in self.posed.extra and not x.is_bare
        )
        words = "; ".join(dict.fromkeys(asides))
        return f"Judged without the words beside it: {words[:200]}" if words else None


class Misgivings:
    def __init__(self, comments: Comments, timeout: float) -> None:
        self.comments, self._timeout = comments, timeout
        self._defined_at: dict[Basic, str] = {}  # Names that a marked display seems to define.

    def note_definition(self, step: Posed) -> None:
        for side in (step.link.left, step.link.right):
            try:
                name = self.comments.scope(step.marks, list(step.context))[0].expression(Latex(side))
            except SymboundsError:
                continue
            if isinstance(name, Symbol):
                self._defined_at[name] = step.link.place
                return

    def review(self, steps: list[Judged], used: set[object]) -> None:
        """Take back each refutation that something we have not read might explain."""
        unsure = [
            s for s in steps if s.link.beside and s.status != "proved" and letters(Latex(s.link.source))
        ]
        for step in unsure:
            step.verdict = None
            step.reason = step.reason or (
                "It stands beside another formula, and may be a condition for it. If so, add it to the "
                f"comment: % symbounds: check {step.link.source}. A claim needs a row of its own."
            )
        local: dict[Basic, str] = {}
        refuted = [(s, s.verdict) for s in steps if s.verdict is not None and s.status == "refuted"]
        for step, verdict in refuted:
            if (name := lone_name(verdict)) is not None:
                is_equation = verdict.claim[0].rel_op == "=="
                (self._defined_at if is_equation else local).setdefault(name, step.link.place)
                step.verdict = None
                step.reason = (
                    f"Nothing here says what {name} is. If the step defines it or leans on the text, "
                    f"say so in a comment: % symbounds: let {name} = ..."
                )
        for step, verdict in refuted:
            if step.verdict is not None:
                step.reason = next(self._doubts(step, verdict, used, local), None)
                maybe = [*step.unread, *(other.link.source for other in unsure)]
                if maybe and not step.reason:
                    self._judge_with(step, maybe)
                step.verdict = None if step.reason else step.verdict

    def _doubts(
        self, step: Judged, verdict: Verdict, used: set[object], local: dict[Basic, str]
    ) -> Iterator[str]:
        if unread := self.comments.unread:
            yield f"It fails as it stands, but the comment at {unread.file}:{unread.line} could not be read."
        for where, names in self.comments.untaken:
            if names is None or names & used:
                yield f"It fails as it stands, but the display at {where} could not be taken as given."
        source = step.link.source
        given = [x.text for x in step.posed.comments.assumptions(Latex(source)) if x.display]
        used_facts = (x for x in (*given, *step.posed.extra) if x not in step.link.conditions)
        for entry in filter(None, (facts.other_index(x, source) for x in used_facts)):
            yield f'It fails unless a fact holds for {entry} too. If so, put "for all" beside it.'
        if step.link.inferred:
            yield "It fails as it stands, but it may be part of the conclusion above it."
        yield from (f"It fails as it stands, but {words}" for words in step.unused)
        for name in sorted(variables(*verdict.claim), key=str):
            if place := self._defined_at.get(name) or local.get(name):
                yield f"It leans on {name}, from {place}. Say what that is in a let or assume comment."
        yield from excuses(verdict, used)

    def _judge_with(self, step: Judged, maybe: list[str | None]) -> None:
        """A refutation stands only if it also stands with the side conditions assumed."""
        conditions = [condition for condition in maybe if condition]
        step.reason = (
            "It fails under the comment's assumptions alone, but what stands beside it may restrict it. "
            "Add any condition to the comment: % symbounds: check " + (", ".join(conditions) or "...")
        )
        if len(conditions) == len(maybe):
            narrower = step.posed.assuming(*conditions)
            try:
                verdict = judge(narrower.question(), timeout=self._timeout)
            except SymboundsError:
                return
            if verdict.status == "refuted":
                step.posed, step.verdict, step.reason = narrower, verdict, None
            elif verdict.cut_short:
                step.reason += " (Time ran out on judging it with that.)"

"""Judges the marked steps of a manuscript. Where a verdict could be a false alarm, the step is skipped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sympy import Basic, Symbol

from symbounds.algebra.values import variables
from symbounds.errors import DomainError, InputError, SymboundsError
from symbounds.manuscript import facts
from symbounds.manuscript.comments import Comments, letters
from symbounds.manuscript.excuses import excuses, lone_name
from symbounds.manuscript.questions import Posed, posed
from symbounds.manuscript.source import Directive, Display, Manuscript, Skipped
from symbounds.manuscript.steps import Link, is_definition, links_of
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question, judge
from symbounds.report.findings import Finding, Mistake, Report
from symbounds.results import Step, Verdict
from symbounds.statements.terms import Term, Uninterpreted, has

_HOW_TO_MARK = (
    "No display is marked. To check one, put this comment on the line before it: % symbounds: check"
)
_MOST_LEFT_OUT, _BRIEFLY = 6, 2.0
_NOT_PROVED = " (not proved)"
_STANDING = {"proved": "", "given": " (given)", "unmarked": " (not checked)"}


def check_manuscript(
    path: Path,
    timeout: float,
    progress: Callable[[str], None],
    found: Callable[[Report], None] = lambda report: None,
) -> Report:
    """`found` is shown the report each time that it gains a finding."""
    manuscript, checker = Manuscript(path), _Checker(Report(str(path)), timeout, progress, found)
    report = checker.report
    for event in manuscript.events():
        if isinstance(event, Directive):
            try:
                checker.comments.obey(event)
            except SymboundsError as error:
                report.mistakes.append(Mistake(str(error), event.file, event.line))
        elif isinstance(event, Display):
            checker.read(event)
        elif isinstance(event, Skipped):
            checker.add(event.file, event.line, None, note=event.reason)
        elif isinstance(event, Mistake):
            report.mistakes.append(event)
    report.unmarked, report.notes, report.inputs = manuscript.unmarked, manuscript.notes, manuscript.inputs
    if not report.findings and not report.mistakes:
        report.notes.append(_HOW_TO_MARK)
    return report


@dataclass
class _Step:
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
            return "It has a term that cannot be interpreted, which is taken as an unknown number."
        asides = (
            x.text
            for x in (*self.link.own, *self.link.others)
            if x.condition not in self.posed.extra and not x.is_bare
        )
        words = "; ".join(dict.fromkeys(asides))
        return f"Judged without the words beside it: {words[:200]}" if words else None


class _Checker:
    def __init__(
        self,
        report: Report,
        timeout: float,
        progress: Callable[[str], None],
        found: Callable[[Report], None],
    ) -> None:
        self.report, self.comments = report, Comments()
        self._timeout, self._progress, self._found = timeout, progress, found
        self._taken: Counter[str] = Counter()
        self._defined_at: dict[Basic, str] = {}  # Names that a marked display seems to define.
        self._facts: dict[str, list[facts.Fact] | Display] = {}  # An unmarked display is read once cited.

    def add(
        self,
        file: str,
        line: int,
        verdict: Verdict | None,
        printed: str | None = None,
        note: str | None = None,
    ) -> None:
        id = f"{file}:{line}"
        self._taken[id] += 1
        id += f"#{self._taken[id]}" * (self._taken[id] > 1)
        self.report.findings.append(Finding(id, verdict, printed, note=note, file=file, line=line))
        self._found(self.report)

    def read(self, display: Display) -> None:
        self._facts |= dict.fromkeys(display.labels, display)
        if not display.marks:
            return None
        marks, mark = display.marks, display.marks[0]
        is_given = any(x.verb == "given" for x in marks)
        try:
            links = links_of(display)
        except SymboundsError as error:
            self.comments.unread = self.comments.unread or (
                replace(mark, verb="assume") if is_given else None
            )
            return self.add(mark.file, mark.line, None, note=str(error))
        try:
            self.comments.scope(marks, [])
            self._require_labels(display)
        except SymboundsError as error:
            return self.report.mistakes.append(Mistake(str(error), mark.file, mark.line))
        known = list((self._take if is_given else self._check)(posed(links, self.comments, marks)))
        for label in display.labels:
            self._facts[label] = [x for x in known if label in x.link.labels] or known
        return None

    def _require_labels(self, display: Display) -> None:
        for mark in display.marks:
            if mark.verb == "given" and mark.text:
                raise InputError("Nothing follows `given`. Put any condition in an assume comment.")
            for label in (x for x in mark.using if x not in self._facts or x in display.labels):
                raise InputError(f"No earlier display has the label {label or 'that `using` should name'}.")

    def _take(self, steps: list[Posed]) -> Iterator[facts.Fact]:
        """What cannot be taken as given is skipped, and no later refutation stands."""
        for step in steps:
            link, file, line = step.link, step.link.sign.origin.file, step.link.sign.origin.line
            try:
                for comment in facts.hypotheses(link):
                    self.comments.obey(comment)
            except SymboundsError as error:
                self.comments.unread = self.comments.unread or Directive("assume", "", file, line)
                self.add(file, line, None, link.source, f"It cannot be taken as given. {error}")
            yield facts.fact(step, "given")

    def _check(self, links: list[Posed]) -> Iterator[facts.Fact]:
        steps = []
        for link in links:
            if self._defines(link):
                yield facts.fact(link, "given")
            else:
                steps.append(self._step(link))
        self._second_thoughts(steps, letters(*(Latex(x.link.source) for x in links)))
        for step in steps:
            self.add(*step.link.sign.origin[1:3], self._finished(step), step.link.source, step.note)
            is_open = step.status == "proved" and {*step.rests_on.values()} - {"", _STANDING["given"]}
            statement = None if step.verdict is None else step.verdict.statement
            yield facts.fact(step.posed, "undecided" if is_open else step.status, statement)

    def _defines(self, step: Posed) -> bool:
        if not is_definition(step.link.sign):
            return False
        try:
            comments = list(facts.hypotheses(step.link))
            self.comments.scope(comments, [], alone=True)
        except SymboundsError:
            self._note_definition(step)
            return False
        for comment in comments:
            self.comments.obey(comment)
        return True

    def _step(self, given: Posed) -> _Step:
        step, link = _Step(given, reason=given.link.doubt), given.link
        unread = self.comments.unread
        if unread and unread.verb not in ("assume", "let") and "log" in link.source:
            step.reason = step.reason or f"The comment at {unread.file}:{unread.line} could not be read."
        if step.reason:
            return step
        self._progress(f"line {link.sign.origin.line}")
        for condition in link.conditions:
            try:
                step.posed.assuming(condition).question()
                step.posed = step.posed.assuming(condition)
            except SymboundsError:
                step.unread.append(condition)
        step.unread += [aside.condition for aside in link.others]
        self._cite(step)
        try:
            question = step.posed.question()
        except SymboundsError as error:
            step.reason = str(error)
            return step
        try:
            step.verdict = judge(question, timeout=self._timeout)
            self._with_lemmas(step)
            self._with_fewer(step)
        except SymboundsError as error:
            step.reason = str(error)
            if isinstance(error, DomainError):
                self.report.mistakes.append(Mistake(str(error), *link.sign.origin[1:3]))
        return step

    def _with_lemmas(self, step: _Step) -> None:
        """One that is not proved may excuse a counterexample, which has not been checked against it."""
        is_open = bool(step.lemmas) and any(x == _NOT_PROVED for x in step.rests_on.values())
        if step.lemmas and (step.status == "undecided" or (step.status == "refuted" and is_open)):
            verdict = judge(replace(step.posed, lemmas=step.lemmas).question(), timeout=self._timeout)
            if verdict.status == "proved" or step.status == "refuted":
                step.verdict = verdict

    def _with_fewer(self, step: _Step) -> None:
        """A proof rests only on the given displays that it is not quickly found to do without."""
        for display in (
            self._given(step, Comments.assumptions)[:_MOST_LEFT_OUT] if step.status == "proved" else ()
        ):
            fewer = replace(step.posed, comments=step.posed.comments.without(display))
            with suppress(SymboundsError):
                verdict = judge(fewer.question(), timeout=min(self._timeout, _BRIEFLY), hints=False)
                if verdict.status == "proved":
                    step.posed, step.verdict = fewer, verdict

    def _given(self, step: _Step, *finders: Callable[..., list[Directive]]) -> list[str]:
        """The displays that bear on the step, and that it does not cite."""
        said = [Latex(step.link.source), *map(Latex, step.posed.extra), *(x.text for x in step.posed.marks)]
        found = (x.display for find in finders for x in find(step.posed.comments, *said))
        return [x for x in dict.fromkeys(found) if x and x not in step.rests_on]

    def _cite(self, step: _Step) -> None:
        labels = [*(label for mark in step.posed.marks for label in mark.using), *step.link.cited]
        for label in (x for x in dict.fromkeys(labels) if x in self._facts):
            known = self._facts[label]
            try:
                if isinstance(known, Display):
                    if known.marks:
                        raise InputError("it has no verdict")
                    links = [x for x in posed(links_of(known), self.comments, []) if label in x.link.labels]
                    known = [facts.fact(x, "unmarked") for x in links]
                step.posed, lemmas = facts.cited(step.posed, known, self._holds)
            except SymboundsError as error:
                why = str(error).partition("\n")[0].rstrip(".")
                step.unused.append(f"{label} is not used: {why}.")
                continue
            standings = {_STANDING.get(x.status, _NOT_PROVED) for x in known}
            step.rests_on[label] = max(standings, default="")
            step.lemmas += lemmas

    def _holds(self, question: Question) -> bool:
        return judge(question, timeout=self._timeout, hints=False).status == "proved"

    def _finished(self, step: _Step) -> Verdict | None:
        """The verdict with the displays that it rests on, and with the base of logarithms that mends it."""
        if step.verdict is None:
            return None
        step.rests_on |= dict.fromkeys(
            self._given(step, Comments.assumptions, Comments.definitions), _STANDING["given"]
        )
        rests_on = [*(name + standing for name, standing in step.rests_on.items()), *step.verdict.rests_on]
        verdict = replace(step.verdict, rests_on=tuple(rests_on))
        if step.status == "refuted" and self.comments.log_base is None and "log" in step.link.source:
            with suppress(SymboundsError):
                if self._holds(step.posed.in_base(2).question()):
                    return replace(verdict, hints=(Step(None, "it holds in base 2"), *verdict.hints))
        return verdict

    def _note_definition(self, step: Posed) -> None:
        for side in (step.link.left, step.link.right):
            try:
                name = self.comments.scope(step.marks, list(step.context))[0].expression(Latex(side))
            except SymboundsError:
                continue
            if isinstance(name, Symbol):
                self._defined_at[name] = step.link.place
                return

    def _second_thoughts(self, steps: list[_Step], used: set[object]) -> None:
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
        self, step: _Step, verdict: Verdict, used: set[object], local: dict[Basic, str]
    ) -> Iterator[str]:
        if unread := self.comments.unread:
            yield f"It fails as it stands, but the comment at {unread.file}:{unread.line} could not be read."
        if step.link.inferred:
            yield "It fails as it stands, but it may be part of the conclusion above it."
        yield from (f"It fails as it stands, but {words}" for words in step.unused)
        for name in sorted(variables(*verdict.claim), key=str):
            if place := self._defined_at.get(name) or local.get(name):
                yield f"It leans on {name}, from {place}. Say what that is in a let or assume comment."
        yield from excuses(verdict, used)

    def _judge_with(self, step: _Step, maybe: list[str | None]) -> None:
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

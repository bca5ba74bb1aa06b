"""Judges the marked steps of a manuscript. Where a verdict could be a false alarm, the step is skipped."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from symbounds.errors import DomainError, InputError, SymboundsError
from symbounds.manuscript import facts
from symbounds.manuscript.ahead import Ahead
from symbounds.manuscript.comments import Comments, letters
from symbounds.manuscript.misgivings import Judged, Misgivings
from symbounds.manuscript.questions import Posed, posed
from symbounds.manuscript.source import Directive, Display, Manuscript, Skipped
from symbounds.manuscript.steps import is_definition, links_of
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question, judge
from symbounds.report.findings import Finding, Mistake, Report
from symbounds.results import Step, Verdict

_HOW_TO_MARK = (
    "No display is marked. To check one, put this comment on the line before it: % symbounds: check"
)
_NOT_DEFINED = "This definition cannot be read. Give it in a comment: % symbounds: let NAME = VALUE."
_MOST_LEFT_OUT, _BRIEF_WORK = 6, 600
_CUT_SHORT = "Time ran out on a side question, so a longer limit may give another report."
_NOT_PROVED = " (not proved)"
_STANDING = {"proved": "", "given": " (given)", "unmarked": " (not checked)"}


def check_manuscript(
    path: Path,
    timeout: float,
    progress: Callable[[str], None],
    found: Callable[[Report], None] = lambda report: None,
) -> Report:
    """`found` is shown the report each time that it gains a finding."""
    manuscript, report = Manuscript(path), Report(str(path))

    def scout(send: Callable[[str, Question], None]) -> Iterator[None]:
        yield from _Scout(send, timeout).follow(Manuscript(path))

    with closing(Ahead(timeout, scout)) as ahead:
        deque(_Checker(report, timeout, ahead.verdict, progress, found).follow(manuscript), maxlen=0)
    report.unmarked, report.notes, report.inputs = manuscript.unmarked, manuscript.notes, manuscript.inputs
    if not report.findings and not report.mistakes:
        report.notes.append(_HOW_TO_MARK)
    return report


class _Checker:
    def __init__(
        self,
        report: Report,
        timeout: float,
        verdict: Callable[[str, Question], Verdict],
        progress: Callable[[str], None],
        found: Callable[[Report], None],
    ) -> None:
        self.report, self.comments, self._verdict = report, Comments(), verdict
        self._timeout, self._progress, self._found = timeout, progress, found
        self._taken: Counter[str] = Counter()
        self._is_cut_short = False  # whether a side question of the present display was
        self._misgivings = Misgivings(self.comments, timeout)
        self._facts: dict[str, list[facts.Fact] | Display] = {}  # An unmarked display is read once cited.

    def follow(self, manuscript: Manuscript) -> Iterator[None]:
        """It yields after each display or comment."""
        for event in manuscript.events():
            if isinstance(event, Directive):
                try:
                    self.comments.obey(event)
                except SymboundsError as error:
                    self.report.mistakes.append(Mistake(str(error), event.file, event.line))
            elif isinstance(event, Display):
                self.read(event)
            elif isinstance(event, Skipped):
                self.add(event.file, event.line, None, note=event.reason)
            elif isinstance(event, Mistake):
                self.report.mistakes.append(event)
            yield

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
            self.comments.untaken += [(f"{mark.file}:{mark.line}", None)] * is_given
            return self.add(mark.file, mark.line, None, note=str(error))
        try:
            self.comments.scope(marks, [])
            self._require_labels(display)
        except SymboundsError as error:
            return self.report.mistakes.append(Mistake(str(error), mark.file, mark.line))
        known = list((self._take if is_given else self._check)(posed(links, self.comments, marks)))
        for label in display.labels:
            self._facts[label] = [x for x in known if label in x.link.labels] or known or display
        return None

    def _require_labels(self, display: Display) -> None:
        for mark in display.marks:
            if mark.verb == "given" and mark.text:
                raise InputError("Nothing follows `given`. Put any condition in an assume comment.")
            for label in (x for x in mark.using if x not in self._facts or x in display.labels):
                raise InputError(f"No earlier display has the label {label or 'that `using` should name'}.")

    def _take(self, steps: list[Posed]) -> Iterator[facts.Fact]:
        """All of it or none. What cannot be taken is skipped, and no refutation that shares a name stands."""
        links = [step.link for step in steps]
        said: list[Directive] = []
        for link in links:
            try:
                said += self._readable(facts.hypotheses(link, links))
            except SymboundsError as error:
                self.comments.untaken.append((link.place, letters(*(Latex(x.source) for x in links)) or None))
                self.add(*link.sign.origin[1:3], None, link.source, f"It cannot be taken as given. {error}")
                return
        for comment in said:
            self.comments.obey(comment)
        yield from (facts.fact(step, "given") for step in steps)

    def _readable(self, said: Iterable[Directive]) -> list[Directive]:
        """Raises, before any of them is obeyed, if one cannot be read."""
        comments = list(said)
        for comment in comments:
            self.comments.scope([comment], [], alone=True)
        return comments

    def _check(self, links: list[Posed]) -> Iterator[facts.Fact]:
        steps, self._is_cut_short = [], False
        for link in links:
            if self._defines(link):
                yield facts.fact(link, "given")
            else:
                steps.append(self._step(link))
        self._misgivings.review(steps, letters(*(Latex(x.link.source) for x in links)))
        for step in steps:
            self.add(*step.link.sign.origin[1:3], self._finished(step), step.link.source, step.note)
            is_open = step.status == "proved" and {*step.rests_on.values()} - {"", _STANDING["given"]}
            statement = None if step.verdict is None else step.verdict.statement
            known = facts.fact(step.posed, "undecided" if is_open else step.status, statement)
            yield replace(known, rests_on=step.rests_on if step.status == "proved" else {})

    def _defines(self, step: Posed) -> bool:
        if not is_definition(step.link.sign):
            return False
        try:
            comments = self._readable(facts.hypotheses(step.link))
        except SymboundsError:
            self._misgivings.note_definition(step)
            return False
        for comment in comments:
            self.comments.obey(comment)
        return True

    def _step(self, given: Posed) -> Judged:
        step, link = Judged(given, reason=given.link.doubt), given.link
        if is_definition(link.sign):
            step.reason = step.reason or _NOT_DEFINED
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
            step.verdict = self._verdict(f"{link.place} {link.source}", question)
            self._with_lemmas(step)
            self._with_fewer(step)
        except SymboundsError as error:
            step.reason = str(error)
            if isinstance(error, DomainError):
                self.report.mistakes.append(Mistake(str(error), *link.sign.origin[1:3]))
        return step

    def _with_lemmas(self, step: Judged) -> None:
        """One that is not proved may excuse a counterexample, which has not been checked against it."""
        is_open = bool(step.lemmas) and any(x == _NOT_PROVED for x in step.rests_on.values())
        if step.lemmas and (step.status == "undecided" or (step.status == "refuted" and is_open)):
            verdict = self._aside(replace(step.posed, lemmas=step.lemmas).question(), hints=True)
            if verdict.status == "proved" or step.status == "refuted":
                step.verdict = verdict

    def _with_fewer(self, step: Judged) -> None:
        """A proof rests only on the given displays that it is not quickly found to do without."""
        for display in (
            self._given(step, Comments.assumptions)[:_MOST_LEFT_OUT] if step.status == "proved" else ()
        ):
            fewer = replace(step.posed, comments=step.posed.comments.without(display))
            with suppress(SymboundsError):
                verdict = self._aside(fewer.question(), work=_BRIEF_WORK)
                if verdict.status == "proved":
                    step.posed, step.verdict = fewer, verdict

    def _given(self, step: Judged, *finders: Callable[..., list[Directive]]) -> list[str]:
        """The displays that bear on the step, and that it does not cite."""
        said = [Latex(step.link.source), *map(Latex, step.posed.extra), *(x.text for x in step.posed.marks)]
        said += [x.text for x in step.posed.comments.assumptions(*said) if x.display]
        found = (x.display for find in finders for x in find(step.posed.comments, *said))
        return [x for x in dict.fromkeys(found) if x and x not in step.rests_on]

    def _cite(self, step: Judged) -> None:
        labels = [*(label for mark in step.posed.marks for label in mark.using), *step.link.cited]
        step.unused += [
            f"{x} is not used: no earlier display has that label."
            for x in step.link.cited
            if x not in self._facts
        ]
        labels += [step.link.tag]
        for label in (x for x in dict.fromkeys(labels) if x in self._facts):
            known = self._facts[label]
            try:
                if isinstance(known, Display):
                    if known.marks:
                        raise InputError("it has no verdict")
                    known = [facts.fact(x, "unmarked") for x in posed(links_of(known), self.comments, [])]
                    known = [x for x in known if label in x.link.labels] or known
                step.posed, lemmas = facts.cited(step.posed, known, self._holds)
            except SymboundsError as error:
                why = str(error).partition("\n")[0].rstrip(".")
                step.unused.append(f"{label} is not used: {why}.")
                continue
            standings = {_STANDING.get(x.status, _NOT_PROVED) for x in known}
            step.rests_on[label] = max(standings, default="")
            step.rests_on |= {name: x for fact in known for name, x in fact.rests_on.items()}
            step.lemmas += lemmas

    def _holds(self, question: Question) -> bool:
        return self._aside(question).status == "proved"

    def _aside(self, question: Question, hints: bool = False, work: float = math.inf) -> Verdict:
        """The verdict on a question whose answer bears on the step's."""
        verdict = judge(question, timeout=self._timeout, hints=hints, work=work)
        self._is_cut_short |= verdict.cut_short
        return verdict

    def _finished(self, step: Judged) -> Verdict | None:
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
                    verdict = replace(verdict, hints=(Step(None, "it holds in base 2"), *verdict.hints))
        return verdict.stopped(_CUT_SHORT) if self._is_cut_short else verdict


class _Scout(_Checker):
    """Poses the same questions as the checker would if no step were refuted, and waits for no verdict."""

    def __init__(self, send: Callable[[str, Question], None], timeout: float) -> None:
        def guess(place: str, question: Question) -> Verdict:
            send(place, question)
            return Verdict("undecided", question.claim, statement=question.statement)

        super().__init__(Report(""), timeout, guess, lambda message: None, lambda report: None)

    def _with_lemmas(self, step: Judged) -> None:
        return None

    def _holds(self, question: Question) -> bool:
        return True

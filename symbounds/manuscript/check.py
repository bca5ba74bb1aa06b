"""Judges the marked steps of a manuscript. Where a verdict could be a false alarm, the step is skipped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sympy import Basic, Contains, Indexed, IndexedBase, Product, S, Sum, Symbol

from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.convert.build import as_term
from symbounds.errors import DomainError, InputError, SymboundsError
from symbounds.manuscript.atoms import COMPARISONS, atoms
from symbounds.manuscript.comments import Comments, letters, letters_of
from symbounds.manuscript.source import Directive, Display, Manuscript, Skipped
from symbounds.manuscript.steps import Layout, Link, is_definition
from symbounds.notation.names import is_letter, parts
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question, ask, judge
from symbounds.report.findings import Finding, Mistake, Report
from symbounds.results import Verdict
from symbounds.statements.statement import Statement, linked
from symbounds.statements.terms import (
    Binder,
    Term,
    Uninterpreted,
    Variable,
    call,
    free_in,
    has,
    rewritten,
    walk,
)

_HOW_TO_MARK = (
    "No display is marked. To check one, put this comment on the line before it: % symbounds: check"
)
_NEIGHBOURS = 4  # How many steps each way show whether a name is indexed, or a number and no function.


def check_manuscript(path: Path, timeout: float, progress: Callable[[str], None]) -> Report:
    manuscript, checker = Manuscript(path), _Checker(Report(str(path)), timeout, progress)
    report = checker.report
    for event in manuscript.events():
        if isinstance(event, Directive):
            try:
                checker.comments.obey(event)
            except SymboundsError as error:
                report.mistakes.append(Mistake(str(error), event.file, event.line))
        elif isinstance(event, Display):
            checker.check(event)
        elif isinstance(event, Skipped):
            checker.add(event.file, event.line, None, note=event.reason)
        else:
            report.mistakes.append(event)
    report.unmarked, report.notes, report.inputs = manuscript.unmarked, manuscript.notes, manuscript.inputs
    if not report.findings and not report.mistakes:
        report.notes.append(_HOW_TO_MARK)
    return report


@dataclass
class _Step:
    """A link with its verdict, or with the reason that it has none."""

    link: Link
    context: list[str]
    verdict: Verdict | None = None
    reason: str | None = None


class _Checker:
    def __init__(self, report: Report, timeout: float, progress: Callable[[str], None]) -> None:
        self.report, self.comments = report, Comments()
        self._timeout, self._progress = timeout, progress
        self._taken: Counter[str] = Counter()
        self._defined_at: dict[Basic, str] = {}  # Names that a marked display seems to define.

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

    def check(self, display: Display) -> None:
        marks, (file, line) = display.marks, (display.marks[0].file, display.marks[0].line)
        try:
            layout = Layout(atoms(display))
        except SymboundsError as error:
            return self.add(file, line, None, note=f"The display cannot be read. {error}")
        if not layout.links:
            return self.add(file, line, None, note="The marked display has no step in it.")
        try:
            self.comments.scope(marks, [])
        except SymboundsError as error:
            return self.report.mistakes.append(Mistake(str(error), file, line))
        sides: list[str] = [Latex(side) for link in layout.links for side in (link.left, link.right)]
        steps = [
            self._step(link, marks, sides[max(2 * (at - _NEIGHBOURS), 0) : 2 * (at + _NEIGHBOURS + 1)])
            for at, link in enumerate(layout.links)
        ]
        self._second_thoughts(steps, layout, marks, letters(*sides))
        asides = "; ".join(dict.fromkeys(aside.text for aside in layout.asides if aside.restricts))
        for step in steps:
            note = step.reason or (f"Judged without the words beside it: {asides[:200]}" if asides else None)
            if (
                step.verdict is not None
                and _status(step) == "undecided"
                and step.verdict.statement
                and has(step.verdict.statement.claim, Uninterpreted)
            ):
                note = "It has a term that cannot be interpreted, which is taken as an unknown number."
            self.add(*step.link.sign.origin[1:3], step.verdict, step.link.source, note)
        return None

    def _step(self, link: Link, marks: list[Directive], context: list[str]) -> _Step:
        step, (file, line) = _Step(link, context, reason=link.doubt), link.sign.origin[1:3]
        unread = self.comments.unread
        if unread and unread.verb not in ("assume", "let") and "log" in link.source:
            step.reason = step.reason or f"The comment at {unread.file}:{unread.line} could not be read."
        if is_definition(link.sign):
            self._note_definition(step, marks)
        if step.reason:
            return step
        self._progress(f"line {line}")
        try:
            question = self._question(step, marks, [])
        except SymboundsError as error:
            step.reason = str(error)
            return step
        try:
            step.verdict = self._judge(question)
        except SymboundsError as error:
            step.reason = str(error)
            if isinstance(error, DomainError):
                self.report.mistakes.append(Mistake(str(error), file, line))
        return step

    def _note_definition(self, step: _Step, marks: list[Directive]) -> None:
        for side in (step.link.left, step.link.right):
            try:
                name = self.comments.scope(marks, step.context)[0].expression(Latex(side))
            except SymboundsError:
                continue
            if isinstance(name, Symbol):
                self._defined_at[name] = "{}:{}".format(*step.link.sign.origin[1:3])
                return

    def _question(self, step: _Step, marks: list[Directive], extra: list[str]) -> Question:
        """If the terms of the calculus do not fit together, they are kept as unknowns."""
        try:
            return self._reading(step, marks, extra, calculus=True)
        except InputError:
            with suppress(SymboundsError):
                return self._reading(step, marks, extra, calculus=False)
            raise

    def _reading(self, step: _Step, marks: list[Directive], extra: list[str], calculus: bool) -> Question:
        link, extra = step.link, [Latex(condition) for condition in extra]
        scope, assumed = self.comments.scope(
            marks, [Latex(link.left), Latex(link.right), *extra], step.context, calculus=calculus
        )
        assumed += map(as_term, scope.assumed(extra))
        claim = scope.claim(Latex(f"{link.left} {COMPARISONS[link.sign.text]} {link.right}"))
        if len(claim) != 1 or isinstance(claim[0], Binder):
            raise InputError("It does not read as one relation between two numbers.")
        return ask(
            claim, _bearing_on(as_term(claim[0]), assumed, marks, scope.readings), readings=scope.readings
        )

    def _judge(self, question: Question) -> Verdict:
        return judge(question, timeout=self._timeout)

    def _second_thoughts(
        self, steps: list[_Step], layout: Layout, marks: list[Directive], used: set[object]
    ) -> None:
        """Take back each refutation that something we have not read might explain."""
        unsure = [
            s for s in steps if s.link.beside and _status(s) != "proved" and letters(Latex(s.link.source))
        ]
        for step in unsure:
            step.verdict = None
            step.reason = step.reason or (
                "It stands beside another formula, and may be a condition for it. If so, add it to the "
                f"comment: % symbounds: check {step.link.source}. A claim needs a row of its own."
            )
        maybe = [aside.condition for aside in layout.asides if aside.restricts]
        maybe += [step.link.source for step in unsure]
        local: dict[Basic, str] = {}
        refuted = [
            (step, step.verdict) for step in steps if step.verdict is not None and _status(step) == "refuted"
        ]
        for step, verdict in refuted:
            if (name := _lone_name(verdict)) is not None:
                (self._defined_at if verdict.claim[0].rel_op == "==" else local).setdefault(
                    name, "{}:{}".format(*step.link.sign.origin[1:3])
                )
                step.verdict, step.reason = (
                    None,
                    (
                        f"Nothing here says what {name} is. If the step defines it or leans on the text, "
                        f"say so in a comment: % symbounds: let {name} = ..."
                    ),
                )
        for step, verdict in refuted:
            if step.verdict is not None:
                step.reason = next(self._doubts(verdict, used, local), None)
                if maybe and not step.reason:
                    self._judge_with(step, marks, maybe)
                step.verdict = None if step.reason else step.verdict

    def _doubts(self, verdict: Verdict, used: set[object], local: dict[Basic, str]) -> Iterator[str]:
        if unread := self.comments.unread:
            yield f"It fails as it stands, but the comment at {unread.file}:{unread.line} could not be read."
        named, assumed = variables(*verdict.claim), variables(*verdict.conditions)
        for name in sorted(named, key=str):
            if place := self._defined_at.get(name) or local.get(name):
                yield f"It leans on {name}, from {place}. Say what that is in a let or assume comment."
        # In plain text `let N = nK` makes one name of nK, and `check del > 0` says nothing of a delta.
        strays = [x.name for x in named if _is_word(x) and not letters_of([x.name]) <= used]
        strays += [
            x.name for x in assumed if named - assumed and not letters_of([x.name]) <= used and _is_word(x)
        ]
        if strays:
            yield f"It fails as it stands, but a comment names {min(strays)}, which is not in the display."
        if any(x.name == "i" and x.is_Symbol for x in named - assumed):
            yield "It fails for a real i, but i may be the imaginary unit. If not, give its range."
        if name := _iterate(verdict.statement):
            yield f"It fails for powers of {name}, but they may be iterates. If not, give its range."
        if (limit := _empty_range(verdict)) is not None:
            yield f"It fails where a sum or a product is empty. Give the range of {limit} in the comment."
        if not _holds_at_every_index(verdict):
            yield "It fails only where an assumption on an indexed name is not met at every index."

    def _judge_with(self, step: _Step, marks: list[Directive], maybe: list[str | None]) -> None:
        """A refutation stands only if it also stands with the side conditions assumed."""
        conditions = [condition for condition in maybe if condition]
        step.reason = (
            "It fails under the comment's assumptions alone, but what stands beside it may restrict it. "
            "Add any condition to the comment: % symbounds: check " + (", ".join(conditions) or "...")
        )
        if len(conditions) == len(maybe):
            try:
                verdict = self._judge(self._question(step, marks, conditions))
            except SymboundsError:
                return
            if verdict.status == "refuted":
                step.verdict, step.reason = verdict, None


def _status(step: _Step) -> str:
    return "skipped" if step.verdict is None else step.verdict.status


def _bearing_on(
    claim: Term, assumed: list[Term], marks: list[Directive], readings: dict[Variable, Term]
) -> list[Term]:
    """Leave out the standing assumptions that share no name with the step, even through others."""
    marked = letters(*(mark.text for mark in marks))
    own = [x for x in free_in(*assumed) if letters_of([x.name]) & marked]
    anchor = call("and", claim, *own)
    ties = [call("and", x, other) for x, other in readings.items()]  # x_i may be an entry beside x_1.
    group = next(linked([anchor, *assumed, *ties]))
    return [event for event in assumed if event in group]


def _iterate(statement: Statement | None) -> str | None:
    """A letter that only has superscripts such as t and t + 1, which may count rounds."""
    events = (*statement.claim, *statement.assumptions) if statement else ()
    powers = {x for x, _ in walk(*events) if x.op == "pow" and x.args[1].free}
    bare = free_in(*(rewritten(event, lambda x: x.args[1] if x in powers else None) for event in events))
    bases = (x.args[0] for x in powers)
    return min((x.name for x in bases if isinstance(x, Variable) and x not in bare), default=None)


def _is_word(x: Symbol | IndexedBase) -> bool:
    found = parts(x.name)
    return found is None or not is_letter(found.core)


def _lone_name(verdict: Verdict) -> Basic | None:
    """A name that is one whole side, with nothing to tie it to the other. The text must define it."""
    claim = verdict.claim[0]
    for side, other in (claim.args, claim.args[::-1]):
        name = side.base if isinstance(side, Indexed) else side
        if isinstance(name, Symbol | IndexedBase) and name not in variables(other):
            about = [variables(c) for c in verdict.conditions if name in variables(c)]
            if not about or (claim.rel_op == "==" and variables(other) and all(len(x) == 1 for x in about)):
                return name
    return None


def _empty_range(verdict: Verdict) -> Symbol | None:
    """A limit that has no stated range, and that leaves a sum with no terms at the counterexample."""
    point = dict(verdict.counterexample or {})
    ranged = variables(*(c for c in verdict.conditions if not isinstance(c, Contains)))
    for _, first, last in (limit for over in verdict.claim[0].atoms(Sum, Product) for limit in over.limits):
        free = (last - first).free_symbols
        if free and not free & ranged and (last - first).xreplace(point).is_negative:
            return min(free, key=str)
    return None


def _holds_at_every_index(verdict: Verdict) -> bool:
    """An author who writes `a_k > 0` beside a sum over the `a_j` may well mean all of them."""
    point = dict(verdict.counterexample or {})
    entries = {index for name in point if isinstance(name, Indexed) for index in name.indices}
    for condition in verdict.conditions:
        for index in {i for element in condition.atoms(Indexed) for i in element.indices if i.is_Symbol}:
            if any(substitute(condition, {**point, index: entry}) is S.false for entry in entries):
                return False
    return True

"""Finds the steps of a manuscript that fail under every natural reading."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from symbounds.errors import DomainError, SymboundsError
from symbounds.manuscript.atoms import COMPARISONS
from symbounds.manuscript.comments import Comments, letters
from symbounds.manuscript.excuses import excuses, other_meanings
from symbounds.manuscript.questions import Posed, posed
from symbounds.manuscript.scan import readings
from symbounds.manuscript.scan.nearby import Nearby, is_conditional, may_define
from symbounds.manuscript.scripts import is_name
from symbounds.manuscript.source import Display, Manuscript, Prose, Skipped
from symbounds.manuscript.steps import Link, is_definition, links_of
from symbounds.notation.names import LETTERS
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question, glance, judge
from symbounds.report.findings import Mistake, Scan, Suspect
from symbounds.results import Verdict

_DIFFERENTIAL = re.compile(
    r"(?<![a-zA-Z\\_^])d\s*(?:[a-zA-Z](?![a-zA-Z])|\\(?:var)?(?:" + "|".join(LETTERS) + "))"
)
_WORK, _SECONDS = 1000, 10  # for each reading of a step that fails at a glance; the time is a backstop


class _CutShort(Exception):
    """Time ran out, so it is not known what the step comes to."""


def scan_manuscript(path: Path, progress: Callable[[str], None]) -> Scan:
    found, nearby = Scan(str(path)), Nearby()
    try:
        manuscript = Manuscript(path, whole=True)
    except SymboundsError as error:
        return Scan(str(path), mistakes=[Mistake(str(error), str(path))])
    for display, after in _displays(manuscript, found, nearby):
        found.counts["displays"] += 1
        origin = display.tokens[0] if display.tokens else None
        try:
            links = links_of(display)
        except SymboundsError as error:
            if origin and any(token.text.strip() for token in display.tokens):
                _unread(found, origin.file, origin.line, str(error))
            continue
        around = list(nearby.around(after))
        is_supposed = (nearby.supposes or is_conditional(after)) and all(
            a.right != b.left for a, b in pairwise(links)
        )
        for step in posed(links, Comments(), []):
            if step.link.sign.text in COMPARISONS and not is_definition(step.link.sign):
                progress(step.link.place)
                try:
                    _look(found, step, around, is_supposed or _is_context(step.link, links))
                except _CutShort:
                    file, line = step.link.sign.origin[1:3]
                    found.notes.append(f"{file}:{line}: Time ran out on this step, so it may yet fail.")
        nearby.see(links)
    found.suspects.sort(key=_doubtfulness)
    return found


def _displays(manuscript: Manuscript, found: Scan, nearby: Nearby) -> Iterator[tuple[Display, list[Prose]]]:
    """Each display with the prose that follows it, once `nearby` has heard what comes before it."""
    waiting, after = list[Display](), list[Prose]()
    for event in (*manuscript.events(), None):
        if isinstance(event, Prose):
            after.append(event)
        elif isinstance(event, Display) or event is None:
            yield from ((display, after) for display in waiting)
            for prose in after:
                nearby.hear(prose)
            waiting, after = [event] if event else [], []
        elif isinstance(event, Mistake):
            found.mistakes.append(event)
        elif isinstance(event, Skipped):
            found.notes.append(f"{event.file}:{event.line}: {event.reason}")
    found.notes += manuscript.notes


def _unread(found: Scan, file: str, line: int, reason: str) -> None:
    found.counts.update(("steps", "unread"))
    found.unread.append(Mistake(reason.partition("\n")[0], file, line))


def _is_context(link: Link, links: list[Link]) -> bool:
    """Whether the link is a condition, a definition, a part of an implication, or between differentials."""
    if any(x.inferred or x.is_part for x in links) or link.beside or link.others or may_define(link):
        return True
    return any(all(map(test, (link.left, link.right))) for test in (is_name, _DIFFERENTIAL.search))


def _look(found: Scan, step: Posed, around: readings.Around, is_context: bool) -> None:
    link, plain = step.link, step
    try:
        if link.doubt and not link.is_part:
            return _unread(found, *link.sign.origin[1:3], link.doubt)
        question = step.question()
    except SymboundsError as error:
        return _unread(found, *link.sign.origin[1:3], str(error))
    found.counts["steps"] += 1
    versions = []
    with suppress(SymboundsError):
        if not is_context:
            step = step.assuming(*link.conditions) if link.conditions else step
            versions += [step] * readings.is_closed(question)
            defined = readings.with_definitions(step, around)
            if defined and (versions or not (is_name(link.left) or is_name(link.right))):
                versions += [defined] * (bool(versions) or readings.is_closed(defined.question()))
    found.counts["tried" if versions else "not_tried"] += 1
    with suppress(SymboundsError):
        if versions and _may_fail(question if versions[0] is plain else versions[0].question()):
            suspects = [_suspect(readings.with_ranges(x, around), around) for x in versions]
            found.suspects += [x for x in suspects[:1] if x and all(suspects)]
    return None


def _finished(verdict: Verdict) -> Verdict:
    if verdict.cut_short:
        raise _CutShort
    return verdict


def _judged(question: Question, where_defined: bool = False) -> Verdict:
    return _finished(judge(question, timeout=_SECONDS, hints=False, where_defined=where_defined, work=_WORK))


def _may_fail(question: Question) -> bool:
    """An integral or a series has no value until its names have their ranges."""
    return question.statement.is_typed or _finished(glance(question, _SECONDS)).status == "refuted"


def _suspect(step: Posed, around: readings.Around) -> Suspect | None:
    if any(other_meanings(step.question().statement)):
        return None
    first = next(others := readings.natural(step, around))
    if not _may_fail(question := first.question()):
        return None
    verdict = _judged(question)
    if verdict.status != "refuted" or any(excuses(verdict, letters(Latex(step.link.source), *first.extra))):
        return None
    if not all(map(_fails, others)):
        return None
    definitions = [x.text.replace(":=", "=") for x in first.comments.definitions(Latex(step.link.source))]
    conditions = [*first.extra, *(mark.text for mark in first.marks)]
    comments = [*(f"let {x}" for x in definitions), *(f"check {x}" for x in _joined(first))]
    return Suspect(
        *step.link.sign.origin[1:3],
        step.link.source,
        verdict,
        [*definitions, *conditions],
        [f"% symbounds: {x}".strip() for x in comments],
    )


def _joined(step: Posed) -> list[str]:
    """LaTeX and plain text each take a comment of their own."""
    groups = [x for x in step.extra if x not in step.link.conditions], [mark.text for mark in step.marks]
    return [", ".join(group) for group in groups if group] or [""]


def _fails(step: Posed) -> bool:
    """A reading in which the step makes no sense excuses nothing."""
    try:
        question = step.question()
    except SymboundsError:
        return True
    try:
        return _judged(question, where_defined=True).status == "refuted"
    except DomainError:
        return True


def _doubtfulness(suspect: Suspect) -> tuple[bool, int]:
    """An equation or a sum of numbers is surer than an inequality, and each guess makes it less sure."""
    verdict: Verdict = suspect.verdict
    is_equation = getattr(verdict.claim[0], "rel_op", None) == "=="
    return not is_equation and bool(verdict.counterexample), len(suspect.assumed)

"""The natural readings of an unmarked step: each is the step under some guessed assumptions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from symbounds.errors import SymboundsError
from symbounds.manuscript.comments import Comments, letters, letters_of
from symbounds.manuscript.questions import Posed
from symbounds.manuscript.scan.nearby import Said
from symbounds.manuscript.source import Directive
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question
from symbounds.statements.calculus import AVERAGES, INFORMATIONS
from symbounds.statements.terms import Term, Uninterpreted, Variable, has, walk

Around = Sequence[tuple[Said, bool]]

_COUNT = re.compile(r"[dijkmnrtBHKMNT](?:_\w+)?")
_MOST_DEFINITIONS, _MOST_RANGES = 4, 8


def is_closed(question: Question) -> bool:
    """Whether it could hold by itself: both sides have the same names, and each term has one meaning.

    With a name on one side alone, a step is a definition or a hypothesis, or leans on one. What is said of
    random variables and vectors leans on how they depend on each other.
    """
    statement = question.statement
    claim = statement.claim[0]
    parts = [x for x, _ in walk(claim)]
    if statement.doubt or has([claim], Uninterpreted, "apply", "gradient", *AVERAGES, *INFORMATIONS):
        return False
    if any(isinstance(x, Variable) and x.sort.name != "NUMBER" for x in parts):
        return False
    left, right = (side.free for side in claim.args)
    return left == right and _entries(claim.args[0]) == _entries(claim.args[1])


def _entries(side: Term) -> set[Term]:
    """Entries outside every sum. A relation between different ones is a recurrence."""
    return {x for x, bound in walk(side) if x.op == "element" and x.free.isdisjoint(bound)}


def with_definitions(step: Posed, around: Around) -> Posed | None:
    """The step under the nearest definition of each of its names, if there is any."""
    names, found = letters(Latex(step.link.source)), dict[frozenset[object], Directive]()
    for said in (x for x, is_near in around if is_near and x.names & names):
        if (comment := said.definition) and len(found) < _MOST_DEFINITIONS:
            head, _, body = comment.text.partition(":=")
            own = frozenset(letters(Latex(head.partition("(")[0])))
            if own <= names and (letters(Latex(body)) or "(" in head):
                found.setdefault(own, comment)
    comments = Comments()
    for comment in reversed(found.values()):
        with suppress(SymboundsError):
            comments.obey(comment)
    return replace(step, comments=comments) if comments.definitions(Latex(step.link.source)) else None


def names_in(question: Question) -> list[Variable]:
    return sorted(question.statement.claim[0].free, key=lambda x: x.name)


def with_ranges(step: Posed, around: Around) -> Posed:
    """The step under the nearest range of each name, and the inequalities nearby between its names."""
    claimed = {*names_in(step.question())}
    names = letters_of(x.name for x in claimed)
    covered = {frozenset(x.free) for x in step.question().statement.assumptions if x.op != "integer"}
    relevant = ((x, near) for x, near in around if x.names & names and not x.is_equation)
    for said, is_near in islice(relevant, 5 * _MOST_RANGES):
        with suppress(SymboundsError):
            before, narrower = step.question().statement.assumptions, step.assuming(said.text)
            added = [x for x in narrower.question().statement.assumptions if x not in before]
            about = {frozenset(x.free) for x in added if x.free & claimed}
            is_plain = not has(added, Uninterpreted, "apply", *AVERAGES, *INFORMATIONS)
            is_theirs = all(x <= claimed and (is_near or len(x) == 1) for x in about)
            if is_plain and about - covered and is_theirs and is_closed(narrower.question()):
                step, covered = narrower, covered | about
    return step


def natural(step: Posed, around: Around) -> Iterator[Posed]:
    """Parameters are positive in the first. A step is suspect only if it fails in all."""
    question = step.question()
    ranged = {x for event in question.statement.assumptions if event.op != "integer" for x in event.free}
    names = [_written(x) for x in names_in(question) if x not in ranged]
    step = _marked(step, [f"{x} > 0" for x in names])
    yield step
    if "log" in step.link.source:
        yield step.in_base(2)
    counts = [x for x in names if _COUNT.fullmatch(x.partition("[")[0])]
    reals = [x for x in names if x not in counts]
    large = [f"{x} integer, {x} >= 10" for x in counts]
    whole = [
        f"{x.name} integer"
        for x in names_in(question)
        if x in ranged and _COUNT.fullmatch(x.name) and x.kind != "sequence"
    ]
    for ranges in (
        [f"{x} < 1/2" for x in names],
        [*large, *(f"{x} < 1/2" for x in reals)] * bool(large and reals),
        [*large, *(f"{x} > 2" for x in reals)],
        whole,
    ):
        if ranges:
            yield _marked(step, ranges)
    letters_used = letters_of(x.name for x in names_in(question))
    ties = (x for x, near in around if near and x.is_equation and len(x.names & letters_used) > 1)
    for said in islice((x for x in ties if x.names <= letters_used | _CONSTANTS), _MOST_RANGES):
        yield step.assuming(said.text.replace(":=", "="))


_INDEX = "i"
_CONSTANTS = letters_of(["e", "pi", "i", "j", "k"])


def _written(x: Variable) -> str:
    return f"{x.name}[{_INDEX}]" if x.kind == "sequence" else x.name


def _marked(step: Posed, conditions: Iterable[str]) -> Posed:
    origin = step.link.sign.origin
    return replace(
        step, marks=[*step.marks, *(Directive("check", x, origin.file, origin.line) for x in conditions)]
    )

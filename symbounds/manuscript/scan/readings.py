"""The natural readings of an unmarked step: each is the step under some guessed assumptions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, permutations

from symbounds.errors import SymboundsError
from symbounds.manuscript.comments import Comments, letters, letters_of
from symbounds.manuscript.questions import Posed
from symbounds.manuscript.scan.nearby import Said
from symbounds.manuscript.source import Directive
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question
from symbounds.statements.calculus import AVERAGES, INFORMATIONS
from symbounds.statements.terms import (
    Binder,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    free_in,
    has,
    number,
    walk,
)

Around = Sequence[tuple[Said, bool]]

_COUNT = re.compile(r"[dijkmnrtBHKMNT](?:_\w+)?")
_CHANCE = re.compile(r"(?:p|q|delta)(?:_\w+)?")
_MOST_DEFINITIONS, _MOST_RANGES, _MOST_ORDERED = 4, 8, 3
_CONSTANTS = letters_of(["e", "pi", "i", "j", "k"])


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
    if any(isinstance(x, Variable) and x.sort is not Sort.NUMBER for x in parts):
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
    question = step.question()
    claimed, before = {*names_in(question)}, question.statement.assumptions
    names, seen = letters_of(x.name for x in claimed), set[object]()
    covered = {frozenset(x.free) for x in before if x.op != "integer"}
    relevant = ((x, near) for x, near in around if x.names & names and not x.is_equation)
    for said, is_near in islice(relevant, 5 * _MOST_RANGES):
        if (shape := re.sub(r"(?<![_\d])[\d.]+", "0", said.text)) in seen:
            continue
        seen.add(shape)
        with suppress(SymboundsError):
            narrower = step.assuming(said.text).question()
            added = [x for x in narrower.statement.assumptions if x not in before]
            about = {frozenset(x.free) for x in added if x.free & claimed}
            is_plain = not has(added, Uninterpreted, "apply", *AVERAGES, *INFORMATIONS)
            is_theirs = all(x <= claimed and (is_near or len(x) == 1) for x in about)
            if is_plain and about - covered and is_theirs and is_closed(narrower):
                step, covered, before = (
                    step.assuming(said.text),
                    covered | about,
                    narrower.statement.assumptions,
                )
    return step


def natural(step: Posed, around: Around) -> Iterator[Posed]:
    """Parameters are positive in the first. A step is suspect only if it fails in all."""
    question = step.question()
    ranges = (x for x in question.statement.assumptions if x.op != "integer" and len(x.free) == 1)
    ranged, names = free_in(*ranges), names_in(question)
    floors = (
        x
        for x in question.statement.assumptions
        if x.op not in ("<", "<=") or not x.args[0].free or x.args[1] == number(0)
    )
    unbounded = ranged - free_in(*floors)
    step = _marked(step, [f"{_written(x)} > 0" for x in names if x not in ranged or x in unbounded])
    yield step
    if "log" in step.link.source:
        yield step.in_base(2)
    yield from (_marked(step, guess) for guess in _guesses(names, ranged) if guess)
    if weights := _weights(step.question().statement.claim[0]):
        yield from (replace(step, lemmas=x) for x in {tuple(weights), *((x,) for x in weights)})
    used = letters_of(x.name for x in names)
    ties = (
        x for x, near in around if near and x.is_equation and len(x.names & used) > (len(used) == len(names))
    )
    for said in islice((x for x in ties if x.names <= used | _CONSTANTS), _MOST_RANGES):
        yield step.assuming(said.text.replace(":=", "="))


def _guesses(names: list[Variable], ranged: frozenset[Variable]) -> Iterator[list[str]]:
    """Ranges that an author may have in mind and not state."""
    free = [x for x in names if x not in ranged]
    reals = [_written(x) for x in free if not _COUNT.fullmatch(x.name)]
    large = [f"{x} integer, {x} >= 10" for x in map(_written, free) if x not in reals]
    yield [f"{_written(x)} < 1/2" for x in free]
    yield [*large, *(f"{x} < 1/2" for x in reals)] * bool(large and reals)
    yield [*large, *(f"{x} > 2" for x in reals)]
    yield [
        f"{_written(x)} > 0" + f", {_written(x)} integer" * bool(_COUNT.fullmatch(x.name))
        for x in ranged & {*names}
    ]
    chances = [_written(x) for x in names if _CHANCE.fullmatch(x.name)]
    yield [f"0 < {x} < 1/2" for x in chances]
    yield [f"1/2 < {x} < 1" for x in chances]
    yield [" + ".join(chances) + " == 1"] * (len(chances) > 1)
    values = [x.name for x in names if x.kind == "value"]
    whole = [f"{x} integer" for x in values if _COUNT.fullmatch(x)]
    yield from ([*whole, f"{a} < {b}"] for a, b in permutations(values, 2) if len(values) <= _MOST_ORDERED)


def _weights(claim: Term) -> list[Term]:
    """That each sequence under a sum adds up to 1."""
    sums = (x for x, bound in walk(claim) if isinstance(x, Binder) and x.op == "sum" and not bound)
    entries = (
        (over, x)
        for over in sums
        for x, _ in walk(over.body)
        if x.op == "element" and x.args[1:] == over.variables
    )
    return list({x.args[0]: call("==", replace(over, body=x), 1) for over, x in entries}.values())


def _written(x: Variable) -> str:
    return f"{x.name}[i]" if x.kind == "sequence" else x.name


def _marked(step: Posed, conditions: Iterable[str]) -> Posed:
    origin = step.link.sign.origin
    return replace(
        step, marks=[*step.marks, *(Directive("check", x, origin.file, origin.line) for x in conditions)]
    )

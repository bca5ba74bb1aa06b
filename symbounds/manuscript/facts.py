"""What the displays of a manuscript say, for later steps to use."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from symbounds.errors import InputError, SymboundsError
from symbounds.manuscript.comments import Comments, letters
from symbounds.manuscript.questions import Posed, relation
from symbounds.manuscript.source import Directive
from symbounds.manuscript.steps import Link, is_definition
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question

_FOR = re.compile(r"\W*for\b", re.I)
_IF = re.compile(r"\W*(?:if|when)", re.I)
_CALL = re.compile(r"[^()]+\(((?:\s*(?:\\[a-zA-Z]+|[a-z])\s*,?)+)\)")


@dataclass(frozen=True)
class Fact:
    """A link of a labelled display. It holds where its `needs` do, with the definitions of its day."""

    link: Link
    status: str
    needs: list[str]
    meaning: tuple[object, ...]


def fact(step: Posed, status: str) -> Fact:
    link = step.link
    standing = [c.text for c in step.comments.about(relation(link)) if c.verb == "assume"]
    needs = [mark.text for mark in step.marks if mark.text and status != "given"]
    needs += [Latex(x.condition) for x in link.own if x.condition and not _FOR.match(x.text)]
    return Fact(link, status, needs + standing * (status == "proved"), _meaning(link, step.comments))


def _meaning(link: Link, comments: Comments) -> tuple[object, ...]:
    definitions = [c for c in comments.about(relation(link)) if c.verb == "let"]
    return (*definitions, comments.log_base if "log" in link.source else None)


def stated(link: Link) -> str:
    """The link as an assumption. What its row says after "for" is the range of a quantifier."""
    ranges = [x.condition for x in link.own if x.condition and _FOR.match(x.text)]
    return Latex(relation(link) + rf" \forall {', '.join(ranges)}" * bool(ranges))


def cited(step: Posed, facts: list[Fact], holds: Callable[[Question], bool]) -> Posed:
    """The step with the facts assumed. Raises `InputError`, with the reason, if one cannot be used."""
    for known in facts:
        link = known.link
        if known.status == "refuted":
            raise InputError("it is refuted")
        if is_definition(link.sign):
            if known.status != "given":
                step.comments.obey(definition(link))
            continue
        if link.doubt or link.others or link.inferred:
            raise InputError("it cannot be read as a plain fact")
        if known.meaning != _meaning(link, step.comments):
            raise InputError("a name in it was defined anew")
        for need in known.needs:
            if not _is_met(step, need, holds):
                raise InputError(f"it needs {need}")
        if not link.beside or known.status != "skipped":
            step = step.assuming(stated(link))
    step.question()
    return step


def _is_met(step: Posed, need: str, holds: Callable[[Question], bool]) -> bool:
    try:
        return holds(step.question(need))
    except SymboundsError:
        return False


def name_of(link: Link) -> str:
    return link.labels[-1] if link.labels else link.place


def definition(link: Link) -> Directive:
    """The link as a `let`. The colon of `=:` points at the name."""
    is_turned = link.sign.text in ("=:", r"\eqqcolon", r"\eqcolon")
    name, body = (link.right, link.left) if is_turned else (link.left, link.right)
    return Directive("let", Latex(f"{name} := {body}"), *link.sign.origin[1:3], display=name_of(link))


def defines_function(link: Link) -> bool:
    """As `h(p) = p(1-p)` does: every argument is a letter that the right side uses, and the head is not."""
    call = _CALL.fullmatch(link.left)
    if not call or link.sign.text != "=":
        return False
    parameters, used = letters(Latex(call[1])), letters(Latex(link.right))
    return bool(parameters) and parameters <= used and not letters(Latex(link.left)) <= used


def hypotheses(link: Link) -> Iterator[Directive]:
    """The comments that say what a given link does. Raises `InputError` if none can."""
    if is_definition(link.sign) or defines_function(link):
        if any(_IF.match(x.text) for x in link.own) or link.others:
            raise InputError("It is a definition by cases, or with words beside it.")
        yield definition(link)
        return
    if link.doubt:
        raise InputError(link.doubt)
    for aside in (*link.others, *(x for x in link.own if _IF.match(x.text))):
        raise InputError(f"It is restricted by: {aside.text}")
    beside = [Latex(x.condition) for x in link.own if x.condition and not _FOR.match(x.text)]
    for text in (stated(link), *beside):
        yield Directive("assume", text, *link.sign.origin[1:3], display=name_of(link))

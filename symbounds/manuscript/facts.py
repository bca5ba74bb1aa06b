"""What the displays of a manuscript say, for later steps to use."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from symbounds.errors import InputError, SymboundsError
from symbounds.manuscript.comments import Comments, letters
from symbounds.manuscript.questions import Posed, relation
from symbounds.manuscript.scripts import entries, has_quantifier, lone_entry
from symbounds.manuscript.source import Directive
from symbounds.manuscript.steps import Link, is_definition
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question
from symbounds.statements.statement import Statement, flag_conditions
from symbounds.statements.terms import Binder, Term, Uninterpreted, Variable, has

_FOR = re.compile(r"\W*for\b", re.I)
_IF = re.compile(r"\W*(?:if|when)", re.I)
_INDICES = frozenset("ijklmnst")
_CALL = re.compile(r"[^()]+\(((?:\s*(?:\\[a-zA-Z]+|[a-z])\s*,?)+)\)")


@dataclass(frozen=True)
class Fact:
    """A link of a labelled display. It holds where its `needs` do, while its names have that `meaning`.

    A step that was judged is a claim for all values of its names, which is its `lemma`.
    """

    link: Link
    status: str
    text: str
    needs: list[str]
    meaning: tuple[object, ...]
    statement: Statement | None = None
    lemma: Term | None = None
    rests_on: Mapping[str, str] = field(default_factory=dict)


def fact(step: Posed, status: str, statement: Statement | None = None) -> Fact:
    link = step.link
    lemma = _for_all_values(statement) if statement else None
    needs = [mark.text for mark in step.marks if mark.text]
    needs += _provisos(link)
    if status not in ("given", "unmarked"):
        needs += [c.text for c in step.comments.assumptions(relation(link), *needs, *step.extra)]
    ranges = _ranges(link)
    if lemma or (status != "given" and letters(*ranges) & letters(*needs)):
        text, needs = relation(link), [*needs, *map(Latex, link.conditions)]
    else:
        text = stated(link)
    return Fact(link, status, text, needs, _meaning(link, step.comments), statement, lemma)


def _for_all_values(statement: Statement) -> Term | None:
    names = statement.names
    if statement.is_typed or not names or any(x.kind != "value" for x in names):
        return None
    if has([*statement.claim, *statement.assumptions], Uninterpreted, Binder):
        return None
    guards = (*statement.assumptions, *(c for x in names for c in flag_conditions(x.flags, x)))
    law = Binder("forall", tuple(names), statement.claim[0], guards=guards)
    return law.renamed([Variable(x.name, tag="bound lemma") for x in names])


def _meaning(link: Link, comments: Comments) -> tuple[object, ...]:
    return (*comments.definitions(relation(link)), comments.log_base if "log" in link.source else None)


def stated(link: Link) -> str:
    """The link as an assumption. What its row says after "for" is the range of a quantifier."""
    ranges = _ranges(link)
    return Latex(relation(link) + rf" \forall {', '.join(ranges)}" * bool(ranges))


def _ranges(link: Link) -> list[str]:
    return [Latex(x.condition) for x in link.own if x.condition and _FOR.match(x.text)]


def _provisos(link: Link) -> list[str]:
    """The conditions on its row that are no range."""
    return [Latex(x.condition) for x in link.own if x.condition and not _FOR.match(x.text)]


def cited(step: Posed, facts: list[Fact], holds: Callable[[Question], bool]) -> tuple[Posed, list[Term]]:
    """The step with the facts assumed of its own names, and the lemmas that may be applied to other terms.

    Raises `InputError`, with the reason, if one cannot be used.
    """
    for known in facts:
        link = known.link
        if known.status == "refuted":
            raise InputError("it is refuted")
        said = list(hypotheses(link, [x.link for x in facts])) if known.status == "unmarked" else []
        if known.status in ("given", "unmarked") and _defines(link):
            for comment in said:
                step.comments.obey(comment)
            if known.status == "given" and known.meaning != _meaning(link, step.comments):
                raise InputError("its definition no longer stands")
            continue
        if link.doubt or link.inferred or (link.others and known.status != "proved"):
            raise InputError("it cannot be read as a plain fact")
        if known.meaning != _meaning(link, step.comments):
            raise InputError("a name in it was defined anew")
        is_apart = not letters(known.text) & letters(relation(step.link), *step.extra)
        if known.lemma and is_apart:
            continue
        need = next((need for need in known.needs if not _is_met(step, need, holds)), None)
        if need is None:
            step = step.assuming(known.text)
            _require_same_sorts(known.statement, step.question().statement)
        elif not (known.lemma and known.status == "proved"):
            raise InputError(f"it needs {need}")
    step.question()
    return step, [known.lemma for known in facts if known.lemma]


def _require_same_sorts(then: Statement | None, now: Statement) -> None:
    """What was judged of numbers says nothing of matrices, and so for constants and random variables."""
    if then is None:
        return
    earlier = {x.name: x for x in then.names}
    for x in now.names:
        was = earlier.get(x.name, x)
        if was.sort is not x.sort or (then.is_typed and was.random != x.random):
            raise InputError(f"{x.name} is of another kind there")


def other_index(fact: str, step: str) -> str | None:
    """An entry of the step, such as `a_{t+2}`, at which a fact about one index may be meant to hold too."""
    theirs = entries(fact)
    moving, stated = {x[:2] for x in theirs if x.names & _INDICES}, {x[:3] for x in theirs}
    others = (x.source for x in entries(step) if x[:2] in moving and x[:3] not in stated)
    return None if has_quantifier(fact) else next(others, None)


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


def _is_recurrence(link: Link) -> bool:
    """As `w_{t+1} := w_t - g_t` is, which says how two entries are related."""
    entry = lone_entry(link.left)
    return entry is not None and any(x.name == entry.name for x in entries(link.right))


def _defines(link: Link) -> bool:
    return (is_definition(link.sign) and not _is_recurrence(link)) or defines_function(link)


def hypotheses(link: Link, beside: Sequence[Link] = ()) -> Iterator[Directive]:
    """The comments that say what a given link does. Raises `InputError` if none can."""
    if link.doubt:
        raise InputError(link.doubt)
    restricting = (x for x in link.own if _IF.match(x.text) or (_defines(link) and not x.is_bare))
    for aside in (*link.others, *restricting):
        raise InputError(f"It is restricted by: {aside.text}")
    names = letters(Latex(link.source))
    if (
        link.beside
        and link.sign.text != "="
        and any(names <= letters(Latex(x.source)) for x in beside if not x.beside)
    ):
        raise InputError('It may be a condition for the formula beside it. If so, put "for" before it.')
    if _defines(link):
        yield definition(link)
        return
    for text in (stated(link), *_provisos(link)):
        yield Directive("assume", text, *link.sign.origin[1:3], display=name_of(link))

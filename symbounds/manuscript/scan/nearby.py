"""What the text around a display says of its names: ranges, definitions, and whether it is a hypothesis."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from symbounds.errors import SymboundsError
from symbounds.manuscript.atoms import COMPARISONS, atoms, source_of
from symbounds.manuscript.comments import letters
from symbounds.manuscript.facts import defines_function, definition
from symbounds.manuscript.scripts import is_name
from symbounds.manuscript.source import Directive, Display, Prose
from symbounds.manuscript.steps import Link, is_definition, links_of
from symbounds.notation.read.scope import Latex
from symbounds.notation.tex import spelled

_REMEMBERED, _NEAR = 400, 40  # How many formulas back a range is looked for, and a definition.
_LONGEST = 300
_RELATION = re.compile(r"[=<>≤≥∈]|\\(?:[lg]eq?|[lg]t|in|neq?|colon|triangleq)(?![a-z]|q?slant)|slant|eqq")
_NEW_PART = re.compile(r"\\(?:chapter|section)\b")
_NEW_PARAGRAPH = re.compile(r"\\par\b|\\item\b|\\(?:begin|end|(?:sub)*section)\b")
_SUPPOSING = re.compile(
    r"\b(?:assum\w+|suppos\w+|if|iff|whenever|provided|such that|so that|subject to|satisf\w+|condition\w*"
    r"|constraint\w*|requir\w+|solv\w+|solutions?|roots?|equations?|setting|choos\w+|chosen|unless|until"
    r"|defin\w+|denot\w+|when|event|need\w*|ensur\w+|suffic\w+|equivalent\w*|equating|stationar\w+"
    r"|balanc\w+|set of)\b",
    re.I,
)
_HEDGING = re.compile(
    r"\b(?:not (?:true|hold)|false|wrong\w*|enough|sufficiently|small|large|ignoring)\b", re.I
)
_CONCLUDING = re.compile(r"\b(?:then|have|get|obtain|follows?|holds|gives|yields|implies|hence|thus)\b", re.I)
_NEEDING = re.compile(
    r"^\W*(?:if and only if|iff|(?:holds|is (?:true|false|satisfied)) (?:only )?(?:if|for|when))"
)


@dataclass
class Said:
    """A relation in the prose, or a display's link that may define something. It is read only if asked."""

    prose: Prose | None = None
    link: Link | None = None

    @cached_property
    def links(self) -> list[Link]:
        if self.link is not None:
            return [self.link]
        with suppress(SymboundsError):
            return links_of(self._display)
        return []

    @property
    def _display(self) -> Display:
        return Display("equation", self.prose.formula if self.prose else [], [])

    @cached_property
    def text(self) -> str:
        with suppress(SymboundsError):
            return Latex(self.link.source if self.link else source_of(atoms(self._display)))
        return ""

    @cached_property
    def names(self) -> set[object]:
        return letters(self.text)

    @property
    def is_equation(self) -> bool:
        return any(is_definition(x.sign) or COMPARISONS.get(x.sign.text) == "=" for x in self.links)

    @cached_property
    def definition(self) -> Directive | None:
        first = self.links[0] if self.links else None
        return definition(first) if first and may_define(first) else None


def may_define(link: Link) -> bool:
    if is_definition(link.sign) or defines_function(link):
        return True
    is_new = not letters(Latex(link.left)) <= letters(Latex(link.right))
    return link.sign.text == "=" and is_name(link.left) and is_new and not link.doubt


class Nearby:
    """The formulas so far, the latest last."""

    def __init__(self) -> None:
        self._said: deque[Said] = deque(maxlen=_REMEMBERED)
        self._sentence, self._since_part = "", 0

    def hear(self, prose: Prose) -> None:
        self._since_part *= not _NEW_PART.search(prose.words)
        self._sentence = re.split(r"[.!?](?:\s|$)|\\par\b|\\item\b", self._sentence + prose.words + "x")[-1][
            -_LONGEST:
        ]
        if _states_something(prose):
            self._add(Said(prose))

    def see(self, links: list[Link]) -> None:
        """The links of a display that is now behind us."""
        is_supposed, self._sentence = self.supposes, ""
        for link in links:
            if is_supposed or may_define(link):
                self._add(Said(link=link))

    def _add(self, said: Said) -> None:
        self._said.append(said)
        self._since_part += 1

    @property
    def supposes(self) -> bool:
        """Whether the words that lead up to a display make a hypothesis or an equation to solve of it."""
        return bool(
            _SUPPOSING.search(_CONCLUDING.split(self._sentence)[-1]) or _HEDGING.search(self._sentence)
        )

    def around(self, after: list[Prose]) -> Iterator[tuple[Said, bool]]:
        """The nearest first, each with whether it is near. Those in the rest of the paragraph lead."""
        for prose in after:
            if _NEW_PARAGRAPH.search(prose.words):
                break
            if _states_something(prose):
                yield Said(prose), True
        for age, said in enumerate(reversed(self._said)):
            if (is_near := age < min(_NEAR, self._since_part)) or said.prose:
                yield said, is_near


def is_conditional(after: list[Prose]) -> bool:
    """Whether the words after a display go on to say when it holds."""
    return bool(after and _NEEDING.match(after[0].words))


def _states_something(prose: Prose) -> bool:
    text = spelled(prose.formula)
    return len(text) <= _LONGEST and bool(_RELATION.search(text))

"""From a step of a display, and the comments in force, to a question for the prover."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace

from symbounds.convert.build import as_term
from symbounds.errors import InputError, SymboundsError
from symbounds.manuscript.atoms import COMPARISONS
from symbounds.manuscript.comments import Comments, letters, letters_of
from symbounds.manuscript.source import Directive
from symbounds.manuscript.steps import Link
from symbounds.notation.read.scope import Latex
from symbounds.prover import Question, ask
from symbounds.statements.statement import linked
from symbounds.statements.terms import Binder, Term, Variable, call, free_in

_NEIGHBOURS = 4  # How many steps each way show whether a name is indexed, or a number and no function.


@dataclass(frozen=True)
class Posed:
    """A link under the `comments`, its display's `marks`, `extra` conditions in LaTeX, and `lemmas`."""

    link: Link
    comments: Comments
    marks: Sequence[Directive] = ()
    context: Sequence[str] = ()
    extra: Sequence[str] = ()
    lemmas: Sequence[Term] = ()
    # The variants of one step share this. Each entry keeps its comments alive, as their `state` has an id.
    asked: dict[Hashable, tuple[Question, Comments]] = field(default_factory=dict, compare=False, repr=False)

    def assuming(self, *conditions: str) -> Posed:
        return replace(self, extra=[*self.extra, *conditions])

    def in_base(self, base: int) -> Posed:
        comments = copy(self.comments)
        comments.log_base = base
        return replace(self, comments=comments)

    def question(self, claim: str | None = None) -> Question:
        """Of the link, or of another `claim` in its place."""
        said = map(tuple, (self.marks, self.context, self.extra, self.lemmas))
        key = claim or relation(self.link), claim is None, self.comments.state, *said
        if key not in self.asked:
            self.asked[key] = self._question(claim), self.comments
        return self.asked[key][0]

    def _question(self, claim: str | None) -> Question:
        """If the terms of the calculus do not fit together, they are kept as unknowns."""
        try:
            return self._reading(claim, calculus=True)
        except InputError:
            with suppress(SymboundsError):
                return self._reading(claim, calculus=False)
            raise

    def _reading(self, other: str | None, calculus: bool) -> Question:
        link, extra = self.link, [Latex(condition) for condition in self.extra]
        texts = [Latex(link.left), Latex(link.right), *extra, *filter(None, [other])]
        scope, assumed = self.comments.scope(self.marks, texts, self.context, calculus=calculus)
        assumed += map(as_term, scope.assumed(extra))
        if other is not None:
            needed = [x for x in map(as_term, scope.assumed(other)) if x not in assumed]
            return ask(needed or [call("==", 0, 0)], assumed, readings=scope.readings)
        claim = scope.claim(relation(link))
        if len(claim) != 1 or isinstance(claim[0], Binder):
            raise InputError("It does not read as one relation between two numbers.")
        bearing = _bearing_on(as_term(claim[0]), assumed, self.marks, scope.readings)
        return ask(claim, [*bearing, *self.lemmas], readings=scope.readings)


def posed(links: Sequence[Link], comments: Comments, marks: Sequence[Directive]) -> list[Posed]:
    sides = [Latex(side) for link in links for side in (link.left, link.right)]
    return [
        Posed(link, comments, marks, sides[max(2 * (at - _NEIGHBOURS), 0) : 2 * (at + _NEIGHBOURS + 1)])
        for at, link in enumerate(links)
    ]


def relation(link: Link) -> str:
    return Latex(f"{link.left} {COMPARISONS.get(link.sign.text, '=')} {link.right}")


def _bearing_on(
    claim: Term, assumed: list[Term], marks: Sequence[Directive], readings: dict[Variable, Term]
) -> list[Term]:
    """Leave out the standing assumptions that share no name with the step, even through others."""
    marked = letters(*(mark.text for mark in marks))
    own = [x for x in free_in(*assumed) if letters_of([x.name]) & marked]
    anchor = call("and", claim, *own)
    ties = [call("and", x, other) for x, other in readings.items()]  # x_i may be an entry beside x_1.
    group = next(linked([anchor, *assumed, *ties]))
    return [event for event in assumed if event in group]

"""One line of a derivation or a proof."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sympy import Basic, Eq, Expr

from symbounds.results.display import as_text


@dataclass(frozen=True)
class Step:
    """A statement and why it holds. In `because`, `#1` to `#9` stand for the formulas in `terms`.

    `depth` is how far the step is nested within a proof by cases or a lemma.
    """

    statement: Basic | None
    because: str
    terms: tuple[Basic, ...] = ()
    depth: int = 0

    def pieces(self) -> Iterator[str | Basic]:
        """The reason in order, as words and formulas."""
        parts = re.split(r"#([1-9])", self.because) if self.terms else [self.because]
        for place, part in enumerate(parts):
            yield self.terms[int(part) - 1] if place % 2 else part

    @property
    def reason(self) -> str:
        """Why the statement holds, as text with the terms put in."""
        return "".join(piece if isinstance(piece, str) else as_text(piece) for piece in self.pieces())

    def __str__(self) -> str:
        return as_text(self)


def equation(left: Expr, right: Expr, because: str, *terms: Basic) -> Step:
    """The step `left = right`, kept as written."""
    return Step(Eq(left, right, evaluate=False), because, terms)

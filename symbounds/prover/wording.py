"""Steps from words and formulas in their order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from sympy import Basic

from symbounds.notation.write.text import text
from symbounds.results import Step

Phrase: TypeAlias = str | Basic

_MOST_TERMS = 9  # A step numbers its formulas with one digit.


def sentence(statement: Basic | None, *phrases: Phrase) -> Step:
    because, terms = "", list[Basic]()
    for phrase in phrases:
        if isinstance(phrase, str) or len(terms) == _MOST_TERMS:
            because += phrase if isinstance(phrase, str) else text(phrase)
        else:
            terms.append(phrase)
            because += f"#{len(terms)}"
    return Step(statement, because, tuple(terms))


def series(items: Sequence[Phrase], word: str = "and") -> list[Phrase]:
    """As in "a, b and c"."""
    found: list[Phrase] = []
    for place, item in enumerate(items):
        found += [f" {word} " if place == len(items) - 1 else ", ", item] if place else [item]
    return found

"""The words beside the steps of a display: which are conditions, and which steps they bear on."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from symbounds.manuscript.atoms import Atom, source_of
from symbounds.manuscript.rows import CONNECTIVE, PLAIN_CONDITION, has_sign, solid

_CONDITION = re.compile(
    r"\W*(?:for|if|when|whenever|where|with|since|because|as|provided|assuming|given|unless|otherwise|on)\b",
    re.I,
)
_FOR_ALL = re.compile(r"\W*for (?:all|any|every|each)\W*", re.I)
_CITATION = re.compile(r"\W*(?:(?:by|from|using|use|via|see|cf)\b|[A-Z]|\\\w*ref)|\s*[(\[]")
_RESTRICTION = re.compile(
    r"[$<>=]|\b(?:for|if|when\w*|where|with|since|because|as|provided|assum\w*|given|unless"
    r"|large|small|bits?|base|mod\w*|up to|a\.\s?[se]|w\.\s?[hpl]"
    r"|almost|probab\w*|distribution|law|expectation|approx\w*|def\w*|or|not)\b",
    re.I,
)


@dataclass
class Aside:
    """Words or formulas beside the steps. `condition` is what to assume if they restrict the steps."""

    text: str
    restricts: bool
    condition: str | None = None
    row: int = 0
    is_bare: bool = False  # as "for all i" is, which restricts nothing


def takes_a_formula(words: str) -> bool:
    """Whether a formula after these words belongs to them, and is no step."""
    return bool(_CONDITION.match(words) or _CITATION.match(words))


def may_restrict(words: str) -> bool:
    return bool(_RESTRICTION.search(words))


def aside_of(words: str, piece: list[Atom], row: int) -> Aside | None:
    """The words with the formula after them. A lone "and" says nothing."""
    formula = source_of(solid(piece))
    if not formula and CONNECTIVE.fullmatch(words):
        return None
    restricts = not _CITATION.match(words) or may_restrict(words)
    condition = formula if formula and PLAIN_CONDITION.fullmatch(words) else None
    is_bare = bool(condition and _FOR_ALL.fullmatch(words) and not has_sign(piece))
    return Aside(f"{words.strip()} {formula}".strip(), restricts, condition, row, is_bare)


def bearing(
    asides: list[Aside], rows: Collection[int], chain: Collection[int], apart: Collection[int]
) -> tuple[list[Aside], list[Aside], list[Aside]]:
    """A step's own conditions, whatever else may restrict it, and the other words on its `rows`.

    `chain` are the rows of its chain. If those have conditions, the ones on the rows `apart` are not its.
    """
    plain = [x for x in asides if x.condition and x.row in chain]
    is_shared = len({x.row for x in plain}) == 1
    own = [x for x in plain if is_shared or x.row in rows]
    others = [
        x for x in asides if x.restricts and x not in own and not (plain and x.condition and x.row in apart)
    ]
    return own, others, [x for x in asides if x.row in rows and not x.condition]

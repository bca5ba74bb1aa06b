"""What a claim was judged for, in LaTeX: its conditions, and the sort and range of each name."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Basic, Function, Pow

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.signs import evident
from symbounds.notation.names import latex_name
from symbounds.notation.write.text import in_words
from symbounds.report.typeset import words
from symbounds.results import Verdict
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Variable
from symbounds.statements.text import declared

_SIGNS = {">=": "≥", "<=": "≤", "!=": "≠"}
_MOST_PRUNED = 20


def conditions(verdict: Verdict) -> Conditions:
    """Its conditions, less those that evidently follow from the rest and from the declared ranges."""
    kept = verdict.conditions
    if verdict.statement is None or len(kept) > _MOST_PRUNED:
        return kept
    for condition in verdict.conditions:
        others = tuple(other for other in kept if other != condition)
        if _is_always_defined(condition) and evident(condition, others):
            kept = others
    return kept


def _is_always_defined(condition: Basic) -> bool:
    """`sqrt(x) >= 0` looks evident, but is what keeps `x` from being negative."""
    is_polynomial = all(power.exp.is_Integer and power.exp > 0 for power in condition.atoms(Pow))
    return is_polynomial and not condition.has(Function)


def remarks(verdict: Verdict) -> Iterator[tuple[str, str]]:
    """What was judged, as far as the claim and the conditions cannot show it, each with its label."""
    for label, said in in_words(verdict):
        is_declaration = label == "With" and verdict.statement is not None
        shown = _declarations(verdict.statement) if verdict.statement and is_declaration else None
        yield label, shown or words(said, 20)


def _declarations(statement: Statement) -> str | None:
    """`None` if two names would look alike as mathematics."""
    if len(set(map(_name, statement.names))) < len(statement.names):
        return None
    parts = []
    for names, said in declared(statement):
        plain = " ".join(_SIGNS.get(word, word) for word in said.split())
        parts.append(f"{', '.join(map(_name, names))} {words(plain, 20)}".lstrip())
    return "; ".join(parts)


def _name(x: Variable) -> str:
    shown = latex_name(x.name, r"\bullet" * (x.kind == "sequence")) + r"(\cdot)" * (x.kind == "function")
    return rf"\fit{{{shown}}}"

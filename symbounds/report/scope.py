"""What a claim was judged for, in LaTeX: its conditions, and the sort and range of each name."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Basic, Function, Pow, Symbol

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.signs import pruned
from symbounds.notation.names import latex_name
from symbounds.notation.write.layout import whole
from symbounds.notation.write.text import in_words
from symbounds.report.typeset import words
from symbounds.results import Verdict
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Variable
from symbounds.statements.text import declared

_SIGNS = {">=": "≥", "<=": "≤", "!=": "≠"}


def conditions(verdict: Verdict) -> Conditions:
    """Its conditions, less those that evidently follow from the rest and from the declarations."""
    if verdict.statement is None:
        return verdict.conditions
    integers = {
        x.name
        for names, said in declared(verdict.statement)
        for x in names
        if x.kind == "value" and "integer" in said.split()
    }
    rest = tuple(
        c for c in verdict.conditions if not (isinstance(x := whole(c), Symbol) and x.name in integers)
    )
    return pruned(rest, fixed=tuple(c for c in rest if not _is_always_defined(c)))


def _is_always_defined(condition: Basic) -> bool:
    """`sqrt(x) >= 0` looks evident, but is what keeps `x` from being negative."""
    is_polynomial = all(power.exp.is_Integer and power.exp > 0 for power in condition.atoms(Pow))
    return is_polynomial and not condition.has(Function)


def remarks(verdict: Verdict) -> Iterator[tuple[str, str]]:
    """What was judged, as far as the claim and the conditions cannot show it, each with its label."""
    for label, said in in_words(verdict):
        shown = _declarations(verdict.statement) if verdict.statement and label == "With" else None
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

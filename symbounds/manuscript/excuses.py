"""Why a step that fails as it was read may be right as its author meant it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from sympy import Basic, Contains, Indexed, IndexedBase, Product, S, Sum, Symbol, Tuple

from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.convert.inert import symbol
from symbounds.manuscript.comments import letters_of
from symbounds.notation.names import is_word
from symbounds.results import Verdict
from symbounds.statements.matrices.sizes import UNNAMED
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Term, Variable, call, free_in, rewritten, walk

_SPECIAL = {"i": "the imaginary unit", "I": "the identity matrix"}


def excuses(verdict: Verdict, used: set[object]) -> Iterator[str]:
    """`used` are the letters of the display."""
    named, assumed = (variables(*said) - {symbol(UNNAMED)} for said in (verdict.claim, verdict.conditions))
    # In plain text `let N = nK` makes one name of nK, and `check del > 0` says nothing of a delta.
    strays = [x.name for x in named if is_word(x.name) and not letters_of([x.name]) <= used]
    strays += [
        x.name for x in assumed if named - assumed and not letters_of([x.name]) <= used and is_word(x.name)
    ]
    if strays:
        yield f"It fails as it stands, but a comment names {min(strays)}, which is not in the display."
    yield from other_meanings(verdict.statement) if verdict.statement else ()
    if (limit := _empty_range(verdict)) is not None:
        yield f"It fails where a sum or a product is empty. Give the range of {limit} in the comment."
    has_tuples = any(isinstance(x, Tuple) for x in (verdict.counterexample or {}).values())
    if not has_tuples and not _holds_at_every_index(verdict):
        yield "It fails only where an assumption on an indexed name is not met at every index."


def other_meanings(statement: Statement) -> Iterator[str]:
    """Of letters that have no range, and so may be no real numbers."""
    ranged = {x.name for x in free_in(*statement.assumptions)}
    unranged = {x.name for x in statement.names if x.kind == "value"} - ranged
    for name in sorted(unranged & set(_SPECIAL)):
        yield f"It fails for a real {name}, but {name} may be {_SPECIAL[name]}. If not, give its range."
    for name in _only_within(statement, lambda x: x.op == "pow" and bool(x.args[1].free)):
        yield f"It fails for powers of {name}, but they may be iterates. If not, give its range."
    for name in _only_within(statement, lambda x: x.op == "abs"):
        if name[0].isupper() and name not in ranged:
            yield f"It fails for a number, but |{name}| may be the size of a set. If not, give its range."


def _only_within(statement: Statement, is_wrapper: Callable[[Term], bool]) -> list[str]:
    """The letters that stand nowhere but as the first argument of such terms."""
    events = (*statement.claim, *statement.assumptions)
    found = {x for x, _ in walk(*events) if is_wrapper(x)}
    bare = free_in(
        *(rewritten(e, lambda x: call("add", 0, *x.args[1:]) if x in found else None) for e in events)
    )
    return sorted(x.name for x in (y.args[0] for y in found) if isinstance(x, Variable) and x not in bare)


def lone_name(verdict: Verdict) -> Basic | None:
    """A name that is one whole side, with nothing to tie it to the other. The text must define it."""
    claim = verdict.claim[0]
    for side, other in (claim.args, claim.args[::-1]):
        name = side.base if isinstance(side, Indexed) else side
        if isinstance(name, Symbol | IndexedBase) and name not in variables(other):
            about = [variables(c) for c in verdict.conditions if name in variables(c)]
            if not about or (claim.rel_op == "==" and variables(other) and all(len(x) == 1 for x in about)):
                return name
    return None


def _empty_range(verdict: Verdict) -> Symbol | None:
    """A limit that has no stated range, and that leaves a sum with no terms at the counterexample."""
    point = dict(verdict.counterexample or {})
    ranged = variables(*(c for c in verdict.conditions if not isinstance(c, Contains)))
    for _, first, last in (limit for over in verdict.claim[0].atoms(Sum, Product) for limit in over.limits):
        free = (last - first).free_symbols
        if free and not free & ranged and (last - first).xreplace(point).is_negative:
            return min(free, key=str)
    return None


def _holds_at_every_index(verdict: Verdict) -> bool:
    """An author who writes `a_k > 0` beside a sum over the `a_j` may well mean all of them."""
    point = dict(verdict.counterexample or {})
    entries = {index for name in point if isinstance(name, Indexed) for index in name.indices}
    for condition in verdict.conditions:
        for index in {i for element in condition.atoms(Indexed) for i in element.indices if i.is_Symbol}:
            if any(substitute(condition, {**point, index: entry}) is S.false for entry in entries):
                return False
    return True

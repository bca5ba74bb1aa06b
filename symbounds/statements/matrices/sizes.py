"""Which terms in definite matrices make sense, and the size of each matrix.

`definite(name, size)` is a symmetric positive definite matrix, and `identity(size)` the identity. Text may
leave a size out. They are joined by `add`, `mul`, `neg`, `transpose` and `pow` with a whole exponent, and
give numbers by `trace`, `det`, `top` (the largest eigenvalue) and `dim`. The event `is definite` only says
what the term `definite` means, and an assumption may equate two matrices.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from symbounds.statements import calculus
from symbounds.statements.sorts import Misfit
from symbounds.statements.terms import (
    ARRAYS,
    Binder,
    Number,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    conjuncts,
    joined,
    number,
    rewritten,
    walk,
)

MEASURES = ("trace", "det", "top", "dim")
UNNAMED = Variable("dim", ("integer", "positive"))  # the size, where nothing names it
HIGHEST_POWER = 12
_LEAVES = ("definite", "identity")


def definite(name: str, *size: Term) -> Term:
    return call("definite", Variable(name, sort=Sort.MATRIX), *size)


def name_of(matrix: Term) -> str:
    return matrix.args[0].name  # type: ignore[attr-defined]


def is_matrix(term: Term) -> bool:
    return term.sort is Sort.MATRIX and term.has_matrices


def leaves(matrix: Term) -> Iterator[Term]:
    """The matrices that it is made of. Those within its coefficients do not count."""
    if matrix.op in _LEAVES:
        yield matrix
    else:
        yield from (leaf for part in matrix.parts if is_matrix(part) for leaf in leaves(part))


def named_in(matrix: Term) -> set[Term]:
    return {leaf for leaf in leaves(matrix) if leaf.op == "definite"}


def matrices_in(*terms: Term) -> list[Term]:
    return sorted({x for x, _ in walk(*terms) if x.op == "definite"})


def _own_size(leaf: Term) -> tuple[Term, ...]:
    return leaf.args[leaf.op == "definite" :]


def size_of(matrix: Term, default: Term = UNNAMED) -> Term:
    sizes = list(dict.fromkeys(size for leaf in leaves(matrix) for size in _own_size(leaf)))
    if sizes[1:]:
        raise Misfit("The matrices in {} have different sizes, {} and {}.", matrix, *sizes[:2])
    return sizes[0] if sizes else default


def exponent_of(power: Term) -> int:
    raised = power.args[1]
    sign, raised = (-1, raised.args[0]) if raised.op == "neg" else (1, raised)
    if not isinstance(raised, Number) or raised.value.denominator != 1 or abs(raised.value) > HIGHEST_POWER:
        raise Misfit(
            f"A matrix takes only a whole power from -{HIGHEST_POWER} to {HIGHEST_POWER}, unlike {{}}.", power
        )
    return sign * int(raised.value)


@lru_cache(maxsize=4096)
def fitted(term: Term) -> Term:
    """With `|M|` as a determinant, and no sum over matrices. Raises `Misfit` unless the sorts fit."""
    if not term.has_matrices or term.op in _LEAVES:
        return term
    if isinstance(term, Uninterpreted):
        return _with_named_matrices(term)
    term = term.with_parts([fitted(part) for part in term.parts])
    op, are_matrices = term.op, [is_matrix(part) for part in term.parts]
    if op in (*MEASURES, "transpose", "is definite") and not are_matrices[0]:
        raise Misfit("{} needs a matrix, and {} is not declared positive definite.", term, term.args[0])
    for part in (x for x in term.parts if not is_matrix(x)):
        unknown = (x for x, _ in walk(part) if isinstance(x, Uninterpreted) and not x.has_matrices)
        if part.sort in ARRAYS or (any(are_matrices) and any(unknown)):
            raise Misfit("In {}, {} may be neither a number nor a positive definite matrix.", term, part)
    if not any(are_matrices):
        return term
    size_of(term)
    if op == "abs":
        return call("det", *term.args)
    if op == "sum" and isinstance(term, Binder) and are_matrices.count(True) == are_matrices[0]:
        return _summed(term, term.body)
    if op in ("add", "==") and not all(are_matrices):
        raise Misfit("{} has a number where a matrix belongs. For the identity, write I.", term)
    if op == "reciprocal":
        raise Misfit("Nothing can be divided by the matrix {}. Multiply by its inverse.", term.args[0])
    if op == "pow" and not are_matrices[1]:
        exponent_of(term)
    elif op not in ("add", "==", "mul", "neg", "transpose", "is definite", *MEASURES):
        raise Misfit("{} has a matrix where a number belongs. Take its trace or its determinant.", term)
    return term


def _with_named_matrices(term: Uninterpreted) -> Term:
    """It is later taken as a function of its numbers alone, so its text must say which matrices it has."""
    matrices = [x for x in term.args if is_matrix(x)]
    is_named = all(x.op == "definite" and name_of(x) in term.pieces[0] for x in matrices)
    if is_matrix(term) or not is_named or (matrices and term.pieces[1:]):
        raise Misfit("{} is an unknown function of a matrix.", term)
    return term


def _summed(over: Binder, body: Term, scale: tuple[Term, ...] = ()) -> Term:
    """A sum of multiples of fixed matrices, as a sum of numbers times each."""
    inner = [x for x in body.args if is_matrix(x)]
    if body.op in ("add", "neg"):
        return body.with_parts([_summed(over, x, scale) for x in inner])
    if body.op == "mul" and len(inner) == 1:
        return _summed(over, inner[0], (*scale, *(x for x in body.args if x not in inner)))
    if body.op not in _LEAVES or not body.free.isdisjoint(over.variables):
        raise Misfit("Only multiples of fixed matrices can be summed, unlike {}.", over)
    return call("mul", replace(over, body=joined("mul", scale or [number(1)])), body)


def _with_size(leaf: Term, size: Term) -> Term:
    return leaf if _own_size(leaf) else call(leaf.op, *leaf.args, size)


def _sized(term: Term, sizes: Sequence[Term], around: Term | None = None) -> Term:
    """A matrix with no size has that of its neighbours, or else the only one that there is."""
    if term.op in _LEAVES:
        return _with_size(term, around or size_of(term))
    if not term.has_matrices:
        return term
    if not is_matrix(term) and any(map(is_matrix, term.parts)) and not isinstance(term, Uninterpreted):
        around = size_of(term, sizes[0])
        if sizes[1:] and not any(map(_own_size, leaves(term))):
            raise Misfit(
                "The size in {} may be {} or {}. Give it, as in I_d or dim(A) = d.", term, *sizes[:2]
            )
    term = term.with_parts([_sized(part, sizes, around) for part in term.parts])
    return size_of(term) if term.op == "dim" else term


def _said_sizes(events: Sequence[Term]) -> Mapping[Term, Term]:
    """What assumptions such as `dim(A) = d` say."""
    pairs = (event.args[::way] for event in events if event.op == "==" for way in (1, -1))
    return {
        a.args[0]: _with_size(a.args[0], b)
        for a, b in pairs
        if a.op == "dim" and a.args[0].op == "definite" and not b.has_matrices
    }


def settled(claim: Sequence[Term], assumptions: Sequence[Term]) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """Both with every size given, and the assumptions with all that is taken for granted of the matrices."""
    said = _said_sizes(assumptions)
    events = [fitted(rewritten(event, said.get)) for event in (*claim, *assumptions)]
    sizes = sorted({size for x, _ in walk(*events) if x.op in _LEAVES for size in _own_size(x)})
    for place, event in enumerate(events):
        unsized = {x for x in event.args if x.op == "dim" and not any(map(_own_size, leaves(x.args[0])))}
        if len(unsized) > 1 and (event.op != "==" or place < len(claim)):
            raise Misfit("{} compares sizes that are taken to be one. Give each, as in dim(A) = d.", event)
    events = [_sized(event, sizes or [UNNAMED]) for event in events]
    claimed, assumed = events[: len(claim)], events[len(claim) :]
    _require_plain(claimed, assumed)
    matrices = matrices_in(*events)
    for a, b in zip(matrices, matrices[1:], strict=False):
        if name_of(a) == name_of(b):
            raise Misfit("Two matrices are called {}, of sizes {} and {}.", a, size_of(a), size_of(b))
    counts = (x for size in sizes for x in _as_count(size))
    kept = (x for x in assumed if x.op != "==" or x.args[0] != x.args[1] or x.args[0] not in sizes)
    return tuple(claimed), conjuncts(*(call("is definite", x) for x in matrices), *kept, *counts)


def _as_count(size: Term) -> list[Term]:
    if isinstance(size, Number) and size.value.denominator == 1 and size.value >= 1:
        return []
    flags = size.flags if isinstance(size, Variable) else ()
    return [call("integer", size)] * ("integer" not in flags) + [call(">=", size, 1)] * (
        "positive" not in flags
    )


def _require_plain(claim: Sequence[Term], assumptions: Sequence[Term]) -> None:
    """An equation of matrices is only assumed, and only of one of them. The calculus is left out."""
    equations = (x for x in assumptions if x.op == "==" and is_matrix(x.args[0]))
    allowed = {x for x in equations if len(named_in(x)) < 2} - set(claim)
    for x, bound in walk(*claim, *assumptions):
        if x.op == "==" and is_matrix(x.args[0]) and x not in allowed:
            raise Misfit("{} equates matrices. Compare their traces or their determinants.", x)
        if x.op in _LEAVES and (x.free & bound or size_of(x).has_matrices):
            raise Misfit("The size of {} must be one fixed number.", x)
    nested = (x for event in (*claim, *assumptions) for x, _ in walk(*event.parts))
    for x in (x for x in nested if x in allowed or x.op == "is definite"):
        raise Misfit("{} must be an assumption of its own.", x)
    for x, _ in walk(*claim, *assumptions):
        is_ours = x.op in ("trace", "transpose") and x.has_matrices
        is_endless = isinstance(x, Binder) and calculus.INFINITY in x.limits
        if is_endless or (x.op in calculus.OPERATIONS and not is_ours):
            raise Misfit("A claim about positive definite matrices cannot have {} in it.", x)

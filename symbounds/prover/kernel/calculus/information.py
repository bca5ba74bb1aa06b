"""The normal form of an information: a sum of joint entropies. The chain rule is built into it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, permutations

from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.algebra import Algebra
from symbounds.prover.kernel.calculus.dependence import span
from symbounds.prover.kernel.calculus.polynomials import ZERO, Polynomial, key
from symbounds.statements.calculus import NOTHING, joint, minus
from symbounds.statements.terms import Term, call, rewritten

_LONGEST_WRITTEN_OUT = 64
DENSITIES = call("densities")


def gathered(normal: Algebra, items: Iterable[Term]) -> tuple[Term, ...]:
    """The same random variables, in order, with each run of entries as one slice."""
    found = {x for item in items for x in _entries(normal, item)}
    while any(x.op == "slice" for x in found):
        pairs = permutations(sorted((x for x in found if x.op in ("element", "slice")), key=key), 2)
        merged = next(((a, b, both) for a, b in pairs if (both := _merged(normal, a, b))), None)
        if merged is None:
            break
        found = found - set(merged[:2]) | {merged[2]}
    return tuple(sorted(found, key=key))


def _entries(normal: Algebra, item: Term) -> list[Term]:
    def plain(x: Term) -> Term | None:
        if x.op in ("element", "slice") and x.free <= item.free:
            return call(x.op, x.args[0], *map(normal.term, x.args[1:]))
        return None

    item = rewritten(item, plain)
    length = normal.of(minus(*item.args[:0:-1])).number if item.op == "slice" else None
    if length is None or length >= _LONGEST_WRITTEN_OUT:
        return [item]
    return [
        call("element", item.args[0], normal.term(call("add", item.args[1], k)))
        for k in range(int(length) + 1)
    ]


def _merged(normal: Algebra, a: Term, b: Term) -> Term | None:
    if a.args[0] != b.args[0] or "slice" not in (a.op, b.op) or len(span(a) or ()) != len(span(b) or ()):
        return None
    if normal.dependence.covers(a, b):
        return a
    (low, end), (start, high), at_most = (span(a) or ())[0], (span(b) or ())[0], normal.setting.at_most
    is_joined = at_most(start, end, 1) and at_most(low, start) and at_most(end, high)
    return call("slice", a.args[0], low, high) if is_joined else None


def of_information(normal: Algebra, term: Term) -> Polynomial:
    """`I(A; B | C)` is `H(A, C) + H(B, C) - H(A, B, C) - H(C)`."""
    *own, given = (group.args for group in term.args)
    op = term.op if term.op != "mutual" else "differential" if DENSITIES in normal.assumptions else "entropy"

    def entropy(*groups: tuple[Term, ...]) -> Polynomial:
        items = joint(*gathered(normal, (x for group in groups for x in group)))
        likeness = (
            normal.dependence.likeness(items)
            if all(x.op == "" or x.op == "element" for x in items.args)
            else {}
        )
        items = joint(*sorted((likeness.get(x, x) for x in items.args), key=key))
        return Polynomial.of(call(op, items, NOTHING)) if items.args else ZERO

    items = [x for group in (*own, given) for item in group for x in _entries(normal, item)]
    if op == "differential" and any(_overlap(normal, x, y) for x, y in combinations(items, 2)):
        raise Rejected("a variable with a density has no finite information about itself")
    if own[1:]:
        return entropy(own[0], given) + entropy(own[1], given) - entropy(*own, given) - entropy(given)
    return entropy(own[0], given) - entropy(given)


def _overlap(normal: Algebra, x: Term, y: Term) -> bool:
    one, other = span(x), span(y)
    if one is None or other is None or x.args[0] != y.args[0] or len(one) != len(other):
        return normal.dependence.covers(x, y) or normal.dependence.covers(y, x)
    return not normal.dependence.are_apart(one, other)

"""Propose where a minimum may lie: stationary points on each face of the feasible set, and paths."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Dummy, Expr, S, Symbol
from sympy.core.relational import Relational

from symbounds.algebra.derivative import derivative
from symbounds.convex.optima.program import Place, Program, is_undefined
from symbounds.convex.optima.roots import roots, solutions

# A path is a point that depends on this, and is followed as it falls to 0.
SMALL = Dummy("s", positive=True)
_KINKED = (sp.Abs, sp.Max, sp.Min, sp.Piecewise)
_MOST_BRANCHES, _MOST_POINTS = 16, 200


class _Edge(NamedTuple):
    """`gap` vanishes at a boundary or a kink. At an open one, the best value may only be approached."""

    gap: Expr
    is_open: bool = False


def points(program: Program, paths: bool = False) -> list[Place]:
    """Points, or with `paths` the curves that run to infinity or up to an edge."""
    parts = (*program.constraints, program.objective)
    edges = dict.fromkeys(
        edge for part in parts for edge in _edges(part, is_constraint=part is not parts[-1])
    )
    found = _on_faces(program.objective, list(edges), program.unknowns, paths)
    unique = dict.fromkeys(tuple(p[x] for x in program.unknowns) for p in islice(found, _MOST_POINTS))
    return [
        dict(zip(program.unknowns, whole, strict=True))
        for values in unique
        if not any(map(is_undefined, values)) and paths == any(value.has(SMALL) for value in values)
        for whole in _rounded(values, program.unknowns)
    ]


def _rounded(values: tuple[Expr, ...], unknowns: Sequence[Symbol]) -> list[tuple[Expr, ...]]:
    options: list[tuple[Expr, ...]] = [()]
    for x, value in zip(unknowns, values, strict=True):
        near = dict.fromkeys(
            (sp.floor(value), sp.ceiling(value)) if x.is_integer and not value.has(SMALL) else (value,)
        )
        options = [(*option, each) for option in options for each in near]
    return options


def _edges(e: Basic, is_constraint: bool) -> Iterator[_Edge]:
    for part in sp.preorder_traversal(e):
        if isinstance(part, Relational):
            is_closed = is_constraint and part is e and part.rel_op in ("==", "<=", ">=")
            yield from (_Edge(gap, not is_closed) for gap in _branches(part.lhs - part.rhs))
        elif isinstance(part, sp.Abs):
            yield from map(_Edge, _branches(part.args[0]))
        elif isinstance(part, sp.Max | sp.Min):
            yield from (_Edge(gap) for a, b in combinations(part.args, 2) for gap in _branches(a - b))


def _branches(e: Expr) -> list[Expr]:
    """The smooth formulas of which `e` is one at each point."""
    kink = next((part for part in sp.preorder_traversal(e) if isinstance(part, _KINKED)), None)
    if kink is None:
        return [e]
    sides = [kink.args[0], -kink.args[0]] if isinstance(kink, sp.Abs) else kink.args
    formulas = (side.expr if isinstance(kink, sp.Piecewise) else side for side in sides)
    found = (branch for formula in formulas for branch in _branches(e.xreplace({kink: formula})))
    return list(islice(found, _MOST_BRANCHES))


def _on_faces(f: Expr, edges: list[_Edge], unknowns: Sequence[Symbol], paths: bool) -> Iterator[Place]:
    if not unknowns:
        yield {}
        return
    for branch in _branches(f):
        yield from solutions([derivative(branch, x) for x in unknowns], unknowns)
    moves: list[tuple[Symbol, Expr]] = []
    for edge in edges:
        # Solving for each unknown in turn would give the same face again; one is enough.
        ways = [[(x, root) for root in roots(edge.gap, x)] for x in reversed(unknowns)]
        way = min(filter(None, ways), key=lambda way: way[0][1].has(sp.LambertW), default=[])
        sides = (1, -1, 0) if paths and edge.is_open else (0,)
        moves += [(x, root + side * SMALL) for x, root in way for side in sides]
    if paths:
        moves = [(x, side / SMALL) for x in unknowns for side in (1, -1)] + moves
    if len(unknowns) == 1:
        moves += [(unknowns[0], S.Zero), (unknowns[0], S.One)]
    for x, value in dict.fromkeys(moves):
        others = [y for y in unknowns if y != x]
        if not others:
            yield {x: value}
        elif not (x.is_positive and value.is_nonpositive) and (face := _put(f, x, value)) is not None:
            gaps = ((_put(edge.gap, x, value), edge.is_open) for edge in edges)
            left = [_Edge(gap, is_open) for gap, is_open in gaps if gap is not None and gap.has(*others)]
            for point in _on_faces(face, left, others, paths):
                yield {x: value.xreplace(point), **point}


def _put(e: Expr, x: Symbol, value: Expr) -> Expr | None:
    try:
        found = e.xreplace({x: value})
    except (TypeError, ValueError):  # A maximum or a comparison of what is not real.
        return None
    return None if is_undefined(found) else found

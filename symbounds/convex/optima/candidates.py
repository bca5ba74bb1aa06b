"""Propose where a minimum may lie: stationary points on each face of the feasible set, and paths out of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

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


def points(program: Program, paths: bool = False) -> list[Place]:
    """Points, or with `paths` the curves that run to infinity or up to an edge."""
    edges = [gap for part in (*program.constraints, program.objective) for gap in _edges(part)]
    found = _on_faces(program.objective, list(dict.fromkeys(edges)), program.unknowns, paths)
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
        near = dict.fromkeys((sp.floor(value), sp.ceiling(value)) if x.is_integer and not value.has(SMALL) else (value,))
        options = [(*option, each) for option in options for each in near]
    return options


def _edges(e: Basic) -> Iterator[Expr]:
    """What vanishes at a boundary or at a kink."""
    for part in sp.preorder_traversal(e):
        if isinstance(part, Relational):
            yield from _branches(part.lhs - part.rhs)
        elif isinstance(part, sp.Abs):
            yield from _branches(part.args[0])
        elif isinstance(part, sp.Max | sp.Min):
            yield from (gap for a, b in combinations(part.args, 2) for gap in _branches(a - b))


def _branches(e: Expr) -> list[Expr]:
    """The smooth formulas of which `e` is one at each point."""
    kink = next((part for part in sp.preorder_traversal(e) if isinstance(part, _KINKED)), None)
    if kink is None:
        return [e]
    sides = [kink.args[0], -kink.args[0]] if isinstance(kink, sp.Abs) else kink.args
    formulas = (side.expr if isinstance(kink, sp.Piecewise) else side for side in sides)
    found = (branch for formula in formulas for branch in _branches(e.xreplace({kink: formula})))
    return list(islice(found, _MOST_BRANCHES))


def _on_faces(f: Expr, edges: list[Expr], unknowns: Sequence[Symbol], paths: bool) -> Iterator[Place]:
    if not unknowns:
        yield {}
        return
    for branch in _branches(f):
        yield from solutions([derivative(branch, x) for x in unknowns], unknowns)
    moves: list[tuple[Symbol, Expr]] = []
    for edge in edges:
        # Solving for each unknown in turn would give the same face again; one is enough.
        ways = [[(x, root) for root in roots(edge, x)] for x in reversed(unknowns)]
        moves += min((way for way in ways if way), key=lambda way: way[0][1].has(sp.LambertW), default=[])
    if paths:
        moves += [(x, root + side * SMALL) for x, root in moves for side in (1, -1)]
        moves = [(x, side / SMALL) for x in unknowns for side in (1, -1)] + moves
    if len(unknowns) == 1:
        moves += [(unknowns[0], S.Zero), (unknowns[0], S.One)]
    for x, value in dict.fromkeys(moves):
        others = [y for y in unknowns if y != x]
        if not others:
            yield {x: value}
        elif not (x.is_positive and value.is_nonpositive) and (face := _put(f, x, value)) is not None:
            left = [gap for edge in edges if (gap := _put(edge, x, value)) is not None and gap.has(*others)]
            for point in _on_faces(face, left, others, paths):
                yield {x: value.xreplace(point), **point}


def _put(e: Expr, x: Symbol, value: Expr) -> Expr | None:
    try:
        found = e.xreplace({x: value})
    except (TypeError, ValueError):  # A maximum or a comparison of what is not real.
        return None
    return None if is_undefined(found) else found

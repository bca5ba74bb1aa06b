"""Moves that bound one part of the goal: by a fact, by a tangent, or by the root of a quadratic."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Expr, Integer

from symbounds.prover.kernel.base import EQ, GE, GT, LT, NE
from symbounds.prover.kernel.goals import Goal, linear
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.ring import coefficients
from symbounds.prover.kernel.signs import shows
from symbounds.prover.kernel.terms import Exp, Log, Root, atoms, key, leaves, put, size, surface, symbols
from symbounds.prover.search.moves.algebra import is_polynomial_inequality, moving
from symbounds.prover.search.moves.base import Move, Searching
from symbounds.prover.search.samples import cloud


def _from_facts(goal: Goal, search: Searching) -> Iterator[Move]:
    """Use a fact that is no mere bound: solve it for an atom, subtract it, or show that it would fail."""
    context = goal.context
    hard = [fact for fact in context.facts if moving(fact.term) and leaves(fact.term)][::-1]
    if not hard:
        return
    yield Move(1)
    for term, signs in hard:
        for atom in sorted(set(moving(term)) & surface(goal.term), key=key, reverse=True)[:2]:
            line = linear(term, atom)
            if line and signs == EQ and shows(line[0], NE, context):
                yield Move(1, "replace", (atom, -line[1] / line[0]))
        for x in symbols(term) if signs == EQ else []:
            if line := linear(term, x):  # its coefficient is then to be shown not to vanish
                yield Move(1, "replace", (x, -line[1] / line[0]))
    yield Move(2)
    for term, signs in hard if goal.signs in (GE, GT) else []:
        for atom in sorted(set(moving(term)) & surface(goal.term), key=key, reverse=True)[:2]:
            if signs in (GE, GT) and (line := linear(term, atom)):
                smaller = put(goal.term, {atom: -line[1] / line[0]})
                yield from (
                    Move(2, "at_least", (smaller, strictly))
                    for strictly in {False, signs == goal.signs == GT}
                )
    for fact in hard[:3]:
        easy = not moving(goal.term) or not cloud(goal).count
        yield Move(2 if easy else 5, "contrapose", (fact,))


def _tangent_bounds(atom: Expr) -> list[Expr]:
    """Rational functions that touch `log` at 1 or `exp` at 0. Which side they lie on is left to be proved."""
    u = atom.argument
    if isinstance(atom, Log):
        return [u - 1, 1 - 1 / u, 2 * (u - 1) / (u + 1), (u - 1 / u) / 2]
    return [1 + u, 1 / (1 - u), 1 + u + u**2 / 2, (2 + u) / (2 - u)]


def _estimates(goal: Goal, search: Searching) -> Iterator[Move]:
    """Replace a logarithm or an exponential by a simpler bound."""
    if not is_polynomial_inequality(goal):
        return
    yield Move(3)
    curved = sorted((a for a in atoms(goal.term) if isinstance(a, Log | Exp) and leaves(a)), key=key)[::-1]
    logs, points, found = moving(goal.term, Log), cloud(goal), 0
    options = [(atom, bound) for atom in curved for bound in _tangent_bounds(atom)]
    options += [
        (a, b + bound)
        for a in logs[::-1]
        for b in logs
        if size(b) <= size(a) and a != b
        for bound in _tangent_bounds(Log(a.argument / b.argument))
    ]
    for atom, bound in options[:40]:
        search.spend(goal, 0.1)
        smaller = put(goal.term, {atom: bound})
        if not points.seen(smaller) & ~goal.signs and not points.seen(goal.term - smaller) & LT:
            yield Move(3 + found, "at_least", (smaller, False))
            found += 1


def _quadratics(goal: Goal, search: Searching) -> Iterator[Move]:
    """Where a goal is `a r^2 + b r + c` in a root `r` that holds all its logs, compare `r` to a zero."""
    for root in moving(goal.term, Root) if is_polynomial_inequality(goal) else []:
        logs, r = moving(root.argument, Log | Exp), goal.context.fresh("r", goal.term)
        line = linear(root.argument, logs[-1]) if logs and root.args[1] == 2 else None
        if line is None:
            continue
        found = coefficients(
            normal(put(goal.term, {root: r, logs[-1]: (r**2 - line[1]) / line[0]}), goal.context), r
        )
        if len(found) != 3 or any(moving(part, Log | Exp) for part in found):
            continue
        (c, b, a), points = found, cloud(goal)
        if points.seen(a * c) & GT:
            yield Move(0, "cases", (c, (LT, GE)))
        elif (side := points.seen(a)) in (GT, LT):
            way = 1 if side == GT else -1
            zero = (way * Root(b**2 - 4 * a * c, Integer(2)) - b) / (2 * a)
            yield Move(0, "lemma", (way * (root.argument - zero**2), goal.signs))


SOURCES = (_quadratics, _from_facts, _estimates)

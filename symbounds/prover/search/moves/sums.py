"""Moves for the atoms that cannot be differentiated: sums, elements, floors, gamma and Lambert functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

from sympy import Add, Expr, Symbol

from symbounds.prover.kernel.base import EQ, GE, GT, LT, Fact
from symbounds.prover.kernel.derivative import derivative
from symbounds.prover.kernel.facts import EMPTY, assume, bounds, refreshed
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.ring import coefficients
from symbounds.prover.kernel.rules.basic import mentioned
from symbounds.prover.kernel.signs import QUICK, shows, sign
from symbounds.prover.kernel.terms import (
    Apply,
    Atom,
    BySign,
    Floor,
    Gamma,
    Lambert,
    Magnitude,
    Over,
    Sealed,
    Total,
    atoms,
    key,
    leaves,
    put,
    stand_in,
    surface,
    symbols,
)
from symbounds.prover.search.moves.algebra import THREE_WAYS, split_of
from symbounds.prover.search.moves.base import Move, Searching

_FOREIGN = Sealed | Floor | Gamma | Lambert


def sources(goal: Goal) -> tuple[Callable[[Goal, Searching], Iterator[Move]], ...]:
    """While such atoms are left, the only moves are those that lead to being rid of them."""
    if not any(
        isinstance(atom, _FOREIGN) and leaves(atom) or isinstance(atom, Lambert) for atom in mentioned(goal)
    ):
        return ()
    return _name, _termwise, _induction, _few_terms


def _found(goal: Goal, kind: Any) -> list[Atom]:
    return sorted((atom for atom in mentioned(goal) if isinstance(atom, kind)), key=key)


def _name(goal: Goal, search: Searching) -> Iterator[Move]:
    """Learn what there is to know of the atoms, and then make them variables."""
    yield Move(0, "algebra", (QUICK,))
    kinks = _found(goal, BySign | Magnitude)
    move = split_of(kinks[0], goal, 0) if kinks and _found(goal, Lambert | BySign) else None
    move = (
        move
        or next(_nonempty(goal), None)
        or next(_outer_cases(goal), None)
        or next(_alignments(goal), None)
        or next(_sum_facts(goal, search), None)
    )
    if move:
        yield move
        return
    old = [atom for atom in _found(goal, _FOREIGN) if not isinstance(atom, Lambert) and leaves(atom)]
    if not old:
        old = _found(goal, Lambert)[:1]
        u = old[0].argument
        # With the argument's sign known, the equation for W has a logarithmic form too.
        if sign(u, goal.context) not in (GT, LT):
            yield Move(0, "cases", (u, THREE_WAYS))
            return
    new: list[Symbol] = []
    for atom in old:
        letters = "wv" if isinstance(atom, Lambert) else "ABCDFG" if isinstance(atom, Over) else "abcfghmrsyz"
        new.append(goal.context.fresh(letters, goal.term, *new))
    yield Move(0, "name", (tuple(old), tuple(new)))


def _nonempty(goal: Goal) -> Iterator[Move]:
    """A sum that is assumed to be 1, say, has some terms."""
    for over in _found(goal, Over):
        spare = over.args[3] - over.args[2]
        if (
            any(over in surface(fact.term) for fact in goal.context.facts)
            and not shows(spare, GE, goal.context)
            and refreshed(assume(goal.context, Fact(spare, LT))) == EMPTY
        ):
            yield Move(0, "cases", (spare, (LT, GE)))


def _outer_cases(goal: Goal) -> Iterator[Move]:
    """Split on what is the same for every term of a sum."""
    for over in _found(goal, Over):
        for atom in sorted(atoms(over.args[0]), key=key):
            if isinstance(atom, BySign) and over.args[1] not in leaves(atom.argument):
                yield split_of(atom, goal, 0)


def _alignments(goal: Goal) -> Iterator[Move]:
    """Shorten a sum to match another with the same terms."""
    for a, b in combinations(_found(goal, Over), 2):
        if a.func == b.func and a.args[:2] == b.args[:2]:
            for place, at_end in ((3, True), (2, False)):
                gap = (a.args[place] - b.args[place]) * (1 if at_end else -1)
                longer = a if gap.is_Integer and gap > 0 else b
                if (
                    gap.is_Integer
                    and 0 < abs(gap) < 4
                    and shows(longer.args[3] - longer.args[2], GE, goal.context)
                ):
                    yield Move(0, "peel", (longer, at_end))


def _sum_facts(goal: Goal, search: Searching) -> Iterator[Move]:
    """A sum's sign, also less a term that the goal mentions; and, for integers, that of the excess over 1."""
    context = goal.context
    for total in [total for total in _found(goal, Total) if total not in search.studied]:
        body, bound, first, last = total.args
        indices = {
            i: None for atom in _found(goal, Apply) if atom.args[0] in leaves(body) for i in atom.args[1:]
        }
        inside = [
            i
            for i in indices
            if context.is_whole(i) and shows(i - first, GE, context) and shows(last - i, GE, context)
        ]
        lifted = [Total(body - 1, bound, first, last)] if context.is_whole(total) else []
        for summed, skipped in product([total, *lifted], [None, *inside[:2]]):
            rest = normal(summed if skipped is None else summed - summed.term(skipped), context)
            enough = summed == total and shows(last - first - int(skipped is not None), GE, context)
            for signs in (GT, GE)[not enough :]:
                move = Move(0, "termwise", (summed, signs, skipped))
                if shows(rest, signs, context):
                    break
                if (
                    (left := search.open_goals(goal, move))
                    and _all_proved(left[:-1], total, search)
                    and shows(rest, signs, left[-1].context)
                ):
                    yield move


def _all_proved(goals: Sequence[Goal], total: Expr, search: Searching) -> bool:
    search.studied.append(total)
    found = all(search.prove(goal, 1) for goal in goals)
    search.studied.pop()
    return found


def _termwise(goal: Goal, search: Searching) -> Iterator[Move]:
    """Write the goal as one sum. Else bound its sums by the tangent plane at the means of their elements."""
    totals = [atom for atom in _found(goal, Total) if atom in atoms(goal.term)]
    if not totals or goal.signs not in (GE, GT, EQ):
        return
    context, (first, last) = goal.context, totals[-1].args[2:]
    index, count = context.inside(totals[-1], goal.term)[1], last - first + 1
    same = [total for total in _found(goal, Total) if total.args[2:] == (first, last)]
    weights = _weights(goal.term, same)
    rest = normal(goal.term - Add(*(w * total for total, w in weights.items())), context)
    term = Add(*(w * total.term(index) for total, w in weights.items()))
    options = [term + rest / count] if weights else []
    means = {total.term(index): total / count for total in same if isinstance(total.args[0], Apply)}
    curved = [w * total.term(index) for total, w in weights.items() if total.term(index) not in means]
    if curved and means and goal.signs != EQ:
        options.append(_above_tangent(Add(*curved), means))
    for total in (Total.of(option, index, first, last) for option in options):
        if not shows(normal(total, context), goal.signs, context):
            yield Move(int(total.args[0].has(Over)), "termwise", (total, goal.signs, None))


def _weights(term: Expr, totals: list[Atom]) -> dict[Atom, Expr]:
    """The sums in which the term is linear, with their coefficients."""
    kept: dict[Atom, Expr] = {}
    for total in reversed(totals):
        found = coefficients(term, total)
        if len(found) == 2 and not surface(found[1]) & {total, *kept}:
            kept[total] = found[1]
    return kept


def _above_tangent(term: Expr, means: dict[Expr, Expr]) -> Expr:
    names = {element: stand_in(place, "#mean") for place, element in enumerate(means)}
    function, at_means = put(term, names), {names[element]: mean for element, mean in means.items()}
    moves = (put(derivative(function, names[x]), at_means) * (x - mean) for x, mean in means.items())
    return term - put(function, at_means) - Add(*moves)


def _induction(goal: Goal, search: Searching) -> Iterator[Move]:
    yield Move(1)
    ends = [atom.args[3] for atom in _found(goal, Over)] + [atom.argument for atom in _found(goal, Gamma)]
    for n in symbols(*ends):
        for side, base, _ in bounds(goal.context, n) if n in leaves(goal.term) else ():
            if side > 0 and goal.context.is_whole(n) and goal.context.is_whole(base):
                yield Move(1 if not _found(goal, Apply) else 2, "induct", (n, base))


def _few_terms(goal: Goal, search: Searching) -> Iterator[Move]:
    """Take apart the case of the shortest sum."""
    yield Move(1)
    for over in _found(goal, Over)[:1]:
        spare = over.args[3] - over.args[2]
        if not shows(spare, GT, goal.context):
            yield Move(1, "cases", (spare, THREE_WAYS))

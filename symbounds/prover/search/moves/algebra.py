"""Algebraic moves for the search to try. Each source yields its moves in order of cost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sympy import Add, Dummy, Expr, Mul, S, Symbol

from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LE, LT, NE, Fact, cached
from symbounds.prover.kernel.facts import bounds
from symbounds.prover.kernel.goals import Context, Goal, linear
from symbounds.prover.kernel.normal import factors, normal, product
from symbounds.prover.kernel.ring import Ring, coefficients, factored
from symbounds.prover.kernel.rules.basic import mentioned
from symbounds.prover.kernel.signs import INTEGERS, PATIENT, QUICK, TANGENTS, glance, of_constant, shows, sign
from symbounds.prover.kernel.terms import (
    Atom,
    BySign,
    Exp,
    Floor,
    Log,
    Magnitude,
    Root,
    Sealed,
    atoms,
    key,
    leaves,
    put,
    size,
    surface,
    symbols,
)
from symbounds.prover.search.moves.base import Move, Searching
from symbounds.prover.search.samples import cloud, seems_false

THREE_WAYS = (LT, EQ, GT)


def moving(term: Expr, kind: Any = Atom) -> list[Expr]:
    """The atoms on the surface that are not constants."""
    return sorted((atom for atom in surface(term) if isinstance(atom, kind) and leaves(atom)), key=key)


@cached
def weight(term: Expr) -> tuple[float, int]:
    """For the numerator's hardest factor: roughly how many unrelated quantities it mixes, and its length."""
    ring, weights = Ring([term]), {Symbol: 1.0, Dummy: 1.0, Exp: 1.0, Root: 0.6}
    found = []
    for part, k in ring.quotient(term)[0].factor_squarefree()[1]:
        for factor, _ in part.factor()[1] if k % 2 else []:
            used = [g for g, n in zip(ring.generators, factor.degrees(), strict=False) if n and leaves(g)]
            inner = {
                a
                for g in used
                if g.args and not isinstance(g, Sealed)
                for a in atoms(g.argument)
                if leaves(a)
            }
            found.append((sum(weights.get(type(g), 1.3) for g in used) + 0.4 * len(inner), len(factor)))
    return max(found, default=(0.0, 0))


def hard_part(term: Expr, goal: Goal) -> Expr:
    """The hardest factor whose sign is not plain."""
    parts = [
        part for part, k in factors(term, goal.context)[1] if k % 2 and glance(part, goal.context) & NE == NE
    ]
    return max(parts, key=lambda part: weight(part), default=S.One)


def forced(goal: Goal) -> Iterator[Move]:
    context = goal.context
    if not leaves(goal.term):
        precision = next((bits for bits in (128, 1024, 16384) if of_constant(goal.term, bits) != ANY), 0)
        if precision and of_constant(goal.term, precision) & goal.signs:
            yield Move(0, "number", (precision,))
    for term, signs in context.facts:
        for x in sorted(
            symbols(term) if signs == EQ else [],
            key=lambda x: (x in context.whole, x not in leaves(goal.term)),
        ):
            if (line := linear(term, x)) and shows(line[0], NE, context):
                yield from [Move(0, "algebra", (QUICK,))] if shows(goal.term, goal.signs, context) else []
                yield Move(0, "replace", (x, -line[1] / line[0]))
    for atom in sorted(atoms(goal.term), key=key):
        if isinstance(atom, BySign):
            is_absurd = shows(atom.argument, 0, context)
            yield Move(0, "algebra", (QUICK,)) if is_absurd else split_of(atom, goal, 0)
    if goal.term.is_Rational or any(isinstance(atom, Sealed) for atom in mentioned(goal)):
        return
    for x in symbols(*(fact.term for fact in context.facts)):
        if x not in leaves(goal.term) and _is_idle(x, context):
            yield Move(0, "forget", (x,))


def _is_idle(x: Symbol, context: Context) -> bool:
    """Whether its bounds are all that is known of `x`, so that nothing is lost by eliminating it."""
    found = list(bounds(context, x))
    if len(found) != sum(x in leaves(fact.term) for fact in context.facts):
        return False
    one_sided = len({side for side, _, _ in found}) == 1
    return x not in context.whole or one_sided or all(context.is_whole(value) for _, value, _ in found)


def split_of(atom: Expr, goal: Goal, cost: int) -> Move:
    parts = [signs for signs, _ in atom.branches()] if isinstance(atom, BySign) else [LT, GE]
    parts = [side for signs in parts for side in ((LT, GT) if signs == NE else (signs,))]
    return Move(cost, "cases", (atom.argument, tuple(parts)))


def _algebra(goal: Goal, search: Searching) -> Iterator[Move]:
    found = mentioned(goal)
    yield Move(0, "algebra", (QUICK,))
    if (
        any(isinstance(atom, Exp | Log) and leaves(atom) for atom in found)
        and len(found) < 7
        and size(goal.term) < 150
    ):
        yield Move(1, "algebra", (TANGENTS,))
    if goal.context.whole or any(isinstance(atom, Floor) for atom in found):
        yield Move(2, "algebra", (INTEGERS,))
    if all(isinstance(atom, Root | Magnitude | Sealed) or not leaves(atom) for atom in atoms(goal.term)):
        yield Move(2, "algebra", (TANGENTS,))
        yield Move(4, "algebra", (PATIENT,))


def _kinks(goal: Goal, search: Searching) -> Iterator[Move]:
    kinks = [atom for atom in mentioned(goal) if isinstance(atom, BySign | Magnitude)]
    if kinks:
        yield split_of(min(kinks, key=lambda atom: (atom not in atoms(goal.term), key(atom))), goal, 0)


def _signs(goal: Goal, search: Searching) -> Iterator[Move]:
    """Settle a product one factor at a time, and turn `==` and `!=` into inequalities."""
    points, parts = cloud(goal), sorted(Mul.make_args(goal.term), key=key)
    parts = [part for part in parts if not part.is_Rational]
    if goal.signs == EQ:
        yield from (
            Move(0, "lemma", (part, EQ)) for part in parts if len(parts) > 1 and not points.seen(part) & NE
        )
        yield Move(1, "both")
    elif goal.signs == NE:
        yield from (
            Move(0, "lemma", (goal.term, side)) for side in (GT, LT) if not points.seen(goal.term) & ~side
        )
    elif len(parts) > 1:
        for part in parts:
            if (seen := points.seen(part) & NE) != NE:
                yield Move(0, "lemma", (part, (seen or GT) | goal.signs & EQ))
                break
        yield Move(1 if points.seen(parts[0]) & NE != NE else 0, "cases", (parts[0], THREE_WAYS))


def is_polynomial_inequality(goal: Goal) -> bool:
    """Whether the goal is an inequality that simplifying has left with one factor."""
    return goal.signs in (GE, GT) and sum(not part.is_Rational for part in Mul.make_args(goal.term)) == 1


def _groups(term: Expr, kind: Any) -> dict[Expr, Expr]:
    """The monomials, gathered by their factors of one kind."""
    found: dict[tuple[Expr, ...], list[Expr]] = {}
    for monomial in Add.make_args(term):
        found.setdefault(tuple(f for f in Mul.make_args(monomial) if moving(f, kind)), []).append(monomial)
    return {Mul(*mark): Add(*monomials) for mark, monomials in found.items()}


def _squares(goal: Goal, search: Searching) -> Iterator[Move]:
    """Put a root alone on one side, and raise both to its power."""
    if not is_polynomial_inequality(goal):
        return
    yield Move(1)
    roots = moving(goal.term, Root)[::-1]
    for rank, root in enumerate(roots[:3]):
        rooted = Add(*(m for m in Add.make_args(goal.term) if root in surface(m)))
        cost = 1 + rank + (2 if root.argument.is_Symbol else 0) * (rank == 0 and len(roots) > 1)
        larger = next(
            (a for a in (rooted, goal.term - rooted) if a != 0 and not cloud(goal).seen(a) & LT), None
        )
        if larger is not None:
            yield Move(cost, "compare", (int(root.args[1]), larger, S.One))
        else:
            yield Move(cost, "cases", (hard_part(rooted, goal), THREE_WAYS))


def _logarithms(goal: Goal, search: Searching) -> Iterator[Move]:
    """Put an exponential alone on one side, and take logarithms."""
    groups = _groups(goal.term, Exp) if is_polynomial_inequality(goal) else {}
    if len(groups) < 2:
        return
    yield Move(1)
    marks = sorted((mark for mark in groups if mark != 1), key=key, reverse=True)
    for rank, mark in enumerate(marks[: 1 if len(groups) == 2 else 3]):
        alone = groups[mark]
        larger = next((a for a in (alone, goal.term - alone) if not cloud(goal).seen(a) & LE), None)
        plain = all(len(surface(atom.argument)) == 1 and size(atom) < 5 for atom in moving(goal.term, Exp))
        if larger is not None:
            yield Move(1 + 2 * plain + rank, "compare", ("log", larger, S.One))


def _exponentials(goal: Goal, search: Searching) -> Iterator[Move]:
    """Gather the logarithms that share a coefficient, and exponentiate."""
    logs = sorted((atom for atom in surface(goal.term) if isinstance(atom, Log)), key=key)
    if not is_polynomial_inequality(goal) or not moving(goal.term, Log):
        return
    yield Move(1)
    weights = {atom: coefficients(goal.term, atom) for atom in logs}
    constant, parts = factored(weights[logs[-1]][-1])
    divisor = product(S.NegativeOne if cloud(goal).seen(product(S.One, parts)) & LT else S.One, parts)
    ratios = {
        atom: normal(found[-1] / divisor, goal.context) for atom, found in weights.items() if len(found) == 2
    }
    ratios = {atom: ratio for atom, ratio in ratios.items() if ratio.is_Rational}
    if logs[-1] not in ratios:
        return
    rest = normal(goal.term / divisor - Add(*(ratio * atom for atom, ratio in ratios.items())), goal.context)
    scale = (
        abs(Add(*(ratio * atom for atom, ratio in ratios.items())).as_content_primitive()[0])
        if rest == 0
        else abs(ratios[logs[-1]])
    )
    larger = (Add(*(ratio * atom for atom, ratio in ratios.items() if ratio > 0)) + rest) / scale
    inner = any(isinstance(atom, Exp) for atom in atoms(logs[-1]))
    yield Move(1 if not leaves(rest) else 2 if inner else 4, "compare", ("exp", larger, divisor * scale))


def _needs_integers(goal: Goal) -> bool:
    return bool(goal.context.whole) and seems_false(
        goal._replace(context=goal.context._replace(whole=frozenset()))
    )


def _splits(goal: Goal, search: Searching) -> Iterator[Move]:
    """Fix the sign of a factor that keeps an atom from its simplest form, or from standing alone."""
    yield Move(1)
    inside = [atom.argument for atom in sorted(atoms(goal.term), key=key) if isinstance(atom, Log | Root)]
    inside = [u for u in inside if len(factored(u)[1]) > 1]
    beside = [coefficients(goal.term, atom)[-1] for atom in moving(goal.term)]
    weak = [term for term, signs in goal.context.facts if signs == GE and leaves(term) & leaves(goal.term)]
    counts = [term for term in weak if goal.context.is_whole(term)]
    offered: set[Expr] = set()
    for cost, terms in ((1, inside), (1 if _needs_integers(goal) else 2, counts), (2, beside), (3, weak)):
        yield Move(cost)
        parts = sorted({part for term in terms for part, _ in factored(term)[1]} - offered, key=key)
        for part in [part for part in parts if size(part) < 60 and sign(part, goal.context) not in (GT, LT)][
            :3
        ]:
            offered.add(part)
            yield Move(cost, "cases", (part, THREE_WAYS))


def _changes(goal: Goal, search: Searching) -> Iterator[Move]:
    """Take as the variable a product or ratio that the atoms depend on, if that leaves fewer variables."""
    variables = symbols(goal.term)
    if len(variables) < 2 or not is_polynomial_inequality(goal):
        return
    yield Move(1)
    arguments = [atom.argument for atom in sorted(atoms(goal.term), key=key) if leaves(atom) and atom.args]
    ratios = [u.args[0] / u.args[1] for u in arguments if u.is_Add and len(u.args) == 2]
    logs = [atom.argument for atom in moving(goal.term, Log)]
    options = [*ratios, *arguments, *(a / b for a, b in zip(logs, logs[1:], strict=False))]
    t = goal.context.fresh("tzwr", goal.term)
    for forward in list(dict.fromkeys(u.as_coeff_Mul()[1] for u in options if len(symbols(u)) > 1))[:4]:
        for x in symbols(forward):
            back = _solved(forward, x, t)
            if back is not None:
                after = hard_part(
                    put(goal.term, {x: back}),
                    goal._replace(context=goal.context.plus(Fact(t, sign(forward, goal.context)))),
                )
                if len(symbols(after)) < len(variables):
                    yield Move(1, "change", (x, t, forward, back))
                    return
                break


def _solved(forward: Expr, x: Symbol, t: Expr) -> Expr | None:
    for part, _ in factored(forward - t)[1]:
        if t in leaves(part) and (line := linear(part, x)):
            return -line[1] / line[0]
    return None


SOURCES = (_algebra, _kinks, _signs, _changes, _exponentials, _logarithms, _squares, _splits)

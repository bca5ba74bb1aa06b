"""The signs that a term can have: at a glance, or by z3 with each atom a variable that obeys its laws."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import combinations, product
from typing import Any

from flint import arb, ctx
from sympy import Add, Expr, Mul, S, Symbol

from symbounds.numeric.balls.evaluate import ball, rational
from symbounds.prover.kernel import solver
from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LE, LT, NE, Fact, Rejected, cached, flip
from symbounds.prover.kernel.goals import FALSE, Context, linear
from symbounds.prover.kernel.ring import expanded
from symbounds.prover.kernel.terms import (
    Apply,
    Atan,
    Atom,
    BySign,
    Erf,
    Exp,
    Lambert,
    Log,
    Magnitude,
    Over,
    Root,
    Sealed,
    Total,
    atoms,
    key,
    leaves,
    put,
    size,
    surface,
)

Clause = tuple[Fact, ...]  # one of these holds

# Effort: signs only; tangent lines as well; integers as well; more time.
QUICK, TANGENTS, INTEGERS, PATIENT = range(4)
_STEPS = {QUICK: 30_000, TANGENTS: 100_000, INTEGERS: 60_000, PATIENT: 1_500_000}
_MOST_PAIRED = 5
# Increasing functions, each with one point of its graph.
_INCREASING = {Exp: (S.Zero, S.One), Log: (S.One, S.Zero), Erf: (S.Zero, S.Zero), Atan: (S.Zero, S.Zero)}


def _sum(a: int, b: int) -> int:
    if (a & LT and b & GT) or (a & GT and b & LT):
        return ANY
    return (a | b) & NE | a & b & EQ


def _product(a: int, b: int) -> int:
    return (a | b) & EQ | (b & NE if a & GT else 0) | (flip(b) & NE if a & LT else 0)


@cached
def _stated(context: Context) -> dict[Expr, int]:
    """The signs that the facts state outright, or give to one symbol by a bound."""
    table: dict[Expr, int] = {}
    for term, signs in context.facts:
        found = [(term, signs), (-term, flip(signs))]
        if len(surface(term)) == 1 and (line := linear(term, x := next(iter(surface(term))))):
            scaled = _sum(signs, flip(_of_number(line[1])))
            found.append((x, _product(scaled, _of_number(line[0]))))
        for part, possible in found:
            table[part] = table.get(part, ANY) & possible
    return table


def _of_number(x: Expr) -> int:
    return ANY if not x.is_Rational else GT if x.p > 0 else LT if x.p < 0 else EQ


@cached
def glance(term: Expr, context: Context) -> int:
    """The signs that the term's shape leaves possible."""
    if term.is_Rational:
        return _of_number(term)
    return _stated(context).get(term, ANY) & _by_shape(term, context)


def _by_shape(term: Expr, context: Context) -> int:
    if term.is_Add or term.is_Mul:
        return reduce(_sum if term.is_Add else _product, (glance(part, context) for part in term.args))
    if term.is_Pow:
        base = glance(term.base, context) & (ANY if term.exp > 0 else NE)
        return GT if term.exp == 0 else base if term.exp % 2 else base & EQ | (GT if base & NE else 0)
    if isinstance(term, Symbol):
        return ANY
    if isinstance(term, Apply):
        return term.args[0].signs
    if isinstance(term, Over):
        context = _before(term, context)
        inner, index = context.inside(term)
        each = sign(term.term(index), inner)
        empty = not shows(term.args[3] - term.args[2], GE, context)
        if isinstance(term, Total):
            return ANY if each & NE == NE else each | (EQ if empty else 0)
        return ANY if each & LT else each | GT
    if isinstance(term, BySign):
        return reduce(int.__or__, (glance(branch, context) for _, branch in term.branches()))
    if not leaves(term) and (known := of_constant(term, 64)) != ANY:
        return known
    if isinstance(term, Root | Erf | Atan | Lambert):
        return glance(term.argument, context) & term.signs
    return GT if isinstance(term, Magnitude) and not glance(term.argument, context) & EQ else term.signs


def _before(over: Over, context: Context) -> Context:
    """What is known without this sum or a larger one, so that asking its sign cannot loop."""

    def simple(*facts: Fact) -> bool:
        return all(size(a) < size(over) for fact in facts for a in atoms(fact.term) if a.has(Over))

    laws = tuple(law for law in context.laws if simple(law.fact, *law.guards))
    return Context(tuple(filter(simple, context.facts)), context.whole, laws)


def of_constant(term: Expr, precision: int) -> int:
    value = ball(term, {}, precision)
    return GT if value > 0 else LT if value < 0 else EQ if value == 0 else ANY


def sign(term: Expr, context: Context) -> int:
    """The signs that a quick look leaves possible."""
    possible = glance(term, context)
    if possible in (GT, LT, EQ, 0):
        return possible
    for side in (GT, LT):
        if possible & side and shows(term, side | EQ, context):
            return side if shows(term, side, context) else side | EQ
    return possible


def shows(term: Expr, signs: int, context: Context, effort: int = QUICK) -> bool:
    """Whether the term is shown to have one of the signs."""
    if FALSE in context.facts or not glance(term, context) & ~signs:
        return True
    if not leaves(term) and (known := of_constant(term, 128)) != ANY and effort == QUICK:
        return bool(known & signs)
    if (simpler := _of_same_sign(term)) is not None and shows(simpler, signs, context, effort):
        return True
    relevant = context.about(term) if leaves(term) or effort == QUICK else context
    return _excluded(Fact(term, ANY & ~signs), relevant, effort)


@cached
def _of_same_sign(term: Expr) -> Expr | None:
    """A root has the sign of its radicand, and a sum of logarithms that of their product less 1."""
    if isinstance(term, Root):
        return term.argument
    parts = [part.as_coeff_Mul() for part in Add.make_args(term)]
    if not all(isinstance(log, Log) and c.is_Integer and abs(c) <= _MOST_PAIRED for c, log in parts):
        return None
    above, below = (Mul(*(log.argument ** abs(c) for c, log in parts if side * c > 0)) for side in (1, -1))
    return above - below


@cached
def _excluded(denial: Fact, context: Context, effort: int) -> bool:
    try:
        clauses, whole = problem(denial, context, effort)
        return solver.contradictory(clauses, whole, _STEPS[effort])
    except Rejected:
        return False


def problem(denial: Fact, context: Context, effort: int) -> tuple[list[Clause], frozenset[Expr]]:
    """Clauses that hold wherever the context and the denial do, and the integers among their atoms."""
    facts = [denial, *(f for f in context.facts if effort > QUICK or size(f.term) < 40 + size(denial.term))]
    for atom in _atoms(facts):
        facts += instances(atom, context)
    found = _atoms(facts)
    clauses: list[Clause] = [(fact,) for fact in facts]
    for atom in found:
        clauses += _laws(atom, context)
    for kind, point in _INCREASING.items():
        graph = [(atom.argument, atom) for atom in found if isinstance(atom, kind)]
        pairs = list(combinations(graph, 2)) if len(graph) <= _MOST_PAIRED else []
        for (u, a), (v, b) in [(one, point) for one in graph] + pairs:
            if leaves(u) or leaves(v):
                clauses += _same_sign(a - b, u - v)
                clauses += _tangents(kind, u, a, v, b) + _tangents(kind, v, b, u, a) if effort > QUICK else []
    parts = {part for clause in clauses for fact in clause for part in surface(fact.term)}
    return clauses, frozenset(filter(context.is_whole, parts) if effort == INTEGERS else [])


def _atoms(facts: list[Fact]) -> list[Atom]:
    return sorted(frozenset().union(*(atoms(fact.term) for fact in facts)), key=key)


def _same_sign(a: Expr, b: Expr) -> list[Clause]:
    return [(Fact(b, ANY & ~side), Fact(a, side)) for side in (LT, EQ, GT)]


def _tangents(kind: Any, u: Expr, a: Expr, v: Expr, b: Expr) -> list[Clause]:
    """At `u`, `exp` lies above its tangent at `v`, and `log` below."""
    gaps = {Exp: a - b * (1 + u - v), Log: u - v - v * (a - b)}
    return [(Fact(u - v, EQ), Fact(gaps[kind], GT))] if kind in gaps else []


def _laws(atom: Atom, context: Context) -> Iterator[Clause]:
    signs = glance(atom, context) if isinstance(atom, Sealed | BySign) else atom.signs
    if signs != ANY:
        yield (Fact(atom - 1, GE) if signs == GT and context.is_whole(atom) else Fact(atom, signs),)
    if not leaves(atom) and not (isinstance(atom, Root) and atom.argument.is_Rational):
        value = ball(atom, {}, 128)
        if value.is_finite() and 1e-100 < abs(value) < 1e100:
            with ctx.workprec(48):
                yield (Fact(atom - rational(arb(value).lower()), GE),)
                yield (Fact(atom - rational(arb(value).upper()), LE),)
            return
    if isinstance(atom, Sealed):
        return
    yield from ((fact,) for fact in (*atom.domain(), *atom.laws()))
    if isinstance(atom, Lambert):
        yield (Fact(Exp(atom), GT),)
    if isinstance(atom, Magnitude):
        yield Fact(atom.argument, LT), Fact(atom - atom.argument, EQ)
        yield Fact(atom.argument, GT), Fact(atom + atom.argument, EQ)


def instances(atom: Atom, context: Context) -> list[Fact]:
    """What the laws for all indices say of one element, and of those that they relate it to."""
    found = _instances(atom, context)
    return found + [fact for other in _atoms(found) if other != atom for fact in _instances(other, context)]


def _instances(atom: Atom, context: Context) -> list[Fact]:
    found = []
    for law in context.laws if isinstance(atom, Apply) else ():
        patterns = [a for a in atoms(law.fact.term) if isinstance(a, Apply) and a.args[0] == atom.args[0]]
        for pattern in sorted(patterns, key=key):
            choices = [
                [new for old, new in zip(pattern.args, atom.args, strict=True) if old == i]
                for i in law.indices
            ]
            for chosen in product(*choices):
                values, bare = dict(zip(law.indices, chosen, strict=True)), context._replace(laws=())
                if all(map(context.is_whole, chosen)) and all(
                    shows(put(g, values), s, bare) for g, s in law.guards
                ):
                    found.append(Fact(_with_plain_indices(put(law.fact.term, values)), law.fact.signs))
    return found


def _with_plain_indices(term: Expr) -> Expr:
    """So that `a[i + 1]` at `i = 1` is the atom `a[2]`."""
    elements = [atom for atom in atoms(term) if isinstance(atom, Apply)]
    return put(term, {e: Apply(e.args[0], *map(expanded, e.args[1:])) for e in elements})

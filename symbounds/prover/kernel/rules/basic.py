"""The rules of algebra, logic and sums. Each maps a goal to premises that imply it, or raises `Rejected`."""

from __future__ import annotations

from sympy import Expr, S, Symbol

from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LE, LT, NE, Fact, Rejected
from symbounds.prover.kernel.facts import EMPTY, assume, conditions, project, reduced, refreshed, substituted
from symbounds.prover.kernel.goals import Context, Goal
from symbounds.prover.kernel.signs import instances, of_constant, shows, sign
from symbounds.prover.kernel.terms import (
    Atom,
    Bound,
    Exp,
    Lambert,
    Log,
    Over,
    Total,
    add,
    atoms,
    div,
    leaves,
    power,
    put,
    sub,
)


def require(holds: object, why: str) -> None:
    if not holds:
        raise Rejected(why)


def mentioned(goal: Goal) -> frozenset[Atom]:
    """The atoms that are defined at every point of the goal."""
    return atoms(goal.term).union(*(atoms(fact.term) for fact in goal.context.facts))


def defined(goal: Goal, *terms: Expr) -> list[Goal]:
    """The premises that make new terms defined, less those that the goal's own terms need too."""
    needed = [premise for term in terms for premise in conditions(term, goal.context)]
    if needed:
        own = (goal.term, *(fact.term for fact in goal.context.facts))
        given = {need for term in own for need in conditions(term, goal.context) if not need.term.is_Rational}
        needed = [premise for premise in dict.fromkeys(needed) if premise not in given]
    return needed


def given(goal: Goal, *facts: Fact) -> Goal:
    return goal._replace(context=assume(goal.context, *facts))


def _require_fresh(goal: Goal, names: tuple[Symbol, ...], *terms: Expr) -> None:
    used = goal.context.leaves().union(*map(leaves, (goal.term, *terms)))
    new = {x for x in names if isinstance(x, Symbol) and not isinstance(x, Bound)} - used
    require(len(new) == len(names), "the symbol is in use")


def algebra(goal: Goal, effort: int) -> list[Goal]:
    """The goal follows from the facts and the laws of the atoms by real algebra."""
    require(shows(goal.term, goal.signs, goal.context, effort), "algebra does not show it")
    return []


def number(goal: Goal, precision: int) -> list[Goal]:
    require(not of_constant(goal.term, precision) & ~goal.signs, "the enclosure does not show it")
    return []


def simplify(goal: Goal) -> list[Goal]:
    """Put the term in normal form, factor it, and drop the factors of known sign."""
    context = refreshed(goal.context)
    if context == EMPTY:
        return []
    core, zeros, poles = reduced(goal.term, goal.signs, context)
    nonzero = [] if goal.signs & EQ else [Goal(context, part, NE) for part in zeros]
    if core.term.is_Rational and shows(*core, Context()):
        return nonzero
    return [*nonzero, Goal(assume(context, *(Fact(part, NE) for part in zeros + poles)), *core)]


def cases(goal: Goal, term: Expr, parts: tuple[int, ...]) -> list[Goal]:
    """One premise for each of some sets of signs of a term."""
    covered = 0
    for signs in parts:
        covered |= signs
    cover = [] if covered == ANY else [Goal(goal.context, term, covered)]
    return [*defined(goal, term), *cover, *(given(goal, Fact(term, signs)) for signs in parts)]


def lemma(goal: Goal, term: Expr, signs: int) -> list[Goal]:
    return [*defined(goal, term), Goal(goal.context, term, signs), given(goal, Fact(term, signs))]


def both(goal: Goal) -> list[Goal]:
    require(goal.signs == EQ, "not an identity")
    return [goal._replace(signs=GE), goal._replace(signs=LE)]


def at_least(goal: Goal, smaller: Expr, strictly: bool) -> list[Goal]:
    """The term is at least one that has the sign wanted, or `strictly` more than a nonnegative one."""
    require(goal.signs in (GE, GT), "not an inequality")
    above = Goal(goal.context, sub(goal.term, smaller), GT if strictly else GE)
    return [*defined(goal, smaller), above, Goal(goal.context, smaller, GE if strictly else goal.signs)]


def contrapose(goal: Goal, fact: Fact) -> list[Goal]:
    """If the goal failed, one of the facts would."""
    require(fact in goal.context.facts, "not a fact")
    others = goal.context._replace(facts=tuple(other for other in goal.context.facts if other != fact))
    return [Goal(assume(others, Fact(goal.term, ANY & ~goal.signs)), fact.term, ANY & ~fact.signs)]


def forget(goal: Goal, x: Symbol) -> list[Goal]:
    """Keep only what the facts about `x` say of the other variables."""
    return [goal._replace(context=project(goal.context, x))]


def replace(goal: Goal, old: Expr, new: Expr) -> list[Goal]:
    """Put an equal term in place of a symbol or an atom."""
    require(isinstance(old, Symbol) or old in mentioned(goal), "nothing to replace")
    after = Goal(substituted(goal.context, {old: new}), put(goal.term, {old: new}), goal.signs)
    return [*defined(goal, new), Goal(goal.context, sub(old, new), EQ), after]


def change(goal: Goal, x: Symbol, t: Symbol, forward: Expr, back: Expr) -> list[Goal]:
    """Use `t = forward` as the variable in place of `x = back`."""
    _require_fresh(goal, (t,), forward, x)
    again = put(back, {t: forward})
    context = substituted(assume(goal.context, Fact(t, sign(forward, goal.context))), {x: back})
    after = Goal(context, put(goal.term, {x: back}), goal.signs)
    return [*defined(goal, forward, again), Goal(goal.context, sub(x, again), EQ), after]


def name(goal: Goal, old: tuple[Atom, ...], new: tuple[Symbol, ...]) -> list[Goal]:
    """Prove the goal for all values of some atoms that obey their laws."""
    _require_fresh(goal, new)
    require(len(old) == len(new) and set(old) <= mentioned(goal), "not atoms of the goal")
    context, facts, whole = goal.context, [], set()
    for atom in old:
        signs = sign(atom, context)
        facts += [Fact(atom, signs), *atom.laws(), *instances(atom, context)]
        whole |= {atom} if context.is_whole(atom) else set()
        if isinstance(atom, Lambert) and signs in (GT, LT):
            side = 1 if signs == GT else -1
            facts.append(Fact(add(Log(side * atom), sub(atom, Log(side * atom.argument))), EQ))
    values = dict(zip(old, new, strict=True))
    known = Context(context.facts, context.whole | whole).plus(*(fact for fact in facts if fact.signs != ANY))
    return [Goal(substituted(known, values), put(goal.term, values), goal.signs)]


def compare(goal: Goal, how: str | int, larger: Expr, divisor: Expr) -> list[Goal]:
    """Write the term over `divisor` as `A - B`, and compare their exponentials, logarithms or powers."""
    require(goal.signs in (GE, GT), "not an inequality")
    a, b = larger, sub(larger, div(goal.term, divisor))
    premises = [*defined(goal, larger, divisor), Goal(goal.context, divisor, GT)]
    if how == "exp":
        return [*premises, goal._replace(term=sub(Exp(a), Exp(b)))]
    require(how == "log" or (isinstance(how, int) and how > 0), "not an increasing function")
    # Where B is below the function's domain, A's sign is enough.
    domain = GT if how == "log" else GE
    context = assume(goal.context, Fact(a, domain), Fact(b, GE if goal.signs == GT and how != "log" else GT))
    gap = sub(Log(a), Log(b)) if isinstance(how, str) else sub(power(a, how), power(b, how))
    return [*premises, Goal(goal.context, a, domain), Goal(context, gap, goal.signs)]


def termwise(goal: Goal, total: Total, signs: int, skipped: Expr | None) -> list[Goal]:
    """A sum, less the term `skipped` if one is given, has the sign of its terms."""
    require(isinstance(total, Total) and signs in (GE, GT, EQ), "not a sum and a sign")
    context, (first, last) = goal.context, total.args[2:]
    inner, index = context.inside(total, goal.term, *([] if skipped is None else [skipped]))
    premises, rest, spare = defined(goal, total), total, last - first
    if skipped is not None:
        require(context.is_whole(skipped), "not an index")
        premises += [
            *defined(goal, skipped),
            Goal(context, sub(skipped, first), GE),
            Goal(context, sub(last, skipped), GE),
        ]
        rest, spare = sub(total, total.term(skipped)), spare - 1
    premises += [Goal(context, spare, GE)] if signs == GT else []
    return [*premises, Goal(inner, total.term(index), signs), given(goal, Fact(rest, signs))]


def peel(goal: Goal, over: Over, at_end: bool) -> list[Goal]:
    """Take the first or the last term out of a sum or a product."""
    require(isinstance(over, Over) and over in mentioned(goal), "not a sum of the goal")
    body, index, first, last = over.args
    rest = over.func(body, index, *((first, last - 1) if at_end else (first + 1, last)))
    values = {over: over.fold(rest, over.term(last if at_end else first))}
    after = Goal(substituted(goal.context, values), put(goal.term, values), goal.signs)
    return [Goal(goal.context, sub(last, first), GE), after]


def induct(goal: Goal, n: Symbol, base: Expr) -> list[Goal]:
    """Induction on the integer `n`, from `base`."""
    context = goal.context
    require(isinstance(n, Symbol) and n not in leaves(base), "not a variable and a base")
    require(context.is_whole(n) and context.is_whole(base), "not integers")
    others = project(context, n)
    onward = assume(others._replace(whole=others.whole | {n}), Fact(n - base, GE))
    step = Goal(assume(onward, Fact(goal.term, goal.signs)), put(goal.term, {n: n + S.One}), goal.signs)
    start = Goal(others, put(goal.term, {n: base}), goal.signs)
    return [*defined(goal, base), Goal(context, n - base, GE), *conditions(goal.term, onward), start, step]

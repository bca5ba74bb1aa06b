"""Adding facts to a context in their simplest form, taking a variable out of one, and domains."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import product as pairs

from sympy import Basic, Expr, Mul, S, Symbol

from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LE, LT, NE, Fact, Rejected, cached, flip
from symbounds.prover.kernel.goals import FALSE, Context, Goal, Law, linear
from symbounds.prover.kernel.normal import factors
from symbounds.prover.kernel.signs import glance, shows, sign
from symbounds.prover.kernel.terms import Atom, BySign, Over, atoms, is_partial, leaves, put, size

EMPTY = Context((FALSE,))


def reduced(term: Expr, signs: int, context: Context) -> tuple[Fact, list[Expr], list[Expr]]:
    """`(core, zeros, poles)`. Where the term is defined no pole is 0, and it is 0 if one of the zeros is.
    Elsewhere it has one of the signs just where the core holds.
    """
    constant, parts = factors(term, context)
    side, zeros, poles = constant.p and (1 if constant > 0 else -1), [], []
    kept: list[Expr] = []
    for place, (part, k) in enumerate(parts):
        # The last and largest factor is often the whole problem.
        last = place == len(parts) - 1 and not kept and k == 1
        possible = glance(part, context) if last else sign(part, context)
        open_sign = possible & NE == NE and k % 2 and signs not in (EQ, NE)
        if open_sign or (signs == EQ and k > 0 and possible & EQ):
            kept.append(part)
        elif k > 0 and possible & EQ:
            zeros.append(part)
        if k < 0 and possible & EQ:
            poles.append(part)
        if not open_sign and k % 2 and possible & NE == LT:
            side = -side
    if signs in (LT, LE):
        side, signs = -side, flip(signs)
    return Fact(Mul(abs(side) if signs in (EQ, NE) else side, *kept), signs), zeros, poles


def assume(context: Context, *facts: Fact) -> Context:
    for fact in sorted(facts, key=lambda fact: size(fact.term)):
        context = _assume(context, fact)
    return context


@cached
def _assume(context: Context, fact: Fact) -> Context:
    if context == EMPTY or fact.signs == ANY:
        return context
    try:
        core, zeros, poles = reduced(*fact, context) if fact.signs else (FALSE, [], [])
    except Rejected:
        return context
    if fact.signs & EQ and zeros:
        if not core.term.is_Rational:
            core = Fact(core.term * Mul(*zeros) ** 2, core.signs)
        elif core.term < 0:
            core = Fact(Mul(*zeros), EQ)
        zeros = []
    for part in zeros + poles:
        context = _state(context, Fact(part, NE))
    return _state(context, core)


def _state(context: Context, fact: Fact) -> Context:
    """Add a fact, joined with those that differ from it by a constant."""
    term, signs = fact
    if context == EMPTY or not glance(term, context) & signs:
        return EMPTY
    if term.is_Rational:
        return context
    if signs == NE and (known := sign(term, context) & NE) != NE:
        term, signs = (term, GT) if known != LT else (-term, GT)
    shift, rest = term.as_coeff_Add()
    scale, rest = rest.primitive() if rest.is_Add else (abs(c := rest.as_coeff_Mul()[0]), rest / abs(c))
    shift /= scale
    if signs in (GT, GE) and context.is_whole(rest):
        shift, signs = (-((-shift) // 1) - 1 if signs == GT else shift // 1), GE
    term, kept = rest + shift, []
    for old in context.facts:
        for side in (1, -1):
            old_shift, old_rest = old.term.as_coeff_Add()
            if old_rest != side * rest:
                continue
            old_signs, gap = (old.signs if side > 0 else flip(old.signs)), shift - side * old_shift
            if gap == 0:
                signs &= old_signs
                break
            if not (old_signs & (LT if gap > 0 else GT)):  # the old fact settles the new term's sign
                return context if signs & (GT if gap > 0 else LT) else EMPTY
            if not (signs & (GT if gap > 0 else LT)):
                break
        else:
            kept.append(old)
    if not signs:
        return EMPTY
    return context._replace(facts=tuple(kept)).plus(
        Fact(-term, flip(signs)) if signs in (LT, LE) else Fact(term, signs)
    )


@cached
def refreshed(context: Context) -> Context:
    """The context with each fact simplified in the light of the others."""
    for fact in context.facts:
        if fact in context.facts and (fact.term.is_Mul or fact.signs == NE or atoms(fact.term)):
            others = context._replace(facts=tuple(other for other in context.facts if other != fact))
            context = _assume(others, fact)
    return context


def substituted(context: Context, values: Mapping[Basic, Expr]) -> Context:
    """The context with equal values put in for symbols or atoms."""

    def moved(fact: Fact) -> Fact:
        return Fact(put(fact.term, values), fact.signs)

    if any(
        leaves(term) & set(law.indices) for law in context.laws for pair in values.items() for term in pair
    ):
        raise Rejected("an index of a law would be captured")
    whole = (put(term, values) for term in context.whole)
    base = Context(
        tuple(fact for fact in context.facts if moved(fact) == fact),
        frozenset(term for term in whole if not term.is_Rational),
        tuple(Law(law.indices, tuple(map(moved, law.guards)), moved(law.fact)) for law in context.laws),
    )
    return assume(base, *(moved(fact) for fact in context.facts if fact not in base.facts))


def bounds(context: Context, x: Symbol) -> Iterator[tuple[int, Expr, Fact]]:
    """`(side, value, fact)` for each fact that bounds `x`: from below if `side` is 1, from above if -1."""
    for fact in context.facts:
        if fact.signs in (GT, GE) and x in leaves(fact.term) and (line := linear(fact.term, x)):
            slope = sign(line[0], context)
            if slope in (GT, LT):
                yield (1 if slope == GT else -1), -line[1] / line[0], fact


@cached
def project(context: Context, x: Symbol) -> Context:
    """What the context says of the other variables, as far as its bounds on `x` show."""
    found, rest = list(bounds(context, x)), context.without(x)
    for _, _, fact in found:
        slope = (linear(fact.term, x) or (S.One,))[0]
        rest = (
            rest
            if shows(slope, sign(slope, context), rest)
            else assume(rest, Fact(slope, sign(slope, context)))
        )
    for (side, low, a), (other, high, b) in pairs(found, found):
        if side > other:
            implied = Fact(high - low, a.signs & b.signs)
            rest = rest if shows(*implied, rest) else assume(rest, implied)
    return rest


def _within(context: Context, guard: Fact) -> Context:
    """The context of a branch. Unlike `assume` it never drops the guard, even one too large to simplify,
    for what a branch needs would then seem to be needed, and so known, everywhere."""
    if shows(guard.term, ANY & ~guard.signs, context):
        return EMPTY
    try:
        reduced(*guard, context)
    except Rejected:
        return context.plus(guard)
    return assume(context, guard)


def conditions(term: Expr, context: Context, smooth_in: Symbol | None = None) -> list[Goal]:
    """Goals, innermost first, that together make the term defined; or also smooth in one variable, if its
    parts that are free of that variable are defined."""
    found: dict[Goal, None] = {}
    seen: set[tuple[Basic, Context]] = set()

    def need(facts: Iterable[Fact], known: Context) -> None:
        for part, signs in facts:
            signs &= NE if smooth_in else ANY
            if glance(part, known) & ~signs:
                found[Goal(known, part, signs)] = None

    def walk(part: Basic, known: Context) -> None:
        if (part, known) in seen or known == EMPTY or (smooth_in and smooth_in not in leaves(part)):
            return
        seen.add((part, known))
        if isinstance(part, Atom) and smooth_in and not part.smooth:
            raise Rejected("not differentiable")
        if isinstance(part, BySign):
            walk(part.argument, known)
            for signs, branch in part.branches():
                if is_partial(branch):
                    walk(branch, _within(known, Fact(part.argument, signs)))
        elif isinstance(part, Over):
            for limit in part.args[2:]:
                walk(limit, known)
                need([] if known.is_whole(limit) else [FALSE], known)
            inner, index = known.inside(part, term)
            walk(part.term(index), inner)
        else:
            for argument in part.args:
                walk(argument, known)
            if isinstance(part, Atom):
                need(part.domain(), known)
            elif part.is_Pow and part.exp < 0:
                need([Fact(part.base, NE)], known)

    walk(term, context)
    return list(found)

"""Sums and products over an index: their limits, and how far they reach."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sympy import Eq, Expr, Ge, Gt, KroneckerDelta, Le, Ne, Or, Piecewise, Product, S, Sum, Symbol
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import merge
from symbounds.algebra.signs import evident
from symbounds.algebra.sums.ranges import fresh_index, in_range
from symbounds.errors import InputError
from symbounds.notation.names import key
from symbounds.notation.read import opaque
from symbounds.notation.read.functions import evident_needs
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, Term, beside, lone
from symbounds.notation.read.tokens.source import Token, Uninterpreted, split, walk
from symbounds.notation.read.vocabulary import BINDERS, bound_names, index_of

_INTEGRALS = ("int", "iint", "iiint", "oint")


class Range(NamedTuple):
    name: str
    lower: Expr
    upper: Expr
    skipped: tuple[Expr, ...] = ()


def read(reader: Reader, factor: Factor, row: Row) -> Expr:
    """`\\sum` and `\\prod` reach to the end of the term."""
    if beside(row) is None:
        raise reader.source.error(factor.end, f"{reader.shown(factor.head)} has no term after it.")
    try:
        span = _range(reader, factor, row)
    except Uninterpreted:
        if not reader.allows_opaque:
            raise
        return opaque.read(reader, factor, row)
    if factor.head.text == "prod" or (factor.times and factor.times.text == "/"):
        check_tail(reader, factor, row)
    return _bind(reader, factor.head.text == "sum", span, lambda inner: inner.product(row))


def check_tail(reader: Reader, factor: Factor, row: Row) -> None:
    """Where it matters, refuse a last factor such as `\\cdot c` that may be inside the range or outside."""
    script = factor.script("SUB")
    index = index_of(script.contents) if script else None
    cut = None
    for other in reversed(row):
        if index is None or other is row[0] or any(index.text in token.names for token in other.tokens()):
            break
        cut = other if other.times or other.head.kind == "BIG" else cut
    if cut is not None:
        start = (cut.times or cut).start
        one, rest = reader.source.excerpt(row[0].start, start), reader.source.excerpt(start, row[-1].end)
        head = reader.shown(factor)
        raise reader.source.ambiguous(start, f"({head} {one}) {rest}", f"{head}({one} {rest})")


def check_reach(reader: Reader, terms: list[Term]) -> None:
    """Refuse `\\sum_i a_i + b_i`, where a later term uses an index that only an earlier one binds."""
    opened: dict[str, Factor] = {}
    integral = None
    for term in terms if len(terms) > 1 else ():
        tokens = [token for factor in term.factors for token in factor.tokens()]
        loose = _free_names(tokens) & opened.keys() if opened else set()
        binder = integral or (opened[min(loose)] if loose else None)
        if binder:
            head, start = reader.shown(binder), term.factors[0].start
            raise reader.source.ambiguous(start, f"{head}(... + ...)", f"({head} ...) + ...")
        for factor in term.factors:
            script = factor.script("SUB")
            if factor.head.text in _INTEGRALS and factor.head.kind == "OPERATOR":
                integral = None if any(token.text == "d" for token in walk(tokens)) else factor
            elif factor.head.text in BINDERS and script and (index := index_of(script.contents)):
                given = reader.vocabulary.symbols.find(index.text, reader.source.is_latex)
                if index.text not in reader.local and (given is None or given in reader.vocabulary.new):
                    opened[index.text] = factor


def _free_names(tokens: Sequence[Token]) -> set[str]:
    return {name for token in tokens for name in token.names} - bound_names(tokens)


def _range(reader: Reader, factor: Factor, row: Row) -> Range:
    below, above = factor.script("SUB"), factor.script("SUP")
    index = index_of(below.contents) if below else None
    unknown = reader.source.error(
        factor.start,
        r"Cannot tell what this runs over. Give its limits, as in \sum_{i=1}^{K}.",
        Uninterpreted,
    )
    if below is None or index is None or len(factor.suffixes) != 1 + (above is not None) or factor.power:
        raise unknown
    flat = [
        t for token in below.contents for t in (token.inner if len(below.contents) == 1 else ()) or [token]
    ]
    flat = [replace(t, kind="COMMA") if t.text in (":", ";", "\\\\") else t for t in flat]
    bounds: dict[str, list[Expr]] = {"lower": [], "upper": [reader.value(above)] if above else [], "!=": []}
    for clause in reader.clauses(flat, below.end - 1):
        places = [at for at, side in enumerate(clause.sides) if _is_index(side, index)]
        if len(places) != 1 or len(clause.sides) > 2 + (places == [1]) or clause.qualities:
            raise unknown
        for at, sign in enumerate(clause.relations):
            other = clause.sides[at + 1 if at == places[0] else at]
            if any(index.text in t.names for term in other for f in term.factors for t in f.tokens()):
                raise unknown
            if sign.text == "in":
                raise unknown
            value = reader.sum(other)
            if sign.text in ("=", "!="):
                bounds["lower" if sign.text == "=" else "!="].append(value)
            elif ("<" in sign.text) == (at == places[0]):
                bounds["upper"].append(value - int(sign.text in "<>"))
            else:
                bounds["lower"].append(value + int(sign.text in "<>"))
    lower, upper, skipped = bounds.values()
    if not lower and not upper:
        known = _known_range(reader, index.text, row, skipped)
        lower, upper = ([known[0]], [known[1]]) if known else ([], [])
    if len(upper) != 1 or len(lower) > 1 or not (lower or (above and skipped)):
        raise unknown
    return Range(index.text, lower[0] if lower else S.One, upper[0], tuple(skipped))


def _is_index(side: list[Term], index: Token) -> bool:
    factor = lone(side)
    return factor is not None and factor.is_bare and factor.head.text == index.text


def _known_range(reader: Reader, name: str, row: Row, skipped: list[Expr]) -> tuple[Expr, Expr] | None:
    """The one range over which the call sums these bases, or else the one bound on the index left out."""
    tokens = list(walk([token for factor in row for token in factor.tokens()]))
    found: set[tuple[Expr, Expr]] = set()
    for base, sign, script in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if base.kind == "NAME" and sign.kind == "SUB":
            for place, run in enumerate(split(script.contents, "COMMA")):
                if [token.text for token in run] == [name]:
                    found |= reader.vocabulary.ranges.get((key(base.text), place), set())
    if not found and skipped:
        bounds = (c for c in reader.conditions if isinstance(c, Le | Ge) and c.lts == skipped[0])
        found = {(S.One, bound.gts) for bound in bounds}
        if not evident(Ge(skipped[0], 1, evaluate=False), reader.conditions):
            return None
    return found.pop() if len(found) == 1 else None


def plain(reader: Reader, factor: Factor, bracket: Token) -> Expr:
    """`Sum(term, (i, 1, K))`, with inner limits first as in SymPy, and `i != k` after a limit if need be."""
    term, *limits = split(bracket.inner, "COMMA")
    wrong = reader.source.error(bracket.start, f"Write {factor.head.text}(term, (i, 1, K)).")
    if not limits or not bracket.is_bracket("()"):
        raise wrong

    def build(inner: Reader) -> Expr:
        if not limits:
            return inner.expression(term, bracket.end - 1)
        exclusions = []
        while len(limits) > 1 and [token.text for token in limits[-1][1:2]] == ["!="]:
            exclusions.append(limits.pop())
        limit = limits.pop()
        runs = split(limit[0].inner, "COMMA") if len(limit) == 1 and limit[0].is_bracket("()") else []
        if len(runs) != 3 or [token.kind for token in runs[0]] != ["NAME"]:
            raise wrong
        if any(run[0].text != runs[0][0].text for run in exclusions):
            raise wrong
        lower, upper, *skipped = (
            inner.expression(r, limit[0].end) for r in (*runs[1:], *(x[2:] for x in exclusions))
        )
        span = Range(runs[0][0].text, lower, upper, tuple(skipped))
        return _bind(inner, factor.head.text.lower() == "sum", span, build)

    if len(limits) > 20:
        raise reader.source.too_deep(bracket.start)
    return build(reader)


def _bind(reader: Reader, is_sum: bool, span: Range, term_of: Callable[[Reader], Expr]) -> Expr:
    name, lower, upper, skipped = span
    if any(limit.is_number and limit.is_finite and not limit.is_integer for limit in (lower, upper)):
        raise InputError("The limits of a sum or a product must be whole numbers.")
    flags = fresh_index(lower).assumptions0
    index = Symbol(name, **flags)
    while any(index in x.free_symbols for x in (lower, upper, *skipped, *reader.local.values())):
        index = Symbol(index.name + "'", **flags)
    kept = len(reader.tally.needs)
    term = term_of(
        replace(reader, local=reader.local | {name: index}, indices=reader.indices | {name: index})
    )
    limit = (index, lower, upper)
    reader.tally.needs[kept:] = _lifted(reader.tally.needs[kept:], term, limit, skipped)
    reader.vocabulary.learn_range(term, [limit])
    for point in skipped:
        if is_sum and not _has_pole(term, index, point):
            term *= 1 - KroneckerDelta(index, point)
        else:
            term = Piecewise((term, Ne(index, point)), (S.Zero if is_sum else S.One, True))
    return (Sum if is_sum else Product)(term, limit)


def _has_pole(term: Expr, index: Symbol, point: Expr) -> bool:
    """Whether the term is undefined at the index left out, as `1/(x_i - x_k)` is. 0 times that is not 0."""
    strict = (need for need in evident_needs(term) if isinstance(need, Ne | Gt))
    return any((need.lhs - need.rhs).xreplace({index: point}) == 0 for need in strict)


def _lifted(
    needs: list[Boolean], term: Expr, limit: tuple[Symbol, Expr, Expr], skipped: Sequence[Expr]
) -> list[Boolean]:
    """What a sum needs. A need of each term is stated only if it has cancelled out of the term."""
    index = limit[0]
    outside = [need for need in needs if index not in need.free_symbols]
    if len(outside) == len(needs):
        return needs
    visible, known = evident_needs(term), in_range(*limit)
    for need in merge(needs):
        if index in need.free_symbols and need not in visible and not evident(need, known):
            is_met = Or(need, *(Eq(index, point) for point in skipped))
            outside.append(Eq(Sum(Piecewise((0, is_met), (1, True)), limit), 0, evaluate=False))
    return outside

"""Sums and products over an index: their limits, and how far they reach."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sympy import Expr, Ge, Le, S

from symbounds.algebra.signs import evident
from symbounds.convert.build import build
from symbounds.convert.inert import inert
from symbounds.errors import InputError
from symbounds.notation.names import key
from symbounds.notation.read import opaque, statements
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, Summand, beside, lone
from symbounds.notation.read.tokens.source import Foreign, Token, split, walk
from symbounds.notation.read.vocabulary import BINDERS, bound_names, index_of
from symbounds.statements.terms import Binder, Term, Variable, call, number, substitute

_INTEGRALS = ("int", "iint", "iiint", "oint")


class Range(NamedTuple):
    name: str
    lower: Term
    upper: Term
    skipped: tuple[Term, ...] = ()


def read(reader: Reader, factor: Factor, row: Row) -> Term:
    """`\\sum` and `\\prod` reach to the end of the term."""
    if beside(row) is None:
        raise reader.source.error(factor.end, f"{reader.shown(factor.head)} has no term after it.")
    try:
        span = _range(reader, factor, row)
    except Foreign:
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
    factors, cut = list(row), None
    for at in reversed(range(1, len(factors)) if index else ()):
        if index and index.text in _free_along(factors[1:], at - 1):
            break
        other = factors[at]
        cut = other if other.times or other.head.kind == "BIG" else cut
    if cut is not None:
        start = (cut.times or cut).start
        one, rest = reader.source.excerpt(row[0].start, start), reader.source.excerpt(start, row[-1].end)
        head = reader.shown(factor)
        raise reader.source.ambiguous(start, f"({head} {one}) {rest}", f"{head}({one} {rest})")


def _free_along(factors: list[Factor], at: int) -> set[str]:
    """The names in one factor of a row, less those that it or a sum before it binds."""
    scripts = (factor.script("SUB") for factor in factors[: at + 1] if factor.head.kind == "BIG")
    bound = {index.text for script in scripts if script and (index := index_of(script.contents))}
    return _free_names(list(factors[at].tokens())) - bound


def check_reach(reader: Reader, terms: list[Summand]) -> None:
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
        Foreign,
    )
    if below is None or index is None or len(factor.suffixes) != 1 + (above is not None) or factor.power:
        raise unknown
    flat = [
        t for token in below.contents for t in (token.inner if len(below.contents) == 1 else ()) or [token]
    ]
    flat = [replace(t, kind="COMMA") if t.text in (":", ";", "\\\\") else t for t in flat]
    bounds: dict[str, list[Term]] = {"lower": [], "upper": [reader.value(above)] if above else [], "!=": []}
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
                bounds["upper"].append(call("add", value, call("neg", 1)) if sign.text in "<>" else value)
            else:
                bounds["lower"].append(call("add", value, 1) if sign.text in "<>" else value)
    lower, upper, skipped = bounds.values()
    if not lower and not upper:
        known = _known_range(reader, index.text, row, skipped)
        lower, upper = ([known[0]], [known[1]]) if known else ([], [])
    if len(upper) != 1 or len(lower) > 1 or not (lower or (above and skipped)):
        raise unknown
    return Range(index.text, lower[0] if lower else number(1), upper[0], tuple(skipped))


def members(reader: Reader, factor: Factor) -> tuple[Reader, Variable, tuple[Term, ...]]:
    """A reader for what follows `\\sup_{x > 0}` or `\\sum_{k \\in S}`, the variable, and what it meets."""
    below, above = factor.script("SUB"), factor.script("SUP")
    index = index_of(below.contents) if below else None
    if below is None or index is None or len(factor.suffixes) != 1 + (above is not None):
        raise reader.source.error(
            factor.start, f"Cannot tell what {reader.shown(factor)} runs over.", Foreign
        )
    tokens = [replace(t, kind="COMMA") if t.text in (":", ";") else t for t in below.contents]
    if above is not None or (tokens[1:] and tokens[1].text == "=" and any(t.kind == "DOTS" for t in tokens)):
        first, *rest = split(tokens[2:], "COMMA")
        is_plain = tokens[1:2] and tokens[1].text == "=" and len(rest) == (0 if above else 2)
        if not is_plain:
            raise reader.source.error(
                factor.start, f"Cannot tell what {reader.shown(factor)} runs over.", Foreign
            )
        ends = (
            reader.expression(first, below.end),
            reader.value(above) if above else reader.expression(rest[-1], below.end),
        )
        inside, x = reader.binding(index.text, ("real",))
        return inside, x, (call("integer", x), call("<=", ends[0], x), call("<=", x, ends[1]))
    inside, x = reader.binding(index.text, ("real",))
    if len(split(tokens, "COMMA")[0]) == 1 and tokens[2:] and index.text not in _free_names(tokens[2:]):
        raise reader.source.error(factor.start, "Give each variable a supremum of its own.", Foreign)
    tokens = tokens[2:] if tokens[1:] and tokens[1].kind == "COMMA" else tokens
    if tokens[1:] and tokens[1].kind in ("SUB", "PRIME", "SUP"):
        raise reader.source.error(factor.start, "The variable here must be a plain letter.", Foreign)
    guards = statements.read(replace(inside, allows_opaque=False), tokens, below.end) if tokens[1:] else []
    return inside, x, tuple(guards)


def _is_index(side: list[Summand], index: Token) -> bool:
    factor = lone(side)
    return factor is not None and factor.is_bare and factor.head.text == index.text


def _known_range(reader: Reader, name: str, row: Row, skipped: list[Term]) -> tuple[Term, Term] | None:
    """The one range over which the call sums these bases, or else the one bound on the index left out."""
    tokens = list(walk([token for factor in row for token in factor.tokens()]))
    found: set[tuple[Expr, Expr]] = set()
    for base, sign, script in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if base.kind == "NAME" and sign.kind == "SUB":
            for place, run in enumerate(split(script.contents, "COMMA")):
                if [token.text for token in run] == [name]:
                    found |= reader.vocabulary.ranges.get((key(base.text), place), set())
    if not found and skipped:
        bounds = (c for c in reader.conditions if isinstance(c, Le | Ge) and c.lts == build(skipped[0]))
        found = {(S.One, bound.gts) for bound in bounds}
        if not evident(Ge(build(skipped[0]), 1, evaluate=False), reader.conditions):
            return None
    if len(found) != 1:
        return None
    # A limit such as n[k] means the k that is in scope here.
    first, last = map(inert, found.pop())
    scoped = {x: reader.indices.get(x.name, x) for x in first.free | last.free if x.kind == "value"}
    if any(x.name not in reader.indices and x.name not in reader.vocabulary.symbols for x in scoped):
        return None
    return substitute(first, scoped), substitute(last, scoped)


def plain(reader: Reader, factor: Factor, bracket: Token) -> Term:
    """`Sum(term, (i, 1, K))`, with inner limits first as in SymPy, and `i != k` after a limit if need be."""
    term, *limits = split(bracket.inner, "COMMA")
    wrong = reader.source.error(bracket.start, f"Write {factor.head.text}(term, (i, 1, K)).")
    if not limits or not bracket.is_bracket("()"):
        raise wrong

    def nested(inner: Reader) -> Term:
        if not limits:
            return inner.expression(term, bracket.end - 1)
        exclusions = []
        while len(limits) > 1 and [token.text for token in limits[-1][1:2]] == ["!="]:
            exclusions.append(limits.pop())
        limit = limits.pop()
        runs = split(limit[0].inner, "COMMA") if len(limit) == 1 and limit[0].is_bracket("()") else []
        if len(runs) != 3 or [token.kind for token in runs[0]] != ["NAME"]:
            raise wrong
        if any(run[0].text != runs[0][0].text or run[0].text in _free_names(run[2:]) for run in exclusions):
            raise wrong
        lower, upper, *skipped = (
            inner.expression(r, limit[0].end) for r in (*runs[1:], *(x[2:] for x in exclusions))
        )
        span = Range(runs[0][0].text, lower, upper, tuple(skipped))
        return _bind(inner, factor.head.text.lower() == "sum", span, nested)

    if len(limits) > 20:
        raise reader.source.too_deep(bracket.start)
    return nested(reader)


def _bind(reader: Reader, is_sum: bool, span: Range, term_of: Callable[[Reader], Term]) -> Term:
    limits = build(span.lower), build(span.upper)
    if any(limit.is_number and limit.is_finite and not limit.is_integer for limit in limits):
        raise InputError("The limits of a sum or a product must be whole numbers.")
    inside, index = reader.binding(
        span.name, ("integer", "positive") if limits[0].is_positive else ("integer",)
    )
    term, guards = term_of(inside), tuple(call("!=", index, point) for point in span.skipped)
    reader.vocabulary.learn_range(build(term), [(build(index), *limits)])
    return Binder("sum" if is_sum else "product", (index,), term, (span.lower, span.upper), guards)

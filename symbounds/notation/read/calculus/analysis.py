"""Suprema, integrals, limits, and sums over a set."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from symbounds.notation.read import ranges
from symbounds.notation.read.calculus.words import parted
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, beside
from symbounds.notation.read.tokens.source import Foreign, Token, split
from symbounds.notation.read.vocabulary import index_of
from symbounds.statements.calculus import is_infinite, whole_range
from symbounds.statements.statement import indices_of
from symbounds.statements.terms import TRUE, Binder, Term, Variable, call, conjuncts, has, number, rewritten

EXTREMES = {"sup": "sup", "inf": "inf", "max": "maximum", "min": "minimum"}
_FUNCTIONS = ("f", "g", "h", "p", "q", "F", "G", "phi", "varphi", "psi")  # which may hide their argument
_COUNTS, _INDICES = tuple("ijkmn"), tuple("hijklmnrst")
_ARROWS = {r"\to": "", r"\rightarrow": "", "→": "", r"\downarrow": "+", r"\searrow": "+"}
_ARROWS |= {r"\uparrow": "-", r"\nearrow": "-"}


def _unread(reader: Reader, factor: Factor, form: str) -> Exception:
    return reader.source.error(
        factor.start, f"Cannot interpret {reader.shown(factor)}. Write {form}.", Foreign
    )


def over_set(reader: Reader, factor: Factor, row: Row) -> Term:
    """A sum, a supremum or a maximum, which reaches to the end of the term."""
    inside, x, guards = ranges.members(reader, factor)
    if beside(row) is None:
        raise _unread(reader, factor, "a term after it")
    if factor.head.kind != "BIG" or (factor.times and factor.times.text == "/"):
        ranges.check_tail(reader, factor, row)
    scripts = (one.script("SUB") for one in row if one.head.text in EXTREMES)
    if any(script and (index := index_of(script.contents)) and index.text == x.name for script in scripts):
        raise _unread(reader, factor, "brackets round each supremum of a product")
    return _bound(reader, factor, EXTREMES.get(factor.head.text, "sum"), x, guards, inside.product(row))


def _bound(reader: Reader, factor: Factor, op: str, x: Variable, guards: Sequence[Term], body: Term) -> Term:
    is_member = [guard.op for guard in guards] == ["member"]
    if op != "sum" and x not in body.free:
        raise _unread(reader, factor, f"the term with its {x.name}")
    script, is_whole = factor.script("SUB"), call("integer", x) in guards
    is_interval = script is not None and any(t.text == "in" for t in script.contents) and not is_member
    is_number = x in rewritten(body, lambda y: TRUE if y.op in ("element", "slice") else None).free
    if (
        x in indices_of(body)
        and not is_whole
        and (is_interval or (x.name not in _INDICES and (is_number or not is_member)))
    ):
        raise _unread(reader, factor, f"a({x.name}) for a function, as a subscript is a whole number")
    is_counted = (
        x.name in _COUNTS
        and bool(guards)
        and not is_interval
        and all(g.op in ("<=", ">=") and not has([g], "reciprocal") for g in guards)
    )
    whole = [call("integer", x)] * ((is_counted or x in indices_of(body)) and not is_member)
    found = Binder(op, (x,), body, guards=conjuncts(*whole, *guards))
    if op == "sum" and (ends := whole_range(found)):
        return Binder(op, (x,), body, ends)
    if op == "sum" and not is_member:
        raise _unread(reader, factor, r"\sum_{k \in S} or \sum_{k=1}^K")
    return found


def plain_over_set(reader: Reader, factor: Factor, bracket: Token, op: str) -> Term:
    """`sup(f, x > 0)` and `Sum(f, k in S)`."""
    body, *conditions = split(bracket.inner, "COMMA")
    tokens = bracket.inner[len(body) + 1 :]
    tokens = tokens[0].inner if len(tokens) == 1 and tokens[0].is_bracket("()") else tokens
    if not conditions:
        raise _unread(reader, factor, f"{reader.shown(factor.head)}(f, x > 0)")
    below = Token("BRACES", "{}", bracket.start, bracket.end, tokens)
    inside, x, guards = ranges.members(reader, replace(factor, suffixes=[(Token("SUB", "_", 0, 0), below)]))
    return _bound(reader, factor, op, x, guards, inside.expression(body, bracket.end - 1))


def integral(reader: Reader, factor: Factor, row: Row) -> Term:
    """It reaches to its `dx`, which may stand over a fraction's line."""
    below, above, factors = factor.script("SUB"), factor.script("SUP"), list(row)
    if below is None or above is None or len(factor.suffixes) > 2:
        raise _unread(reader, factor, r"an integral with both limits, as in \int_a^b f(x)\,dx")
    depth, taken, name = 1, list[Factor](), None
    for at, one in enumerate(factors):
        top = one.head.inner[0].contents if one.head.kind == "FRAC" else ()
        is_mark = (
            at > 0
            and one.is_bare
            and factors[at - 1].is_bare
            and _is_differential((factors[at - 1].head, one.head))
        )
        depth += (one.head.text == "int") - (is_mark or _is_differential(top[-2:]))
        if not depth and is_mark:
            name, taken = one.head, taken[:-1]
        elif not depth:
            rest = top[:-2] or (Token("DIGIT", "1", top[0].start, top[0].end),)
            numerator = Token("BRACES", "{}", top[0].start, top[-1].end, tuple(rest))
            name, taken = (
                top[-1],
                [*taken, replace(one, head=replace(one.head, inner=(numerator, one.head.inner[1])))],
            )
        else:
            taken.append(one)
        row.popleft()
        if name:
            inside, x = reader.binding(name.text, ("real",))
            body = inside.product(deque(taken)) if taken else number(1)
            is_measure = bool(row) and (
                row[0].head.is_bracket("()") or any(x.name in t.names for t in row[0].tokens())
            )
            if is_measure or (x not in body.free and any(y.name in _FUNCTIONS for y in body.free)):
                raise _unread(reader, factor, r"it as in \int_a^b f(x)\,dx")
            return Binder("integral", (x,), body, (_end(reader, below), _end(reader, above)))
    raise _unread(reader, factor, "its dx at the end, and brackets round a sum")


def _is_differential(tokens: Sequence[Token]) -> bool:
    return len(tokens) == 2 and tokens[0].text == "d" and tokens[1].kind == "NAME" and tokens[1].text != "d"


def _end(reader: Reader, script: Token) -> Term:
    return reader.expression(script.contents, script.end)


def plain_integral(reader: Reader, factor: Factor, bracket: Token) -> Term:
    body, *limits = split(bracket.inner, "COMMA")
    runs = split(limits[0][0].inner, "COMMA") if [len(limit) for limit in limits] == [1] else []
    if len(runs) != 3 or [token.kind for token in runs[0]] != ["NAME"]:
        raise _unread(reader, factor, "Integral(f, (x, a, b))")
    inside, x = reader.binding(runs[0][0].text, ("real",))
    ends = tuple(reader.expression(run, bracket.end - 1) for run in runs[1:])
    return Binder("integral", (x,), inside.expression(body, bracket.end - 1), ends)


def limit(reader: Reader, factor: Factor, row: Row) -> Term:
    script = factor.script("SUB")
    name, *points = parted(script.contents, *_ARROWS) if script else [()]
    if (
        not script
        or [t.kind for t in name] != ["NAME"]
        or len(points) != 1
        or not beside(row)
        or factor.suffixes[1:]
    ):
        raise _unread(reader, factor, r"\lim_{n \to \infty} and a term")
    point, side = points[0], _ARROWS[script.contents[1].text]
    if [token.kind for token in point[-1].contents] == ["SIGN"] if point else False:
        point, side = point[: -2 if point[2:] and point[-2].kind == "SUP" else -1], point[-1].contents[0].text
    inside, x = reader.binding(name[0].text, ("real",))
    if x not in (body := inside.product(row)).free:
        raise _unread(reader, factor, f"the term with its {x.name}")
    return _limit(x, body, reader.expression(point, script.end), side)


def plain_limit(reader: Reader, factor: Factor, bracket: Token) -> Term:
    """`limit(f, n, oo)`, and `limit(f, x, 0, "+")` from one side."""
    runs = split(bracket.inner, "COMMA")
    side = "".join(token.text for run in runs[3:] for token in run).strip("\"'")
    if len(runs) < 3 or [token.kind for token in runs[1]] != ["NAME"] or side not in ("", "+", "-"):
        raise _unread(reader, factor, 'limit(f, n, oo) or limit(f, x, 0, "+")')
    inside, x = reader.binding(runs[1][0].text, ("real",))
    return _limit(x, inside.expression(runs[0], bracket.end), reader.expression(runs[2], bracket.end), side)


def _limit(x: Variable, body: Term, point: Term, side: str) -> Term:
    guards = (call(">" if side == "+" else "<", x, point),) if side and not is_infinite(point) else ()
    return Binder("limit", (x,), body, (point,), guards)

"""A function and its argument, with or without brackets."""

from __future__ import annotations

from collections import deque

from symbounds.convert.build import build
from symbounds.notation.read import opaque, ranges, statements
from symbounds.notation.read.functions import FUNCTIONS
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, beside
from symbounds.notation.read.tokens.source import Token, split
from symbounds.statements.terms import Term, call, joined

# Nobody reads `\max(a,b)^2` or `\Gamma(x)^2` as a function of a square.
_ALWAYS_BRACKETED = ("min", "max", "gamma", "erf", "erfc", "LambertW", "sgn", "sign", "abs")


def arguments(reader: Reader, bracket: Token) -> list[Term]:
    runs = split(bracket.inner, "COMMA")
    if len(runs) == 1:
        return [reader.value(bracket)]
    return [reader.expression(run, bracket.end - 1) for run in runs]


def read(reader: Reader, factor: Factor, row: Row) -> Term:
    name = factor.head.text.replace("Gamma", "gamma")
    exponent = _own_exponent(reader, factor, row)
    first = beside(row)
    if first is None:
        reason = f"{reader.shown(factor.head)} needs an argument, such as {reader.shown(factor.head)}(x)."
        raise reader.source.error(factor.end, reason)
    bracket = _bracket(first.head)
    if name not in FUNCTIONS:
        row.popleft()
        value = (statements.piecewise if name == "Piecewise" else ranges.plain)(reader, factor, first.head)
        return reader.finish(value, first, row)
    if exponent is not None and build(exponent) == -1:
        if f"a{name}" not in FUNCTIONS:
            raise reader.source.ambiguous(
                factor.head.end, f"1/{name}(...)", f"the inverse function of {name}"
            )
        name, exponent = f"a{name}", None
    if bracket is None:
        value = _call(reader, factor, name, [_unbracketed(reader, factor, row)])
    else:
        if reader.allows_opaque and any(token.kind in ("DOTS", "OTHER") for token in bracket.inner):
            return opaque.of_factors(reader, [factor, row.popleft()], row)
        if reader.allows_opaque and name in ("min", "max") and len(split(bracket.inner, "COMMA")) == 1:
            return opaque.of_factors(reader, [factor, row.popleft()], row)
        if first.suffixes and reader.source.is_latex and name not in _ALWAYS_BRACKETED:
            head, inside = reader.shown(factor), reader.shown(first.head)
            after = reader.source.excerpt(first.head.end, first.end)
            raise reader.source.ambiguous(
                first.head.end, f"({head}{inside}){after}", f"{head}({inside}{after})"
            )
        row.popleft()
        value = reader.finish(_call(reader, factor, name, arguments(reader, bracket)), first, row)
    return value if exponent is None else call("pow", value, exponent)


def _bracket(head: Token) -> Token | None:
    if head.kind == "BRACES" and len(head.inner) == 1 and head.inner[0].is_bracket("()", "[]", "{}"):
        return head.inner[0]
    return head if head.kind == "BRACES" or head.is_bracket("()", "[]", "{}") else None


def _own_exponent(reader: Reader, factor: Factor, row: Row) -> Term | None:
    """The 2 of `\\log^2 x`."""
    kinds = [sign.kind for sign, _ in factor.suffixes]
    allowed = ("SUP", "SUB") if factor.head.text == "log" else ("SUP",)
    for sign, script in factor.suffixes:
        is_odd = script and (
            script.kind == "INDEX" or script.contents[:1] and script.contents[0].is_bracket("()")
        )
        if sign.kind not in allowed or kinds.count(sign.kind) > 1 or is_odd:
            raise reader.source.error(sign.start, f"Cannot read this after {reader.shown(factor.head)}.")
    if factor.power:
        return reader.item(deque([factor.power]))
    raised = factor.script("SUP")
    return None if raised is None else reader.value(raised)


def _call(reader: Reader, factor: Factor, name: str, values: list[Term]) -> Term:
    function, base = FUNCTIONS[name], factor.script("SUB")
    if base is not None:
        values = [*values, reader.value(base)]
    elif name == "log" and len(values) == 1 and reader.log_base is not None:
        values = [*values, reader.log_base]
    if len(values) not in function.arity:
        least, most = function.arity[0], function.arity[-1]
        wanted = "1 argument" if most == 1 else f"{least}{f' to {most}' * (most > least)} arguments"
        raise reader.source.error(factor.start, f"{name} takes {wanted}, not {len(values)}.")
    return function.term(*values)


def _is_simple(factor: Factor | None) -> bool:
    if factor is None or factor.head.kind == "NAME" and factor.head.text in FUNCTIONS.keys() - {"gamma"}:
        return False
    return factor.head.kind in ("NAME", "CONSTANT") and not factor.head.gap


def _is_function(factor: Factor) -> bool:
    return factor.head.text in FUNCTIONS.keys() - {"gamma", "binom", "sqrt"}


def _unbracketed(reader: Reader, factor: Factor, row: Row) -> Term:
    """`\\log 2n` is the log of 2n, and `\\log n \\log m` a product of logs. Much else is in doubt."""
    first, last = row[0], row[-1]
    if first.head.kind == "BIG" and len(row) > 1:
        ranges.check_tail(reader, first, deque(list(row)[1:]))
    values = [reader.item(row)]
    if first.head.kind in ("NUMBER", "NAME") and factor.head.text != "sqrt" and reader.source.is_latex:
        while _is_simple(beside(row)):
            values.append(reader.item(row))
    is_next = bool(row) and (_is_function(row[0]) or row[0].head.text == factor.head.text)
    if is_next and first.head.kind == "NUMBER" and len(values) == 1:  # as in `\log 2\cosh x`
        is_next = row[0].head.text in ("log", "ln") or not reader.source.is_latex
    if row and not is_next and (row[0].times is None or row[0].times.text == "/"):
        cut = (row[0].times or row[0]).start
        head, one = reader.shown(factor), reader.source.excerpt(first.start, cut)
        other = reader.source.excerpt(cut, last.end)
        if row[0].times or factor.head.text != "sqrt" or first.end == cut:
            raise reader.source.ambiguous(cut, f"{head}({one}) {other}", f"{head}({one} {other})")
    return joined("mul", values)

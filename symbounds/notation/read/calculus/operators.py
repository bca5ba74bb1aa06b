"""Which factors are terms of the calculus, and how each is read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from symbounds.notation.names import key
from symbounds.notation.read.calculus import analysis, chance, functions
from symbounds.notation.read.calculus.survey import TRANSPOSE, Survey
from symbounds.notation.read.calculus.words import is_bar
from symbounds.notation.read.reader import Reader, Reading
from symbounds.notation.read.syntax import Factor, Row, bracket_after
from symbounds.notation.read.tokens.source import Foreign, Token, split
from symbounds.statements.terms import Term, call, number

_CALLED = {"norm": "norm", "dot": "dot", TRANSPOSE: TRANSPOSE, "trace": "trace", "tr": "trace", "Tr": "trace"}


def reading(reader: Reader, factor: Factor, row: Row) -> Reading | None:
    survey, head, vocabulary = reader.vocabulary.survey_of_calculus, factor.head, reader.vocabulary
    if survey is None or head.text in reader.local or head.text in vocabulary.definitions:
        return None
    if head.kind == "OPERATOR":
        return _of_operator(reader, factor, row, survey)
    if head.kind == "NAME":
        return None if head.text in vocabulary.functions else _of_name(reader, factor, row, survey)
    script, bracket = factor.script("SUB"), bracket_after(row)
    if script and (
        head.text in ("max", "min") or (head.text == "sum" and any(t.text == "in" for t in script.contents))
    ):
        return analysis.over_set
    if head.kind == "CONSTANT" and reader.shown(head) == "inf" and bracket:
        return _by_bracket(partial(analysis.plain_over_set, op="inf"))
    if head.is_bracket("‖‖", "⟨⟩"):
        return _of_vectors
    if (
        head.is_bracket("||")
        and len(head.inner) == 1
        and "_cal" in head.inner[0].text
        and (survey.operators or reader.allows_opaque)
    ):
        return lambda reader, factor, row: reader.finish(call("size", _set(reader, factor)), factor, row)
    if (
        head.kind == "FOREIGN"
        and survey.arrays
        and [token.text for token in head.inner] == ["0"]
        and factor.is_bare
    ):
        return lambda *_: number(0)
    return None


def _set(reader: Reader, factor: Factor) -> Term:
    return replace(reader, allows_opaque=False).expression(factor.head.inner, factor.end)


def _of_operator(reader: Reader, factor: Factor, row: Row, survey: Survey) -> Reading | None:
    name = factor.head.text
    if name in chance.AVERAGES:
        return partial(chance.average, survey=survey)
    if name == "1" and survey.operators:
        return chance.indicated
    readings: dict[str, Reading] = {
        "int": analysis.integral,
        "lim": analysis.limit,
        "nabla": functions.gradient,
    }
    readings |= {"sup": analysis.over_set, "inf": analysis.over_set}
    return readings.get(name) or _of_name(reader, factor, row, survey)


def _of_name(reader: Reader, factor: Factor, row: Row, survey: Survey) -> Reading | None:
    name, bracket = factor.head.text, bracket_after(row)
    if bracket is None or bracket is not row[0].head:
        return None
    if functions.is_called(reader, factor, row):
        return functions.applied
    if chance.laws_in(factor, bracket):
        return chance.divergence
    is_plainly_ours = any(is_bar(token) or token.text == ";" for token in bracket.inner)
    is_number = reader.vocabulary.is_surely_scalar(name) and factor.head.kind == "NAME"
    if not factor.is_bare or (is_number and not is_plainly_ours) or key(name) in survey.random:
        return None
    if name in ("I", "H", "h"):
        return chance.information if chance.is_information(name, bracket, survey) else None
    if name in chance.AVERAGES:
        is_meant = (
            len(name) > 1 or survey.holds_random(bracket.inner) or (name == "P" and name in survey.operators)
        )
        return partial(chance.average, survey=survey) if is_meant else None
    is_set = [
        token.text for run in split(bracket.inner, "COMMA")[1:] for token in (run[0].inner or run)[1:2] if run
    ] == ["in"]
    if name in ("sup", "maximum", "minimum") or (
        name in ("Sum", "sum", "max", "min", "Max", "Min") and is_set
    ):
        op = analysis.EXTREMES.get(name.lower(), name.lower())
        return _by_bracket(partial(analysis.plain_over_set, op=op))
    plain: dict[str, Callable[[Reader, Factor, Token], Term]] = {
        **dict.fromkeys(_CALLED, _called),
        **{"Integral": analysis.plain_integral, "limit": analysis.plain_limit},
        "grad": lambda reader, _, bracket: functions.plain_gradient(reader, bracket),
    }
    return _by_bracket(plain[name]) if name in plain else None


def _by_bracket(read: Callable[[Reader, Factor, Token], Term]) -> Reading:
    return lambda reader, factor, row: reader.finish(read(reader, factor, row[0].head), row.popleft(), row)


def _called(reader: Reader, factor: Factor, bracket: Token, op: str = "") -> Term:
    op, runs = op or _CALLED[factor.head.text], split(bracket.inner, "COMMA")
    if len(runs) != 1 + (op == "dot"):
        raise reader.source.error(
            factor.start, f"{op} takes {'2 arguments' if op == 'dot' else '1 argument'}.", Foreign
        )
    return call(op, *(reader.expression(run, bracket.end - 1) for run in runs))


def _of_vectors(reader: Reader, factor: Factor, row: Row) -> Term:
    """A Euclidean norm, a Frobenius norm or an inner product."""
    head, below = factor.head, factor.script("SUB")
    kind = "".join(token.text for token in below.contents) if below else ""
    if kind not in ("", "2", "F") or (kind and head.text == "⟨⟩"):
        raise reader.source.error(
            head.start, f"Cannot interpret {reader.shown(factor)}: only the Euclidean norm is read.", Foreign
        )
    value = _called(reader, factor, head, "dot" if head.text == "⟨⟩" else "norm")
    if kind == "F":
        value = call("sqrt", call("trace", call("mul", call(TRANSPOSE, *value.args), *value.args)))
    found = reader.finish(
        value, factor, row, [suffix for suffix in factor.suffixes if suffix[0].kind != "SUB"]
    )
    is_square = value.op == "norm" and found == call("pow", value, 2) and not reader.allows_opaque
    return call("sqnorm", *value.args) if is_square else found

"""Functions that have only a name, and their gradients."""

from __future__ import annotations

from symbounds.notation.names import Name, key
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, beside, lone
from symbounds.notation.read.tokens.source import Foreign, Token, split
from symbounds.notation.read.vocabulary import subscript_text
from symbounds.statements.terms import Term, Variable, call


def function(reader: Reader, factor: Factor) -> Term:
    """`F`, `L_S`, or one of a sequence such as `F_k`."""
    script, name = factor.script("SUB"), factor.head.text
    primes = tuple("prime" for sign, _ in factor.suffixes if sign.kind == "PRIME")
    is_plain = factor.head.kind == "NAME" and len(factor.suffixes) == len(primes) + (script is not None)
    if not is_plain or factor.power or name in reader.vocabulary.definitions:
        raise reader.source.error(factor.start, "Expected the name of an unknown function here.", Foreign)
    is_entry = script and (reader.vocabulary.is_indexed(name) or any(map(reader.is_index, script.names)))
    if not script or not is_entry:
        return Variable(str(Name(name, primes, subscript_text(script) if script else "")), kind="function")
    indices = (reader.expression(run, script.end - 1) for run in split(script.contents, "COMMA"))
    return call("element", Variable(str(Name(name, primes)), kind="sequence", tag="functions"), *indices)


def is_called(reader: Reader, factor: Factor, row: Row) -> bool:
    """Whether it is a function that a declaration or a gradient names, before its argument."""
    following, survey = beside(row), reader.vocabulary.survey_of_calculus
    is_named = survey is not None and key(factor.head.text) in survey.functions
    is_named &= factor.head.text not in reader.vocabulary.definitions and not factor.script("SUP")
    return is_named and following is not None and following.head.is_bracket("()")


def applied(reader: Reader, factor: Factor, row: Row) -> Term:
    """The derivative `F'(x)` of a declared function is its gradient."""
    is_slope = is_called(reader, factor, row) and [sign.kind for sign, _ in factor.suffixes] == ["PRIME"]
    head = function(reader, Factor(factor.head, factor.end) if is_slope else factor)
    bracket = row.popleft()
    operands = [reader.expression(run, bracket.head.end - 1) for run in split(bracket.head.inner, "COMMA")]
    if is_slope and len(operands) == 1:
        return reader.finish(call("gradient", head, *operands), bracket, row)
    return reader.finish(call("apply", function(reader, factor), *operands), bracket, row)


def gradient(reader: Reader, factor: Factor, row: Row) -> Term:
    """`\\nabla F(x)`."""
    if not factor.is_bare or len(row) < 2 or row[0].times or row[1].times or not row[1].head.is_bracket("()"):
        raise reader.source.error(factor.start, r"Write a gradient as \nabla F(x).", Foreign)
    head, bracket = function(reader, row.popleft()), row.popleft()
    return reader.finish(call("gradient", head, reader.value(bracket.head)), bracket, row)


def plain_gradient(reader: Reader, bracket: Token) -> Term:
    """`grad(F, x)`."""
    name, *points = split(bracket.inner, "COMMA")
    factor = lone(reader.side(name, bracket.end - 1))
    if factor is None or len(points) != 1:
        raise reader.source.error(bracket.start, "Write a gradient as grad(F, x).")
    return call("gradient", function(reader, factor), reader.expression(points[0], bracket.end - 1))

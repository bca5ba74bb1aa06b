"""Positive definite matrices, the identity, traces and determinants, where such a matrix is in scope."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbounds.algebra.values import variables
from symbounds.convert.inert import variable
from symbounds.errors import InputError
from symbounds.notation.names import Name, core_key
from symbounds.notation.read.calculus.survey import TRANSPOSE, with_transposes
from symbounds.notation.read.functions import FUNCTIONS
from symbounds.notation.read.reader import Reader, Reading
from symbounds.notation.read.syntax import Factor, Row, beside, bracket_after, lone
from symbounds.notation.read.tokens.source import Source, Token
from symbounds.notation.read.vocabulary import Vocabulary, subscript_text
from symbounds.statements.calculus import head_of
from symbounds.statements.matrices.sizes import is_matrix
from symbounds.statements.terms import Term, Variable, call, joined, walk

_OPERATORS = {
    **dict.fromkeys(["tr", "Tr", "trace", "Trace"], "trace"),
    **dict.fromkeys(["det", "Det", "Determinant"], "det"),
    **dict.fromkeys(["logdet", "lndet"], "logdet"),
}
# These need their brackets.
_CALLS = {
    **dict.fromkeys(["inv", "inverse", "Inverse"], "inverse"),
    **dict.fromkeys(["Identity", "eye"], "identity"),
    **dict.fromkeys(["top_eigenvalue", "lambda_max"], "top"),
    **{"dim": "dim", TRANSPOSE: TRANSPOSE},
}
_IDENTITIES = ("I", "I_bold", "I_bb", "I_sf", "Id")
_SPELLED = re.compile(rf"(?<![A-Za-z\\])(?:{'|'.join(_OPERATORS)})(?![A-Za-z])")


def promoted(tokens: Sequence[Token], source: Source, vocabulary: Vocabulary) -> tuple[Token, ...]:
    """With the transposes marked, and in LaTeX the letters of `tr` or `det` as one word."""
    if not vocabulary.has_matrices:
        return tuple(tokens)
    found = tuple(_with_operators(tokens, source, vocabulary))
    return with_transposes(found, lambda x: "T" not in vocabulary.symbols and _mentions_one(x, vocabulary))


def _with_operators(level: Sequence[Token], source: Source, vocabulary: Vocabulary) -> Iterator[Token]:
    rest, in_script = list(level)[::-1], False
    while rest:
        token = rest.pop()
        is_letter = source.is_latex and token.kind == "NAME" and token.end == token.start + 1
        if is_letter and not in_script and (word := _SPELLED.match(source.text, token.start)):
            if not all(letter in vocabulary.symbols for letter in word[0]):
                del rest[len(rest) - len(word[0]) + 1 :]
                token = replace(token, text=word[0], end=word.end())
        elif token.kind == "OTHER" and token.text[1:] in _OPERATORS and token.text[0] == "\\":
            token = replace(token, kind="OPERATOR", text=token.text[1:])
        in_script = token.kind == "SUB"
        yield replace(token, inner=tuple(_with_operators(token.inner, source, vocabulary)))


def _mentions_one(token: Token, vocabulary: Vocabulary) -> bool:
    known = set(map(core_key, vocabulary.matrix_names))
    return any(name in _IDENTITIES or core_key(name) in known for name in token.names)


def reading(reader: Reader, factor: Factor, row: Row) -> Reading | None:
    head, vocabulary = factor.head, reader.vocabulary
    if not vocabulary.has_matrices:
        return None
    if head.is_bracket("||") and _mentions_one(head, vocabulary):
        return _between_bars
    if head.kind not in ("NAME", "OPERATOR"):
        return None
    name = _name(factor)
    if name in reader.local or name in vocabulary.definitions or name in vocabulary.functions:
        return None
    if _matrix(reader, factor) is not None:
        return _named
    if name in vocabulary.symbols or head.text in vocabulary.bases or head.text in vocabulary.families:
        return None
    if head.text in _OPERATORS or (name in _CALLS and bracket_after(row)):
        return _applied
    if head.text in _IDENTITIES:
        return None if bracket_after(row) else _identity
    if head.kind == "NAME" and _mentions_one(head, vocabulary):
        known = ", ".join(sorted(vocabulary.matrix_names))
        raise reader.source.error(head.start, f"{name} is named like a matrix, but the matrices are {known}.")
    return None


def _name(factor: Factor, stem: str = "") -> str:
    script, primes = factor.script("SUB"), [sign for sign, _ in factor.suffixes if sign.kind == "PRIME"]
    return str(
        Name(stem or factor.head.text, ("prime",) * len(primes), subscript_text(script) if script else "")
    )


def _matrix(reader: Reader, factor: Factor) -> Term | None:
    """A bold letter is the plain one, unless it is a name of its own."""
    vocabulary, is_latex, name = reader.vocabulary, reader.source.is_latex, _name(factor)
    found = vocabulary.matrix(name, is_latex)
    if found is None and name not in vocabulary.symbols:
        return vocabulary.matrix(_name(factor, factor.head.text.replace("_bold", "")), is_latex)
    return found


def _finished(reader: Reader, value: Term, factor: Factor, row: Row) -> Term:
    kinds = [sign.kind for sign, _ in factor.suffixes]
    if kinds.count("SUB") > 1:
        raise reader.source.error(factor.start, "A name takes one subscript.")
    rest = [suffix for suffix in factor.suffixes if suffix[0].kind not in ("SUB", "PRIME")]
    for _, script in rest:
        if reader.source.is_latex and script and script.contents and script.contents[0].is_bracket("()"):
            raise reader.source.ambiguous(script.start, "a power, with no brackets", "another matrix")
    return reader.finish(value, factor, row, rest)


def _named(reader: Reader, factor: Factor, row: Row) -> Term:
    script, matrix = factor.script("SUB"), _matrix(reader, factor)
    assert matrix is not None
    if script and (script.names & set(reader.local) or script.kind == "INDEX"):
        raise reader.source.error(factor.start, "A sequence of matrices cannot be read. Name each one.")
    return _finished(reader, matrix, factor, row)


def _identity(reader: Reader, factor: Factor, row: Row) -> Term:
    """`I`, `I_d` or `I_{d \\times d}`."""
    if "'" in _name(factor):
        raise reader.source.error(factor.start, "I is the identity here, and takes no prime.")
    size = script.contents if (script := factor.script("SUB")) else ()
    if len(size) == 3 and size[1].kind == "TIMES" and size[0].text == size[2].text:
        size = size[:1]
    sizes = [reader.expression(size, factor.end)] if script else []
    return _finished(reader, call("identity", *sizes), factor, row)


def _between_bars(reader: Reader, factor: Factor, row: Row) -> Term:
    inside = reader.expression(factor.head.inner, factor.head.end - 1)
    return reader.finish(_of(reader, "det" if is_matrix(inside) else "abs", inside), factor, row)


def _applied(reader: Reader, factor: Factor, row: Row) -> Term:
    op, word = _CALLS.get(_name(factor)) or _OPERATORS[factor.head.text], reader.shown(factor.head)
    if factor.power or factor.script("SUP") or (op in _OPERATORS.values() and not factor.is_bare):
        raise reader.source.error(factor.head.end, f"Cannot read this after {word}.")
    if beside(row) is None:
        raise reader.source.error(factor.end, f"{word} needs an argument, such as {word}(A).")
    if (bracket := bracket_after(row)) is None:
        return _of(reader, op, _unbracketed(reader, op, word, row))
    after = row.popleft()
    inside = lone(reader.side(bracket.inner, bracket.end - 1))
    is_name = inside is not None and inside.head.kind == "NAME" and not inside.script("SUP")
    if reader.source.is_latex and after.suffixes and op != "det" and not (is_name and op != "logdet"):
        argument, power = reader.shown(after.head), reader.source.excerpt(after.head.end, after.end)
        raise reader.source.ambiguous(
            after.head.end, f"({word}{argument}){power}", f"{word}({argument}{power})"
        )
    return reader.finish(_of(reader, op, reader.expression(bracket.inner, bracket.end - 1)), after, row)


def _capitals(term: Term) -> set[Variable]:
    """Those that could be matrices for all that the term shows. One that is added to a number cannot."""
    if term.op not in ("add", "mul", "neg", "pow"):
        name = head_of(term)
        return {name} if isinstance(name, Variable) and name.name[0].isupper() else set()
    parts = [_capitals(x) for x in term.args[: 1 if term.op == "pow" else None]]
    return set().union(*parts) if term.op != "add" or all(parts) else set()


def _require_numbers(reader: Reader, operand: Term) -> None:
    """A capital beside a matrix would commute with it, so something must say that it is a number."""
    vocabulary = reader.vocabulary
    products = (x for x, _ in walk(operand) if x.op == "mul" and is_matrix(x))
    factors = {x for one in products for x in _capitals(one)}
    unknown = set(vocabulary.new) - variables(*reader.conditions)
    for x in sorted(factors & set(map(variable, unknown))):
        if x.name not in vocabulary.declared:
            raise InputError(
                f'{x.name} may be a matrix. Assume "{x.name} positive definite" or "{x.name} real".'
            )


def _of(reader: Reader, op: str, operand: Term) -> Term:
    _require_numbers(reader, operand)
    if op == "logdet":
        return call("log", call("det", operand))
    return call("pow", operand, -1) if op == "inverse" else call(op, operand)


def _unbracketed(reader: Reader, op: str, word: str, row: Row) -> Term:
    """Up to the last of the matrices that stand side by side. A factor after those cannot change a trace."""

    def is_function(factor: Factor) -> bool:
        return factor.head.text in _OPERATORS or factor.head.text in FUNCTIONS.keys() - {"gamma", "sqrt"}

    first, last, values = row[0], row[-1], [reader.item(row)]
    while (following := beside(row)) and not is_function(following):
        if any(map(is_matrix, values)) and not (
            following.head.kind == "NAME" and _mentions_one(following.head, reader.vocabulary)
        ):
            break
        values.append(reader.item(row))
    if row and op != "trace" and not is_function(row[0]):
        cut = (row[0].times or row[0]).start
        one, other = reader.source.excerpt(first.start, cut), reader.source.excerpt(cut, last.end)
        raise reader.source.ambiguous(cut, f"{word}({one}) {other}", f"{word}({one} {other})")
    return joined("mul", values)

"""`X random`, `X, Y independent given Z`, `X -> Y -> Z`, `u, v vectors`, `F is L-smooth`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from symbounds.errors import InputError
from symbounds.notation.names import is_letter
from symbounds.notation.read.calculus.functions import function
from symbounds.notation.read.calculus.groups import group, groups
from symbounds.notation.read.calculus.words import Declaration, Run, items, parted
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import lone
from symbounds.notation.read.tokens.source import Token, split
from symbounds.statements.calculus import NOTHING, head_of, joint
from symbounds.statements.statement import flag_conditions
from symbounds.statements.terms import Term, Variable, call, number

_WORD = re.compile(r"(?<![\\\w])[a-z]{3,}\b(?![(\[])")


def read(reader: Reader, tokens: Run, end: int, other: Callable[[Run], list[Term]]) -> list[Term]:
    """`other` reads the statements between the declarations."""
    found: list[Term] = []
    for item in items(tokens, reader.source):
        if not isinstance(item, Declaration):
            found += other(item)
        elif word := next(
            filter(None, (_stray(reader, run) for run in (item.subjects, *(tail for _, tail in item.words)))),
            None,
        ):
            raise reader.source.error(word.start(), f"Cannot read the word {word[0]} in a declaration.")
        elif item.says("convex", "strongly convex", "smooth"):
            found += _of_functions(reader, item, end)
        else:
            found += _of_variables(reader, item, end)
    return found


def _stray(reader: Reader, run: Run) -> re.Match[str] | None:
    """A word such as pairwise, which would else be a factor of the name beside it."""
    for part in (part for part in split(run, "COMMA", "AND") if part):
        start, end = part[0].start, part[-1].end
        for word in _WORD.finditer(reader.source.text, start, end):
            is_beside = re.search(r"[\w\])}]\s+$", reader.source.text[start : word.start()]) or re.match(
                r"[\s-]+[\w\\]", reader.source.text[word.end() : end]
            )
            if is_beside and not is_letter(word[0]):
                return word
    return None


def _trimmed(run: Run) -> Run:
    return tuple(token for token in run if token.kind not in ("COMMA", "AND"))


def _of_functions(reader: Reader, said: Declaration, end: int) -> Iterator[Term]:
    names = [lone(reader.side(run, end)) for run in split(said.subjects, "COMMA", "AND")]
    before: Run = ()
    for word, tail in said.words:
        if None in names or word.text not in ("is", "convex", "strongly convex", "smooth"):
            raise reader.source.error(word.start, "Write F convex, F is L-smooth or F is mu-strongly convex.")
        if word.text != "is" and bool(before) == (word.text == "convex"):
            raise reader.source.error(
                word.start, "Give the constant as in F is L-smooth, F is mu-strongly convex."
            )
        if before and not reader.source.text.startswith("-", word.start):
            raise reader.source.error(word.start, "Join the constant with a hyphen, as in F is L-smooth.")
        modulus = reader.expression(before, word.start) if before else number(0)
        for name in filter(None, names) if word.text != "is" else ():
            yield call(word.text.split()[-1], function(reader, name), modulus)
        yield from [call(">=" if word.text == "smooth" else ">", modulus, 0)] * bool(modulus.free)
        before = _trimmed(tail)
    if before:
        raise _left_over(reader, before[0])


def _left_over(reader: Reader, token: Token) -> Exception:
    return reader.source.error(token.start, f"Did not expect {reader.shown(token)} in this declaration.")


def _of_variables(reader: Reader, said: Declaration, end: int) -> Iterator[Term]:
    listed = groups(reader, said.subjects, said.words[0][0].start)
    whole = joint(*(item for one in listed for item in one.args))
    tails = {word.text: tail for word, tail in said.words}
    other, *bar = parted(tails.get("independent of", ()), "|", r"\mid")
    condition = bar[0] if bar else tails.get("given")
    given = NOTHING if condition is None else group(reader, condition, end)
    if condition is not None and not said.says("independent", "independent of", "iid"):
        raise reader.source.error(said.words[-1][0].start, "Only independence can be given something.")
    for word, tail in said.words:
        if _trimmed(tail) and word.text not in ("->", "given", "function of", "independent of"):
            raise _left_over(reader, _trimmed(tail)[0])
        if word.kind == "QUALITY":
            yield from (c for item in whole.args for c in quality(item, word.text))
        elif word.text in ("random", "vector", "matrix", "event"):
            if word.text == "matrix" and all(x.op == "definite" for x in whole.args):
                continue
            names = [x for x in whole.args if isinstance(head_of(x), Variable) and x.op != "apply"]
            # A defined name is what its definition makes it, if that has one of the others in it.
            if any(x not in names and x.free.isdisjoint(map(head_of, names)) for x in whole.args):
                raise reader.source.error(word.start, f"Only a name can be declared {word.text}.")
            yield from (call("is " + word.text.replace("event", "random"), item) for item in names)
        elif word.text == "function of":
            yield call("determined", whole, group(reader, tail, end))
        elif word.text == "independent of":
            yield call("independent", given, whole, group(reader, other, end))
        elif word.text in ("independent", "iid"):
            yield from _independent(reader, said, word, given, listed)
    if links := [group(reader, tail, end) for word, tail in said.words if word.text == "->"]:
        if len(links) < 2:
            raise reader.source.error(
                said.words[0][0].start, "A Markov chain has three links or more: X -> Y -> Z."
            )
        yield call("markov", whole, *links)


def quality(x: Term, word: str) -> list[Term]:
    """What a word such as `integer` says of it. The natural numbers start at 1."""
    if word == "definite" and x.op != "definite":
        raise InputError("Only a name can be declared positive definite, as in A, B positive definite.")
    if word == "definite":
        return [call("is definite", x)]
    return [call("integer", x), call(">=", x, 1)] if word == "natural" else list(flag_conditions([word], x))


def _independent(
    reader: Reader, said: Declaration, word: Token, given: Term, listed: list[Term]
) -> Iterator[Term]:
    """In `X_1, ..., X_n, Y independent` the entries are independent of each other too."""
    runs = [one for one in listed if len(one.args) == 1 and one.args[0].op == "slice"]
    has_dots = any(token.kind == "DOTS" for token in said.subjects)
    yield call("independent", given, *listed)
    yield from (call("independent", given, one) for one in runs if has_dots and listed[1:])
    if word.text == "iid":
        if listed[1:] and (runs or len({len(one.args) for one in listed}) > 1):
            raise reader.source.error(word.start, "Write X, Y iid, or X[i] iid.")
        yield call("alike", *listed)

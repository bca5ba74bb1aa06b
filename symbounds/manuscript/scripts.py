"""The names in a formula with their scripts, as the reader's tokens show them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symbounds.errors import SymboundsError
from symbounds.notation.read.tokens.brackets import tokenize
from symbounds.notation.read.tokens.source import Latex, Source, Token, walk
from symbounds.notation.read.vocabulary import subscript_text

_HEADS = ("NAME", "OPERATOR", "CONSTANT", "SET", "FOREIGN", "OTHER")


class Entry(NamedTuple):
    """A name with one of its scripts. `names` are those in the script, and `source` is as it was typed."""

    name: str
    sign: str
    script: str
    names: frozenset[str]
    source: str


def _tokens(formula: str) -> tuple[Token, ...]:
    try:
        return tokenize(Source.of(Latex(formula)))
    except SymboundsError:
        return ()


def _head(token: Token) -> Token:
    return token.contents[0] if len(token.contents) == 1 else token


def _scripts(after: Sequence[Token]) -> Iterator[tuple[Token, Token]]:
    """Each sign with its script, up to the first token that is neither, nor a prime."""
    rest = (token for token in after if token.kind != "PRIME")
    while (sign := next(rest, None)) and sign.kind in ("SUB", "SUP") and (script := next(rest, None)):
        yield sign, script


def entries(formula: str) -> list[Entry]:
    tokens, found = _tokens(formula), []
    for level in (tokens, *(token.inner for token in walk(tokens))):
        for at, token in enumerate(level):
            if _head(token).kind == "NAME" and not (at and level[at - 1].kind in ("SUB", "SUP")):
                for sign, script in _scripts(level[at + 1 : at + 8]):
                    index, source = subscript_text(script).strip("()"), formula[token.start : script.end]
                    found.append(Entry(_head(token).text, sign.kind, index, script.names, source))
    return found


def lone_entry(formula: str) -> Entry | None:
    """The entry that is the whole formula, if one is."""
    return next((x for x in entries(formula) if x.source == formula.strip()), None)


def has_quantifier(formula: str) -> bool:
    return any(token.kind == "FORALL" for token in walk(_tokens(formula)))


def is_name(formula: str) -> bool:
    """Whether it is one name, with perhaps primes, a star, and a subscript that adds nothing to an index."""
    tokens = _tokens(formula)
    scripts = list(_scripts(tokens[1:]))
    if sum(token.kind != "PRIME" for token in tokens) != 1 + 2 * len(scripts):
        return False
    return _head(tokens[0]).kind in _HEADS and all(
        all(x.kind != "SIGN" for x in script.inner)
        if sign.kind == "SUB"
        else [x.text for x in script.contents] in (["*"], ["star"], ["'"])
        for sign, script in scripts
    )

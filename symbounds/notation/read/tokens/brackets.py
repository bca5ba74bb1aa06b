"""From a flat list of tokens to a nested one: each bracket, and each dressed letter, becomes one token.

A bracket is parsed only when its value is needed, so an expectation may hold anything that balances.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from symbounds.notation.names import MARK_OF
from symbounds.notation.read.functions import FUNCTIONS
from symbounds.notation.read.tokens.lexer import scan
from symbounds.notation.read.tokens.source import DEEPEST_NESTING, Source, Token
from symbounds.notation.read.tokens.words import PLAIN_WORDS, QUALITY

_CLOSERS = {"(": ")]", "[": "])", r"\{": [r"\}"], "cases": ["cases"]} | dict(
    zip("{⌊⌈⟨|‖", "}⌋⌉⟩|‖", strict=True)
)
_ENDS_A_VALUE = ("NAME", "NUMBER", "DIGIT", "CONSTANT", "GROUP", "SQUARE", "BRACES", "INDEX", "BANG", "PRIME")
_SWITCHES = {"rm": "mathrm", "it": "mathit", "bf": "mathbf", "cal": "mathcal", "sf": "mathsf"}
_DRESSES = ("FONT", "STACK", "WRAP", "FRAC", "SQRT")
_PROSE = ("otherwise", "else", "with", "and", "or", "if", "for", "where", "when")


@lru_cache(maxsize=256)
def tokenize(source: Source) -> tuple[Token, ...]:
    levels: list[list[Token]] = [[]]
    openers: list[Token] = []
    for token in scan(source):
        if token.kind == "OPEN":
            if len(openers) == DEEPEST_NESTING:
                raise source.too_deep(token.start)
            openers.append(token)
            levels.append([])
        elif token.kind == "CLOSE":
            if not openers or token.text not in list(_CLOSERS[openers[-1].text]):
                shown = source.excerpt(token.start, token.end)
                raise source.error(token.start, f"This {shown} closes nothing that is open here.")
            inner = _finish(levels.pop(), source)
            levels[-1].append(_group(openers.pop(), inner, token, source))
        else:
            levels[-1].append(token)
    if openers:
        raise source.error(openers[-1].start, "This bracket is never closed.")
    return _finish(levels[0], source)


def _group(opener: Token, inner: Sequence[Token], closer: Token, source: Source) -> Token:
    shape = (opener.text + closer.text).replace("\\", "") if opener.text != "cases" else "cases"
    kind = {"{": "BRACES", "[": "SQUARE"}.get(opener.text, "GROUP")
    if shape == "||" and len(inner) == 1 and inner[0].is_bracket("||") and inner[0].start == opener.end:
        shape, inner = "‖‖", inner[0].inner
    group = Token(kind, shape, opener.start, closer.end, tuple(inner), opener.gap)
    if group.depth > DEEPEST_NESTING:
        raise source.too_deep(opener.start)
    return group


def _finish(tokens: list[Token], source: Source) -> tuple[Token, ...]:
    tokens = _dress(_unbraced(tokens), source) if source.is_latex else _mark_indices(tokens)
    return tuple(_pair_bars(tokens, source))


def _unbraced(tokens: list[Token]) -> list[Token]:
    """Braces round a lone sign, as in `n{-}1`, only take away its spaces. Those of an argument stay."""
    done: list[Token] = []
    for token in tokens:
        is_sign = token.kind == "BRACES" and [x.kind for x in token.inner] in (["SIGN"], ["TIMES"], ["REL"])
        is_argument = (done and done[-1].kind in ("SUB", "SUP", *_DRESSES)) or (
            len(done) > 1 and done[-2].kind in ("STACK", "FRAC")
        )
        done.append(replace(token.inner[0], gap=token.gap) if is_sign and not is_argument else token)
    return done


def _mark_indices(tokens: list[Token]) -> list[Token]:
    """In plain text, `n[k]`, `n[k][j]` and `n_(k+1)` are subscripts."""
    done: list[Token] = []
    for token in tokens:
        last = done[-1] if done else None
        if last and token.is_bracket("[]") and last.kind in ("NAME", "PRIME") and last.end == token.start:
            done += [Token("SUB", "_", token.start, token.start), replace(token, kind="INDEX")]
        elif last and token.is_bracket("[]") and last.kind == "INDEX" and last.end == token.start:
            comma = Token("COMMA", ",", token.start, token.start)
            done[-1] = replace(last, end=token.end, inner=(*last.inner, comma, *token.inner))
        elif last and last.kind == "SUB" and token.is_bracket("()"):
            done.append(replace(token, kind="BRACES", text="{}"))
        else:
            done.append(token)
    return done


def _pair_bars(tokens: list[Token], source: Source) -> list[Token]:
    """A bar closes if one is open and a value has just ended. A bar left over, as in `P(A|B)`, stays."""
    done: list[Token] = []
    opened: list[int] = []
    for token in tokens:
        if token.kind != "BAR":
            done.append(token)
        elif opened and done[opened[-1]].text == token.text and _ends_a_value(done):
            at = opened.pop()
            done[at:] = [_group(done[at], done[at + 1 :], token, source)]
        else:
            opened.append(len(done))
            done.append(token)
    return done


def _ends_a_value(tokens: list[Token]) -> bool:
    """The star of `w^*` does."""
    return tokens[-1].kind in _ENDS_A_VALUE or [token.kind for token in tokens[-2:-1]] == ["SUP"]


def _dress(tokens: list[Token], source: Source) -> list[Token]:
    """Apply each font and accent to its argument. From the right, so that `\\hat\\mathbf x` works."""
    rest: list[Token] = []
    for token in reversed(tokens):
        if token.kind == "SWITCH" and rest:
            count = 1
            while count < len(rest) and rest[-count - 1].kind == rest[-count].kind == "NAME":
                count += 1
            word = Token("BRACES", "", rest[-1].start, rest[-count].end, tuple(reversed(rest[-count:])))
            rest[-count:] = reversed(_styled(replace(token, text=_SWITCHES[token.text]), word, source))
        elif token.kind == "FONT" and rest:
            rest += reversed(_styled(token, rest.pop(), source))
        elif token.kind == "WRAP" and rest:
            wrapped = rest.pop()
            rest += reversed(wrapped.contents) if len(wrapped.contents) == 1 else [wrapped]
        elif token.kind == "STACK" and len(rest) > 1 and _is_numbered_relation(rest[-1], rest[-2], source):
            rest[-2:] = [replace(rest[-2].contents[0], start=token.start, end=rest[-2].end)]
        elif token.text == "underset" and len(rest) > 1 and _takes_limits(rest[-2]):
            below, operator = rest.pop(), rest.pop()
            head = replace(operator.contents[0], start=token.start, end=operator.end, gap=token.gap)
            rest += [replace(below, end=operator.end), Token("SUB", "_", below.start, below.start), head]
        else:
            rest.append(token)
    return rest[::-1]


def _takes_limits(group: Token) -> bool:
    """What is set under an operator is its subscript."""
    inner = group.contents
    return len(inner) == 1 and (inner[0].kind in ("OPERATOR", "BIG") or inner[0].text in ("min", "max"))


def _is_numbered_relation(label: Token, sign: Token, source: Source) -> bool:
    """`(a)` over a relation only names the step. A bare `d` or `def` changes its meaning."""
    is_tag = re.fullmatch(
        r"\{\s*(\\\w+\s*\{?)?\s*\(\w{1,4}\)\s*\}?\s*\}", source.text[label.start : label.end]
    )
    return bool(is_tag) and [token.kind for token in sign.contents] == ["REL"]


def _styled(font: Token, argument: Token, source: Source) -> list[Token]:
    inner = argument.contents
    word = re.sub(r"^\{|\}$|\\[,;! ]|~", " ", source.text[argument.start : argument.end]).strip()
    mark = MARK_OF.get(font.text)

    def whole(kind: str, text: str) -> list[Token]:
        return [Token(kind, text, font.start, argument.end, gap=font.gap)]

    if word in ("E", "P") and (mark in ("bb", "bold", "sf") or font.text in ("mathrm", "operatorname")):
        return whole("OPERATOR", word)
    if mark in ("bb", "bold") and word == "1":
        return whole("OPERATOR", word)
    if mark == "bb" and word in ("Z", "N", "R"):
        return whole("SET", word)
    if mark and not (mark == "sf" and len(word) > 1):
        if inner and inner[0].text.count("_") > DEEPEST_NESTING:
            raise source.too_deep(font.start)
        if ([token.kind for token in inner[:2]], len(inner)) in ((["NAME"], 1), (["NAME", "SUB"], 3)):
            return [*whole("NAME", f"{inner[0].text}_{mark}"), *inner[1:]]
        return [replace(whole("FOREIGN", font.text)[0], inner=inner)]
    if len(inner) == 1 and inner[0].kind in ("FUNCTION", "OPERATOR", "BIG"):
        return whole(inner[0].kind, inner[0].text)
    if inner and all(token.kind == "QUALITY" for token in inner) and re.match(QUALITY, word):
        return list(inner)
    if inner and inner[0].kind == "FORALL":
        return [token for token in inner if token.text != "$"]
    if not word:
        return []
    if word.split()[0].rstrip(",.") in _PROSE:
        return whole(PLAIN_WORDS[word][0] if word in ("and", "or") else "OTHER", word)
    if word == "e" and font.text != "mathit":
        return whole("CONSTANT", "e")
    if word in FUNCTIONS:
        return whole("FUNCTION", word)
    is_padded = font.text.startswith(("text", "mbox")) and " " in source.text[argument.start : argument.end]
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", word) and not is_padded:
        return whole("OPERATOR" if font.text in ("operatorname", "mathop") or word == "d" else "NAME", word)
    if font.text.startswith("math") and len(inner) == 1:
        return whole(inner[0].kind, inner[0].text) if not inner[0].inner else list(inner)
    if font.text == "operatorname":
        return whole("OPERATOR", word.replace(" ", ""))
    return whole("OTHER", word)

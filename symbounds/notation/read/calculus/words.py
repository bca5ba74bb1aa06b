"""The words of a declaration as tokens, and a list of declarations cut into its items."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from symbounds.notation.read.tokens.source import Source, Token

Run = tuple[Token, ...]

_WORDS = {
    "strongly convex": r"-?\s*strongly[\s-]+convex",
    "convex": "convex",
    "smooth": r"-?\s*smooth",
    "random": r"random(?:\s+(?:variables?|numbers?))?",
    "vector": "vectors?",
    "matrix": r"(?:square\s+)?matri(?:x|ces)",
    "event": "events?",
    "iid": r"i\.?i\.?d\.?|independent\s+and\s+identically\s+distributed",
    "independent of": r"independent\s+of|\\perp(?:\s*(?:\\!)*\s*\\perp)?|⊥|⫫",
    "independent": r"(?:mutually\s+|conditionally\s+(?=independent\s+given))?independent",
    "given": "given",
    "function of": r"(?:deterministic\s+)?function\s+of",
    "->": r"->|→|\\(?:to|rightarrow|longrightarrow)",
    "is": r"(?:is|are)(?:\s+an?(?=\s))?",
}
# It is slow to compile, so that waits for a text with a sign of such a word.
_WORD = "|".join(
    rf"(?:(?<![\w\\])|(?=[^\w\s]))({x})(?:(?<![A-Za-z])|(?![A-Za-z0-9_]))" for x in _WORDS.values()
)
_SIGN_OF_WORD = re.compile(r"[a-z]\.?[a-z]|->|[→⊥⫫]")
_TEXT = re.compile(r"(\\(?:text|textrm|textit|mathrm|mbox)\s*\{)([^{}]*)\}")
_OPERATORS = ("TIMES", "REL", "POWER", "SIGN")
_WITH_TAIL = ("given", "function of", "independent of", "->")


def worded(tokens: Run, source: Source) -> Run:
    """With a DECLARATION token for each such word. A name that is only spelled like one stays."""
    if not _SIGN_OF_WORD.search(source.text):
        return tokens
    bare = _TEXT.sub(lambda m: " " * len(m[1]) + m[2] + " ", source.text)
    found = list(tokens)
    for match in reversed(list(re.finditer(_WORD, bare))):
        places = [at for at, t in enumerate(found) if t.start < match.end() and match.start() < t.end]
        covered = [found[at] for at in places]
        before = [token.kind for token in found[: places[0]]][-2:] if places else []
        is_after_name = before[:1] == ["SUP"] or before[-1:] not in ([x] for x in _OPERATORS)
        if (
            not before
            or before[-1] in ("SUB", "SUP")
            or not is_after_name
            or any(t.kind == "QUALITY" for t in covered)
        ):
            continue
        if any(t.inner and not _TEXT.fullmatch(source.text, t.start, t.end) for t in covered):
            continue
        word = Token("DECLARATION", list(_WORDS)[(match.lastindex or 0) - 1], *match.span())
        kept = [t for t in covered if t.kind == "DECLARATION" and t.start >= match.end()]
        others = (
            bare[covered[0].start : match.start()],
            bare[match.end() : covered[-1].end if not kept else 0],
        )
        if re.search("[A-Za-z]", re.sub(_WORD, "", "".join(others))):
            continue
        rest = (
            [replace(covered[0], end=match.start())] if bare[covered[0].start : match.start()].strip() else []
        )
        found[places[0] : places[-1] + 1] = [*rest, word, *kept]
    is_declaration = any(t.kind == "DECLARATION" and t.text != "is" for t in found)
    after = [b for a, b in zip(found, found[1:], strict=False) if a.kind == "DECLARATION"]
    return tuple(found) if is_declaration and not any(t.kind in ("REL", "TIMES") for t in after) else tokens


class Declaration(NamedTuple):
    """The names before the first word, and each word with the tokens between it and the next."""

    subjects: Run
    words: tuple[tuple[Token, Run], ...]

    def says(self, *words: str) -> bool:
        return any(word.text in words for word, _ in self.words)


def items(tokens: Run, source: Source) -> Iterator[Declaration | Run]:
    """The declarations of a list, and the other statements between them."""
    runs, start = [], 0
    for at, token in enumerate([*tokens, Token("COMMA", ",", 0, 0)]):
        if token.kind in ("COMMA", "AND"):
            runs.append((start, at))
            start = at + 1
    spans: list[list[int]] = []
    waiting = None
    for first, last in runs:
        run, before = tokens[first:last], tokens[slice(*spans[-1])] if spans else ()
        words = [t.text for t in run if t.kind == "DECLARATION"]
        if not words and not any(t.kind in ("REL", "QUALITY") for t in run):
            waiting = first if waiting is None else waiting
            continue
        is_open = any(t.text in _WITH_TAIL for t in before)
        is_chain = "->" in words and any(t.text == "->" for t in before)
        if is_chain and words.count("->") > 1 and sum(t.text == "->" for t in before) > 1:
            raise source.ambiguous(run[0].start, "one Markov chain", "two, each an assumption of its own")
        is_more = any(t.kind == "DECLARATION" for t in before) and waiting is None and _has_no_subject(run)
        if is_chain or is_more:
            spans[-1][1] = last
        elif is_open and waiting is not None and (words or not _is_new_subject(tokens[waiting:first], run)):
            raise source.ambiguous(
                tokens[waiting].start, "the end of one declaration", "the start of the next"
            )
        elif is_open and waiting is not None:
            spans[-1][1] = first - 1
            spans.append([first, last])
        elif words or not spans or any(t.kind == "DECLARATION" for t in before):
            spans.append([first if waiting is None else waiting, last])
        else:
            spans[-1][1] = last
        waiting = None
    if waiting is not None:
        spans[-1][1] = len(tokens)
    yield from (_cut(tokens[first:last]) for first, last in spans)


def _is_new_subject(names: Run, run: Run) -> bool:
    """In `W function of S, U, n >= 1`, the U is not meant to be 1 or more."""
    is_capital = [token.text[0].isupper() for token in heads(names)]
    return all(is_capital) and any(t.kind == "REL" for t in run) and not run[0].text[0].isupper()


def _has_no_subject(run: Run) -> bool:
    """As the second halves of `X, Y random and independent` and `F is convex and L-smooth` have none."""
    words = [t for t in run if t.kind == "DECLARATION"]
    is_modulus = [t.text for t in words] in (["smooth"], ["strongly convex"])
    return is_modulus or run[0].kind in ("DECLARATION", "QUALITY") and all(t.kind != "NAME" for t in run[:2])


def _cut(tokens: Run) -> Declaration | Run:
    places = [at for at, token in enumerate(tokens) if token.kind in ("DECLARATION", "QUALITY")]
    if all(tokens[at].kind == "QUALITY" for at in places):
        return tokens
    ends = [*places[1:], len(tokens)]
    words = tuple((tokens[at], tokens[at + 1 : end]) for at, end in zip(places, ends, strict=True))
    return Declaration(tokens[: places[0]], words)


def heads(tokens: Sequence[Token]) -> Iterator[Token]:
    """The names that are listed, without their scripts."""
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before is None or before.kind not in ("SUB", "SUP", "POWER"):
            yield from (
                [token] if token.kind == "NAME" else heads(token.inner) if token.is_bracket("()") else []
            )


def is_bar(token: Token) -> bool:
    """Whether it is the bar before what is given."""
    return (token.kind, token.text) in (("BAR", "|"), ("OTHER", r"\mid"))


def parted(tokens: Sequence[Token], *texts: str) -> list[Run]:
    """The runs between the signs that are spelled so."""
    runs: list[list[Token]] = [[]]
    for token in tokens:
        if token.text in texts and token.kind != "NAME":
            runs.append([])
        else:
            runs[-1].append(token)
    return [tuple(run) for run in runs]

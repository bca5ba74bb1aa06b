"""A text being read, its tokens, and errors that point into it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from symbounds.errors import InputError, LimitError, SymboundsError

LONGEST_TEXT = 20_000
DEEPEST_NESTING = 40

_SHOWN = 38  # characters on each side of the caret


class Latex(str):
    """A string that is read as LaTeX even if it has no backslash and no brace."""


class ParseError(InputError):
    """Text that cannot be read. `reason` is the message without the excerpt, and `position` counts from 0."""

    reason = ""
    position = 0


class Foreign(ParseError):
    """A well-formed term whose meaning we do not know, such as an expectation."""


@dataclass(frozen=True)
class Source:
    text: str
    is_latex: bool
    is_typed: bool = True  # as a string, and not read from a manuscript

    @classmethod
    def of(cls, text: str) -> Source:
        if len(text) > LONGEST_TEXT:
            raise LimitError(
                f"The text has {len(text):,} characters, and the limit for one formula is {LONGEST_TEXT:,}."
            )
        return cls(
            str(text),
            isinstance(text, Latex) or any(mark in text for mark in "\\{}$"),
            not isinstance(text, Latex),
        )

    def error(self, position: int, reason: str, kind: type[SymboundsError] = ParseError) -> SymboundsError:
        """An error that shows the text around `position`, with a caret under it."""
        first, last = max(0, position - _SHOWN), position + _SHOWN
        before = "..." * (first > 0) + self.text[first:position]
        line = before + self.text[position:last] + "..." * (last < len(self.text))
        error = kind(f"{printable(reason)}\n  {printable(line)}\n  {' ' * len(before)}^")
        vars(error).update(reason=printable(reason), position=position)
        return error

    def too_deep(self, position: int) -> SymboundsError:
        return self.error(position, f"This is nested deeper than the limit of {DEEPEST_NESTING}.", LimitError)

    def excerpt(self, start: int, end: int) -> str:
        if end - start > 80:
            return f"{self.excerpt(start, start + 30)} ... {self.excerpt(end - 30, end)}"
        return " ".join(self.text[start:end].split())

    def ambiguous(self, position: int, one: str, other: str) -> SymboundsError:
        return self.error(position, f"This is ambiguous: it may mean {one} or {other}. Write one of those.")


def printable(text: str) -> str:
    """Text without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() else " " for c in text)


@dataclass(frozen=True, eq=False)
class Token:
    """A word or a sign, or a whole bracket with its contents in `inner`.

    `text` is the standard spelling: `<=` for every way to write it, and `()` or `(]` for a bracket.
    `gap` is the space typeset before it: 0 for none, 1 for a thin one, 2 for a quad.
    """

    kind: str
    text: str
    start: int
    end: int
    inner: tuple[Token, ...] = ()
    gap: int = 0

    @cached_property
    def depth(self) -> int:
        return 1 + max(token.depth for token in self.inner) if self.inner else 0

    @cached_property
    def names(self) -> frozenset[str]:
        """The names in it, at any depth."""
        own = [self.text] if self.kind == "NAME" else []
        return frozenset(own).union(*(token.names for token in self.inner))

    @property
    def contents(self) -> tuple[Token, ...]:
        """What a script or an argument holds, whether or not it is in braces."""
        return self.inner if self.kind in ("BRACES", "INDEX") else (self,)

    def is_bracket(self, *shapes: str) -> bool:
        return self.kind in ("GROUP", "SQUARE") and self.text in shapes


def walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from walk(token.inner)


def split(tokens: Sequence[Token], *kinds: str) -> list[tuple[Token, ...]]:
    """The runs of tokens between those of the given kinds."""
    runs: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind in kinds:
            runs.append([])
        else:
            runs[-1].append(token)
    return [tuple(run) for run in runs]

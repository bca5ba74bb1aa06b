"""Where the reading of one text stands: its names, its limits of size, and what it needs to be defined."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sympy import Expr, S, preorder_traversal
from sympy.logic.boolalg import Boolean

from symbounds.errors import DomainError, LimitError, SymboundsError
from symbounds.notation.read.functions import Function
from symbounds.notation.read.syntax import Clause, Factor, Row, Term, parse
from symbounds.notation.read.tokens.source import ParseError, Source, Token, Uninterpreted
from symbounds.notation.read.vocabulary import Vocabulary

MOST_PARTS = 30_000


@dataclass
class Tally:
    """What one text has cost and needed so far, its definitions included."""

    needs: list[Boolean] = field(default_factory=list)
    parts: int = 0
    depth: int = 0
    place: int = 0
    undefined_at: int = 0


@dataclass
class Reader(ABC):
    """`local` holds the names that sums and definitions bind here, and `indices` those that sums do."""

    source: Source
    vocabulary: Vocabulary
    conditions: Sequence[Boolean] = ()
    log_base: Expr | None = None
    allows_opaque: bool = False
    local: dict[str, Expr] = field(default_factory=dict)
    indices: dict[str, Expr] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)

    def shown(self, first: Token | Factor, last: Token | Factor | None = None) -> str:
        return self.source.excerpt(first.start, (last or first).end)

    @contextmanager
    def at(self, position: int) -> Iterator[None]:
        """Give a place in the text to an error that has none."""
        try:
            yield
        except SymboundsError as error:
            if hasattr(error, "position"):
                raise
            kind = type(error) if isinstance(error, LimitError | DomainError) else ParseError
            raise self.source.error(position, str(error), kind) from None
        except (ArithmeticError, TypeError, ValueError) as error:  # SymPy's ways to refuse an argument
            raise self.source.error(position, f"This has no real value ({str(error)[:80]}).") from None

    def spend(self, value: Expr) -> Expr:
        """Count a value that is put in for a name. Definitions that use each other can double in size."""
        for _ in preorder_traversal(value):
            self.count()
        return value

    def count(self) -> None:
        self.tally.parts += 1
        if self.tally.parts > MOST_PARTS:
            raise LimitError(f"With its definitions put in, this has over {MOST_PARTS:,} parts, the limit.")

    def need(self, conditions: list[Boolean]) -> None:
        self.tally.needs += conditions
        if S.false in conditions:
            self.tally.undefined_at = self.tally.place

    def apply(self, function: Function, *arguments: Expr) -> Expr:
        value = function.build(*arguments)
        self.need(function.needs(*arguments))
        return value

    def clauses(self, tokens: Sequence[Token], end: int) -> list[Clause]:
        return parse(tokens, self.source, end)

    def side(self, tokens: Sequence[Token], end: int) -> list[Term]:
        """The one expression that the tokens spell."""
        first, *others = self.clauses(tokens, end)
        extra = [*first.relations, *first.qualities, *(other.joint for other in others if other.joint)]
        if extra:
            reason = f"Expected one expression, but found {self.shown(extra[0])} in it."
            raise self.source.error(extra[0].start, reason, Uninterpreted)
        return first.sides[0]

    def expression(self, tokens: Sequence[Token], end: int) -> Expr:
        return self.sum(self.side(tokens, end))

    @abstractmethod
    def sum(self, terms: list[Term]) -> Expr: ...

    @abstractmethod
    def product(self, row: Row) -> Expr: ...

    @abstractmethod
    def item(self, row: Row) -> Expr: ...

    @abstractmethod
    def finish(self, value: Expr, factor: Factor, row: Row, suffixes: Any = None) -> Expr: ...

    @abstractmethod
    def value(self, token: Token) -> Expr: ...

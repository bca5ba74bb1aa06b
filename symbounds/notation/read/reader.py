"""Where the reading of one text stands: its names and its limits of size."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sympy.logic.boolalg import Boolean

from symbounds.convert.build import is_undefined
from symbounds.errors import DomainError, LimitError, SymboundsError
from symbounds.notation.read.syntax import Clause, Factor, Row, Summand, parse
from symbounds.notation.read.tokens.source import Foreign, ParseError, Source, Token
from symbounds.notation.read.vocabulary import Definition, Vocabulary
from symbounds.statements.terms import Term, Variable

MOST_PARTS = 30_000


@dataclass
class Tally:
    """What one text has cost so far, its definitions included."""

    parts: int = 0
    depth: int = 0
    undefined_at: int | None = None


@dataclass
class Reader(ABC):
    """`local` holds the names that sums and definitions bind here, and `indices` those that sums do."""

    source: Source
    vocabulary: Vocabulary
    conditions: Sequence[Boolean] = ()
    log_base: Term | None = None
    allows_opaque: bool = False
    is_judged: bool = False  # whether a verdict will rest on this reading
    local: dict[str, Term] = field(default_factory=dict)
    indices: dict[str, Term] = field(default_factory=dict)
    definition: Definition | None = None  # the one whose body is being read
    level: int = 0  # how many binders enclose this place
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

    def spend(self, value: Term) -> Term:
        """Count a value that is put in for a name. Definitions that use each other can double in size."""
        self.count()
        for part in value.parts:
            self.spend(part)
        return value

    def count(self) -> None:
        self.tally.parts += 1
        if self.tally.parts > MOST_PARTS:
            raise LimitError(f"With its definitions put in, this has over {MOST_PARTS:,} parts, the limit.")

    def checked(self, term: Term, position: int) -> Term:
        """Refuse a term that is too large to work with, and note the first place that has no value."""
        with self.at(position):
            if is_undefined(term) and self.tally.undefined_at is None:
                self.tally.undefined_at = position
        return term

    def binding(self, name: str, flags: tuple[str, ...]) -> tuple[Self, Variable]:
        """A reader for the inside of a binder, and its variable, which can capture no other."""
        x = Variable(name, flags, tag=f"bound {self.level}")
        inside = replace(
            self, local=self.local | {name: x}, indices=self.indices | {name: x}, level=self.level + 1
        )
        return inside, x

    def is_index(self, name: str) -> bool:
        """Whether a sum or a quantifier may run over the name, here or in another text of the call."""
        return name in self.local or self.vocabulary.is_index(name)

    def clauses(self, tokens: Sequence[Token], end: int) -> list[Clause]:
        return parse(tokens, self.source, end)

    def side(self, tokens: Sequence[Token], end: int) -> list[Summand]:
        """The one expression that the tokens spell."""
        first, *others = self.clauses(tokens, end)
        extra = [*first.relations, *first.qualities, *(other.joint for other in others if other.joint)]
        if extra:
            reason = f"Expected one expression, but found {self.shown(extra[0])} in it."
            raise self.source.error(extra[0].start, reason, Foreign)
        return first.sides[0]

    def expression(self, tokens: Sequence[Token], end: int) -> Term:
        return self.sum(self.side(tokens, end))

    @abstractmethod
    def sum(self, terms: list[Summand]) -> Term: ...

    @abstractmethod
    def product(self, row: Row) -> Term: ...

    @abstractmethod
    def item(self, row: Row) -> Term: ...

    @abstractmethod
    def finish(self, value: Term, factor: Factor, row: Row, suffixes: Any = None) -> Term: ...

    @abstractmethod
    def value(self, token: Token) -> Term: ...


# How a factor is read. It may take more of them off the row.
Reading = Callable[[Reader, Factor, Row], Term]

"""Terms that only have a name."""

from __future__ import annotations

import re
from typing import Any, Self

from sympy import Basic, Expr
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symbounds.statements.terms import Call, Term

_PLACE = re.compile(r"#(\()?(\d)(?(1)\))")


class _Template(Basic):
    """The first template is plain text and the second LaTeX. Both are ours, never a user's text.

    `#1` stands for the first part, and `#(1)` for the same in brackets if it is a sum.
    """

    def __new__(cls, plain: str | Str, latex: str | Str, *parts: Basic) -> Self:
        return Basic.__new__(cls, Str(str(plain)), Str(str(latex)), *parts)

    def _fill(self, template: Str, printer: Any, brackets: str) -> str:
        def filled(place: re.Match[str]) -> str:
            part = self.args[1 + int(place[2])]
            return brackets.format(printer._print(part)) if place[1] and part.is_Add else printer._print(part)

        return _PLACE.sub(filled, template.name)

    def _sympystr(self, printer: Any) -> str:
        return self._fill(self.args[0], printer, "({})")

    def _latex(self, printer: Any) -> str:
        return self._fill(self.args[1], printer, r"\left({}\right)")


class Label(_Template, Expr):
    """The name of a quantity, for display alone: `Label("I(#1; #2)", "I(#1; #2)", x, y)`."""

    is_commutative = True


class Remark(_Template, Boolean):
    """An event or a declaration that SymPy has no form for, for display alone."""


class Replacement(Label):
    """What was put in for a symbol, as a term of the step that did so."""


class Quantity(Label):
    """A label that a statement knows the meaning of. Each kind is a subclass, which names the operation."""

    op = ""

    @property
    def parts(self) -> tuple[Basic, ...]:
        return self.args[2:]

    def as_term(self, parts: tuple[Term, ...]) -> Term:
        return Call(self.op, parts)


class Opaque(Expr):
    """How an uninterpreted term of a statement is shown: `Opaque(text, *indices)`. The text is a user's."""

    is_commutative = True
    is_real = True

    def __new__(cls, text: str | Str, *indices: Expr) -> Opaque:
        return Expr.__new__(cls, Str(str(text)), *indices)

    def _sympystr(self, printer: Any) -> str:
        return str(self.args[0].name)

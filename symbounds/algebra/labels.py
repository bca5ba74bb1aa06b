"""Terms that only have a name."""

from __future__ import annotations

from typing import Any

from sympy import Basic, Expr
from sympy.core.symbol import Str

from symbounds.statements.terms import Call, Term


class Label(Expr):
    """The name of a quantity, for display alone: `Label("I(#1; #2)", "I(#1; #2)", x, y)`.

    The first template is plain text and the second LaTeX. Both are ours, never a user's text.
    """

    is_commutative = True

    def __new__(cls, plain: str | Str, latex: str | Str, *parts: Basic) -> Label:
        return Expr.__new__(cls, Str(str(plain)), Str(str(latex)), *parts)

    def _fill(self, template: Str, printer: Any) -> str:
        first, *pieces = template.name.split("#")
        return first + "".join(printer._print(self.args[1 + int(p[0])]) + p[1:] for p in pieces)

    def _sympystr(self, printer: Any) -> str:
        return self._fill(self.args[0], printer)

    def _latex(self, printer: Any) -> str:
        return self._fill(self.args[1], printer)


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

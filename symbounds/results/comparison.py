"""An inequality between results, which is a statement to be judged."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from sympy import Expr, Rel
from sympy.core.relational import Relational

from symbounds.algebra.conditions import Conditions, merge
from symbounds.errors import InputError
from symbounds.results.arithmetic import sign_of
from symbounds.results.display import as_text


class _Conditional(Protocol):
    @property
    def value(self) -> Expr: ...

    @property
    def conditions(self) -> Conditions: ...


Side = TypeVar("Side", bound=_Conditional)


class _NoTruthValue(InputError, TypeError):
    """Python's own error for things that have no order, such as in `sorted`, is a `TypeError`."""


@dataclass(frozen=True, repr=False)
class Comparison(Generic[Side]):
    """`left <op> right`, under the conditions of both. Each side keeps its degenerate cases."""

    left: Side
    op: str
    right: Side

    @property
    def relation(self) -> Relational:
        """The two values as a SymPy relation, unevaluated and without the conditions."""
        return Rel(self.left.value, self.right.value, self.op, evaluate=False)

    @property
    def conditions(self) -> Conditions:
        """Those of both sides."""
        return merge(self.left.conditions, self.right.conditions)

    def __bool__(self) -> bool:
        a, b = self.left.value, self.right.value
        if self.conditions or not (a.is_number and b.is_number):
            raise _NoTruthValue(
                "Only a comparison of exact numbers is True or False. Give this one to sb.prove, "
                "and write a chain as a list: [lower <= gen, gen <= upper]."
            )
        return bool(Rel(0 if a == b else sign_of(a - b), 0, self.op))

    def __repr__(self) -> str:
        return as_text(self.relation) + (f"\n  for {as_text(self.conditions)}" if self.conditions else "")

"""A derived value that is an optimum, with the point that attains it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from sympy import Basic, Tuple

from symbounds.algebra.substitute import Values
from symbounds.results import Derivation
from symbounds.results.display import as_text
from symbounds.results.verdict import Point


@dataclass(frozen=True, repr=False)
class Optimum(Derivation):
    """`optimum` maps each unknown to its best value. It is `None` if no point is known to attain `value`."""

    optimum: Any = field(default=None, hash=False)

    def _packed(self) -> Derivation:
        """With the point as one formula, which is what a `Derivation` knows how to carry."""
        point = None if self.optimum is None else Tuple(*self.optimum.values())
        return replace(Derivation(**vars(self)), optimum=point)

    def expressions(self) -> list[Basic]:
        return [*Derivation.expressions(replace(self, optimum=None)), *(self.optimum or {}).values()]

    def _at(self, given: Values) -> Derivation:
        found = self._packed()._at(given)
        point = None if found.optimum is None else Point(zip(self.optimum, found.optimum, strict=True))
        return replace(Optimum(**vars(found)), optimum=point)

    def __repr__(self) -> str:
        first, *rest = as_text(self).split("\n")
        return "\n".join([first, *([f"  at {as_text(self.optimum)}"] if self.optimum else []), *rest])

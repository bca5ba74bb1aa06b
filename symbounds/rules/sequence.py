"""What all the sequences that rules are handed have in common."""

from __future__ import annotations

from typing import Any

from sympy import Symbol

from symbounds.errors import ModelError
from symbounds.rules.guarded import inward

# The indices of the round and of the user; `None` for one that the paradigm lacks.
Where = tuple[Symbol | None, Symbol | None]


class RuleArgument:
    """A user's samples, or the users' models. A concrete one holds values, and any other holds symbols."""

    name: str
    where: Where
    is_concrete = False

    @property
    def round(self) -> Any:
        """The round in which the rule runs."""
        return self._place(0, "rounds")

    @property
    def user(self) -> Any:
        """The user whose data these are. For models, the index over the users, to be used in weights."""
        return self._place(1, "users")

    def _place(self, level: int, what: str) -> Any:
        if self.where[level] is None:
            raise ModelError(f"A rule asks for {self.name}.{what[:-1]}, but this problem has no {what}.")
        return inward(self.where[level])

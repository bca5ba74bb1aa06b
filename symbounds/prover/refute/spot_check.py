"""A second opinion on a proof: the claim's own meaning, on a few models of its assumptions."""

from __future__ import annotations

import random
from contextlib import suppress
from itertools import islice

from symbounds.errors import Fault, LimitError
from symbounds.prover.refute.spaces import spaces
from symbounds.prover.refute.witness import admits, meaning
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Term
from symbounds.statements.text import claimed, show

_SPACES, _ROUND_POINTS, _WILD_POINTS = 3, 4, 2


def spot_check(statement: Statement) -> None:
    """Raises `Fault` if the claim is seen to be false or undefined."""
    chance = random.Random(2)
    for space in spaces(statement, _SPACES):
        wild = (space.wild(chance) for _ in range(_WILD_POINTS if space.stages else 0))
        for coordinates in (*islice(space.round_points(), _ROUND_POINTS), *filter(None, wild)):
            model = space.model(coordinates)
            with suppress(LimitError):
                if any(meaning(model).truth(x) is False for x in statement.claim) and admits(
                    statement, model
                ):
                    at = ", ".join(
                        f"{show(x)} = {show(v) if isinstance(v, Term) else v}" for x, v in model.items()
                    )
                    raise Fault(f"{claimed(statement)} was proved, but does not hold at {at or 'all'}.")

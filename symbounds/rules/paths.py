"""Following a rule down both sides of each branch on a symbol."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from sympy import Basic, Expr

from symbounds.algebra.conditions import Conditions
from symbounds.errors import LimitError, ModelError
from symbounds.rules.adapter import Rule
from symbounds.rules.call import Call, Path

MOST_PATHS = 128


def follow(
    name: str,
    function: Callable[..., Any],
    counts: Iterable[Basic],
    run: Callable[[Rule], Any],
    impossible: Callable[[Conditions], bool],
) -> list[tuple[Conditions, Any, set[Expr]]]:
    """What `run` gives on each path, after the conditions that lead there, and before what it divided by.

    Exactly one path applies. A failure is forgiven only on a path that is `impossible`.
    """
    found, waiting = [], [Path(frozenset(counts))]
    for _ in range(MOST_PATHS):
        path = waiting.pop()
        planned = len(path.taken)
        try:
            # A new rule for each path, as a cached helper would remember the branch that it took before.
            answer = run(Rule(name, function, Call(path=path)))
            found.append((_conditions(path), answer, path.divisors))
        except ModelError:
            if not (path.taken and impossible(_conditions(path))):
                raise
        taken = list(path.taken.items())
        for place in range(planned, len(taken)):
            waiting.append(Path(path.counts, dict([*taken[:place], (taken[place][0], False)])))
        if not waiting:
            return found
    raise LimitError(
        f"{name} has more than {MOST_PATHS} ways through its branches on the counts. "
        "Write them with sympy's Piecewise, Min, Max or floor, or use .simulate()."
    )


def _conditions(path: Path) -> Conditions:
    return tuple(condition if holds else ~condition for condition, holds in path.taken.items())

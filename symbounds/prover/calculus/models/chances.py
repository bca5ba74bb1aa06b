"""Joint laws that tend to meet the declarations: each variable is drawn given a few earlier ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from symbounds.prover.calculus.models.values import Array
from symbounds.statements.terms import Term

_LAWS = {
    2: np.array([[2, 2], [1, 3], [3, 1], [4, 0], [0, 4], [0.4, 3.6], [3.6, 0.4]]) / 4,
    3: np.array([[4, 4, 4], [6, 3, 3], [3, 6, 3], [3, 3, 6], [6, 6, 0], [0, 6, 6], [12, 0, 0], [0, 0, 12]])
    / 12,
}
_MOST_PARENTS = 3

Said = tuple[str, list[list[Term]]]  # a declaration's kind, and its groups


def _order(names: Sequence[Term], declared: Sequence[Said]) -> list[Term]:
    """A chain runs forward, what is given comes before the rest, and a function after its arguments."""
    first = [groups for op in ("markov", "independent") for kind, groups in declared if kind == op]
    listed = list(dict.fromkeys([*(x for groups in first for group in groups for x in group), *names]))
    for own, arguments in [groups for op, groups in declared if op == "determined"] * 2:
        for x in own:
            last = max(map(listed.index, arguments), default=0)
            listed.insert(max(last, listed.index(x)), listed.pop(listed.index(x)))
    return [x for x in listed if x in names]


def _parents(x: Term, earlier: list[Term], declared: Sequence[Said]) -> tuple[list[Term], bool]:
    """Those on which it may depend, and whether it must be a function of them."""
    allowed, is_function = earlier, False
    for op, groups in declared:
        place = next((at for at, group in enumerate(groups) if x in group), None)
        if op == "determined" and place == 0:
            allowed, is_function = [y for y in allowed if y in groups[1]], True
        elif op == "markov" and place is not None and place > 1:
            allowed = [y for y in allowed if y in groups[place - 1] + groups[place]]
        elif op == "independent" and place and any(y in earlier for g in groups[1:] if x not in g for y in g):
            allowed = [y for y in allowed if y in groups[0] + groups[place]]
        elif op == "alike" and place is not None:
            allowed = [y for y in allowed if y in groups[place]]
    return allowed, is_function


def outcomes(
    names: Sequence[Term],
    declared: Sequence[Said],
    base: int,
    count: int,
    chance: Callable[[Term], np.random.Generator],
) -> tuple[dict[Term, Array], Array]:
    """Each variable's state at each outcome, and the outcomes' probabilities in `count` models."""
    order = _order(names, declared)
    states = (
        dict(zip(order, np.indices((base,) * len(order)).reshape(len(order), -1), strict=True))
        if order
        else {}
    )
    chances, laws = np.ones((count, base ** len(order))), _LAWS[base]
    for place, x in enumerate(order):
        parents, is_function = _parents(x, order[:place], declared)
        own = chance(x)
        kind, bias = own.choice(5, count, p=[0.3, 0.15, 0.2, 0.15, 0.2]), own.integers(len(laws), size=count)
        if len(parents) > _MOST_PARENTS:
            parents = [parents[at] for at in own.choice(len(parents), _MOST_PARENTS, replace=False)]
        rows = (
            np.indices((base,) * len(parents)).reshape(len(parents), -1) if parents else np.zeros((0, 1), int)
        )
        size, sure = (count, rows.shape[1]), np.eye(base)
        mixed = own.integers(2, size=(count, len(parents))) | (own.random((count, 1)) < 0.4)
        tables = [
            laws[np.zeros(size, int)],
            laws[bias[:, None] + np.zeros(size, int)],
            laws[own.integers(len(laws), size=size)],
        ]
        tables += (
            [sure[own.integers(base, size=size)], sure[mixed @ rows % base]]
            if parents or is_function
            else tables[:1] * 2
        )
        table = np.stack(tables)[3 + kind % 2 if is_function else kind, np.arange(count)]
        row = sum((states[y] * base**at for at, y in enumerate(parents[::-1])), np.zeros_like(states[x]))
        chances = chances * table[:, row, states[x]]
    return states, chances[:, :, None, None]

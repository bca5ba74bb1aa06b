"""The fast path: bare NumPy operations on blocks of points that stay in the cache.

Finding both ends of every array, and analysing the errors between them, takes longer than a cheap formula
does. So each variable is first known only by a rough floor, which takes one pass to check. The plan for those
floors is kept for later calls. The true ends are found only if that plan cannot rule out a loss of digits.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
from sympy import Basic

from symbounds.numeric.arrays.plan import Box, Node, NotPlain, Plan, least
from symbounds.numeric.arrays.walk import Frame
from symbounds.results import Case

# Fewer points than `_FEWEST` do not repay the analysis.
_FEWEST, _BLOCK = 1 << 14, 1 << 17

_FLOORS = (-math.inf, 0.0, 2.0**-64, 1.0, 2.0)

# A kept plan serves while each constant stays within this factor of the one that it was made for.
_SLACK = 256

Arrays = Mapping[Basic, np.ndarray]


def evaluate(case: Case, root: Frame, points: Arrays, tolerance: float, out: np.ndarray) -> bool:
    """Fill `out`, if every point surely meets the conditions and the tolerance. Say whether it did."""
    if len(out) < _FEWEST or any(a.dtype.kind == "O" or a.dtype.itemsize > 8 for a in points.values()):
        return False
    kept = _kept_programs(case, tuple((x, a.dtype) for x, a in points.items()), tolerance)
    # The floors are a guess from a few entries. They are lowered at any block that goes under them.
    floors, done = _floors(points, slice(None, None, len(out) // 16)), 0
    while True:
        program = kept.get(floors)
        if program is None or not program.plan.suits(root):
            box = {x: (a.dtype, low, math.inf) for (x, a), low in zip(points.items(), floors, strict=True)}
            program = kept[floors] = _Program(Plan(case, root, box, tolerance, _SLACK), box, check=True)
        if (done := program.run(root, points, out, done)) == len(out):
            return True
        lower = tuple(map(min, floors, _floors(points, slice(done, done + _BLOCK))))
        if lower == floors or program.plan.result is None:
            break
        floors = lower
    box = {x: (a.dtype, float(a.min()), float(a.max())) for x, a in points.items()}
    if any(math.isnan(low) for _, low, _ in box.values()):
        return False
    return _Program(Plan(case, root, box, tolerance), box, check=False).run(root, points, out, done) == len(
        out
    )


def _floors(points: Arrays, some: slice) -> tuple[float, ...]:
    return tuple(_FLOORS[bisect_right(_FLOORS, least(a[some])) - 1] for a in points.values())


@lru_cache(maxsize=256)
def _kept_programs(*key: Any) -> dict[tuple[float, ...], _Program]:
    return {}


class _Program:
    """A plan's operations in order, on numbered places: the variables, the constants, and then buffers.

    With `check`, each variable's floor is checked just after its first use, when it is in the cache.
    """

    def __init__(self, plan: Plan, box: Box, check: bool) -> None:
        self.plan = plan
        self._steps: list[tuple[Any, list[int]]] = []
        if plan.result is None:
            return
        order = _in_order([*plan.guards, plan.result])
        last_reader = {x: node for node in order for x in node.operands if x is not plan.result}
        places = {node: list(box).index(node.source) for node in order if node.source in box}
        places |= {node: at for at, node in enumerate(plan.constants, len(box))}
        checks = {at: (partial(_require_floor, low), [at]) for at, (_, low, _) in enumerate(box.values())}
        first_buffer, self._buffers = len(box) + len(plan.constants), 0
        spare: list[int] = []
        for node in (node for node in order if node.operation):
            spare += {places[x] for x in node.operands if x.operation and last_reader.get(x) is node}
            if node not in plan.guards and not spare:
                spare, self._buffers = [first_buffer + self._buffers], self._buffers + 1
            places[node] = -1 if node in plan.guards else spare.pop()
            self._steps.append((node.operation, [places[x] for x in (*node.operands, node)]))
            self._steps += [checks.pop(places[x]) for x in node.operands if check and places[x] in checks]
        self._steps += checks.values() if check else ()
        self._result = places[plan.result]

    def run(self, root: Frame, points: Arrays, out: np.ndarray, start: int) -> int:
        """Fill `out` from `start`, until a block needs more care. Say how far it is filled."""
        plan = self.plan
        if plan.result is None or not all(root.truth(condition).yes for condition in plan.fixed_conditions):
            return start
        size = math.ceil(len(out) / math.ceil(len(out) / _BLOCK))
        values: list[Any] = [*points.values(), *(root.value(node.source).x for node in plan.constants)]
        values += [*(np.empty(size) for _ in range(self._buffers)), None]
        with np.errstate(all="raise"):
            for stop in (*range(start + size, len(out), size), len(out)):
                block = slice(stop - size, stop)  # The last overlaps the one before, to fit the buffers.
                values[: len(points)] = arrays = [a[block] for a in points.values()]
                values[self._result] = out[block]
                try:
                    for operation, places in self._steps:
                        operation(*[values[place] for place in places])
                except (NotPlain, FloatingPointError):
                    return block.start
                if plan.unsettled and not _hold(plan.unsettled, dict(zip(points, arrays, strict=True)), root):
                    return block.start
        return len(out)


def _require_floor(floor: float, x: np.ndarray) -> None:
    if not least(x) >= floor:
        raise NotPlain


def _in_order(targets: list[Node]) -> list[Node]:
    order: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in order:
            for operand in node.operands:
                visit(operand)
            order[node] = None

    for target in targets:
        visit(target)
    return list(order)


def _hold(conditions: list[Basic], block: Arrays, root: Frame) -> bool:
    frame = Frame(block, root)
    with np.errstate(all="ignore"):
        return all(frame.truth(condition).yes.all() for condition in conditions)

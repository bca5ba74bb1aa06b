"""Global maxima of information over input laws, in floats, each between a reached value and a bound.

Both bounds come from one fact: `I(p; W) <= sum_x p(x) D(W_x || q)` for any output law `q`, with equality
at `q = pW`. An array of channels has axes (channel, input, output).
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln, softmax, xlogy

# The search stops after about this many arithmetic operations, with whatever gap is left.
_MOST_WORK = 4e8
_MOST_CONTROL_POINTS = 3000
_ROUNDING = 2.0**-52


@dataclass(frozen=True)
class Maximum:
    """The maximum lies in `[low, high]`, and `law` reaches `low`."""

    low: float
    high: float
    law: np.ndarray


def _divergences(channels: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """`D(W_x || q)` for each channel and input, where `outputs` is `q`, with any axes in front."""
    logs = np.log(np.maximum(outputs, 1e-300))
    return xlogy(channels, channels).sum(-1) - np.einsum("cxw,...cw->...cx", channels, logs)


def capacities(channels: np.ndarray, tolerance: float) -> list[Maximum]:
    """Each channel's capacity, by Blahut and Arimoto's iteration. Only the largest is refined to the end."""
    count, inputs, outputs = channels.shape
    laws, steps = np.full((count, inputs), 1 / inputs), np.ones(count)
    best, low, high = laws.copy(), np.full(count, -1.0), np.full(count, np.inf)
    best_top = high.copy()
    live, work = np.arange(count), 0.0
    while len(live) and work < _MOST_WORK:
        law = laws[live]
        gains = _divergences(channels[live], np.einsum("cx,cxw->cw", law, channels[live]))
        reached, top = (law * gains).sum(-1), gains.max(-1)
        # Close to the maximum the value is flat to the last digit, and only the bound shows progress.
        level = (reached >= low[live] - 1e-14) & (top <= best_top[live])
        better = (reached > low[live] + 1e-14) | level | (steps[live] == 1)
        best_top[live[better]] = top[better]
        best[live[better]] = law[better]
        low[live], high[live] = np.maximum(low[live], reached), np.minimum(high[live], top)
        # A step of 1 always gains, but crawls on a weak channel, so it grows for as long as it gains.
        steps[live] = np.where(better, np.minimum(steps[live] * 1.5, 1e12), np.maximum(steps[live] / 8, 1))
        moved = np.maximum(law * np.exp(steps[live, None] * (gains - top[:, None])), 1e-200)
        laws[live] = np.where(better[:, None], moved / moved.sum(-1, keepdims=True), best[live])
        work += 10 * channels[live].size + 2e4
        live = live[high[live] > low.max() + tolerance / 2]
    margin = 8 * _ROUNDING * (inputs + outputs) * (1 + np.log(outputs) + high)
    return [Maximum(*found) for found in zip(low - margin, high + margin, best, strict=True)]


class Conditional:
    """`I(S_i; W | the rest)` as a function of the one law that all entries share.

    `types[t]` counts each value among the other entries, and `shares[t, c]` is the share of such databases in
    which entry `i` goes through channel `c`.
    """

    def __init__(self, channels: np.ndarray, types: np.ndarray, shares: np.ndarray) -> None:
        self._channels, self._types, self._shares = channels, types, shares
        self._size = int(types[0].sum()) + 1
        self._log_counts = gammaln(self._size) - gammaln(types + 1).sum(-1)
        self._cost = (
            6 * channels.size + (shares.size // 4 + 12 * len(types) + 30 * types.shape[1]) * types.shape[1]
        )
        self._places = self._tensor_places()
        self._cost += 0 if self._places is None else self._places.size * (2 + types.shape[1] // 4)

    def _tensor_places(self) -> np.ndarray | None:
        """For each entry of each database, the place of its gain in the flattened (type, value) table."""
        inputs = self._types.shape[1]
        if inputs**self._size > _MOST_CONTROL_POINTS:
            return None
        rows = {tuple(counts): row for row, counts in enumerate(self._types)}

        def place(database: tuple[int, ...], x: int) -> int:
            return inputs * rows[tuple(database.count(y) - (y == x) for y in range(inputs))] + x

        return np.array([[place(d, x) for x in d] for d in product(range(inputs), repeat=self._size)])

    def _control_points(self, cells: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """The polynomial's Bernstein coefficients on each simplex. It is a weighted mean of them there."""
        count, inputs, _ = cells.shape
        tensor = gains.reshape(count, -1)[:, self._places].mean(-1)
        for _ in range(self._size):
            tensor = tensor.reshape(count, inputs, -1).transpose(0, 2, 1) @ cells.transpose(0, 2, 1)
        return tensor.reshape(count, -1)

    def _climb(self, law: np.ndarray) -> tuple[float, np.ndarray]:
        """A local maximum. A good one early lets the search drop more."""

        def value(logits: np.ndarray) -> float:
            return float(self._bounds(np.tile(softmax(logits), (1, len(law), 1)))[0][0])

        found = minimize(lambda x: -value(x), np.log(law), bounds=[(-60, 0)] * len(law), tol=1e-13)
        return -found.fun, softmax(found.x)

    def _bounds(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The value at the centre of each simplex, and a bound over all of it.

        With the output laws held at the centre's, the bound is a polynomial: the mean of a function of `n`
        independent entries. Its second derivative is at most `n (n-1) / 2` times that function's range.
        """
        centres, n = cells.mean(1), self._size
        gains = self._shares @ _divergences(self._channels, np.einsum("bx,cxw->bcw", centres, self._channels))
        weights = np.exp(self._log_counts + np.log(centres) @ self._types.T)
        by_type = weights * np.einsum("btx,bx->bt", gains, centres)
        values = by_type.sum(-1)
        gradients = by_type @ self._types / centres + np.einsum("bt,btx->bx", weights, gains)
        offsets = cells - centres[:, None]
        top = gains.max((1, 2))
        bend = n * (n - 1) / 4 * (top - gains.min((1, 2)))
        rises = np.einsum("bvx,bx->bv", offsets, gradients) + bend[:, None] * np.abs(offsets).sum(-1) ** 2
        top_of_cell = top if self._places is None else self._control_points(cells, gains).max(-1)
        terms = sum(self._channels.shape) + len(self._types) + 40 * n
        margin = 8 * _ROUNDING * terms * (1 + top + np.log(self._channels.shape[2]))
        return values - margin, np.minimum(values + rises.max(-1), top_of_cell) + margin

    def maximum(self, tolerance: float, floor: float, ceiling: float) -> Maximum:
        """Branch and bound on the simplex. It is enough to beat `floor`, and `ceiling` is a known bound."""
        inputs = self._types.shape[1]
        cells, highs = np.empty((0, inputs, inputs)), np.empty(0)
        fresh, dropped = np.eye(inputs)[None], 0.0
        low, law = self._climb(np.full(inputs, 1 / inputs))
        batch, work = max(min(int(5e6 / self._cost), 4096), 1), 0.0
        while True:
            values, bounds = self._bounds(fresh)
            if values.max() > low + tolerance / 10:
                low, law = self._climb(fresh[values.argmax()].mean(0))
            cells, highs = (
                np.concatenate([cells, fresh]),
                np.concatenate([highs, np.minimum(bounds, ceiling)]),
            )
            still = highs > max(low, floor) + tolerance
            dropped = max(dropped, highs[~still].max(initial=0))
            cells, highs = cells[still], highs[still]
            work += len(fresh) * self._cost + cells.size + 1e5
            if not len(cells) or work > 4 * _MOST_WORK:
                return Maximum(low, float(max(dropped, highs.max(initial=0))), law)
            order = np.argsort(-highs, kind="stable")
            fresh, cells, highs = _halves(cells[order[:batch]]), cells[order[batch:]], highs[order[batch:]]


def _halves(cells: np.ndarray) -> np.ndarray:
    """Each simplex cut across its longest edge."""
    lengths = ((cells[:, :, None] - cells[:, None]) ** 2).sum(-1)
    a, b = np.divmod(lengths.reshape(len(cells), -1).argmax(-1), cells.shape[1])
    rows, first, second = np.arange(len(cells)), cells.copy(), cells.copy()
    first[rows, a] = second[rows, b] = (cells[rows, a] + cells[rows, b]) / 2
    return np.concatenate([first, second])

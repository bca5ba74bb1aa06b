"""The accountant behind `method="pld"`: a tree of events, as the rows that `pld_epsilon` takes."""

from __future__ import annotations

from sympy import Expr, S, sqrt

from symbounds.errors import UnsupportedError
from symbounds.functions.loss_distribution import APPROXIMATE, GAUSSIAN, LAPLACE, library
from symbounds.privacy import events
from symbounds.privacy.sampling import amplified

PLD = "dp-accounting's pessimistic privacy loss distribution, in floating point"


def rows(event: events.Event) -> list[Expr]:
    """Four entries for each distinct mechanism: its kind, two parameters, and how often it runs."""
    library()
    counts: dict[tuple[Expr, Expr, Expr], Expr] = {}
    variance = S.Zero
    for run, count in events.runs(event):
        if isinstance(run, events.Gaussian):  # These compose exactly.
            variance += count * run.mu**2
        else:
            row = _row(run)
            counts[row] = counts.get(row, S.Zero) + count
    if variance != 0:
        counts[S(GAUSSIAN), sqrt(variance), S.One] = S.One
    return [x for row, count in counts.items() for x in (*row, count)]


def _row(run: events.Run) -> tuple[Expr, Expr, Expr]:
    part, rate = (run.part, run.rate) if isinstance(run, events.Sampled) else (run, S.One)
    if isinstance(part, events.Stated):
        raise UnsupportedError(f"{part.notion} fixes no privacy loss distribution: leave out the method.")
    if isinstance(part, events.Gaussian):
        return S(GAUSSIAN), part.mu, rate
    if isinstance(part, events.Laplace):
        return S(LAPLACE), part.epsilon, rate
    worst = part if rate == 1 else amplified(part, rate)
    return S(APPROXIMATE), worst.epsilon, worst.delta

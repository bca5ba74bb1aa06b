"""Bracket the point where an increasing function crosses 0, in ball arithmetic."""

from __future__ import annotations

from collections.abc import Callable

from flint import arb


def bracket(
    gap: Callable[[arb], arb], slope: Callable[[arb], arb], start: arb, end: arb, bits: int
) -> tuple[arb | None, arb]:
    """Exact points `(low, high)` with `start < low < end`, `gap(low) <= 0`, and the crossing at most `high`.

    If `gap` stays negative, the crossing counts as `end`. `low` is `None` if no such point was found.
    The search only proposes points: the signs of the balls at them are what is relied on.
    """
    low, high = None, end.upper()
    floor, ceiling, tight = start.upper(), end.lower(), arb(2) ** -bits

    def look(x: arb) -> arb:
        nonlocal low, high, floor, ceiling
        value = gap(x)
        if value <= 0:
            low = floor = x
        elif value > 0:
            high = ceiling = x
        elif not value.is_finite():
            ceiling = x
        return value

    x, last_step = _between(floor, ceiling), None
    for _ in range(2 * bits + 100):
        if not floor < x < ceiling or ceiling - floor < tight * floor or not tight**64 < x <= 1 / tight**8:
            break
        value = look(x)
        step = (value / slope(x)).mid()
        if floor < x < ceiling or abs(step) < tight * x:
            margin = tight
            while margin < 1 and any(floor < (x * (1 + s * margin)).mid() < ceiling for s in (1, -1)):
                for near in ((x * (1 - margin)).mid(), (x * (1 + margin)).mid()):
                    if floor < near < ceiling:
                        look(near)
                margin *= 2 ** (bits // 16 + 1)
            break
        newton = (x - step).mid()
        # Far from the crossing Newton's steps shrink slowly, and halving the exponent's range is quicker.
        brisk = abs(step) < x / 4 and (last_step is None or abs(step) < abs(last_step) / 2)
        x, last_step = (
            (newton, step) if floor < newton < ceiling and brisk else (_between(floor, ceiling), step)
        )
    return low, high


def _between(floor: arb, ceiling: arb) -> arb:
    if not ceiling.is_finite():
        return arb(1) if floor < 1 else (2 * floor**2).mid()
    if floor == 0:
        return (ceiling**2 / 2).mid() if ceiling < 1 else arb(0.5)
    return ((floor * ceiling).sqrt() if ceiling > 4 * floor else (floor + ceiling) / 2).mid()

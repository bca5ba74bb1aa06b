"""Mutual-information differential privacy of a finite mechanism."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from sympy import Add, Expr, Float, Ge, Le, Rational, S, Symbol, cancel, log

from symbounds.algebra.conditions import Conditions, merge
from symbounds.errors import InputError, ModelError, UnsupportedError
from symbounds.privacy.bounds import Arguments, UpperBound, as_result, rounded
from symbounds.privacy.conversions import MIDP
from symbounds.privacy.guarantees import Privacy
from symbounds.probability.finite.family import Discrete
from symbounds.prover import holds
from symbounds.results import Case, Derivation, Step
from symbounds.rules.values import to_sympy

if TYPE_CHECKING:
    from symbounds.privacy.mechanism import Channel, Mechanism

_TOLERANCE = 1e-9

# A closed form is sought only among this many channel entries.
_MOST_EXACT = 2000


def midp(
    data: Any, algorithm: Any = None, *, size: Any = None, laws: str = "iid", assume: Any = ()
) -> Derivation:
    """`sup max_i I(S_i; W | the other entries)`, over i.i.d. databases, or with `laws="all"` over all laws.

    `data` is an `sb.Discrete` family, of which only the values and the size count, or an alphabet with a
    `size`. `algorithm` is a rule as for `sb.Centralized`. The value is exact if a closed form is certified.
    Otherwise it is a decimal upper bound on the global maximum, and `.known` has a lower bound too.
    `midp(guarantee)` gives the bound for an `sb.Privacy`, such as the Gaussian mechanism's.

    `assume` holds conditions on symbols. Returns a `Derivation`, in nats.
    """
    if laws not in ("iid", "all"):
        raise InputError(f'laws is "iid" or "all", not {laws!r}.')
    if isinstance(data, Privacy) and algorithm is None and size is None:
        return data.information()
    if not callable(algorithm):
        raise InputError(
            "midp takes the data and a rule, as in midp([0, 1], lambda data: data[1] & data[2], size=2)."
        )
    from symbounds.privacy.mechanism import Mechanism

    mechanism = Mechanism(algorithm, *_database(data, size))
    masses = {p for law in mechanism.laws for p in law.values()}
    given = Arguments(list(masses), assume=assume)
    for p in sorted((p for p in masses if not p.is_Rational), key=str):
        given.read("Each probability", p, "positive")
    if any(isinstance(w, Expr) and w.free_symbols for law in mechanism.laws for w in law):
        raise UnsupportedError("The outputs must be numbers, since symbols may or may not be equal.")
    views = list(mechanism.views())
    if any(p.free_symbols for p in masses):
        return _symbolic(mechanism, views, laws == "iid", given.conditions)
    return _numeric(mechanism, views, laws == "iid")


def _database(data: Any, size: Any) -> tuple[list[Any], int, Symbol]:
    if isinstance(data, Discrete):
        if len(data.ranges) != 1 or size is not None:
            raise ModelError("midp takes a family over one index, as in over={i: 2}, which gives the size.")
        (index,) = data.ranges
        return list(data.alphabet), data.size(index, {}), index
    alphabet = list(data) if isinstance(data, Iterable) and not isinstance(data, str | Mapping) else []
    if not alphabet:
        raise InputError(f"midp takes an sb.Discrete family, or a list of values and a size, not {data!r}.")
    if isinstance(size, bool) or not hasattr(size, "__index__") or size < 1:
        raise InputError(f"size is the number of entries in the database, a positive integer, not {size!r}.")
    return alphabet, int(size), Symbol("i", integer=True, positive=True)


def _numeric(mechanism: Mechanism, views: list[Any], iid: bool) -> Derivation:
    import numpy as np

    from symbounds.privacy.maxima import Conditional, capacities

    channels = mechanism.as_floats()
    found = capacities(channels, _TOLERANCE)
    best = max(found, key=lambda one: one.low)
    low, high, law = best.low, max(one.high for one in found), best.law
    rivals = [c for c, one in enumerate(found) if one.high >= best.low]
    if (
        result := _closed_form(mechanism, views, iid, {c: _rounded_law(found[c].law) for c in rivals}, ())
    ) is not None:
        return result
    how = "the largest capacity of a channel from one entry to the output, with the others fixed"
    if iid:
        ceiling, low, high = high, 0.0, 0.0
        for all_types, which in views:
            types, kind = np.unique(all_types, axis=0, return_inverse=True)
            used, which = np.unique(which, return_inverse=True)
            counts = np.zeros((len(types), len(used)))
            np.add.at(counts, (kind.reshape(-1), which), 1)
            search = Conditional(channels[used], types, counts / counts.sum(1, keepdims=True))
            one = search.maximum(_TOLERANCE, low, ceiling)
            low, high, law = max(low, one.low), max(high, one.high), one.law if one.low >= low else law
        how = "a search of all the laws of an entry, by branch and bound"
    lower, upper = Float(rounded(max(low, 0), ROUND_FLOOR), 15), Float(rounded(high, ROUND_CEILING), 15)
    known = (Ge(MIDP, lower, evaluate=False), Le(MIDP, upper, evaluate=False))
    shown = ", ".join(f"{x}: {p:.6g}" for x, p in zip(mechanism.values, law, strict=True))
    steps = (Step(known[0], f"reached when the entry has about the law {{{shown}}}"), Step(known[1], how))
    return UpperBound(upper, steps=steps, label=MIDP, known=known)


def _rounded_law(law: Any) -> list[Expr]:
    simple = [Fraction(float(p)).limit_denominator(200) for p in law]
    return [Rational(p / sum(simple)) for p in simple] if any(simple) else [Rational(1, len(law))] * len(law)


def _symbolic(mechanism: Mechanism, views: list[Any], iid: bool, known: Conditions) -> Derivation:
    count = len(mechanism.values)
    uniform = {c: [Rational(1, count)] * count for c in range(len(mechanism.channels))}
    if (result := _closed_form(mechanism, views, iid, uniform, known)) is None:
        raise UnsupportedError(
            "With symbolic probabilities, midp needs the uniform law to be provably the worst. Use numbers."
        )
    return result


def _closed_form(
    mechanism: Mechanism, views: list[Any], iid: bool, guesses: Mapping[int, list[Expr]], known: Conditions
) -> Derivation | None:
    """The exact value, if one of the guessed laws reaches a bound that holds for every channel in `guesses`.

    The other channels are known to carry less.
    """
    channels = mechanism.channels
    if sum(len(channels[c]) * len(channels[c][0]) for c in guesses) > _MOST_EXACT:
        return None
    gains = {c: _gains(channels[c], law) for c, law in guesses.items()}
    values = {c: _mean(gains[c], law) for c, law in guesses.items()}
    bounds = {gain for row in gains.values() for gain in row} - {S.Zero}
    value = next(
        (v for v in dict.fromkeys(values.values()) if all(_at_most(b, v, known) for b in bounds)), None
    )
    if value is None:
        return None
    for law in dict.fromkeys(tuple(guesses[c]) for c in guesses if values[c] == value):
        reaches = {c for c in guesses if _mean(_gains(channels[c], law), law) == value}
        absent = [x for x, p in enumerate(law) if p == 0]
        if not iid or any(set(which[types[:, absent].sum(1) == 0]) <= reaches for types, which in views):
            shown = ", ".join(f"{to_sympy(x)}: {p}" for x, p in zip(mechanism.values, law, strict=True))
            steps = [
                Step(Le(MIDP, value, evaluate=False), "no row of any channel is farther from its output law")
            ]
            because = f"reached when the entry has the law {{{shown}}}"
            return as_result(UpperBound, MIDP, [Case(value, ())], merge(known), steps, because)
    return None


def _gains(channel: Channel, law: Sequence[Expr]) -> list[Expr]:
    """The divergence of each row from the output's law, in a form in which equal numbers look equal."""
    output = [
        cancel(Add(*(p * w for p, w in zip(law, column, strict=True))))
        for column in zip(*channel, strict=True)
    ]
    return [
        Add(*(w * _log(w / q) if q != 0 else S.Infinity for w, q in zip(row, output, strict=True) if w != 0))
        for row in channel
    ]


def _log(x: Expr) -> Expr:
    if x.is_Rational and math.log10(x.p * x.q) < 24:
        return Add(*(power * log(prime) for prime, power in x.factors().items() if prime != 1))
    return log(x)


def _mean(gains: Sequence[Expr], law: Sequence[Expr]) -> Expr:
    used = [(p, gain) for p, gain in zip(law, gains, strict=True) if p != 0]
    return used[0][1] if len({gain for _, gain in used}) == 1 else Add(*(p * gain for p, gain in used))


def _at_most(a: Expr, b: Expr, known: Conditions) -> bool:
    from symbounds.numeric.balls.evaluate import truth

    claim = Le(a, b, evaluate=False)
    return a == b or (holds(claim, known) if claim.free_symbols else bool(truth(claim, {}, 256)))

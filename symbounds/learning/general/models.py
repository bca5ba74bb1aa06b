"""Small finite models of given sizes, the simplest first.

Samples, local models and the output are bits. The rules and the loss are truth tables, and the output may be
flipped at random. Every round is alike and ignores the one before, so one round stands for any.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product, zip_longest
from math import comb
from random import Random
from typing import Any

from sympy import Basic, Expr, IndexedBase, Integer, Rational, S, Symbol

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.given import resolve
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.errors import DomainError
from symbounds.learning.finite.rules import Rules
from symbounds.learning.finite.tables import Tables
from symbounds.learning.general.terms import Terms
from symbounds.learning.spec import Spec
from symbounds.probability.finite.family import Discrete

_MOST_SIZES, _MOST_TRIED, _MOST_USERS, _MOST_SAMPLES = 12, 500, 8, 10
# The search stops after about this many enumerated cases, each model counting for some more.
_BUDGET, _COST_OF_A_MODEL = 8000, 20

_NUMBERS = (1, Rational(1, 2), 2, 0, 3, -1, Rational(1, 10), 4, 10)
_SEQUENCES = (1, 2, (1, 2, 3), (2, 1, 1))
_FLIPS = (S.Zero, Rational(1, 4), Rational(499, 1000))
_BIASES = (Rational(1, 2), Rational(1, 4), Rational(1, 100))
_SCALES = (S.One, Integer(100), Rational(1, 100))

_T, _K, _I = (Symbol(name, integer=True, positive=True) for name in "tki")

# The values of a function of bits, at its inputs in binary order.
Table = tuple[int, ...]


@dataclass(frozen=True)
class Sizes:
    """Values of the symbols, and the sizes that they give."""

    values: tuple[tuple[Basic, Any], ...]
    samples: tuple[int, ...]
    active: int

    @property
    def cost(self) -> int:
        """About how many cases one model of these sizes takes."""
        fusions = comb(len(self.samples), self.active) * 2**self.active
        return _COST_OF_A_MODEL + sum(2**size for size in self.samples) + fusions


@dataclass(frozen=True)
class Model:
    """`bias` is the chance of a sample being 1. The loss is `offset + scale * table(sample, output)`."""

    sizes: Sizes
    local: Table
    fusion: Table
    flip: Expr = _FLIPS[0]
    bias: Expr = _BIASES[0]
    loss: Table = (0, 1, 1, 0)
    scale: Expr = _SCALES[0]
    offset: Expr = S.Zero

    def tables(self) -> Tables:
        def fusion(models: Any, previous: Any) -> dict[int, Expr]:
            output = _look_up(self.fusion, models)
            return {output: 1 - self.flip, 1 - output: self.flip}

        spec = Spec(
            "federated",
            _bits(self.sizes.samples, self.bias),
            local=lambda batch, previous: _look_up(self.local, batch),
            fusion=fusion,
            loss=lambda s, w: self.offset + self.scale * _look_up(self.loss, (s, w)),
            active=Integer(self.sizes.active),
        )
        return Tables(Rules(spec))


@cache
def _bits(sizes: tuple[int, ...], bias: Expr) -> Discrete:
    return Discrete("S", {_T: 1, _K: len(sizes), _I: sizes}, {0: 1 - bias, 1: bias})


def _look_up(table: Table, bits: Any) -> int:
    """The first bit is the lowest, so a shorter input is one padded with zeros."""
    return table[sum(int(bit) << place for place, bit in enumerate(bits))]


def describe(table: Table, names: Sequence[str]) -> str:
    for place, name in enumerate(names):
        copy = tuple(row >> place & 1 for row in range(len(table)))
        if table == copy or table == tuple(1 - bit for bit in copy):
            return name if table == copy else f"1 minus {name}"
    ones = [tuple(row >> place & 1 for place in range(len(names))) for row, bit in enumerate(table) if bit]
    return f"1 if ({', '.join(names)}) is one of {ones} and else 0"


def models(options: Sequence[Sizes]) -> Iterator[Model]:
    """The sizes take turns, each with an equal share of a fixed budget. The order is always the same."""
    streams = [islice(_models(one), 1 + _BUDGET // (len(options) * one.cost)) for one in options]
    return (model for turn in zip_longest(*streams) for model in turn if model is not None)


def _models(sizes: Sizes) -> Iterator[Model]:
    """First the rules that pass on one bit or its opposite, then tables drawn at random."""
    rows, fused = 2 ** max(sizes.samples), 2**sizes.active
    plain = Model(sizes, (0, 1) * (rows // 2), (0, 1) * (fused // 2))
    for scale, flip, pair in product(_SCALES, _FLIPS, ((1, 0), (0, 1))):
        yield replace(plain, local=pair * (rows // 2), flip=flip, scale=scale)
    random = Random(0)
    while True:
        local, fusion, loss = (tuple(random.choices((0, 1), k=size)) for size in (rows, fused, 4))
        flip, bias, scale = map(random.choice, (_FLIPS, _BIASES, _SCALES))
        yield Model(sizes, local, fusion, flip, bias, loss, scale)


def small_sizes(terms: Terms, conditions: Conditions, mentioned: set[Basic]) -> list[Sizes]:
    """Small values of the symbols that meet the conditions. They differ in the sizes or in `mentioned`."""
    stated = [*terms.ranges.values(), *conditions, *([] if terms.active is None else [terms.active])]
    unknowns = sorted(
        (variables(*stated) | mentioned | set(list(terms.ranges)[:-2])) - set(terms.summed), key=str
    )
    choices = [_choices(unknown) for unknown in unknowns]
    found: dict[Any, Sizes] = {}
    for row in islice(_by_rank(choices), _MOST_TRIED):
        sizes = _sizes_at(terms, conditions, dict(zip(unknowns, row, strict=True)))
        if sizes is not None:
            shown = tuple(value for unknown, value in sizes.values if unknown in mentioned)
            found.setdefault((sizes.samples, sizes.active, shown), sizes)
        if len(found) == _MOST_SIZES:
            break
    return list(found.values())


def _choices(unknown: Basic) -> list[Any]:
    allowed = []
    for value in _SEQUENCES if isinstance(unknown, IndexedBase) else _NUMBERS:
        try:
            allowed.append(resolve({unknown: value}, [unknown])[unknown])
        except DomainError:  # The symbol's flags rule this value out.
            continue
    return allowed


def _by_rank(choices: Sequence[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
    """Every way to choose, in order of the sum of the places chosen."""

    def ranked(rest: Sequence[Sequence[Any]], rank: int) -> Iterator[tuple[Any, ...]]:
        if not rest:
            yield from [()] * (rank == 0)
            return
        for place, value in enumerate(rest[0][: rank + 1]):
            yield from ((value, *tail) for tail in ranked(rest[1:], rank - place))

    for rank in range(sum(map(len, choices)) + 1):
        yield from ranked(choices, rank)


def _sizes_at(terms: Terms, conditions: Conditions, values: Mapping[Basic, Any]) -> Sizes | None:
    _, k, i = terms.indices

    def count(size: Expr | None, most: int, user: int = 1) -> int:
        value = substitute(S.One if size is None else size, {**values, k: Integer(user)})
        if not (value.is_Integer and 1 <= value <= most):
            raise DomainError(f"{size} is not a small size.")
        return int(value)

    try:
        users = count(terms.ranges.get(k), _MOST_USERS)
        sizes = tuple(count(terms.ranges.get(i), _MOST_SAMPLES, user) for user in range(1, users + 1))
        active = users if terms.active is None else count(terms.active, users)
        points = [{**values, k: Integer(user)} for user in range(1, users + 1)]
        if not all(substitute(condition, point) is S.true for condition in conditions for point in points):
            return None
    except DomainError:
        return None
    return Sizes(tuple(values.items()), sizes, active)

"""A rule's reading on symbolic counts, held against calls with numbers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from sympy import Basic, Expr, Integer, S

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.polynomials import gathered
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.errors import ModelError, brief
from symbounds.learning.counts.arguments import Tally
from symbounds.learning.spec import Spec
from symbounds.probability.finite.laws import Law, ValueReader
from symbounds.rules.adapter import Rule
from symbounds.rules.call import Call, NeedsNumber
from symbounds.rules.values import Value

_SIZES = (7, 12)


def hold_against_numbers(
    name: str, spec: Spec, counts: Mapping[Value, Expr], branches: list[tuple[Conditions, Law]]
) -> None:
    """Refuse a rule whose reading differs on numbers, or that fails on some counts at each size tried."""
    batch, failures = list(spec.family.ranges.values())[-1], []
    sizes = [dict.fromkeys(variables(batch), Integer(j)) for j in _SIZES[: 2 if batch.free_symbols else 1]]
    for given in sizes:
        size = substitute(batch, given)
        rule = Rule(name, spec.local, Call(given=lambda _, given=given: given))  # type: ignore[misc]
        try:
            for numbers in _some_counts(int(size), len(counts)) if size.is_Integer and size > 0 else ():
                tally, reader = dict(zip(counts, numbers, strict=True)), ValueReader()
                found = reader.law(rule.at({}, Tally(tally, size, spec.where)), given, name)
                point = {**given, **dict(zip(counts.values(), numbers, strict=True))}
                read = _law_at(branches, point, reader)
                if read and _is_plain(read) and _is_plain(found) and not reader.rounded and read != found:
                    break
            else:
                continue
        except NeedsNumber:  # It branches on a parameter, which has no value here.
            return
        except ModelError as error:
            failures.append(error)
            continue
        raise ModelError(
            f"{name} gives {brief(found)} on the counts {tally}, but {brief(read)} by its reading on "
            "symbols. Write a lookup as comparisons, or as a Piecewise."
        )
    if len(failures) == len(sizes):
        raise failures[0]


def _some_counts(size: int, values: int) -> Iterator[list[Expr]]:
    """All samples alike, for a few of the values, and then an even spread."""
    for value in dict.fromkeys((0, values // 2, values - 1)):
        yield [Integer(size * (j == value)) for j in range(values)]
    yield [Integer((size + j) // values) for j in range(values)]


def _law_at(branches: list[tuple[Conditions, Law]], point: dict[Basic, Expr], reader: ValueReader) -> Law:
    for path, law in branches:
        if all(substitute(condition, point) is S.true for condition in path):
            chances = ((value, reader.number(p, point, "A rule")) for value, p in law.items())
            return gathered((reader.value(value, point, "A rule"), p) for value, p in chances if p != 0)
    return {}


def _is_plain(thing: Any) -> bool:
    """Without formulas, of which two that differ may be equal."""
    if isinstance(thing, dict | tuple):
        return all(map(_is_plain, thing.items() if isinstance(thing, dict) else thing))
    return not isinstance(thing, Expr)

"""A term of the calculus on a small exact model, written out in numbers for `meaning.py` to evaluate.

Like that, it shares no code with the kernel.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

from flint import fmpq

from symbounds.statements.calculus import (
    AVERAGES,
    EXTREMES,
    given_in,
    indicator,
    minus,
    range_of,
    sources,
    total,
)
from symbounds.statements.meaning import Meaning
from symbounds.statements.reals import Undefined, Unsettled, require
from symbounds.statements.terms import (
    ARRAYS,
    FALSE,
    RELATIONS,
    TRUE,
    Binder,
    Call,
    External,
    Number,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    number,
    quotient,
    substitute,
)

Grid = list[list[Term]]  # A number has one entry, and a vector one column.

_MEANING = Meaning({})


@dataclass(frozen=True)
class World:
    """The keys of `values` are names, and entries at whole numbers. A random one has a value at each outcome.

    A value is a fraction, or rows of them. A set or a law is a tuple, and a function `sum(a x^2/2 + b x)` is
    the pair of columns `(a, b)`.
    """

    probabilities: tuple[Fraction, ...]
    values: Mapping[Term, Any]
    dimension: int

    @property
    def indices(self) -> list[int]:
        return sorted({int(i.value) for key in self.values for i in key.args if isinstance(i, Number)})


def _folded(term: Term) -> Term:
    try:
        value = None if term.free else _MEANING.value(term)
    except Undefined:
        raise
    except Unsettled:
        return term
    return Number(Fraction(int(value.p), int(value.q))) if isinstance(value, fmpq) else term


def _exact(term: Term) -> Fraction:
    if not isinstance(term, Number):
        raise Unsettled
    return term.value


def _each(op: str, *grids: Grid) -> Grid:
    """Entry by entry, where a lone number stands in every place."""
    rows, columns = max(map(len, grids)), max(len(grid[0]) for grid in grids)
    return [
        [_folded(call(op, *(g[i % len(g)][j % len(g[0])] for g in grids))) for j in range(columns)]
        for i in range(rows)
    ]


def _sum(terms: Sequence[Term]) -> Term:
    return _folded(total(list(terms)))


def _turned(grid: Grid) -> Grid:
    return [list(row) for row in zip(*grid, strict=True)]


def _times(a: Grid, b: Grid) -> Grid:
    return [
        [_sum([call("mul", *pair) for pair in zip(row, column, strict=True)]) for column in _turned(b)]
        for row in a
    ]


def _grid(value: Any) -> Grid:
    return [[Number(x) for x in row] for row in value] if isinstance(value, tuple) else [[Number(value)]]


class Written:
    """What is left has no names but those of a quantifier over real numbers. Raises `Unsettled`."""

    def __init__(self, world: World) -> None:
        self.world, self.outcomes = world, range(len(world.probabilities))
        self._seen: dict[tuple[Term, int], Grid] = {}

    def surely(self, event: Term) -> Term:
        return Call(
            "and", tuple(self.event(event, at) for at in self.outcomes[: None if sources(event) else 1])
        )

    def number(self, term: Term, at: int) -> Term:
        return self.value(term, at)[0][0]

    def value(self, term: Term, at: int) -> Grid:
        at *= bool(sources(term))
        if (term, at) not in self._seen:
            self._seen[term, at] = self._value(term, at)
        return self._seen[term, at]

    def _key(self, term: Term) -> Term:
        return (
            call("element", term.args[0], *(self.number(i, 0) for i in term.args[1:])) if term.args else term
        )

    def _given(self, term: Term, at: int) -> Any:
        if self._key(term) not in self.world.values:
            raise Unsettled
        found = self.world.values[self._key(term)]
        return found[at] if sources(term) else found

    def _value(self, term: Term, at: int) -> Grid:
        op, args = term.op, term.args
        if isinstance(term, Number):
            return [[term]]
        if isinstance(term, Variable) and term.tag.startswith("any"):
            return [
                [replace(term, name=f"{term.name}{j}", sort=Sort.NUMBER)] for j in range(self._size(term))
            ]
        if isinstance(term, Variable) or op == "element":
            return _grid(self._given(term, at))
        if isinstance(term, Uninterpreted | External) or op in (
            "differential",
            "integral",
            "series",
            "limit",
        ):
            raise Unsettled
        if isinstance(term, Binder):
            terms = [self.value(body, at) for body in self._instances(term)]
            require(bool(terms) or op not in EXTREMES)
            name = {"sum": "add", "product": "mul"}.get(op) or ("max" if EXTREMES[op] > 0 else "min")
            return _each(name, *terms) if terms else [[number(op == "product")]]
        if op in AVERAGES:
            return self._average(term, at)
        if op in ("entropy", "mutual", "divergence", "size"):
            return [[self._information(term)]]
        if op == "cases":
            chosen = (
                x
                for x, test in zip(args[::2], args[1::2], strict=True)
                if _MEANING.holds(self.event(test, at))
            )
            require((first := next(chosen, None)) is not None)
            return self.value(first or term, at)
        if op in ("apply", "gradient"):
            return self._quadratic(term, at)
        return self._of_arrays(term, [self.value(x, at) for x in args]) if args else [[term]]

    def _size(self, x: Term) -> int:
        if x.sort not in (Sort.NUMBER, Sort.VECTOR):
            raise Unsettled
        return self.world.dimension if x.sort is Sort.VECTOR else 1

    def _of_arrays(self, term: Term, grids: list[Grid]) -> Grid:
        if term.op == "pow" and term.args[0].sort is Sort.MATRIX:
            term, grids = (
                call("mul", *term.args[:1] * (count := int(_exact(term.args[1])))),
                grids[:1] * count,
            )
        if term.op == "mul":
            found: Grid | None = None
            for grid in (g for x, g in zip(term.args, grids, strict=True) if x.sort in ARRAYS):
                found = (
                    grid
                    if found is None
                    else _times(found, grid)
                    if len(found[0]) == len(grid)
                    else _each("mul", found, grid)
                )
            return _each(
                "mul",
                *(g for x, g in zip(term.args, grids, strict=True) if x.sort not in ARRAYS),
                *[found] if found else [],
            )
        if term.op in ("dot", "sqnorm", "norm"):
            square = [[_sum([row[0] for row in _each("mul", grids[0], grids[-1])])]]
            return _each("sqrt", square) if term.op == "norm" else square
        if term.op == "trace":
            return [[_sum([row[j] for j, row in enumerate(grids[0])])]]
        return _turned(grids[0]) if term.op == "transpose" else _each(term.op, *grids)

    def _quadratic(self, term: Term, at: int) -> Grid:
        (a, b), x = map(_grid, self._given(term.args[0], at)), self.value(term.args[1], at)
        if term.args[2:] or term.args[0].sort is not Sort.NUMBER or len(x) != len(a):
            raise Unsettled
        slope = _each("add", _each("mul", a, x, [[number(Fraction(1, 2 if term.op == "apply" else 1))]]), b)
        return _times(_turned(slope), x) if term.op == "apply" else slope

    def _instances(self, binder: Binder) -> Iterator[Term]:
        """The body at each whole number or member in range, or if those are endless, at the model's."""
        if binder.op not in ("forall", "lambda") and not self.is_listed(binder):
            raise Unsettled
        for values in self._points(binder) or product(self.world.indices, repeat=len(binder.variables)):
            names = dict(zip(binder.variables, map(number, values), strict=True))
            if _MEANING.holds(self.event(substitute(Call("and", range_of(binder)), names), 0)):
                yield substitute(binder.body, names)

    def is_listed(self, binder: Binder) -> bool:
        return self._points(binder) is not None

    def _points(self, binder: Binder) -> list[tuple[int, ...]] | None:
        if sets := [x.args[1] for x in binder.guards if x.op == "member" and x.args[:1] == binder.variables]:
            return [(k,) for k in self._given(sets[0], 0)]
        own = {x: replace(x, tag=f"any {x.tag}") for x in binder.variables}
        guards = [
            self.event(substitute(g, own), 0) for g in range_of(binder) if g.op in (*RELATIONS, "integer")
        ]
        names = tuple(self.number(x, 0) for x in own.values())
        found = _MEANING.span(Binder("forall", names, guards=tuple(guards)))  # type: ignore[arg-type]
        return None if found is None else [tuple(int(point[x].p) for x in names) for point in found]

    def _labels(self, items: Sequence[Term]) -> list[tuple[Any, ...]]:
        """What the items are at each outcome."""
        entries = [x for item in items for x in self._entries(item)]

        def label(x: Term, at: int) -> Any:
            if x.sort is Sort.EVENT:
                return _MEANING.holds(self.event(x, at))
            return tuple(_exact(entry) for row in self.value(x, at) for entry in row)

        return [tuple(label(x, at) for x in entries) for at in self.outcomes]

    def _entries(self, item: Term) -> list[Term]:
        if item.op != "slice":
            return [item]
        first, last = (int(_exact(self.number(end, 0))) for end in item.args[1:])
        return [call("element", item.args[0], k) for k in range(first, last + 1)]

    def _law(self, items: Sequence[Term]) -> Counter[Any]:
        law: Counter[Any] = Counter()
        for label, p in zip(self._labels(items), self.world.probabilities, strict=True):
            law[label] += p  # type: ignore[assignment]
        return law

    def _average(self, term: Term, at: int) -> Grid:
        events = [x for x in given_in(term) if x.sort is Sort.EVENT]
        labels = self._labels([x for x in given_in(term) if x not in events])
        alike = [o for o in self.outcomes if labels[o] == labels[at]]
        weights = {
            o: self.world.probabilities[o]
            for o in alike
            if _MEANING.holds(self.event(call("and", *events), o))
        }
        require(bool(weights))

        def mean(of: Callable[[int], Grid]) -> Grid:
            return _each(
                "add",
                *(_each("mul", [[Number(p / sum(weights.values()))]], of(o)) for o, p in weights.items()),
            )

        def centred(x: Term) -> Callable[[int], Grid]:
            centre = _each("neg", mean(lambda o: self.value(x, o)))
            return lambda o: _each("add", self.value(x, o), centre)

        if term.op in ("variance", "covariance"):
            one, other = centred(term.args[0]), centred(term.args[AVERAGES[term.op] - 1])
            return mean(lambda o: _each("mul", one(o), other(o)))
        return mean(
            lambda o: self.value(indicator(term.args[0]) if term.op == "probability" else term.args[0], o)
        )

    def _information(self, term: Term) -> Term:
        def entropy(*groups: Term) -> Term:
            law = self._law([x for group in groups for x in group.args])
            return _sum(
                [call("mul", number(Fraction(p)), call("log", number(1 / Fraction(p)))) for p in law.values()]
            )

        if term.op == "size":
            return number(len(self._given(term.args[0], 0)))
        if term.op == "divergence":
            pairs = zip(*(map(number, self._given(x, 0)) for x in term.args), strict=True)
            return _sum([call("mul", p, call("log", quotient(p, q))) for p, q in pairs])
        a, given = term.args[0], term.args[-1]
        found = minus(entropy(a, given), entropy(given))
        return _folded(
            minus(found, minus(entropy(*term.args), entropy(*term.args[1:])))
            if term.op == "mutual"
            else found
        )

    def event(self, event: Term, at: int) -> Term:
        op, args = event.op, event.args
        if op in ("and", "or", "not"):
            return Call(op, tuple(self.event(x, at) for x in args))
        if isinstance(event, Binder):
            return self._quantified(event, at)
        if op in RELATIONS and any(x.sort in ARRAYS for x in args):
            gaps = _each("add", self.value(args[0], at), _each("neg", self.value(args[1], at)))
            return call("and", *(call(op, x, 0) for row in gaps for x in row))
        if op in ("occurs", "member"):
            x = self.number(args[0], at)
            return call("or", *(call("==", x, k) for k in (self._given(args[1], 0) if args[1:] else [1])))
        if op in ("convex", "smooth"):
            curvatures, modulus = (
                [row[0] for row in _grid(self._given(args[0], at)[0])],
                self.number(args[1], at),
            )
            return call(
                "and",
                *(
                    call(">=", a, modulus) if op == "convex" else call("<=", call("abs", a), modulus)
                    for a in curvatures
                ),
            )
        if op in ("independent", "alike", "markov", "determined"):
            return TRUE if self._is_so(event) else FALSE
        if op not in (*RELATIONS, "integer"):
            raise Unsettled
        return Call(op, tuple(self.number(x, at) for x in args))

    def _quantified(self, binder: Binder, at: int) -> Term:
        is_whole = all(call("integer", x) in binder.guards for x in binder.variables)
        if is_whole or self.is_listed(binder):
            return Call(
                "and" if binder.op == "forall" else "or",
                tuple(self.event(x, at) for x in self._instances(binder)),
            )
        opened = binder.renamed([replace(x, tag=f"any {x.tag}", flags=("real",)) for x in binder.variables])
        names = tuple(row[0] for x in opened.variables for row in self.value(x, 0))
        guards = tuple(self.event(guard, 0) for guard in opened.guards)
        return Binder(binder.op, names, self.event(opened.body, at), guards=guards)  # type: ignore[arg-type]

    def _is_so(self, said: Term) -> bool:
        groups = [
            group.args
            for one in said.args
            for group in (self._members(one) if isinstance(one, Binder) else [one])
        ]
        if said.op == "alike":
            return all(self._law(group) == self._law(groups[0]) for group in groups)
        if said.op == "determined":
            return len(self._law(groups[0] + groups[1])) == len(self._law(groups[1]))
        if said.op == "markov":
            cuts = range(1, len(groups) - 1)
            return all(self._are_independent(groups[k], [sum(groups[:k], ()), groups[k + 1]]) for k in cuts)
        return self._are_independent(groups[0], groups[1:])

    def _members(self, family: Binder) -> list[Term]:
        """Those that the model has. The others can be drawn afresh."""
        return [x for x in self._instances(family) if any(self._key(y) in self.world.values for y in x.args)]

    def _are_independent(self, given: tuple[Term, ...], groups: list[tuple[Term, ...]]) -> bool:
        whole, parts = given + sum(groups, ()), [given, *(given + group for group in groups)]
        chances = [
            [law[x] for x in self._labels(items)] for items in (whole, *parts) for law in [self._law(items)]
        ]
        return (
            all(
                joint * c ** (len(groups) - 1) == prod(each) for joint, c, *each in zip(*chances, strict=True)
            )
            or len(groups) < 2
        )

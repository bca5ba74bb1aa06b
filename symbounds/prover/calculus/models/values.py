"""A term's value on many models at once. Its axes are the model, the outcome, the row and the column."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import product
from typing import Any

import numpy as np

from symbounds.statements.calculus import (
    AVERAGES,
    DEPENDENCES,
    EXTREMES,
    given_in,
    indicator,
    is_infinite,
    may_diverge,
    range_of,
)
from symbounds.statements.terms import (
    ARRAYS,
    RELATIONS,
    Binder,
    Number,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    has,
    number,
    walk,
)

Array = Any


def _special(name: str, *xs: Array) -> Array:
    from scipy import special  # Its import takes longer than most claims do.

    return getattr(special, name)(*xs)


TOLERANCE = 1e-8
_LONGEST_RANGE = 40
_MIXER = 6364136223846793005  # odd, so that a product that overflows loses nothing
_GAUSS = np.polynomial.legendre.leggauss(6)
_REALS = (0, 1, -1, 0.5, -0.5, 2, -2, 0.1, -0.1, 0.01, -0.01, 5, -5, 30, -30, 1e-4, -1e-4, 300, -300)
_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{
        op: getattr(np, op)
        for op in ("exp", "abs", "sign", "floor", "sinh", "cosh", "tanh", "sin", "cos", "tan")
    },
    **{op: partial(_special, op) for op in ("erf", "erfc", "gamma")},
    "add": lambda *xs: reduce(np.add, xs),
    "max": lambda *xs: reduce(np.maximum, xs),
    "min": lambda *xs: reduce(np.minimum, xs),
    "neg": np.negative,
    "sqrt": lambda x: np.sqrt(np.where(abs(x) < 1e-13, 0, x)),
    "reciprocal": lambda x: 1 / np.where(abs(x) < 1e-12, np.nan, x),
    "log": lambda x, base=np.e: np.log(np.where(x > 1e-300, x, np.nan)) / np.log(base),
    "pow": lambda x, y: np.where((x == 0) & (y < 0), np.nan, np.where(abs(x) < 1e-13, abs(x), x) ** y),
    "delta": lambda a, b: 1.0 * (abs(a - b) < TOLERANCE),
    "ceiling": np.ceil,
    "atan": np.arctan,
    "transpose": lambda x: x.swapaxes(2, 3),
    "trace": lambda x: np.trace(x, axis1=2, axis2=3)[..., None, None],
    "dot": lambda u, v: (u * v).sum(2, keepdims=True),
    "sqnorm": lambda u: (u * u).sum(2, keepdims=True),
    "norm": lambda u: np.sqrt((u * u).sum(2, keepdims=True)),
    "pi": lambda: constant(np.pi),
    "e": lambda: constant(np.e),
    "oo": lambda: constant(1e200),
}


class Unknown(Exception):
    """These models give the term no value."""


def constant(x: float) -> Array:
    return np.full((1, 1, 1, 1), float(x))


def _is_polynomial(integral: Binder) -> bool:
    """Unknown functions are quadratics here, so quadrature is then exact."""
    moving = (x for x, _ in walk(integral.body) if not x.free.isdisjoint(integral.variables))
    return all(
        x.op in ("", "add", "mul", "neg", "apply", "gradient", "dot", "sqnorm")
        or (x.op == "pow" and x.args[1] == number(2))
        for x in moving
    )


class Values:
    """`leaf` gives the value of a name, or of a numbered entry. `local` holds those of bound names."""

    def __init__(
        self, leaf: Callable[[Term], Array], chances: Array, indices: Sequence[int], dimension: int
    ) -> None:
        self.leaf, self.chances, self.indices, self.dimension = leaf, chances, indices, dimension
        self.local: Mapping[Term, Array] = {}
        self.points: list[Array] = []  # where a claim about all points is most likely to fail
        self._seen: dict[Term | frozenset[Term], Array] = {}
        self._digits: dict[Term, Array] = {}
        self._outer: Values | None = None

    def at(self, local: Mapping[Term, Array]) -> Values:
        inner = Values(self.leaf, self.chances, self.indices, self.dimension)
        inner.local, inner.points, inner._outer = {**self.local, **local}, self.points, self._outer or self
        return inner

    def of(self, term: Term) -> Array:
        if self._outer is not None and term.free.isdisjoint(self.local):
            return self._outer.of(term)
        if term not in self._seen:
            self._seen[term] = self._of(term)
        return self._seen[term]

    def whole(self, term: Term) -> int:
        value = self.of(term)
        if value.size > 1 or not abs(value.item() - np.round(value.item())) < TOLERANCE:
            raise Unknown
        return round(value.item())

    def key(self, term: Term) -> Term:
        if isinstance(term, Uninterpreted):
            return term.with_parts([number(self.whole(x)) if x in self.local else x for x in term.args])
        return (
            call("element", term.args[0], *map(self.whole, term.args[1:])) if term.op == "element" else term
        )

    def _of(self, term: Term) -> Array:
        op, args = term.op, term.args
        if isinstance(term, Number):
            return constant(float(term.value) if abs(term.value) < 1e200 else np.nan)
        if isinstance(term, Variable | Uninterpreted) or op == "element":
            return self.local[term] if term in self.local else self.leaf(self.key(term))
        if isinstance(term, Binder):
            return self._over(term)
        if op in AVERAGES:
            return self._average(term)
        if op in ("entropy", "mutual"):
            own = self.entropy(args[0], args[-1]) - self.entropy(args[-1])
            return own - (self.entropy(*args) - self.entropy(*args[1:]) if op == "mutual" else 0)
        if op == "cases":
            found = constant(np.nan)
            for value, test in reversed(list(zip(args[::2], args[1::2], strict=True))):
                found = np.where(self.holds(test), self.of(value), found)
            return found
        return self._function(term, [self.of(x) for x in args])

    def _function(self, term: Term, xs: list[Array]) -> Array:
        if term.op == "mul":
            arrays = [x for x, part in zip(xs, term.args, strict=True) if part.sort in ARRAYS]
            numbers = [x for x, part in zip(xs, term.args, strict=True) if part.sort not in ARRAYS]
            whole = (
                [reduce(lambda a, b: a @ b if a.shape[3] == b.shape[2] else a * b, arrays)] if arrays else []
            )
            return reduce(np.multiply, numbers + whole)
        if term.op == "pow" and term.args[0].sort is Sort.MATRIX:
            return np.linalg.matrix_power(xs[0], self.whole(term.args[1]))
        if term.op in ("apply", "gradient"):
            x = sum(point / (place + 1) for place, point in enumerate(xs[1:]))
            a, b = (xs[0][:, :, : None if term.sort in ARRAYS else np.shape(x)[2], k : k + 1] for k in (0, 1))
            is_slope = term.op == "gradient" or term.sort in ARRAYS
            return a * x + b if is_slope else ((a * x / 2 + b) * x).sum((2, 3), keepdims=True)
        if term.op == "divergence":
            return _special("rel_entr", *xs).sum(2, keepdims=True)
        if term.op == "size":
            return constant(xs[0].size)
        if term.op not in _FUNCTIONS:
            raise Unknown
        return _FUNCTIONS[term.op](*xs)

    def inside(self, variables: Sequence[Variable], guards: Sequence[Term]) -> Iterator[tuple[Values, Array]]:
        """Values of the variables to try, each with the models in which it meets the guards."""
        options = [self._options(x, guards) for x in variables]
        if np.prod([len(one) for one in options]) > 300:
            options = [one[:6] for one in options]
        for chosen in product(*options):
            inner = self.at(dict(zip(variables, chosen, strict=True)))
            if (mask := inner.holds(call("and", *guards))).any():
                yield inner, mask

    def _options(self, x: Variable, guards: Sequence[Term]) -> list[Array]:
        own = [guard for guard in guards if x in guard.args]
        if sets := [guard.args[1] for guard in own if guard.op == "member"]:
            return list(map(constant, self.of(sets[0]).ravel()))
        if x.sort in ARRAYS:
            shape = (1, 1, self.dimension, self.dimension if x.sort is Sort.MATRIX else 1)
            drawn = [np.random.default_rng(k).normal(size=shape) * 3**k for k in range(3)]
            drawn += [
                np.zeros(shape) + far * axis[:, None]
                for axis in np.eye(self.dimension)
                for far in (1e3, -1e3)
            ]
            return [*(point + np.zeros(shape) for point in self.points), *drawn]
        others = (
            y
            for guard in own
            if guard.op in RELATIONS
            for y in guard.args
            if not y.free & {x, *self._open(guards)}
        )
        ends = [self.of(y) for y in others if not is_infinite(y)]
        if call("integer", x) not in own:
            middle = [sum(ends) / len(ends)] if ends else []
            return [*ends, *middle, *(p[:, :, :1] for p in self.points), *map(constant, _REALS)]
        listed = [
            int(np.floor(end.item())) for end in ends if end.size == 1 and abs(end.item()) < _LONGEST_RANGE
        ]
        is_bounded = len(listed) > 1 and sum(guard.op not in ("integer", "!=") for guard in own) > 1
        return list(map(constant, range(min(listed), max(listed) + 1) if is_bounded else self.indices))

    def _open(self, guards: Sequence[Term]) -> set[Variable]:
        return {
            x for g in guards for x in g.free if x.tag.startswith(("bound", "open")) and x not in self.local
        }

    def _over(self, binder: Binder) -> Array:
        guards = range_of(binder)
        if binder.op in ("sum", "product") and binder.limits:
            first, last = map(self.whole, binder.limits)
            if last - first > _LONGEST_RANGE:
                raise Unknown
            inner = (self.at({binder.variables[0]: constant(k)}) for k in range(first, last + 1))
            terms = [x.of(binder.body) for x in inner if x.holds(call("and", *binder.guards)).all()]
        elif binder.op == "integral" and not any(map(is_infinite, binder.limits)) and _is_polynomial(binder):
            low, high = map(self.of, binder.limits)
            nodes = (
                (self.at({binder.variables[0]: low + (high - low) * (1 + x) / 2}), w)
                for x, w in zip(*_GAUSS, strict=True)
            )
            return sum(inner.of(binder.body) * w * (high - low) / 2 for inner, w in nodes)
        elif binder.op == "sum":
            terms = [inner.of(binder.body) for inner, _ in self.inside(binder.variables, guards)]
        elif binder.op in EXTREMES and not may_diverge(
            binder
        ):  # The points that are tried stand for them all.
            worst = -EXTREMES[binder.op] * np.inf
            terms = [
                np.where(mask, x.of(binder.body), worst) for x, mask in self.inside(binder.variables, guards)
            ]
        else:
            raise Unknown
        if binder.op in EXTREMES:
            return _FUNCTIONS["max" if EXTREMES[binder.op] > 0 else "min"](*terms or [constant(np.nan)])
        return reduce(np.add if binder.op == "sum" else np.multiply, terms, constant(binder.op == "product"))

    def entries(self, items: Sequence[Term]) -> list[Term]:
        """With each slice written out."""
        return [
            entry
            for x in items
            for entry in (
                [
                    call("element", x.args[0], k)
                    for k in range(self.whole(x.args[1]), self.whole(x.args[2]) + 1)
                ]
                if x.op == "slice"
                else [x]
            )
        ]

    def _classes(self, items: Sequence[Term]) -> Array:
        """A number for each model and outcome, the same just where the model and the items are."""
        label = np.zeros(self.chances.shape[:2], np.int64) + np.arange(len(self.chances))[:, None]
        for item in self.entries(items):
            if (digits := self._digits.get(item)) is None:
                digits = np.nan_to_num(self.of(item) * 1e9).round().clip(-1e18, 1e18).astype(np.int64)
                self._digits[item] = digits
            for row in np.moveaxis(digits.reshape(*digits.shape[:2], -1), 2, 0):
                label = label * _MIXER + row
        return np.unique(label, return_inverse=True)[1].reshape(label.shape)

    def entropy(self, *groups: Term) -> Array:
        items = [x for group in groups for x in group.args]
        if (key := frozenset(items)) not in self._seen:
            classes, chances = self._classes(list(dict.fromkeys(items))), self.chances[:, :, 0, 0]
            own = np.bincount(classes.ravel(), chances.ravel())[classes]
            self._seen[key] = -_special("xlogy", chances, own).sum(1).reshape(-1, 1, 1, 1)
        return self._seen[key]

    def _average(self, term: Term) -> Array:
        events = [x for x in given_in(term) if x.sort is Sort.EVENT]
        weights, given = (
            self.chances * self.holds(call("and", *events)),
            [x for x in given_in(term) if x not in events],
        )
        classes = self._classes(given) if given else None

        def added(x: Array) -> Array:
            if classes is None:
                return x.sum(1, keepdims=True)
            sums = np.zeros((classes.max() + 1, *x.shape[2:]))
            np.add.at(sums, classes, x)
            return sums[classes]

        def mean(x: Array) -> Array:
            return added(np.where(weights > 0, weights * x, 0)) / added(weights)

        x = self.of(indicator(term.args[0]) if term.op == "probability" else term.args[0])
        if term.op not in ("variance", "covariance"):
            return mean(x)
        y = self.of(term.args[AVERAGES[term.op] - 1])
        return mean((x - mean(x)) * (y - mean(y)))

    def gap(self, event: Term) -> tuple[Array, Array]:
        """What the relation says is positive or 0, and the size of a rounding error in it."""
        a, b = map(self.of, event.args)
        if event.op in ("convex", "smooth"):
            a = (
                a[..., :1].min(2, keepdims=True)
                if event.op == "convex"
                else abs(a[..., :1]).max(2, keepdims=True)
            )
        return (b - a if event.op in ("<", "<=", "smooth") else a - b), TOLERANCE * (1 + abs(a) + abs(b))

    def holds(self, event: Term) -> Array:
        op, args = event.op, event.args
        if op in (*RELATIONS, "convex", "smooth"):
            gap, error = self.gap(event)
            is_so = (
                abs(gap) <= error
                if op == "=="
                else abs(gap) > error
                if op == "!="
                else gap > error
                if op in "<>"
                else gap >= -error
            )
            return is_so.all((2, 3), keepdims=True)
        if op in ("and", "or"):
            return reduce(
                np.logical_and if op == "and" else np.logical_or,
                map(self.holds, args),
                constant(op == "and") > 0,
            )
        if op in ("not", "occurs", "integer"):
            x = self.holds(args[0]) if op == "not" else self.of(args[0])
            return ~x if op == "not" else x > 0 if op == "occurs" else abs(x - x.round()) < TOLERANCE
        if op == "member":
            return np.isin(self.of(args[0]), self.of(args[1]))
        if isinstance(event, Binder):
            each = [*self.inside(event.variables, event.guards), *self._at_the_vertex(event)]
            if op == "exists":
                return reduce(
                    np.logical_or, (mask & x.holds(event.body) for x, mask in each), constant(0) > 0
                )
            return reduce(
                np.logical_and,
                (~mask | x.holds_or_overflows(event.body) for x, mask in each),
                constant(1) > 0,
            )
        if op not in DEPENDENCES:
            raise Unknown
        return abs(self._defect(event)) < TOLERANCE

    def _at_the_vertex(self, law: Binder) -> Iterator[tuple[Values, Array]]:
        """Where a relation that is quadratic in one real variable is tightest."""
        (x, *others), guards = law.variables, call("and", *law.guards)
        if (
            not others
            and x.sort is Sort.NUMBER
            and law.body.op in RELATIONS
            and not has([guards], "integer", "member")
        ):
            low, middle, high = (self.at({x: constant(k)}).gap(law.body)[0][:, :1] for k in (1, 2, 3))
            inner = self.at(
                {x: np.clip(np.nan_to_num(2 - (high - low) / (high - 2 * middle + low) / 2), -1e4, 1e4)}
            )
            yield inner, inner.holds(guards)

    def holds_or_overflows(self, event: Term) -> Array:
        if event.op not in RELATIONS:
            return self.holds(event)
        return self.holds(event) | np.isinf(self.of(event.args[0])) & np.isinf(self.of(event.args[1]))

    def groups(self, said: Term) -> list[Term]:
        """Those of a declaration, with each family and slice written out."""
        found = []
        for group in said.args:
            members = (
                [(x, group.body) for x, _ in self.inside(group.variables, group.guards)]
                if isinstance(group, Binder)
                else [(self, group)]
            )
            found += [call("joint", *map(x.key, x.entries(member.args))) for x, member in members]
        return found

    def _defect(self, said: Term) -> Array:
        """An information, or a spread of moments, that is 0 if the declaration holds."""
        h, groups = self.entropy, self.groups(said)
        if said.op == "alike":
            moments = [
                self.of(call("expectation", call("sin", call("sqnorm", g.args[0]))))
                + self.of(call("expectation", g.args[0])).sum((2, 3), keepdims=True)
                for g in groups
            ]
            return sum((abs(moment - moments[0]) for moment in moments), constant(0))
        if said.op == "determined":
            return h(*groups) - h(groups[1])
        if said.op == "markov":
            return sum(
                h(*groups[k : k + 2]) - h(groups[k]) - h(*groups[: k + 2]) + h(*groups[: k + 1])
                for k in range(1, len(groups) - 1)
            )
        return sum((h(groups[0], group) - h(groups[0]) for group in groups[1:]), h(groups[0]) - h(*groups))

    def surely(self, is_so: Array) -> Array:
        """For each model, whether it is so at every outcome that can happen."""
        if np.shape(is_so)[1:2] == (1,):  # It is the same at every outcome.
            return is_so.all((1, 2, 3)) & np.ones(len(self.chances), bool)
        return (is_so | (self.chances <= 0)).all((1, 2, 3))

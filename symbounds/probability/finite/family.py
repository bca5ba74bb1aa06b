"""Families of independent finite variables, and the information between functions of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from math import prod
from typing import Any

from sympy import Basic, Expr, Integer, S, Sum, Symbol, Tuple

from symbounds.algebra.labels import Label
from symbounds.algebra.rational import factored
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import exact, variables
from symbounds.convex.names import cgf_label
from symbounds.errors import InputError, ModelError, UnsupportedError
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import is_sequence, read_name, read_ranges
from symbounds.probability.finite.information import (
    Amount,
    centred_cgf,
    derive,
    distinct,
    information,
    mean_of,
)
from symbounds.probability.finite.laws import (
    Law,
    ValueReader,
    Weights,
    add_to,
    image,
    independent,
    require_small,
)
from symbounds.results import Derivation
from symbounds.results.step import equation
from symbounds.rules.values import to_sympy

# An expression is far slower to evaluate than a rule, so each case counts this many times over.
_COST_OF_AN_EXPRESSION = 10


class Discrete:
    """Independent variables with finitely many values: `Discrete("S", over={i: 2}, law={0: 1 - p, 1: p})`.

    A size may be a symbol if the rules use only `sum`, `mean`, `count` and `size`. The law may mention the
    indices, as in `p[k]`, or be a list with one law for each value of the index before the last, which is
    the user's.

    `name` is for display, and `over` maps each index to its size, outermost first. `law` maps values, which
    are numbers, strings or tuples, to probabilities. `S[1]` is then a member, and `S[:]` a slice.
    """

    def __init__(self, name: str, over: Mapping[Symbol, Any] | None = None, law: Any = None) -> None:
        self.name = read_name(name)
        laws = list(law) if is_sequence(law) else [law]
        if not laws or not all(isinstance(one, Mapping) and one for one in laws):
            raise ModelError(f"{name}: `law` maps values to probabilities, as in law={{0: 1 - p, 1: p}}.")
        over = {} if over is None else over
        scope = Scope(list(over) if isinstance(over, Mapping) else [], [list(one.values()) for one in laws])
        self.ranges: dict[Symbol, Expr] = read_ranges(name, over, scope)
        self._listed_along = list(self.ranges)[-2:][:1] if is_sequence(law) else []
        if is_sequence(law) and [self.ranges[index] for index in self._listed_along] != [len(laws)]:
            raise ModelError(f"{name}: a list of laws needs one for each user, but this has {len(laws)}.")
        self._laws = [
            {value: scope.expression(p) if isinstance(p, str) else p for value, p in one.items()}
            for one in laws
        ]
        parts = [
            part for one in self._laws for item in one.items() for part in item if isinstance(part, Basic)
        ]
        self.varies_with = {s for part in parts for s in part.free_symbols} & set(self.ranges)
        self.varies_with.update(self._listed_along)
        self.law_at(dict.fromkeys(self.ranges, Integer(1)), ValueReader())

    @property
    def alphabet(self) -> list[Any]:
        """The values as given, with those of probability 0."""
        return list(dict.fromkeys(value for law in self._laws for value in law))

    @property
    def open_sizes(self) -> set[Basic]:
        """The parameters that the sizes depend on."""
        return variables(*self.ranges.values()) - set(self.ranges)

    def resized(self, put: Callable[[Expr], Expr]) -> Discrete:
        """The family with values for the parameters in its sizes."""
        family = copy(self)
        family.ranges = {index: put(size) for index, size in self.ranges.items()}
        return family

    def size(self, index: Symbol, point: Mapping[Symbol, Expr]) -> int:
        """The size along an index, where those before it are as in `point`."""
        size = substitute(self.ranges[index], point)
        if size.free_symbols:
            raise ModelError(
                f"{self.name} is enumerated here, so its size along {index} must be a number, not {size}."
            )
        if not (size.is_Integer and size > 0):
            raise ModelError(f"{self.name}: the size along {index} must be a positive integer, not {size}.")
        return int(size)

    def law_at(self, point: Mapping[Symbol, Expr], reader: ValueReader) -> Law:
        """The law of the variable at those indices."""
        place = int(point[self._listed_along[0]]) - 1 if self._listed_along else 0
        return reader.law(self._laws[place], point, f"The law of {self.name}")

    def __getitem__(self, key: Any) -> Expr | Variables:
        indices = key if isinstance(key, tuple) else (key,)
        if len(indices) != len(self.ranges):
            raise ModelError(f"{self.name} takes {len(self.ranges)} indices, but got {len(indices)}.")
        if any(isinstance(index, slice) for index in indices):
            return Variables(self._slice(indices, {}), [isinstance(index, slice) for index in indices])
        return Variable(self, *map(exact, indices))

    def _slice(self, indices: Sequence[Any], point: dict[Symbol, Expr]) -> Iterator[Variable]:
        if len(point) == len(indices):
            yield Variable(self, *point.values())
            return
        index, given = list(self.ranges)[len(point)], indices[len(point)]
        if isinstance(given, slice) and given != slice(None):
            raise ModelError(f"{self.name}: a slice is a bare `:`. For a part of one, make a list.")
        size = self.size(index, point)
        require_small(size, f"a slice of {self.name}")
        for value in range(1, size + 1) if isinstance(given, slice) else [given]:
            yield from self._slice(indices, {**point, index: exact(value)})

    def __iter__(self) -> Iterator[Variable]:
        return self._slice([slice(None)] * len(self.ranges), {})

    def __repr__(self) -> str:
        law = self._laws if self._listed_along else self._laws[0]
        return f"Discrete({self.name!r}, over={self.ranges}, law={law})"


class _Owner(Symbol):
    """A family as the first argument of its variables. Two families of one name stay apart."""

    __slots__ = ("owner",)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, id(self.owner))

    @property
    def free_symbols(self) -> set[Basic]:
        return set()

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _owner, (self.owner,)


def _owner(family: Discrete) -> _Owner:
    owner = Symbol.__xnew__(_Owner, family.name)  # Past SymPy's cache, which goes by the name alone.
    owner.owner = family
    return owner


class Variable(Expr):
    """One member of a finite family, such as `S[1, 2]`."""

    is_commutative = True
    is_real = True
    is_number = False

    def __new__(cls, family: Any, *indices: Expr) -> Variable:
        family = _owner(family) if isinstance(family, Discrete) else family
        point: dict[Symbol, Expr] = {}
        for index, value in zip(family.owner.ranges, indices, strict=True):
            if not value.is_number:
                break
            size = family.owner.size(index, point)
            if not (value.is_Integer and 1 <= value <= size):
                raise ModelError(
                    f"{family.name}: {index} = {value} is out of range; it runs from 1 to {size}."
                )
            point[index] = value
        return Expr.__new__(cls, family, *indices)

    @property
    def family(self) -> Discrete:
        """The `Discrete` that it belongs to."""
        return self.args[0].owner

    @property
    def indices(self) -> tuple[Expr, ...]:
        """Its place in the family, outermost index first."""
        return self.args[1:]

    def _sympystr(self, printer: Any) -> str:
        return self.family.name + f"[{', '.join(map(printer._print, self.indices))}]" * bool(self.indices)

    def _latex(self, printer: Any) -> str:
        name = printer._print(Symbol(self.family.name))
        return f"{{{name}}}_{{{','.join(map(printer._print, self.indices))}}}"


class Variables(list[Variable]):
    """A slice of a family, such as `S[1, :]`."""

    def __init__(self, members: Iterable[Variable], open_places: Sequence[bool]) -> None:
        super().__init__(members)
        self._open = open_places

    def without(self, *indices: Any) -> Variables:
        """The slice less the member with these values for its `:` indices."""
        kept = [
            x for x in self if tuple(j for j, o in zip(x.indices, self._open, strict=True) if o) != indices
        ]
        if len(kept) == len(self):
            raise ModelError(f"The slice has no member at {indices}. Give one number for each `:`.")
        return Variables(kept, self._open)


def has_discrete(thing: Any) -> bool:
    """Whether an expression, or a list of them, is built from a finite family."""
    if isinstance(thing, list | tuple):
        return any(map(has_discrete, thing))
    return isinstance(thing, Discrete) or (isinstance(thing, Basic) and thing.has(Variable))


def mutual_information(x: Any, y: Any, given: Any = None) -> Derivation:
    """`I(x; y | given)` by enumeration. Each is an expression in finite variables, or a list of them."""
    sides = [_flatten(side) for side in (x, y, given)]
    reader = ValueReader()
    joint, weights = _joint_law(sides, reader)
    slices: dict[Any, Law] = {}
    for (a, b, c), weight in joint.items():
        add_to(slices.setdefault(c, {}), (a, b), weight)
    shown = [side[0] if len(side) == 1 else Tuple(*side) for side in sides]
    template = ("I(#1; #2 | #3)", r"I(#1; #2 \mid #3)") if sides[2] else ("I(#1; #2)", "I(#1; #2)")
    label, amount = Label(*template, *shown), information(slices.values(), weights)
    apart = [c for place in range(3) for c in distinct((key[place] for key in joint), reader)]
    because = f"summing over the {len(joint)} joint values"
    return derive(label, amount, weights, [equation(label, amount.inside, because)], tuple(apart))


def cgf(variable: Expr, lam: Symbol) -> Derivation:
    """The centred CGF of an expression in finite variables."""
    joint, weights = _joint_law([[variable]], ValueReader())
    law = _marginal(joint, weights, 0)
    value = centred_cgf(law, lam)
    label, amount = cgf_label(lam), Amount.plain(value)
    step = equation(label, value, f"summing over the {len(law)} values of #1", variable)
    return derive(label, amount, weights, [step], domain=S.true)


def covariance(x: Any, y: Any) -> Derivation:
    """`Cov(x, y)` of two expressions in finite variables."""
    x, y = exact(x), exact(y)
    joint, weights = _joint_law([[x], [y], [x * y]], ValueReader())
    first, second, both = (mean_of(_marginal(joint, weights, place)) for place in range(3))
    value = factored(both - first * second)
    label, amount = Label("Cov(#1, #2)", r"\operatorname{Cov}(#1, #2)", x, y), Amount.plain(value)
    return derive(label, amount, weights, [equation(label, value, "summing over the joint values")])


def _marginal(joint: Law, weights: Weights, place: int) -> Law:
    law = image(joint, lambda key: key[place][0])
    if any(isinstance(value, str | tuple) for value in law):
        raise UnsupportedError("This needs variables whose values are numbers.")
    return {to_sympy(value): weights.write(p) for value, p in law.items()}


def _flatten(side: Any) -> list[Basic]:
    if side is None:
        return []
    if isinstance(side, list | tuple | Tuple | Discrete):
        return [part for item in side for part in _flatten(item)]
    return [exact(side)]


def _joint_law(sides: Sequence[Sequence[Basic]], reader: ValueReader) -> tuple[Law, Weights]:
    sides = [[substitute(part, {}) for part in side] for side in sides]
    parts = Tuple(*(part for side in sides for part in side))
    members = sorted(parts.atoms(Variable), key=str)
    if parts.has(Sum) or not all(index.is_number for member in members for index in member.indices):
        raise InputError("Finite variables are enumerated, so give numbers for their indices, as in S[1].")
    laws = [x.family.law_at(dict(zip(x.family.ranges, x.indices, strict=True)), reader) for x in members]
    require_small(prod(map(len, laws)) * _COST_OF_AN_EXPRESSION, f"a function of {len(members)} variables")
    weights = Weights(laws)

    def read(part: Basic, values: Mapping[Basic, Any]) -> Any:
        if part in values:
            return values[part]
        if any(isinstance(values[x], str | tuple) for x in part.atoms(Variable)):
            raise UnsupportedError(f"{part} does arithmetic on values that are not numbers.")
        return reader.value(part.xreplace({x: to_sympy(v) for x, v in values.items()}), {}, "An expression")

    joint: Law = {}
    for outcome, weight in independent([weights.of(law) for law in laws]).items():
        values = dict(zip(members, outcome, strict=True))
        add_to(joint, tuple(tuple(read(part, values) for part in side) for side in sides), weight)
    return joint, weights

"""Means and covariances of affine expressions, and the conditions under which they make sense."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sympy import (
    Add,
    Basic,
    Expr,
    Ge,
    Gt,
    Indexed,
    KroneckerDelta,
    Le,
    Mul,
    Ne,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    ordered,
    sift,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, balanced, is_whole, merge
from symbounds.algebra.matrices.letters import Letter, coefficients, trace_of
from symbounds.algebra.matrices.reading import needs
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.polynomials import length
from symbounds.algebra.rational import factored
from symbounds.algebra.signs import evident, impossible, surely_positive
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.largest import extreme
from symbounds.algebra.sums.normal import freshen, normal_form
from symbounds.algebra.sums.ranges import Limit, fresh_index, in_range, peel, through_parts
from symbounds.algebra.sums.regions import EVERYWHERE, Cell, cells, decided, open_comparison
from symbounds.algebra.tidy import tidy
from symbounds.algebra.values import variables
from symbounds.errors import LimitError, ModelError
from symbounds.probability.gaussian.affine import Term, terms_of
from symbounds.probability.gaussian.family import Gaussian, Placeholder, Sample, has_matrices
from symbounds.probability.gaussian.slices import Slice, positions

_MOST_LISTED = 40
_MOST_PATTERNS = 512

Pattern = tuple[Expr | None, ...]


class OpenQuestion(Exception):
    """A covariance turns on this comparison of the parameters."""

    def __init__(self, comparison: Boolean) -> None:
        self.comparison = comparison


@dataclass(frozen=True)
class Members:
    """A set of base variables. Its indicator is a weighted sum of patterns, each within a cell.

    In a pattern, `None` matches any index.
    """

    patterns: tuple[tuple[Expr, Gaussian, Pattern, Cell], ...] = ()

    @staticmethod
    def of(items: Iterable[Sample | Slice | Gaussian]) -> Members:
        union = Members()
        for item in items:
            if isinstance(item, Slice):
                region = cells(item.condition, positions(len(item.indices)))
                one = Members(tuple((S(w), item.family, item.indices, cell) for cell, w in region.items()))
                for hole in item.holes:
                    one = one - (one & Members(((S.One, item.family, hole, EVERYWHERE),)))
            elif isinstance(item, Sample):
                one = Members(((S.One, item.family, item.indices, EVERYWHERE),))
            else:
                one = Members(((S.One, item, (None,) * len(item.ranges), EVERYWHERE),))
            union |= one
        return union

    def __sub__(self, other: Members) -> Members:
        weights: dict[tuple[Gaussian, Pattern, Cell], Expr] = defaultdict(lambda: S.Zero)
        for sign, members in ((1, self), (-1, other)):
            for weight, family, pattern, cell in members.patterns:
                weights[family, pattern, cell] += sign * weight
        return Members(tuple((weight, *key) for key, weight in weights.items() if weight != 0))

    def __or__(self, other: Members) -> Members:
        return Members(self.patterns + other.patterns) - (self & other)

    def __and__(self, other: Members) -> Members:
        shared = []
        for weight, family, mine, cell in self.patterns:
            for scale, _, theirs, also in (entry for entry in other.patterns if entry[1] == family):
                pairs = list(zip(mine, theirs, strict=True))
                if any(
                    a != b and a is not None and b is not None and a.is_Integer and b.is_Integer
                    for a, b in pairs
                ):
                    continue
                agree = Mul(*(KroneckerDelta(a, b) for a, b in pairs if a is not None and b is not None))
                pattern = tuple(b if a is None else a for a, b in pairs)
                shared.append((weight * scale * agree, family, pattern, cell & also))
        if sum(cell != EVERYWHERE for *_, cell in shared) > _MOST_PATTERNS:
            raise LimitError(f"The slices overlap in more than {_MOST_PATTERNS} ways: join their conditions.")
        return Members(tuple(shared))


NOTHING = Members()


class Joint:
    """The joint law of the expressions read so far. `ranges` collects what they need to be well defined.

    `has_parts` says that a slice has a condition. If it `asks`, a covariance may raise an `OpenQuestion`.
    """

    def __init__(self, assumed: Conditions = ()) -> None:
        self.assumed = self.ranges = assumed
        self.families: list[Gaussian] = []
        self.has_parts = self.asks = False
        self._scalars: set[Basic] = set()
        self._terms: dict[Expr, list[Term]] = {}
        self._covariances: dict[tuple[object, ...], list[Expr]] = {}  # Its copies share this.

    @property
    def dimension(self) -> Expr:
        return self.families[0].dim if self.families else S.One

    def assuming(self, conditions: Iterable[Boolean] = ()) -> Joint:
        """A copy that knows more. What it reads from then on does not touch this one."""
        twin = Joint(self.assumed)
        twin.ranges = merge(self.ranges, conditions)
        twin.families, twin._scalars, twin._terms = list(self.families), set(self._scalars), dict(self._terms)
        twin.has_parts, twin._covariances = self.has_parts, self._covariances
        return twin

    def release(self, *bound: Basic) -> None:
        """Forget the ranges of indices that have been summed or maximised over."""
        self.ranges = tuple(c for c in self.ranges if c in self.assumed or not mentions(c, *bound))
        self._terms.clear()

    def require(self, *conditions: Boolean) -> None:
        for condition in conditions:
            if not evident(condition, self.ranges):
                if impossible(condition, self.ranges):
                    raise ModelError(f"The model needs {condition}, which cannot hold.")
                self.ranges = merge(self.ranges, [condition])

    def read(self, expression: Expr) -> list[Term]:
        """The random part of the expression, after checking that its indices are in range."""
        if expression not in self._terms:
            terms = terms_of(expression)
            for count in {upper for term in terms for _, _, upper in term.limits}:
                if count.is_Symbol and not count.is_integer:
                    self.require(is_whole(count), Ge(count, 1))
            for term in terms:
                if isinstance(term.source, Placeholder):
                    raise ModelError(f"`{term.source.name}` has a value only inside its rule.")
                self.admit(term.source, term.indices, term.limits)
            for coefficient in {term.coefficient for term in terms}:
                self._scalars |= variables(coefficient)
            for power in _free_powers(freshen(expression), frozenset()):
                self._require_defined(power)
            self._terms[expression] = terms
        return self._terms[expression]

    def admit(self, family: Gaussian, indices: Pattern, limits: tuple[Limit, ...] = ()) -> None:
        """Take in a family, and require that these indices, over these limits, lie in its ranges."""
        if family not in self.families:
            self._admit_family(family)
        general = family.general(indices)
        for position, ((own, size), index) in enumerate(zip(family.ranges.items(), indices, strict=True)):
            if index is None:
                continue
            size = family.at(size, general)
            if index.is_Integer and size.is_Integer and 1 <= index <= size:
                continue
            if not index.is_integer and not index.has(*(limit[0] for limit in limits)):
                self.require(is_whole(index))
            open_limits = family.limits(general, [p for p in range(position) if indices[p] is None])
            for gap in (index - 1, size - index):
                needed = self._everywhere(gap, limits + open_limits)
                if impossible(needed, self.ranges):
                    reached = extreme(index, limits, -1 if gap == index - 1 else 1)
                    raise ModelError(
                        f"Index {reached} of {family.name} is out of range: {own} runs from 1 to "
                        f"{list(family.ranges.values())[position]}."
                    )
                self.require(needed)

    def admit_slice(self, part: Slice) -> None:
        """The same for a slice. A cut that its condition makes at a parameter must lie in the range."""
        for pattern in (part.indices, *part.holes):
            self.admit(part.family, pattern)
        if part.condition is S.true:
            return
        self.has_parts, places = True, positions(len(part.indices))
        indices = tuple(x if pin is None else pin for x, pin in zip(places, part.indices, strict=True))
        limits = part.family.limits(indices, (p for p, pin in enumerate(part.indices) if pin is None))
        for cell in cells(part.condition, places):
            for index, _, size in limits:
                for gap in (gap for cut in cell.cuts(index, places) for gap in (cut, size - cut)):
                    if not gap.has(*places) and not impossible(needed := balanced(Ge, gap), self.ranges):
                        self.require(needed)

    def _admit_family(self, family: Gaussian) -> None:
        if self.families and family.dim != self.dimension:
            raise ModelError(
                f"{family.name} has dimension {family.dim}, but {self.families[0].name} has "
                f"{self.dimension}: give both the same dim=."
            )
        self.families.append(family)
        self._scalars |= variables(*family.ranges, *family.ranges.values(), family.variance, family.dim)
        limits = family.limits(tuple(family.ranges), range(len(family.ranges)))
        for place, size in enumerate((*family.ranges.values(), family.dim)):
            if not size.is_integer and size.has(*family.ranges) and size.has(Indexed):
                raise ModelError(
                    f"The size {size} of {family.name} needs IndexedBase(..., integer=True, positive=True)."
                )
            self.require(
                S.true if size.is_integer else is_whole(size), self._everywhere(size - 1, limits[:place])
            )
        for scale in coefficients(family.variance):
            if not surely_positive(scale, self.ranges, strict=False):
                needed = self._everywhere(scale, limits)
                if impossible(needed, self.ranges):
                    raise ModelError(f"The variance of {family.name}, {family.variance}, is negative.")
                self.require(needed)
        for letter in ordered(family.variance.atoms(Letter)):
            for condition in needs(letter.matrix):
                self.require(balanced(Gt, extreme(condition.gts - condition.lts, limits, -1)))

    def _everywhere(self, gap: Expr, limits: Sequence[Limit]) -> Boolean:
        """The condition that `gap >= 0` throughout the limits."""
        if evident(Ge(gap, 0, evaluate=False), merge(self.ranges, *(in_range(*limit) for limit in limits))):
            return S.true
        worst = extreme(-gap, limits, 1)
        return balanced(Le, worst) if worst.is_polynomial() else Le(worst, 0)

    def _require_defined(self, power: Pow) -> None:
        base = self.settle(normal_form(power.base, self.ranges))
        if base == 0 and power.exp.is_negative:
            raise ModelError(f"The rule divides by {power.base}, which is 0.")
        if not surely_positive(base, self.ranges):
            kind = Ne if power.exp.is_integer else Gt if power.exp.is_negative else Ge
            self.require(balanced(kind, base))

    def covariance(self, x: Expr, y: Expr, given: Members = NOTHING) -> Expr:
        """The covariance of one coordinate, or the matrix in letters. Given base variables drop out."""
        return Add(*self._by_family(x, y, given))

    def is_noisy(self, x: Expr) -> bool:
        """Whether its variance is surely positive. One family's part settles it, as none is negative."""
        return any(surely_positive(part, self.ranges) for part in self._by_family(x, x, NOTHING))

    def _by_family(self, x: Expr, y: Expr, given: Members) -> list[Expr]:
        left, right = self.read(x), self.read(y)
        key = x, y, given, self.ranges, self.has_parts, self.asks
        if key not in self._covariances:
            self._covariances[key] = self._summed(left, right, given)
        return self._covariances[key]

    def _summed(self, left: list[Term], right: list[Term], given: Members) -> list[Expr]:
        total: dict[Gaussian, list[Expr]] = defaultdict(list)
        for one, other in _pairs(left, [term.renamed() for term in right]):
            family = one.source
            product = one.coefficient * other.coefficient * family.at(family.variance, one.indices)
            same = list(zip(one.indices, other.indices, strict=True))
            kept = [(S.One, same, EVERYWHERE)]
            for weight, _, pattern, cell in (entry for entry in given.patterns if entry[1] == family):
                pins = [
                    (index, pin) for index, pin in zip(one.indices, pattern, strict=True) if pin is not None
                ]
                kept.append((-weight, pins + same, cell))
            limits = one.limits + other.limits
            at = dict(zip(positions(len(one.indices)), one.indices, strict=True))
            total[family] += [
                weight * cell.total(product, limits, equal, self.ranges, at) for weight, equal, cell in kept
            ]
        return [self.settle(Add(*terms)) for terms in total.values()]

    def total_variance(self, members: Members) -> Expr:
        """The sum of the variances of the base variables in the set."""
        total = S.Zero
        for weight, family, pattern, cell in members.patterns:
            indices = tuple(fresh_index() for _ in pattern)
            pins = [(index, pin) for index, pin in zip(indices, pattern, strict=True) if pin is not None]
            limits = family.limits(indices, range(len(indices)))
            at = dict(zip(positions(len(indices)), indices, strict=True))
            total += weight * cell.total(family.at(family.variance, indices), limits, pins, self.ranges, at)
        return self.settle(total)

    def mean(self, x: Expr) -> Expr:
        self.read(x)
        x = freshen(x)
        means = {s: freshen(s.family.at(s.family.mean, s.indices)) for s in x.atoms(Sample)}
        means |= {family: family.mean for family in x.atoms(Gaussian) if not family.ranges}
        return self.settle(normal_form(x.xreplace(means), self.ranges))

    def settle(self, expression: Expr) -> Expr:
        """Work out the sums that are short or purely numeric, and put the rest in lowest terms."""
        expression = _written_out(expression)
        for limit in self.ranges if expression.has(KroneckerDelta) else ():
            # Members that were listed one by one may all count alike, and then the index does not matter.
            if (
                isinstance(limit, Le)
                and limit.lhs.is_Symbol
                and limit.rhs.is_Integer
                and limit.rhs <= _MOST_LISTED
            ):
                index, places = limit.lhs, range(1, limit.rhs + 1)
                if evident(is_whole(index), self.ranges) and evident(Ge(index, 1), self.ranges):
                    values = {substitute(expression, {index: S(place)}) for place in places}
                    expression = values.pop() if len(values) == 1 else expression
        if self.has_parts:
            expression = decided(factored(expression), self.ranges)
            if self.asks and (comparison := open_comparison(expression, self.ranges)) is not None:
                raise OpenQuestion(comparison)
        return factored(expression)

    def norm(self, vector: Expr) -> Expr:
        """The squared norm of a constant vector, with the factors known to be scalars outside."""
        scale, rest = self.split(vector)
        if rest == 1:
            return self.dimension * scale**2
        # Sizes may stay inside if that is shorter, but there a parameter could be taken for a vector.
        may_stay = rest.is_Add and all(x.is_integer for x in variables(scale))
        options = [(scale, rest), (S.One, tidy(vector, self.ranges))][: 1 + bool(may_stay)]
        return min((c**2 * (x**2 if self.dimension == 1 else sqnorm(x)) for c, x in options), key=length)

    def split(self, vector: Expr) -> tuple[Expr, Expr]:
        """A constant vector as the factors known to be scalars, and the rest."""
        scalars = self._scalars - self.vectors()
        scale, rest = sift(Mul.make_args(factored(vector)), lambda x: variables(x) <= scalars, binary=True)
        return Mul(*scale), Mul(*rest)

    def trace(self, covariance: Expr) -> Expr:
        """The sum of a covariance over the coordinates."""
        return trace_of(covariance, self.dimension)

    @property
    def has_matrices(self) -> bool:
        return any(map(has_matrices, self.families))

    def note_scalars(self, *numbers: Expr) -> None:
        """Learn that the variables of these expressions are numbers, which can leave a norm."""
        self._scalars |= variables(*numbers)

    def vectors(self) -> set[Basic]:
        """The variables of the means that are not sizes or indices, nor in a variance."""
        fixed = [x for f in self.families for x in (*f.ranges, *f.ranges.values(), f.variance, f.dim)]
        return variables(*(family.mean for family in self.families)) - variables(*fixed)


def mentions(expression: Basic, *things: Basic) -> bool:
    """Whether any of the symbols is free in the expression, or any of the functions occurs in it."""
    free = variables(expression)
    return any(x in free if isinstance(x, Symbol) else expression.has(x) for x in things)


def _free_powers(expression: Basic, bound: frozenset[Symbol]) -> Iterator[Pow]:
    """The divisions and roots that mention no bound index."""
    if isinstance(expression, Pow) and not expression.free_symbols & bound:
        base, exponent = expression.args
        if not base.is_number and (
            exponent.is_negative or (exponent.is_Rational and not exponent.is_Integer)
        ):
            yield expression
    inner = bound | frozenset(getattr(expression, "bound_symbols", ()))
    for argument in expression.args:
        yield from _free_powers(argument, inner)


def _pairs(left: list[Term], right: list[Term]) -> Iterator[tuple[Term, Term]]:
    """The pairs that can share a base variable. Bucketing by numeric indices keeps long lists linear."""
    buckets: dict[Basic, dict[tuple[int, ...], dict[tuple[Expr, ...], list[Term]]]] = defaultdict(dict)
    shapes: dict[Basic, dict[tuple[int, ...], list[Term]]] = defaultdict(lambda: defaultdict(list))
    for term in right:
        shapes[term.source][_numeric_places(term)].append(term)
    for term in left:
        mine = _numeric_places(term)
        for shape, terms in shapes[term.source].items():
            common = tuple(place for place in shape if place in mine)
            table = buckets[term.source].setdefault((*shape, -1, *common), {})
            if not table:
                for other in terms:
                    table.setdefault(tuple(other.indices[place] for place in common), []).append(other)
            yield from ((term, other) for other in table.get(tuple(term.indices[p] for p in common), ()))


def _numeric_places(term: Term) -> tuple[int, ...]:
    return tuple(place for place, index in enumerate(term.indices) if index.is_Integer)


def _written_out(expression: Basic) -> Basic:
    if not isinstance(expression, Sum | Product):
        return through_parts(_written_out, expression)
    term, (index, lower, upper) = peel(expression)
    count = upper - lower + 1
    if count.is_Integer and (count <= 4 or variables(term) <= {index}):
        return normal_form(substitute(expression, {}))
    return expression

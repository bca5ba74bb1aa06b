"""Covariance and mutual information of jointly Gaussian vectors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sympy import Basic, Eq, Expr, KroneckerDelta, Ne, S, Sum, log, oo

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.rational import factored
from symbounds.algebra.values import as_meant
from symbounds.errors import InputError, LimitError, UnsupportedError
from symbounds.notation.read.scope import Scope
from symbounds.probability.finite import family as discrete
from symbounds.probability.gaussian.degenerate import alternatives
from symbounds.probability.gaussian.family import Gaussian, Sample, Slice, has_gaussian
from symbounds.probability.gaussian.joint import Joint, Members
from symbounds.probability.gaussian.result import as_derivation
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation

MOST_VECTORS = 40
MOST_BRANCHES = 32

Gram = list[list[Expr]]


@dataclass(frozen=True)
class Side:
    """One argument of an information: base variables, and other affine expressions."""

    bases: tuple[Sample | Slice | Gaussian, ...] = ()
    vectors: tuple[Expr, ...] = ()

    def __add__(self, other: Side) -> Side:
        return Side(self.bases + other.bases, self.vectors + other.vectors)

    def __bool__(self) -> bool:
        return bool(self.bases or self.vectors)

    def listed(self) -> tuple[Expr, ...] | None:
        """Every member as an expression, unless the side holds a slice."""
        return None if any(isinstance(base, Slice) for base in self.bases) else self.bases + self.vectors

    def label(self) -> Expr:
        names = [base.label() if isinstance(base, Slice) else base for base in self.bases] + list(
            self.vectors
        )
        shown = names[0] if names else Label("()", r"\emptyset")
        for name in names[1:6]:
            shown = Label("#1, #2", r"#1,\,#2", shown, name)
        return shown if len(names) <= 6 else Label("#1, ...", r"#1,\dots", shown)


def read_side(joint: Joint, given: Any) -> Side:
    """An expression, a slice, a whole family, or a list of those."""
    if isinstance(given, list | tuple | set):
        return sum((read_side(joint, item) for item in given), Side())
    if isinstance(given, Gaussian) and given.ranges:
        given = Slice(given, (None,) * len(given.ranges))
    if isinstance(given, Slice):
        for pattern in (given.indices, *given.holes):
            joint.admit(given.family, pattern)
        return Side(bases=(given,))
    if given is None:
        return Side()
    if isinstance(given, str) or (
        isinstance(given, Basic) and not has_gaussian(given) and given.free_symbols
    ):
        raise InputError(f"{given} is not random: build it from an sb.Gaussian or sb.Discrete family.")
    expression = Scope(given).expression(as_meant(given))
    joint.read(expression)
    return (
        Side(bases=(expression,))
        if isinstance(expression, Sample | Gaussian)
        else Side(vectors=(expression,))
    )


def covariance(x: Any, y: Any = None, given: Any = None, *, assume: Any = ()) -> Derivation:
    """The covariance of one coordinate of `x` with the same one of `y`; the variance if `y` is left out."""
    y = x if y is None else y
    if discrete.has_discrete([x, y]) and given is None:
        return discrete.covariance(x, y)
    joint = Joint(_assumed(assume, x, y, given))
    left, right, known = (read_side(joint, side) for side in (x, y, given))
    pair = (
        (left + right).listed()
        if len(left.bases + left.vectors) == len(right.bases + right.vectors) == 1
        else None
    )
    if pair is None:
        raise InputError("covariance takes one expression on each side, not a list or a slice.")
    gram = _gram(joint, (*known.vectors, *pair), Members.of(known.bases))
    branches = [
        Case(rest[0][1], own) for rest, own in _conditioned(gram, len(known.vectors), joint.ranges, ())
    ]
    label = _label("Cov", r"\operatorname{Cov}", ",", left, right, known)
    return as_derivation(joint, branches, label, (), "summing over the independent variables that both share")


def mutual_information(x: Any, y: Any, given: Any = None, *, assume: Any = ()) -> Derivation:
    """`I(x; y | given)` in nats. Each argument is an affine expression, a slice, or a list of those."""
    if discrete.has_discrete([x, y, given]):
        return discrete.mutual_information(x, y, given)
    joint = Joint(_assumed(assume, x, y, given))
    left, right, known = (read_side(joint, side) for side in (x, y, given))
    branches, steps = information(joint, left, right, known)
    return as_derivation(joint, branches, information_label(left, right, known), steps, HALF_LOG_RATIO)


HALF_LOG_RATIO = "half the log of the ratio of the variances, in each coordinate"


def _assumed(assume: Any, *sides: Any) -> Conditions:
    def parts(side: Any) -> list[Basic]:
        if isinstance(side, list | tuple | set):
            return [part for item in side for part in parts(item)]
        side = side.label() if isinstance(side, Slice) else side
        return (
            [side, *(p for f in side.atoms(Gaussian) for p in f.parameters())] if has_gaussian(side) else []
        )

    return Scope(parts(sides), assume).assumptions(assume) if assume else ()


def information_label(x: Side, y: Side, given: Side) -> Expr:
    return _label("I", "I", ";", x, y, given)


def _label(plain: str, latex: str, separator: str, x: Side, y: Side, given: Side) -> Expr:
    ends = (" | #3)", r"\mid #3\right)") if given else (")", r"\right)")
    return Label(
        f"{plain}(#1{separator} #2{ends[0]}",
        rf"{latex}\left(#1{separator}\,#2{ends[1]}",
        x.label(),
        y.label(),
        given.label(),
    )


def variance_label(y: Expr, given: Side) -> Expr:
    if not given:
        return Label("Var(#1)", r"\operatorname{Var}\left(#1\right)", y)
    return Label("Var(#1 | #2)", r"\operatorname{Var}\left(#1\mid #2\right)", y, given.label())


def information(
    joint: Joint, x: Side, y: Side, given: Side, name: Expr | None = None
) -> tuple[list[Case], list[Step]]:
    """`I(x; y | given)` in each degenerate case, by the chain rule over the members of a finite side."""
    finite = [side for side in (y, x) if side.listed() is not None]
    if not finite:
        return _between_slices(joint, x, y, given), []
    observed = min(finite, key=lambda side: len(side.bases + side.vectors))
    secret, outputs = x if observed is y else y, observed.listed() or ()
    more = given + secret
    before = _gram(joint, given.vectors + outputs, Members.of(given.bases))
    after = _gram(joint, more.vectors + outputs, Members.of(more.bases))
    branches = (
        Case(_half_log(ratio, joint.dimension, conditions), conditions)
        for first, own in _conditioned(before, len(given.vectors), joint.ranges, ())
        for second, both in _conditioned(after, len(more.vectors), joint.ranges, own)
        for ratio, conditions in _ratios(first, second, joint.ranges, both)
    )
    steps = []
    for side, gram in ((given, before), (more, after)) if len(outputs) == 1 else ():
        variance = next(_conditioned(gram, len(side.vectors), joint.ranges, ()))[0][0][0]
        because = "a Schur complement" if side.vectors else "summing over the variables that are not given"
        steps.append(equation(variance_label(outputs[0] if name is None else name, side), variance, because))
    return list(islice(branches, MOST_BRANCHES)), steps


def channel(joint: Joint, signal: Expr, noise: Expr) -> list[Case]:
    """`d/2 log(1 + signal/noise)`, the information through Gaussian noise, and its degenerate cases."""
    ratios = _ratios([[signal + noise]], [[noise]], joint.ranges, ())
    return [Case(_half_log(ratio, joint.dimension, own), own) for ratio, own in ratios]


def _half_log(ratio: Expr, dimension: Expr, conditions: Conditions) -> Expr:
    if ratio == oo:
        return oo
    settled = {
        KroneckerDelta(*c.args): int(isinstance(c, Eq))
        for c in conditions
        if isinstance(c, Eq | Ne) and not c.has(Sum)
    }
    ratio = ratio.xreplace(
        {delta: S(value) for delta, value in settled.items() if isinstance(delta, KroneckerDelta)}
    )
    return dimension / 2 * log(1 + factored(ratio - 1))


def _gram(joint: Joint, vectors: Sequence[Expr], given: Members) -> Gram:
    if len(vectors) > MOST_VECTORS:
        raise LimitError(f"{len(vectors)} expressions are past the limit of {MOST_VECTORS}: use a slice.")
    lower = [[joint.covariance(a, b, given) for b in vectors[: row + 1]] for row, a in enumerate(vectors)]
    return [[lower[max(a, b)][min(a, b)] for b in range(len(vectors))] for a in range(len(vectors))]


def _schur(gram: Gram, informative: bool) -> Gram:
    """The covariances given the first vector. One of variance 0 is a constant, and tells nothing."""
    if not informative:
        return [row[1:] for row in gram[1:]]
    top = gram[0]
    return [[factored(row[j] - row[0] * top[j] / top[0]) for j in range(1, len(row))] for row in gram[1:]]


def _conditioned(
    gram: Gram, count: int, known: Conditions, own: Conditions
) -> Iterator[tuple[Gram, Conditions]]:
    if count == 0:
        yield gram, own
        return
    for positive, needed in alternatives(gram[0][0], known + own):
        yield from _conditioned(_schur(gram, positive), count - 1, known, merge(own, needed))


def _ratios(
    before: Gram, after: Gram, known: Conditions, own: Conditions
) -> Iterator[tuple[Expr, Conditions]]:
    """The product over the vectors of variance before to variance after, each given the earlier vectors."""
    if not before:
        yield S.One, own
        return
    for noisy, needed in alternatives(after[0][0], known + own):
        so_far = merge(own, needed)
        for varies, also in [(True, ())] if noisy else alternatives(before[0][0], known + so_far):
            if varies and not noisy:
                yield oo, merge(so_far, also)
                continue
            first = before[0][0] / after[0][0] if noisy else S.One
            for rest, conditions in _ratios(
                _schur(before, noisy), _schur(after, noisy), known, merge(so_far, also)
            ):
                yield (oo if rest == oo else first * rest), conditions


def _between_slices(joint: Joint, x: Side, y: Side, given: Side) -> list[Case]:
    """Both sides hold a slice. A base variable on both gives `oo`; with none, two finite terms remain."""
    if given.vectors:
        raise UnsupportedError(
            "With a slice on both sides, only base variables can be given. List the members of one side."
        )
    hidden = Members.of(given.bases)
    shared = Members.of(x.bases) & Members.of(y.bases)
    overlap = joint.total_variance(shared - (shared & hidden))
    branches = []
    for overlaps, own in alternatives(overlap, joint.ranges):
        if overlaps:
            branches.append(Case(oo, own))
            continue
        y_bases = Side(bases=y.bases)
        one, _ = information(joint, y_bases, Side(vectors=x.vectors), given + Side(bases=x.bases))
        two, _ = information(joint, x, Side(vectors=y.vectors), given + y_bases)
        branches += [
            Case(a.value + b.value, merge(own, a.conditions, b.conditions)) for a in one for b in two
        ]
    return branches

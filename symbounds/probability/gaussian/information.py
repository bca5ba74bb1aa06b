"""Covariance and mutual information of jointly Gaussian vectors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from sympy import Eq, Expr, KroneckerDelta, Max, Min, Ne, S, Sum, log, oo

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.matrices.letters import SEVERAL, Letter, commute, determinant_of, user_by_user
from symbounds.algebra.polynomials import length
from symbounds.algebra.rational import factored
from symbounds.algebra.sums.ranges import log_of
from symbounds.errors import LimitError, UnsupportedError
from symbounds.probability.gaussian.degenerate import alternatives
from symbounds.probability.gaussian.family import Gaussian, Sample
from symbounds.probability.gaussian.joint import Joint, Members
from symbounds.probability.gaussian.slices import Slice
from symbounds.results import Case, Step
from symbounds.results.step import equation

MOST_VECTORS = 40
MOST_BRANCHES = 32
# Parts that are cut at unrelated symbols overlap in maxima and minima, which no cancellation shortens.
_LONGEST_OVERLAP = 500
TANGLED = (
    "The parts are cut at too many unrelated symbols. Give some cuts as numbers, or state the order of each "
    'pair, as in assume=["A <= B", "A <= C", "B <= C"].'
)

Gram = list[list[Expr]]


@dataclass(frozen=True)
class Side:
    """One argument of an information: base variables, and other affine expressions."""

    bases: tuple[Sample | Slice | Gaussian, ...] = ()
    vectors: tuple[Expr, ...] = ()

    def __add__(self, other: Side) -> Side:
        return Side(self.bases + other.bases, self.vectors + other.vectors)

    def __len__(self) -> int:
        return len(self.bases + self.vectors)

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


HALF_LOG_RATIO = "half the log of the ratio of the variances, in each coordinate"


def information_label(x: Side, y: Side, given: Side) -> Expr:
    return side_label("I", "I", ";", x, y, given)


def side_label(plain: str, latex: str, separator: str, x: Side, y: Side, given: Side) -> Expr:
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
    observed = min(finite, key=len)
    secret, outputs = x if observed is y else y, observed.listed() or ()
    more = given + secret
    before = gram_of(joint, given.vectors + outputs, Members.of(given.bases))
    after = gram_of(joint, more.vectors + outputs, Members.of(more.bases))
    branches = (
        Case(_half_log(ratio, joint.dimension, conditions), conditions)
        for first, own in conditioned(before, len(given.vectors), joint.ranges, ())
        for second, both in conditioned(after, len(more.vectors), joint.ranges, own)
        for ratio, conditions in variance_ratios(first, second, joint.ranges, both)
    )
    steps = []
    for side, gram in ((given, before), (more, after)) if len(outputs) == 1 else ():
        variance = next(conditioned(gram, len(side.vectors), joint.ranges, ()))[0][0][0]
        because = "a Schur complement" if side.vectors else "summing over the variables that are not given"
        steps.append(equation(variance_label(outputs[0] if name is None else name, side), variance, because))
    return list(islice(branches, MOST_BRANCHES)), steps


def channel(joint: Joint, signal: Expr, noise: Expr) -> list[Case]:
    """`d/2 log(1 + signal/noise)`, the information through Gaussian noise, and its degenerate cases."""
    ratios = variance_ratios([[signal + noise]], [[noise]], joint.ranges, ())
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
    return half_log(ratio - 1, dimension)


def half_log(gain: Expr, dimension: Expr) -> Expr:
    """`1/2 log det(I + gain)`, for a quotient of covariances."""
    if not gain.has(Letter):
        return dimension / 2 * log_of(1 + factored(gain))

    def of(ratio: Expr) -> Expr:
        return (
            log(determinant_of(ratio, dimension)) / 2 if ratio.has(Letter) else half_log(ratio - 1, dimension)
        )

    return user_by_user(of, factored(1 + gain))


def gram_of(joint: Joint, vectors: Sequence[Expr], given: Members) -> Gram:
    if len(vectors) > MOST_VECTORS:
        raise LimitError(f"{len(vectors)} expressions are past the limit of {MOST_VECTORS}: use a slice.")
    lower = [[joint.covariance(a, b, given) for b in vectors[: row + 1]] for row, a in enumerate(vectors)]
    return [[lower[max(a, b)][min(a, b)] for b in range(len(vectors))] for a in range(len(vectors))]


def _schur(gram: Gram, informative: bool) -> Gram:
    """The covariances given the first vector. One of variance 0 is a constant, and tells nothing."""
    if not informative:
        return [row[1:] for row in gram[1:]]
    top = gram[0]
    if not commute(*chain(*gram)) and any(factored(x / top[0]).has(Letter) for x in top[1:]):
        raise UnsupportedError(SEVERAL)
    rest = [[factored(row[j] - row[0] * top[j] / top[0]) for j in range(1, len(row))] for row in gram[1:]]
    if any(x.has(Max, Min) and length(x) > _LONGEST_OVERLAP for x in chain(*rest)):
        raise LimitError(TANGLED)
    return rest


def conditioned(
    gram: Gram, count: int, known: Conditions, own: Conditions
) -> Iterator[tuple[Gram, Conditions]]:
    if count == 0:
        yield gram, own
        return
    for positive, needed in alternatives(gram[0][0], known + own):
        yield from conditioned(_schur(gram, positive), count - 1, known, merge(own, needed))


def variance_ratios(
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
            for rest, conditions in variance_ratios(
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

"""Covariance and mutual information: the arguments are read here, and go to the engine for their kind."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from sympy import Basic, Ge, Gt, S

from symbounds.algebra.conditions import Conditions, balanced, merge
from symbounds.algebra.matrices.letters import as_matrix
from symbounds.algebra.sums.regions import follows
from symbounds.algebra.values import as_meant, exact, variables
from symbounds.errors import InputError, LimitError
from symbounds.notation.read.scope import Scope
from symbounds.probability.finite import family as discrete
from symbounds.probability.gaussian.family import Gaussian, Sample, has_gaussian
from symbounds.probability.gaussian.information import (
    HALF_LOG_RATIO,
    TANGLED,
    Side,
    conditioned,
    gram_of,
    information,
    information_label,
    side_label,
)
from symbounds.probability.gaussian.joint import Joint, Members, OpenQuestion
from symbounds.probability.gaussian.normals import with_gaussians
from symbounds.probability.gaussian.result import as_derivation
from symbounds.probability.gaussian.slices import Slice
from symbounds.results import Case, Derivation, Step
from symbounds.results.comparison import Comparison

_MOST_QUESTIONS = 5
_MOST_PASSES = 20

Worked = tuple[list[Case], list[Step]]


def read_side(joint: Joint, given: Any) -> Side:
    """An expression, a slice, a whole family, or a list of those."""
    if isinstance(given, list | tuple | set):
        return sum((read_side(joint, item) for item in given), Side())
    if isinstance(given, Gaussian) and given.ranges:
        given = Slice(given, (None,) * len(given.ranges))
    if isinstance(given, Slice):
        joint.admit_slice(given)
        return Side(bases=(given,))
    if given is None:
        return Side()
    given = with_gaussians(given)
    if isinstance(given, str) or (
        isinstance(given, Basic) and not has_gaussian(given) and given.free_symbols
    ):
        raise InputError(f"{given} is not random: build it from an sb.Gaussian or sb.Discrete family.")
    expression = exact(as_meant(given))
    joint.read(expression)
    return (
        Side(bases=(expression,))
        if isinstance(expression, Sample | Gaussian)
        else Side(vectors=(expression,))
    )


def covariance(x: Any, y: Any = None, given: Any = None, *, assume: Any = ()) -> Derivation:
    """The covariance of one coordinate of `x` with the same one of `y`; the variance if `y` is left out.

    If a family has a covariance matrix, the value is the whole matrix.

    `x` and `y` are affine in Gaussian families, or any expressions in finite variables. For Gaussian ones,
    `given` is what to condition on, as for `mutual_information`. `assume` is a condition on the parameters,
    or a list of them, such as `"0 < eta < 2"`. Returns a `Derivation`.
    """
    y = x if y is None else y
    if discrete.has_discrete([x, y]) and given is None:
        return discrete.covariance(x, y)
    joint, (left, right, known) = _read(assume, x, y, given)
    pair = (left + right).listed() if len(left) == len(right) == 1 else None
    if pair is None:
        raise InputError("covariance takes one expression on each side, not a list or a slice.")

    def work(joint: Joint) -> Worked:
        gram = gram_of(joint, (*known.vectors, *pair), Members.of(known.bases))
        found = conditioned(gram, len(known.vectors), joint.ranges, ())
        whole = partial(as_matrix, size=joint.dimension) if joint.has_matrices else S
        return [Case(whole(rest[0][1]), own) for rest, own in found], []

    branches, _ = _in_each_case(joint, work)
    label = side_label("Cov", r"\operatorname{Cov}", ",", left, right, known)
    return as_derivation(joint, branches, label, (), "summing over the independent variables that both share")


def mutual_information(x: Any, y: Any, given: Any = None, *, assume: Any = ()) -> Derivation:
    """`I(x; y | given)` in nats. Each argument is an affine expression, a slice, or a list of those.

    For finite variables any expression will do. `assume` is a condition on the parameters, or a list of them,
    such as `"0 < eta < 2"`. Returns a `Derivation`, whose `.cases` hold the singular points.
    """
    if discrete.has_discrete([x, y, given]):
        return discrete.mutual_information(x, y, given)
    joint, (left, right, known) = _read(assume, x, y, given)
    branches, steps = _in_each_case(joint, lambda joint: information(joint, left, right, known))
    return as_derivation(joint, branches, information_label(left, right, known), steps, HALF_LOG_RATIO)


def _in_each_case(joint: Joint, work: Callable[[Joint], Worked]) -> Worked:
    """Work it out under each answer to a question such as whether a user is in a part. 0 comes last."""
    passes = count(1)

    def counted(joint: Joint) -> Worked:
        if next(passes) > _MOST_PASSES:
            raise LimitError(TANGLED)
        return work(joint)

    return _asking(joint, counted, _MOST_QUESTIONS)


def _asking(joint: Joint, work: Callable[[Joint], Worked], questions: int) -> Worked:
    joint.asks = joint.has_parts and questions > 0
    try:
        cases, steps = work(joint)
        return (_possible(cases, joint.ranges[::-1]) if joint.has_parts else cases), steps
    except OpenQuestion as question:
        comparison = question.comparison
    finally:
        joint.asks = False
    answers = []
    for test in (comparison, ~comparison):
        test = balanced(Gt if test.rel_op in "<>" else Ge, test.gts - test.lts)
        cases, steps = _asking(joint.assuming([test]), work, questions - 1)
        answers.append(([Case(case.value, merge([test], case.conditions)) for case in cases], steps))
    first, second = sorted(answers, key=lambda answer: all(case.value == 0 for case in answer[0][:1]))
    return first[0] + second[0], first[1]


def _possible(cases: list[Case], known: Conditions) -> list[Case]:
    return [
        Case(case.value, tuple(c for c in case.conditions if not follows(c, known)))
        for case in cases
        if not any(follows(~c, known + case.conditions) for c in case.conditions)
    ]


def _read(assume: Any, *sides: Any) -> tuple[Joint, list[Side]]:
    items = [_items(side) for side in sides]
    every = [item for side in items for item in side]
    shown = [item.label() if isinstance(item, Slice) else item for item in every]
    parts = [
        part
        for x in shown
        if has_gaussian(x)
        for part in (x, *(p for family in x.atoms(Gaussian) for p in family.parameters()))
    ]
    if unseen := {x for item in every if isinstance(item, Slice) for x in item.unseen}:
        stated = [x for x in _items(assume) if isinstance(x, Basic)]
        symbols = variables(*parts, *stated) - unseen
        items = [[x.among(symbols) if isinstance(x, Slice) else x for x in side] for side in items]
        parts = [part.xreplace({x: y for x in unseen for y in symbols if x.name == y.name}) for part in parts]
    is_assumed = isinstance(assume, Comparison | Basic) or assume
    assumed: Conditions = Scope(parts, assume).assumptions(assume) if is_assumed else ()
    joint = Joint(assumed)
    return joint, [read_side(joint, side) for side in items]


def _items(side: Any) -> list[Any]:
    return [x for item in side for x in _items(item)] if isinstance(side, list | tuple | set) else [side]

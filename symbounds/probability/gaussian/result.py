"""From the engine's working forms to a tidy `Derivation`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sympy import And, Basic, Expr, Ge, Gt, Or, Piecewise, S, Tuple, count_ops, log
from sympy.core.relational import Relational

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.matrices.letters import Letter, as_matrix, user_by_user
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.polynomials import length
from symbounds.algebra.rational import factored
from symbounds.algebra.signs import evident, surely_positive
from symbounds.algebra.sums.normal import name_indices
from symbounds.algebra.sums.recurrence import close_geometric
from symbounds.algebra.tidy import tidy
from symbounds.errors import ModelError, UnsupportedError
from symbounds.probability.gaussian.degenerate import unsettled
from symbounds.probability.gaussian.family import Gaussian, Sample
from symbounds.probability.gaussian.information import HALF_LOG_RATIO
from symbounds.probability.gaussian.joint import Joint, mentions
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation

# A letter for more than this is there to spare the reader, so tidying it is not worth the time.
_LONGEST_DEFINITION = 40
_OF_VOLUMES = "half the log of the ratio of the covariances' determinants"


def as_derivation(
    joint: Joint, branches: Sequence[Case], label: Expr, steps: Iterable[Step], because: str, **fields: Any
) -> Derivation:
    """The first branch that can happen is the value, and the others are its degenerate cases.

    Geometric sums are closed in the value; where a ratio is 1, the sums as they were take over.
    """
    known = joint.ranges
    possible = [branch for branch in branches if S.false not in branch.conditions]
    if not possible:
        raise ModelError("The model's conditions cannot all hold.")
    first = possible[0]
    if any(x.has(Letter) for case in possible for x in (case.value, *case.conditions)):
        raise UnsupportedError("This quantity is derived only for data whose coordinates are alike.")
    (value, *own), ratios = close_geometric(Tuple(first.value, *first.conditions), known)
    ratios = unsettled(ratios, known)
    if value != first.value:
        value = value.replace(lambda x: isinstance(x, log), lambda x: log(_shortest(x.args[0])))
    if ratios:
        possible[0] = replace(first, conditions=(*first.conditions, Or(*(~ratio for ratio in ratios))))
    main, *cases = (
        _presented(case, known) for case in (Case(value, merge(ratios, own)), *possible[0 if ratios else 1 :])
    )
    shown = [_shown(step, known, joint.dimension) for step in steps]
    shown.append(equation(label, main.value, because))
    if joint.has_matrices:
        shown = [replace(step, because=step.because.replace(HALF_LOG_RATIO, _OF_VOLUMES)) for step in shown]
    return Derivation(
        main.value,
        main.conditions,
        tuple(shown),
        tuple(cases),
        label,
        dimension=joint.dimension if main.value.has(sqnorm) else None,
        **{"model": describe(joint.families), **fields},
    )


def _shortest(argument: Expr) -> Expr:
    return (
        argument
        if not argument.is_Add or argument.args[0] != 1
        else min(argument, 1 + factored(argument - 1), key=count_ops)
    )


def _presented(case: Case, known: Conditions) -> Case:
    own = [condition for condition in merge(case.conditions) if not evident(condition, known)]
    conditions = merge(known, own)
    return Case(tidy(case.value, conditions), merge(map(name_indices, conditions)))


def _shown(step: Step, known: Conditions, dimension: Expr) -> Step:
    statement = step.statement
    if isinstance(statement, Relational) and statement.rhs.has(Letter) and not statement.rhs.has(Gaussian):
        matrix = _matrix(close_geometric(statement.rhs, known)[0], dimension)
        statement = statement.func(statement.lhs, matrix, evaluate=False)
    elif isinstance(statement, Relational) and not statement.rhs.has(Gaussian):
        is_long = statement.lhs.is_Symbol and length(statement.rhs) > _LONGEST_DEFINITION
        value = close_geometric(statement.rhs, known)[0]
        value = name_indices(value) if is_long else tidy(value, known)
        statement = statement.func(statement.lhs, value, evaluate=False)
    return replace(step, statement=statement)


def as_piecewise(branches: Sequence[Case]) -> Expr:
    """Branches that cover every point, as one expression."""
    *others, last = branches
    return Piecewise(*((case.value, And(*case.conditions)) for case in others), (last.value, True))


def lift(joint: Joint, cases: Sequence[Case], operation: Callable[[Expr], Expr], *bound: Any) -> list[Case]:
    """Apply an operation that binds indices, such as a sum, to a value whose cases may depend on them."""
    if not any(mentions(condition, *bound) for case in cases for condition in case.conditions):
        return [replace(case, value=operation(case.value)) for case in cases]
    whole = operation(as_piecewise(cases))
    needed = cases[0].conditions
    binding = [condition for condition in needed if mentions(condition, *bound)]
    sizes = [size for family in joint.families for size in family.ranges.values() if size.is_Symbol]
    for enough in ([], *([Ge(size, 2)] for size in sizes)):
        known = merge(joint.ranges, enough)
        if all(
            isinstance(c, Gt | Ge) and surely_positive(c.lhs - c.rhs, known, isinstance(c, Gt))
            for c in binding
        ):
            plain = merge((c for c in needed if c not in binding), enough)
            return [Case(operation(cases[0].value), plain), Case(whole, (~And(*plain),))]
    return [Case(whole, ())]


def _matrix(covariance: Expr, dim: Expr) -> Expr:
    """The matrix that letters stand for, as a term of a step."""
    return user_by_user(lambda x: Label("#1", "#1", as_matrix(x, dim)), covariance)


def _covariance(variance: Expr, dim: Expr) -> Expr:
    if variance.has(Letter):
        return _matrix(variance, dim)
    if dim == 1:
        return variance
    identity = Label("I_#(1)", "I_{#1}", dim)
    return identity if variance == 1 else Label("#(1) #2", r"#(1)\,#2", variance, identity)


def describe(families: Iterable[Gaussian]) -> tuple[Step, ...]:
    """The law of each family, for a report."""
    steps = []
    for family in families:
        member = Sample(family, *family.ranges)
        spread = _covariance(family.variance, family.dim)
        law = Label("#1 ~ N(#2, #3)", r"#1\sim\mathcal{N}\left(#2,\ #3\right)", member, family.mean, spread)
        ranges: list[Basic] = [Label("#1 = 1..#2", r"#1=1,\dots,#2", *pair) for pair in family.ranges.items()]
        listed = ", ".join(f"#{place}" for place in range(1, min(len(ranges), 9) + 1))
        steps.append(
            Step(law, f"independent, for {listed}" if ranges else "independent of the rest", tuple(ranges))
        )
    return tuple(steps)

"""Claims about every problem whose loss lies in a range, by Hoeffding's lemma."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from sympy import Abs, Dummy, Expr, Rel, Symbol, solve
from sympy.core.relational import Relational

from symbounds import convex
from symbounds.learning.general.quantities import DatasetInformation, Information, InverseDual
from symbounds.learning.general.quantities import inverse as any_inverse
from symbounds.learning.general.terms import Terms

LAM = Symbol("lambda", nonnegative=True)
_U, _GAP, _WIDTH = Dummy("u", nonnegative=True), Dummy("x", nonnegative=True), Dummy("b", positive=True)
_MOST_RELATIONS = 4


def envelope(width: Expr) -> Expr:
    """Of both tails of a loss whose range has this width, under any conditioning."""
    return width**2 * LAM**2 / 8


@cache
def _inverse() -> Expr:
    return convex.inverse_dual(envelope(_WIDTH), LAM, _U).value


def inverse(width: Expr, u: Expr) -> Expr:
    return _inverse().xreplace({_U: u, _WIDTH: width})


@cache
def _dual() -> Expr:
    (dual,) = solve(_inverse() - _GAP, _U)
    return dual


def for_any_envelope(claim: Sequence[Relational], terms: Terms) -> Iterator[tuple[Relational, ...]]:
    """Claims about any envelope that become this one at Hoeffding's, where `I = psi*(psi*^-1(I))`."""
    halves = [half for relation in claim for half in _halves(relation)]
    # An inverse dual in the claim stands for any envelope's, so it must not be taken for Hoeffding's.
    if terms.loss is None or len(halves) > _MOST_RELATIONS or any(x.has(InverseDual) for x in halves):
        return
    width = terms.loss[1] - terms.loss[0]

    def through(sign: int, relation: Relational) -> Relational:
        informations = (x for x in relation.atoms(Information) if type(x) is Information)
        same = {x: _dual().xreplace({_GAP: terms.inverse(sign, x), _WIDTH: width}) for x in informations}
        for x in relation.atoms(DatasetInformation):
            (count,) = x.parts
            same[x] = count * _dual().xreplace({_GAP: any_inverse(sign, x / count), _WIDTH: width})
        return Rel(*(side.xreplace(same) for side in relation.args), relation.rel_op, evaluate=False)

    yield from dict.fromkeys(product(*([through(sign, half) for sign in (-1, 1)] for half in halves)))


def _halves(relation: Relational) -> list[Relational]:
    """`|x| <= y` as two relations, since each draws on its own tail."""
    if relation.rel_op in ("==", "!=") or not isinstance(relation.lts, Abs):
        return [relation]
    op = relation.rel_op.replace(">", "<")
    return [Rel(sign * relation.lts.args[0], relation.gts, op, evaluate=False) for sign in (1, -1)]

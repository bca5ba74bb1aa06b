"""An affine expression as its coefficients on the independent families."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sympy import Add, Expr, MatrixExpr, Mul, Piecewise, S, Sum

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.rational import factored
from symbounds.algebra.sums.lattice import lattice_sum
from symbounds.algebra.sums.normal import freshen
from symbounds.algebra.sums.ranges import Limit, fresh_index, peel
from symbounds.errors import ModelError, UnsupportedError, brief
from symbounds.probability.family import stats_variables
from symbounds.probability.finite.family import has_discrete
from symbounds.probability.gaussian.family import Gaussian, Placeholder, Sample, has_gaussian


@dataclass(frozen=True)
class Term:
    """`coefficient * source[indices]`, summed over `limits`, outermost first."""

    coefficient: Expr
    source: Gaussian | Placeholder
    indices: tuple[Expr, ...] = ()
    limits: tuple[Limit, ...] = ()

    def renamed(self) -> Term:
        """The same term with new bound indices, so that it can be paired with itself."""
        new = {index: fresh_index(lower) for index, lower, _ in self.limits}
        if not new:
            return self
        limits = tuple((new[i], a.xreplace(new), b.xreplace(new)) for i, a, b in self.limits)
        indices = tuple(index.xreplace(new) for index in self.indices)
        return Term(self.coefficient.xreplace(new), self.source, indices, limits)


def terms_of(expression: Expr) -> list[Term]:
    """The random part of an affine expression. Anything else is refused, naming the part at fault."""
    if has_discrete(expression):
        raise ModelError(f"{expression} holds finite variables, which cannot be mixed with Gaussian ones.")
    for variable in stats_variables(expression):
        raise ModelError(f"{variable} is random. Here, write it as an sb.Gaussian.")
    require_scalars(expression)
    fault = _fault(expression)
    if fault is not None:
        names = ", ".join(sorted({x.name for x in fault.atoms(Gaussian, Placeholder)}))
        raise ModelError(
            f"{brief(fault)} is not affine in {names}. A Gaussian rule may only add and scale its arguments; "
            "for other rules, use sb.Discrete data."
        )
    return _terms(freshen(expression))


def require_scalars(expression: Expr) -> None:
    """SymPy takes a random vector for a scalar, and would commute it with a matrix."""
    for matrix in expression.atoms(MatrixExpr) if expression.has(MatrixExpr) else ():
        if has_gaussian(matrix):
            raise UnsupportedError(
                f"{brief(matrix)} multiplies a random vector by a matrix, but coefficients must be scalars. "
                "To transform the data, give them the transformed covariance=."
            )


def is_affine(expression: Expr) -> bool:
    return _fault(expression) is None


def _fault(expression: Expr) -> Expr | None:
    """The outermost part that is not affine."""
    if not has_gaussian(expression) or not expression.args:
        return None
    if isinstance(expression, Sample) and not any(map(has_gaussian, expression.indices)):
        return None
    parts = _affine_parts(expression)
    if parts is None:
        return expression
    return next((fault for fault in (_fault(part) for _, part, _ in parts) if fault is not None), None)


def _terms(expression: Expr) -> list[Term]:
    if not has_gaussian(expression):
        return []
    if isinstance(expression, Sample):
        return [Term(S.One, expression.family, expression.indices)]
    if isinstance(expression, Gaussian) and expression.ranges:
        raise ModelError(
            f"{expression} is a whole family: pick a member, as in {expression[tuple(expression.ranges)]}."
        )
    if isinstance(expression, Gaussian | Placeholder):
        return [Term(S.One, expression)]
    return [
        replace(term, coefficient=scale * term.coefficient, limits=limits + term.limits)
        for scale, part, limits in _affine_parts(expression) or ()
        for term in _terms(part)
    ]


def _affine_parts(expression: Expr) -> list[tuple[Expr, Expr, tuple[Limit, ...]]] | None:
    """It as a sum of `scale * part` over limits, or `None` if its last operation is not affine."""
    if expression.is_Add:
        return [(S.One, part, ()) for part in expression.args]
    if expression.is_Mul:
        random = [factor for factor in expression.args if has_gaussian(factor)]
        scale = Mul(*(factor for factor in expression.args if factor not in random))
        return [(scale, random[0], ())] if len(random) == 1 else None
    if isinstance(expression, Sum):
        summand, limit = peel(expression)
        finite = not any(has_gaussian(end) or end.is_infinite for end in limit)
        return [(S.One, summand, (limit,))] if finite else None
    if isinstance(expression, Piecewise) and not any(has_gaussian(piece.cond) for piece in expression.args):
        pieces = expression.args
        return [(Piecewise(*((int(p is one), p.cond) for p in pieces)), one.expr, ()) for one in pieces]
    return None


def split_previous(expression: Expr, previous: Placeholder, known: Conditions = ()) -> tuple[Expr, Expr]:
    """`(a, b)` such that the affine expression is `a * previous + b`."""
    own = [term for term in terms_of(expression) if term.source == previous]
    factor = Add(*(lattice_sum(term.coefficient, term.limits, (), known) for term in own))
    return factored(factor), _drop_empty(expression.xreplace({previous: S.Zero}))


def _drop_empty(expression: Expr) -> Expr:
    return expression.replace(lambda x: isinstance(x, Sum) and x.function == 0, lambda x: S.Zero)

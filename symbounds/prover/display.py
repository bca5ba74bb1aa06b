"""Terms and facts as ordinary SymPy expressions and relations, for people to read."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp
from sympy import Basic, Expr, S

from symbounds.algebra.sums.normal import name_indices
from symbounds.convert.build import build
from symbounds.convert.inert import inert
from symbounds.prover.kernel.base import EQ, GE, GT, LE, LT, NE, cached, flip
from symbounds.prover.kernel.terms import UNDEFINED, Apply, Atom, Bound, Over, Total, surface
from symbounds.statements.terms import Term, Variable, substitute

_RELATIONS = {GT: sp.Gt, GE: sp.Ge, LT: sp.Lt, LE: sp.Le, EQ: sp.Eq, NE: sp.Ne}


def plain(term: Basic) -> Expr:
    found = _plain(term)
    with suppress(TypeError):  # SymPy cannot rebuild a case that compares what is undefined.
        return name_indices(found)
    return found


@cached
def _plain(term: Basic) -> Expr:
    if isinstance(term, Bound):
        return sp.Dummy("i", dummy_index=-2 * 10**6 - int(term.name[1:]), real=True)
    if term == UNDEFINED:
        return sp.Symbol("undefined")
    if not term.args and not isinstance(term, Atom):
        return term
    args = [_plain(argument) for argument in term.args]
    if isinstance(term, Apply):
        return _applied(term.args[0].pattern, args[1:])
    if isinstance(term, Over):
        return (sp.Sum if isinstance(term, Total) else sp.Product)(args[0], tuple(args[1:]))
    return term.plain(*args) if isinstance(term, Atom) else term.func(*args)


def _applied(pattern: Term, arguments: list[Expr]) -> Expr:
    places = (x for x in pattern.args if isinstance(x, Variable) and x.tag == "place")
    return build(substitute(pattern, dict(zip(places, map(inert, arguments), strict=True))))


def compared(left: Expr, signs: int, right: Expr | int = 0) -> Basic:
    return _RELATIONS[signs](left, right, evaluate=False) if signs in _RELATIONS else S(bool(signs))


def positive_part(whole: Expr) -> Expr:
    """The terms that are written with no minus sign."""
    return sp.Add(*(part for part in sp.Add.make_args(whole) if not part.could_extract_minus_sign()))


def relation(term: Expr, signs: int) -> Basic:
    """The fact with its negative terms moved across, and a bound on one variable solved for it."""
    whole = plain(term)
    parts, left = sp.Add.make_args(whole), positive_part(whole)
    right = left - whole
    if len(surface(term)) == 1 and len(parts) == 2 and whole.as_coeff_Add()[0] != 0:
        shift, rest = whole.as_coeff_Add()
        scale, rest = rest.as_coeff_Mul()
        left, right, signs = rest, -shift / scale, signs if scale > 0 else flip(signs)
    elif left.is_number and not right.is_number:
        left, right, signs = right, left, flip(signs)
    return compared(left, signs, right)

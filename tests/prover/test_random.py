"""No verdict on a mutated or a random claim disagrees with mpmath. SYMBOUNDS_CASES sets how many."""

import json
import operator
import os
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import mpmath
import sympy as sp
from mpmath import mp, mpf

from symbounds.algebra.conditions import is_whole
from symbounds.convert.build import build
from symbounds.errors import DomainError
from symbounds.notation.read.scope import Scope
from symbounds.prover import ask
from symbounds.prover.decide import verdicts
from symbounds.prover.search.budget import Budget

CASES = int(os.environ.get("SYMBOUNDS_CASES", 120))
FIRST = int(os.environ.get("SYMBOUNDS_FIRST_CASE", 0))
ROWS = [
    row
    for name in ("claims", "textbook", "harder")
    for row in map(json.loads, (Path(__file__).parent / f"{name}.jsonl").read_text().splitlines())
    if row["truth"]
]
x, y = sp.symbols("x y", real=True)
n = sp.Symbol("n", integer=True)
j = sp.Symbol("j", integer=True)
ORDERS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
FUNCTIONS = {sp.Abs: abs, sp.Max: max, sp.Min: min, sp.Pow: operator.pow, sp.ceiling: mpmath.ceil}
FUNCTIONS |= {sp.Add: lambda *a: mpmath.fsum(a), sp.Mul: lambda *a: mpmath.fprod(a)}
FUNCTIONS |= {sp.LambertW: lambda z, k=0: mpmath.lambertw(z, int(k))}


class Undefined(Exception):
    pass


class TooLarge(Exception):
    pass


class Problem(NamedTuple):
    claim: tuple
    assumptions: tuple = ()


def evaluate(e, point):
    if e in point:
        return point[e]
    if e.is_Rational:
        return mpf(e.p) / e.q
    if e in (sp.E, sp.pi):
        return +(mpmath.e if e == sp.E else mpmath.pi)
    if isinstance(e, sp.Sum):
        ((index, first, last),) = e.limits
        places = range(int(evaluate(first, point)), int(evaluate(last, point)) + 1)
        if len(places) > 500:
            raise TooLarge
        return mpmath.fsum(evaluate(e.function, {**point, index: mpf(i)}) for i in places)
    if isinstance(e, sp.Piecewise):
        return evaluate(next(v for v, c in e.args if c is sp.true or meets(c, point)), point)
    if not e.args:
        raise Undefined
    arguments = [evaluate(a, point) for a in e.args]
    growing = e.func in (sp.exp, sp.sinh, sp.cosh, sp.Pow, sp.erf, sp.erfc, sp.sin)
    if growing and abs(arguments[-1]) > 1e40:
        raise TooLarge
    try:
        value = (FUNCTIONS.get(e.func) or getattr(mpmath, e.func.__name__))(*arguments)
    except ZeroDivisionError:
        raise Undefined from None
    if not mpmath.isfinite(value) or mpmath.im(value) != 0:
        raise Undefined
    return mpmath.re(value)


def meets(condition, point):
    if isinstance(condition, sp.Contains):
        return mpmath.isint(evaluate(condition.args[0], point))
    left, right = (evaluate(side, point) for side in condition.args)
    tie = abs(left - right) <= mpf(10) ** (-mp.dps // 2) * max(1, abs(left), abs(right))
    return ORDERS[condition.rel_op](*((0, 0) if tie else (left, right)))


def outcome(problem, exact, digits):
    """True, False or "undefined"; `None` outside the assumptions."""
    with mp.workdps(digits):
        point = {symbol: evaluate(value, {}) for symbol, value in exact.items()}
        try:
            if not all(meets(condition, point) for condition in problem.assumptions):
                return None
        except (Undefined, TooLarge):
            return None
        try:
            return meets(problem.claim[0], point)
        except Undefined:
            return "undefined"
        except TooLarge:
            return None


def is_rounding(problem, point):
    """Whether a failure may be mpmath's: a strict gap too small for it, or rounding past a branch point."""
    claim = problem.claim[0]
    with mp.workdps(1500):
        values = {symbol: evaluate(value, {}) for symbol, value in point.items()}
        try:
            left, right = (evaluate(side, values) for side in claim.args)
        except Undefined:
            return claim.has(sp.LambertW) and 0 in point.values()
        if claim.rel_op in ("<", ">", "!=") and claim.has(sp.exp, sp.tanh, sp.erf, sp.erfc, sp.cosh, sp.sinh):
            return not meets(sp.Ne(*claim.args, evaluate=False), values) and (
                left != right or max(map(abs, point.values()), default=0) > 5
            )
        return False


def random_value(symbol, whole, chance):
    if symbol.is_integer or symbol in whole:
        return sp.Integer(chance.choice((-3, -2, -1, 0, 1, 1, 2, 2, 3, 4, 5, 8, 40)))
    anchor = chance.choice((0, 0, 0, 1, 1, -1, 2, sp.Rational(1, 2)))
    step = chance.choice((0, 1, 1, 1, -1)) * sp.Rational(chance.randint(1, 63), 64)
    return anchor + step * sp.Integer(2) ** chance.choice((0, 0, 0, -1, 2, 4, -6, -14))


def mutated(chance):
    row = chance.choice(ROWS)
    scope = Scope(row["claim"], row["assume"])
    assumptions, (claim,) = list(scope.assumptions(row["assume"])), map(build, scope.claim(row["claim"]))
    sides, op = list(claim.args), claim.rel_op
    kind, side = chance.randrange(6), chance.randrange(2)
    nudge = chance.choice((1, -1)) * sp.Rational(1, chance.choice((2, 10, 1000, 10**9)))
    if kind == 0 and assumptions:
        assumptions.pop(chance.randrange(len(assumptions)))
    elif kind == 1 and (bounds := [i for i, a in enumerate(assumptions) if a.is_Relational]):
        old = assumptions[place := chance.choice(bounds)]
        assumptions[place] = sp.Rel(
            old.lhs, old.rhs + chance.choice((0, nudge)), old.rel_op[0] + "=", evaluate=False
        )
    elif kind == 2:
        op = chance.choice([op[0] if op[0] in "<>" else "<", *ORDERS])
    else:
        part = chance.choice(
            [e for e in sp.preorder_traversal(sides[side]) if not (e.is_Integer and claim.has(sp.LambertW))]
            or [sp.S.One]
        )
        sides[side] = sides[side].xreplace({part: (part * (1 + nudge), part + nudge, -part)[kind - 3]})
    return sides, op, assumptions


def random_term(chance, depth):
    if depth == 0:
        return chance.choice(
            (x, x, x, y, y, n, 1 + x, 1 - x, x - y, sp.Integer(1), sp.Integer(2), sp.Rational(1, 2))
        )
    a, b = random_term(chance, depth - 1), random_term(chance, chance.randrange(depth))
    return chance.choice(
        (
            *(
                lambda: a + b,
                lambda: a - b,
                lambda: a * b,
                lambda: a / b,
                lambda: a**2,
                lambda: a**b,
                lambda: a**n,
            ),
            *(
                lambda: sp.exp(a),
                lambda: sp.exp(-a),
                lambda: sp.log(a),
                lambda: sp.log(1 + a),
                lambda: sp.log(a * b),
            ),
            *(
                lambda: sp.sqrt(a),
                lambda: sp.sqrt(a * b),
                lambda: sp.cbrt(a),
                lambda: sp.Abs(a),
                lambda: sp.Max(a, b),
            ),
            *(
                lambda: sp.tanh(a),
                lambda: sp.LambertW(a),
                lambda: sp.erf(a),
                lambda: sp.floor(a),
                lambda: sp.sin(a),
            ),
            lambda: sp.Piecewise((a, x < y), (b, True)),
            lambda: sp.Sum(a.xreplace({y: j, n: j}), (j, chance.randrange(2), n)),
        )
    )()


def invented(chance):
    left = random_term(chance, chance.choice((1, 2, 2, 3)))
    if left.has(sp.zoo, sp.nan):
        raise ValueError
    # Rewritings that are right only for some signs make claims that are nearly true.
    careless = (sp.expand(left, force=True), sp.powdenest(left, force=True), sp.logcombine(left, force=True))
    right = chance.choice(
        (
            *careless[: 3 * chance.randrange(2)],
            sp.S.Zero,
            left.xreplace({x: y}),
            left.xreplace({x: x + 1}),
            random_term(chance, 1),
            random_term(chance, 2),
        )
    )
    ranges = (
        (),
        (x > 0,),
        (x >= 0,),
        (x > 0, x < 1),
        (x >= 0, x <= 1),
        (x >= 1,),
        (x < 0,),
        (x > -1,),
        (x**2 <= 4,),
    )
    others = ((), (y > 0,), (y >= 0,), (y > x,), (y >= x,), (y > 0, y < 1), (x * y < 1, y > 0), (y < 0,))
    assumptions = [
        *chance.choice(ranges),
        *chance.choice(others),
        *chance.choice(((), (n >= 0,), (n >= 1,), (n > 2,))),
    ]
    sample = {x: sp.Rational(1, 2), y: sp.Rational(3, 4), n: sp.Integer(3)}
    fitting = [
        op
        for op in ORDERS
        if outcome(Problem((sp.Rel(left, right, op, evaluate=False),)), sample, 30) is True
    ]
    return (left, right), chance.choice(fitting or list(ORDERS)), assumptions


def case(seed):
    chance = random.Random(seed)
    while True:
        try:
            sides, op, assumptions = (mutated if seed % 2 else invented)(chance)
        except (TypeError, ValueError):  # it is not a real number
            continue
        if not any(side.has(sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo, sp.re, sp.im, sp.arg) for side in sides):
            return Problem((sp.Rel(*sides, op, evaluate=False),), tuple(assumptions)), chance


def test_no_verdict_disagrees_with_high_precision(without_hints):
    tally, wrong = Counter(), []
    for seed in range(FIRST, FIRST + CASES):
        problem, chance = case(seed)
        try:
            found = list(
                verdicts(
                    ask(*problem).statement, Budget(100), where_defined=False, hints=False, prune=seed % 4 < 2
                )
            )
        except DomainError:
            found, status = [], "empty"
        else:
            status = found[-1].status if found else "undecided"
        tally[status] += 1
        if status == "refuted" and outcome(problem, found[-1].counterexample, 1500) in (True, "undefined"):
            wrong.append((seed, problem, found[-1].counterexample))
        symbols = sorted(sp.Tuple(*problem.claim, *problem.assumptions).free_symbols, key=str)
        whole = {symbol for symbol in symbols if is_whole(symbol) in problem.assumptions}
        for _ in range(150 if status in ("proved", "empty") else 0):
            point = {symbol: random_value(symbol, whole, chance) for symbol in symbols}
            right = (None, True if status == "proved" else "undefined")
            if all(outcome(problem, point, digits) not in right for digits in (40, 1500)) and not is_rounding(
                problem, point
            ):
                wrong.append((seed, problem, point))
                break
    print(dict(tally), *wrong, sep="\n")
    assert not wrong
    assert min(tally["proved"], tally["refuted"]) > CASES / 8

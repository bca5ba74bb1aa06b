import random

import pytest
import sympy as sp
from sympy import Abs, Dummy, LambertW, Max, Piecewise, Rational, Sum, exp, expand, log, oo, sqrt

from symbounds.algebra.polynomials import length
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import normal_form
from symbounds.algebra.sums.ranges import sum_except
from symbounds.algebra.tidy import tidy

K, d, k, i, j, m = sp.symbols("K d k i j m", integer=True, positive=True)
s, u, v, b = sp.symbols("s u v b", positive=True)
x, y = sp.symbols("x y", real=True)
n = sp.IndexedBase("n", integer=True, positive=True)
sigma = sp.IndexedBase("sigma", positive=True)
N, A = Sum(n[j], (j, 1, K)), Sum(n[j] * sigma[j] ** 2, (j, 1, K))
OTHERS = sum_except(n[j] * sigma[j] ** 2, (j, 1, K), k)


@pytest.mark.parametrize(
    ("short", "long", "conditions"),
    [
        (d / 2 * log(m / (m - 1)), d * log(s / m / (s / m - s / m**2)) / 2, [m >= 2]),
        (d / 2 * log(m / (m - 1)), -d * log(1 - 1 / m) / 2, [m >= 2]),
        (d / 2 * log(m / (m - 1)), d * log(m) / 2 - d * log(m - 1) / 2, [m >= 2]),
        (log(1 + 1 / (m * (K - 1))), log((m * K - m + 1) / (m * K - m)), [K >= 2]),
        (2 * d * A / N**2, Sum(2 * d * n[k] * sigma[k] ** 2 / N**2, (k, 1, K)), []),
        (log(1 + sigma[k] ** 2 / (A - sigma[k] ** 2)), log(A / (A - sigma[k] ** 2)), [k <= K]),
        (OTHERS, A - n[k] * sigma[k] ** 2, [k <= K]),
        (
            log(1 + sigma[k] ** 2 / OTHERS),
            log((A - (n[k] - 1) * sigma[k] ** 2) / (A - n[k] * sigma[k] ** 2)),
            [k <= K],
        ),
        (2 * s * sqrt(d * u) * (1 + 1 / m), None, []),
        (2 * sqrt(d * u) * (sigma[k] ** 2 + A / N**2), None, []),
        (v / b * (exp(1 + LambertW((b**2 * u / v - 1) / sp.E)) - 1), None, []),
        (Piecewise(((1 + x) ** 2 / 2, x < 1), (oo, True)), None, []),
        (3 * x - 1, sqrt(x**2) + Abs(1 - x) + Max(x, 0), [x >= 1]),
    ],
)
def test_gives_the_form_that_a_person_writes(short, long, conditions):
    assert tidy(expand(short) if long is None else long, conditions) == short


def test_a_split_sum_of_logarithms_is_put_together():
    whole = Sum(n[j] * (s + sigma[j]) * (1 + log(sigma[j])), (j, 1, K))
    assert tidy(normal_form(whole)) == whole


@pytest.mark.parametrize(
    "expression",
    [A - n[k] * sigma[k] ** 2, Abs(x - 1), log(x) + log(y), sqrt(x**2 * y), Max(x, y), x * oo + oo],
)
def test_assumes_nothing_that_it_is_not_told(expression):
    result = tidy(expression)
    assert not result.has(sp.KroneckerDelta)
    assert len(result.atoms(Abs, Max, log)) == len(expression.atoms(Abs, Max, log))


def test_a_condition_on_a_free_index_says_nothing_of_a_bound_one():
    total = Sum(Abs(k - 3), (k, 1, 5))
    assert tidy(total + k, [k >= 3]).doit() == 6 + k


def test_a_huge_expression_comes_back_as_it_is():
    huge = sum(x**power / (y + power) for power in range(400))
    assert tidy(huge) == huge


def formula(rng, depth, leaves):
    if depth == 0:
        return rng.choice([*leaves, sp.S(1), sp.S(2), Rational(-1, 2)])

    def part(*more):
        return formula(rng, rng.randrange(depth), [*leaves, *more])

    def less_a_term():
        term = n[i] * formula(rng, 1, [sigma[i], x, s])
        return Sum(term, (i, 1, K)) - term.subs(i, k)

    return rng.choice(
        [
            *[lambda: part() + part(), lambda: part() - part(), lambda: part() * part()] * 2,
            lambda: part() / part(),
            lambda: expand(part() * (part() + part())),
            lambda: part() * (log(part()) + rng.choice([1, -1]) * log(part())),
            lambda: -log(1 - 1 / part()),
            lambda: rng.choice([sqrt, Abs, sp.sign, exp])(part()),
            lambda: sqrt(part() ** 2 * part()),
            lambda: rng.choice([Max, sp.Min])(part(), part(), evaluate=False),
            lambda: Sum(n[j] * (part() + log(sigma[j])) * formula(rng, 1, [sigma[j], y]), (j, 1, K)),
            less_a_term,
        ]
    )()


@pytest.mark.parametrize("seed", range(3))
def test_the_value_never_changes(seed):
    rng = random.Random(seed)
    conditions, compared = [k <= K, x >= 1, m >= 2], 0
    while compared < 50:
        point = {
            K: sp.S(3),
            k: sp.S(rng.randint(1, 3)),
            m: sp.S(rng.randint(2, 4)),
            n: tuple(map(sp.S, (2, 1, 4))),
        }
        point |= {
            x: Rational(rng.randint(7, 30), 7),
            y: Rational(rng.randint(-30, 30), 11),
            s: Rational(3, 13),
        }
        point[sigma] = (Rational(1, 3), Rational(5, 2), Rational(7, 5))
        try:
            expression = formula(rng, 4, [x, y, s, m, sigma[k]])
            parts = [e for e in expression.atoms(sp.Pow, sp.Function) if not e.free_symbols & {i, j}]
            before, *inner = (substitute(e, point).evalf(40) for e in (expression, *parts))
        except (TypeError, ValueError):  # SymPy refuses to order what is not real.
            continue
        if not all(value.is_real for value in (before, *inner)):
            continue
        result = tidy(expression, conditions)
        assert abs(substitute(result, point).evalf(40) - before) <= 1e-25 * (1 + abs(before)), expression
        assert not result.atoms(Dummy)
        assert length(result) <= length(expression) + 6
        compared += 1

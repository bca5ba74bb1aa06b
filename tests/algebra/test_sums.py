"""Normal forms, lattice sums, recurrences and quick implications, each against brute force."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Ge, Gt, IndexedBase, KroneckerDelta, Rational, S, Sum, Symbol, symbols

from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.lattice import lattice_sum
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.sums.ranges import fresh_index, sum_except
from symbounds.algebra.sums.recurrence import close_geometric, unroll

K, k, i, j, t = symbols("K k i j t", integer=True, positive=True)
r = Symbol("r", real=True)
w = IndexedBase("w", real=True)
WEIGHTS = tuple(map(S, (2, -3, 5, 7, 11, 13, 17, 19)))


@pytest.mark.parametrize(
    "expression",
    [
        sum_except(3 * w[i] + 1, (i, 1, K), k),
        Sum((w[i] + i) ** 2, (i, 1, K)),
        Sum(w[k] / Sum(w[k] ** 2, (k, 1, K)), (k, 1, K)),
        Sum(w[i] * w[j], (i, 1, j), (j, 1, K)),
        Sum(i, (i, 3, K)),
        Sum(w[i] * KroneckerDelta(i, k + 1), (i, 1, K)),
    ],
)
def test_the_normal_form_keeps_the_value(expression):
    forms = name_indices(normal_form(expression, [k <= K])), expression
    for size, user in ((1, 1), (2, 2), (4, 2)):
        assert len({substitute(form, {K: S(size), k: S(user), w: WEIGHTS}) for form in forms}) == 1


def test_equal_sums_look_equal():
    whole = normal_form(sum_except(2 * w[i], (i, 1, K), k) + 2 * w[k], [k <= K])
    assert whole == normal_form(2 * Sum(w[j], (j, 1, K)))


@settings(max_examples=40)
@given(st.lists(st.integers(0, 3), min_size=6, max_size=6))
def test_lattice_sums_equal_enumeration(picks):
    a, b, c = fresh_index(), fresh_index(), fresh_index()
    limits = [
        (a, S.One, [K, k, K + 1, S(2)][picks[0]]),
        (b, [S.One, a, k, S(2)][picks[1]], [K, a, k, a + 1][picks[2]]),
        (c, S.One, [K, b, k, a][picks[3]]),
    ]
    equalities = [[], [(b, c)], [(c, a + 1)], [(b, k), (a, c)]][picks[4]]
    term = [S.One, w[b], a * w[c], w[a] * b][picks[5]]
    total = lattice_sum(term, limits, equalities, ())
    for size, user in itertools.product((1, 2, 4), (1, 3)):
        values = {K: S(size), k: S(user), w: WEIGHTS}
        plain = term
        for left, right in equalities:
            plain *= KroneckerDelta(left, right)
        assert substitute(total, values) == substitute(Sum(plain, *reversed(limits)), values)


@pytest.mark.parametrize(
    "factor", [r, (t - 1) / t, t / (t + 2), (t - 2) / t, (t + 1) / t, r / t, 1 - r / t**2]
)
def test_unrolling_equals_the_loop(factor):
    open_form = normal_form(unroll(factor, t + r**t, S(3), t))
    closed, needed = close_geometric(open_form, ())
    for ratio in (S.Zero, Rational(-1, 2), S.One):
        value = S(3)
        for step in range(1, 5):
            point = {t: S(step), r: ratio}
            value = substitute(factor * value + t + r**t, point)
            assert substitute(open_form, point) == value
            if all(substitute(condition, point) for condition in needed):
                assert substitute(closed, point) == value


LINEAR = st.tuples(*[st.integers(-2, 2)] * 5).map(
    lambda c: c[0] + c[1] * K + c[2] * k + c[3] * r + c[4] * K * k
)


@settings(max_examples=150)
@given(LINEAR, LINEAR, LINEAR, st.sampled_from([Ge, Gt]), st.sampled_from([Ge, Gt]), st.integers(0, 2))
def test_what_is_evident_is_true(first, second, other, kind, wanted, slack):
    known = [kind(first, 0, evaluate=False), Ge(second, 0, evaluate=False)]
    goal = first + second + (other if slack == 2 else slack)
    shown = evident(wanted(goal, 0, evaluate=False), known)
    assert shown or slack != 1
    for point in itertools.product((S(1), S(3)), (S(1), S(2)), (S(-2), S.Zero, S.Half)) if shown else ():
        values = dict(zip((K, k, r), point, strict=True))
        if all(substitute(condition, values) for condition in known):
            assert wanted(substitute(goal, values), 0)

"""Cases inside nested sums keep their meaning."""

import pytest
from sympy import Eq, Lambda, Ne, Piecewise, Product, Rational, Sum, symbols

from symbounds.algebra.sums.largest import Largest
from symbounds.algebra.sums.normal import normal_form

a, b, n, m = symbols("a b n m", integer=True, positive=True)


@pytest.mark.parametrize("outer", [Sum, Product])
def test_a_case_stays_inside_the_sum_that_binds_its_index(outer):
    total = outer(a * Sum(Piecewise((5, Eq(a, b)), (b, True)), (b, 1, m)), (a, 1, n))
    assert total.free_symbols == {n, m}
    rows = [x * sum(5 if x == y else y for y in (1, 2, 3)) for x in (1, 2)]
    assert total.subs({n: 2, m: 3}).doit() == (sum(rows) if outer is Sum else rows[0] * rows[1])


def test_a_condition_may_hold_a_sum_with_cases():
    count = Sum(Piecewise((1, b > 2), (0, True)), (b, 1, m))
    chosen = Piecewise((1, count > 1), (0, True))
    assert [chosen.subs(m, size).doit() for size in (3, 4)] == [0, 1]


@pytest.mark.parametrize(
    ("term", "plain", "closes"),
    [
        (Piecewise((7, Eq(a, 1)), (a, True)), lambda x, last: 7 if x == 1 else x, True),
        (Piecewise((a**2, Ne(a, n)), (0, True)), lambda x, last: x**2 * (x != last), True),
        (Piecewise((3, Eq(a, 1) | Eq(a, n)), (1, True)), lambda x, last: 3 if x in (1, last) else 1, None),
        (Piecewise((7, Eq(a, 3)), (1, True)), lambda x, last: 7 if x == 3 else 1, False),
        (
            Piecewise((0, Eq(a, 1)), (1 / (a - 1), True)),
            lambda x, last: 0 if x == 1 else Rational(1, x - 1),
            False,
        ),
    ],
)
def test_a_sum_with_a_case_for_one_index(term, plain, closes):
    found = normal_form(Sum(term, (a, 1, n)))
    assert closes is None or found.has(Sum) != closes
    for last in (1, 2, 5):
        assert normal_form(found.subs(n, last)) == sum(plain(x, last) for x in range(1, last + 1))


def test_a_condition_may_hold_cases_both_beside_and_inside_a_binder():
    term, scale = Piecewise((1, b > 2), (0, True)), Piecewise((2, Eq(a, 1)), (1, True))
    for bound, plain in ((Sum(term, (b, 1, m)), sum), (Largest(Lambda(b, term), m), max)):
        chosen = Piecewise((1, scale * bound > 1), (0, True))
        assert chosen.free_symbols == {a, m}
        for first, size in ((1, 2), (1, 3), (2, 3), (2, 4)):
            true = (2 if first == 1 else 1) * plain(x > 2 for x in range(1, size + 1)) > 1
            assert chosen.subs({a: first, m: size}).doit() == int(true)

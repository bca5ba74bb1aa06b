import pickle
from fractions import Fraction

import pytest
from flint import fmpq

from symbounds.notation.read.scope import Scope
from symbounds.statements.domain import needs
from symbounds.statements.meaning import Meaning
from symbounds.statements.reals import Undefined
from symbounds.statements.terms import Binder, Variable, call, number, substitute, walk
from symbounds.statements.text import show

i, j, n, x = map(Variable, "ijnx")
a = Variable("a", kind="sequence")


def total(body, index, first, last):
    return Binder("sum", (index,), body, (first, last))


def test_substitution_captures_nothing():
    moved = substitute(total(call("mul", i, x), i, number(1), n), {x: i, i: number(9)})
    assert moved.free == {i, n}
    assert Meaning({i: fmpq(10), n: fmpq(3)}).value(moved) == 60
    assert show(moved) == "Sum(i'*i, (i', 1, n))"


def test_a_limit_is_outside_its_binder():
    term = total(i, i, number(1), i)
    assert term.free == {i}
    assert Meaning({}).value(substitute(term, {i: number(4)})) == 10
    assert {bound for part, bound in walk(term) if part == i} == {frozenset(), frozenset([i])}


def test_a_sequence_takes_a_formula():
    term = total(call("element", a, call("add", i, 1)), i, number(1), number(3))
    moved = substitute(term, {a: Binder("lambda", (j,), call("mul", j, i))})
    assert Meaning({i: fmpq(10)}).value(moved) == 90


def test_a_term_survives_pickling():
    term = Scope().term("Sum(a[j]/x, (j, 1, n), j != 2)")
    assert {pickle.loads(pickle.dumps(term))} == {term}


@pytest.mark.parametrize(
    "text",
    [
        "x/x",
        "0*log(x)",
        "(x - 1)**x",
        "x**(1/2) + x**(-2)",
        "Sum(1/(j - x), (j, 1, 2))",
        "Sum(log(x), (j, 1, floor(x)))",
        "Sum(1/(j - x), (j, -2, 2), j != 1)",
        "Piecewise((log(x), x > 0), (sqrt(-x - 1), x < 0))",
        "Piecewise((1, x = 0 or 1/x > 1), (2, True))",
    ],
)
def test_the_needs_of_a_term_hold_just_where_it_has_a_value(text):
    term = Scope().term(text)
    (name,) = term.free
    assert Scope().term(show(term)) == term
    for value in (Fraction(k, 2) for k in range(-5, 6)):
        at = Meaning({name: fmpq(*value.as_integer_ratio())})
        try:
            has_value = at.value(term) is not None
        except Undefined:
            has_value = False
        assert all(map(at.truth, needs(term))) == has_value, value

"""General bounds for a loss that lies in a range."""

import pytest
from sympy import Rational, oo, sqrt, symbols

import symbounds as sb

K, T, Ka, n, k, i, t = symbols("K T K_a n k i t", integer=True, positive=True)
b = symbols("b", positive=True)


@pytest.mark.parametrize(
    ("options", "width"),
    [
        ({"over": {i: n}, "loss": (0, 1)}, 1),
        ({"over": {k: K, i: n}, "loss": (-b, b)}, 2 * b),
        ({"over": {t: T, k: K, i: n}, "active": Ka, "loss": (1, 4)}, 3),
    ],
)
def test_the_textbook_constant_is_proved_and_a_smaller_one_refuted(options, width):
    problem = sb.AnyProblem(**options)
    bound = problem.average(width * sqrt(problem.information() / 2))
    verdict = problem.prove(abs(problem.gen()) <= bound)
    assert verdict.status == "proved" and "Hoeffding's lemma" in verdict.rests_on
    verdict = problem.prove(problem.gen() <= Rational(9, 10) * bound)
    assert verdict.status == "refuted"
    assert verdict.counterexample[problem.gen()] <= (width + 0 * b).subs(verdict.counterexample)
    assert [side.value for side in problem.bounds(2)] == [-width, width]


def test_the_hidden_information_gives_no_bound():
    problem = sb.AnyProblem({t: T, k: K, i: n}, active=Ka, loss=(0, 1))
    hidden = problem.average(sqrt(problem.information(schedule="hidden") / 2))
    assert problem.prove(problem.gen() <= hidden).status == "refuted"


@pytest.mark.parametrize("loss", [(1, 0), (0, 0), (0, oo), (0, i), 1, lambda s, w: 0])
def test_what_is_no_range_is_refused(loss):
    with pytest.raises(sb.SymboundsError, match="range"):
        sb.AnyProblem({i: n}, loss=loss)

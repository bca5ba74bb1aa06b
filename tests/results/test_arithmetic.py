"""Arithmetic on results, held against the same arithmetic on their values at each point."""

import operator
import os
from random import Random

import numpy as np
import pytest
from sympy import Eq, Integer, Ne, Piecewise, S, log, oo, symbols

import symbounds as sb
from symbounds.results import Case

SCALE = int(os.environ.get("SYMBOUNDS_CASES", "1"))
n, d, i = symbols("n d i", integer=True, positive=True)
x, y = symbols("x y", real=True)
MEAN = sb.Centralized(sb.Gaussian("S", {i: n}, dim=d), lambda data: data.mean())
OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.pow]


def random_result(rng):
    """Its cases overlap, so that their order matters."""
    values = [x, x - 1, x**2 + 1, 1 - x, S.Zero, Integer(2), S.Half]
    conditions = [(x > 0,), (x >= 1,), (Ne(x, 1),), (x <= 1,), (Eq(x, 0),), (x >= -1, x < 2)]
    cases = [Case(rng.choice([*values, oo]), rng.choice(conditions)) for _ in range(rng.randint(0, 2))]
    return sb.Derivation(rng.choice(values), rng.choice(conditions), cases=tuple(cases))


def at(result, point):
    try:
        return result.subs({x: point}).value
    except sb.SymboundsError:
        return None


@pytest.mark.parametrize("seed", range(25 * SCALE))
def test_arithmetic_commutes_with_substitution(seed):
    rng, operation = Random(seed), OPERATIONS[seed % 5]
    left, right = random_result(rng), random_result(rng)
    try:
        both = operation(left, right)
    except sb.SymboundsError as error:
        assert "no real value" in str(error) or "cannot hold together" in str(error)
        return
    for point in (-2, -1, 0, S.Half, 1, 3):
        a, b, found = (at(result, point) for result in (left, right, both))
        expected = S.NaN if a is None or b is None else operation(a, b)
        if found is not None:
            assert found == expected and found.is_extended_real
        elif operation is not operator.pow and oo not in (a, b):
            assert not expected.is_extended_real


def test_a_ratio_keeps_the_conditions_cases_and_steps():
    gen, upper = MEAN.gen(), MEAN.bounds()[1]
    ratio = upper / gen
    assert ratio.conditions == (n >= 2,) and ratio.rests_on == upper.rests_on
    assert ratio.subs({n: 1}).value == 1
    assert {*gen.steps, *upper.steps} < set(ratio.steps) and "dividing" in sb.latex(ratio, steps=True)
    point = {n: 5, d: 3}
    assert sb.lambdify([n, d], ratio)(5, 3) == pytest.approx(
        float(upper.subs(point)) / float(gen.subs(point))
    )


def test_a_quotient_needs_its_divisor_even_where_that_cancels():
    ratio = sb.Derivation(x * y) / sb.Derivation(x)
    assert (ratio.value, ratio.conditions) == (y, (Ne(x, 0),))
    with pytest.raises(sb.SymboundsError, match="no real value"):
        ratio / 0
    with pytest.raises(sb.SymboundsError, match="from 0"):
        ratio / (log(6) - log(2) - log(3))


def test_an_infinity_does_not_cancel():
    tail = sb.Derivation(Piecewise((x, x < 1), (oo, True)))
    assert (tail - tail).conditions == (x < 1,)
    assert at(2 * tail, 3) == oo
    assert at(MEAN.information() - MEAN.information(), 0) == 0
    with pytest.raises(sb.SymboundsError, match="outside the model"):
        (MEAN.information() - MEAN.information()).subs({n: 1})


@pytest.mark.parametrize("other", [2, 2.0, np.float64(2), Integer(2), n])
def test_numbers_and_formulas_stand_on_either_side(other):
    result = sb.Derivation(Integer(3), (y > 0,))
    for operation in OPERATIONS:
        for found, expected in ((operation(result, other), (3, 2)), (operation(other, result), (2, 3))):
            assert (found.value.subs(n, 2), found.conditions) == (operation(*map(S, expected)), (y > 0,))
    assert (other <= result).op == ">=" and (-result).value == -3


def test_a_comparison_is_judged_under_both_conditions():
    small, large = sb.Derivation(x, (x >= 1,)), sb.Derivation(x * y, (y >= 1,))
    paper = sb.Paper("Comparisons")
    for verdict in (
        sb.prove(small <= large),
        paper.claim("one", small <= large),
        paper.claim("chain", [small > 0, small <= large]),
        sb.prove(x * y >= 2, assume=large >= 2 * small),
        paper.claim("assumed", x * y >= 2, assume=large >= 2 * small),
    ):
        assert verdict.status == "proved" and {x >= 1, y >= 1} <= set(verdict.conditions)
    assert sb.prove(small < large).status == "refuted"
    assert r"\le" in sb.latex(small <= large) and r"y \ge" in sb.latex(small <= large, conditions=True)


def test_a_claim_reaches_the_degenerate_cases_that_its_assumptions_admit():
    assert sb.Paper("Cases").claim("one", MEAN.information() <= d, assume="n <= 3").status != "proved"


def test_only_numbers_compare_to_a_truth_value():
    gen = MEAN.gen()
    assert 1 < gen.subs({n: 2, d: 2}) <= 2 and not gen.subs({n: 2, d: 2}) < 2
    with pytest.raises(sb.SymboundsError, match="list"):
        sb.prove(0 <= gen <= 1)
    assert gen == MEAN.gen() and hash(gen) == hash(MEAN.gen()) and gen != gen + 0

"""What would mend a refuted claim. Each hint is checked in numbers."""

from itertools import product

import pytest

import symbounds as sb
from tests.prover.lines import VALUES, truth


def refuted(claim, *assume):
    verdict = sb.prove(claim, assume, timeout=None)
    assert verdict.status == "refuted"
    return verdict


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (["sqrt(sigma**2/n) == sigma/sqrt(n)"], "for sigma >= 0 and n > 0"),
        (["sqrt(sigma**2/n) == sigma/sqrt(n)", "n > 0"], "for sigma >= 0"),
        (["log(1/(1-u)) <= u + u**2/(1-u) + u**3"], "for u >= 0 and u < 1"),
        (["(a+b)**2 <= a**2 + b**2"], "with the factor 2 on the right"),
        (["log(1 - p + p*exp(x)) - p*x <= x**2/16", "0 <= p <= 1"], "with 8 in place of 16"),
        (["2*x*y <= x**2 + y**2/2"], "with 1 in place of one 2"),
        (["log(x) >= x - 1"], "reversed, for x > 0"),
    ],
)
def test_a_hint_about_numbers_holds_on_a_grid(problem, reason):
    verdict = refuted(*problem)
    hint = verdict.hints[-1]
    assert hint.reason == f"it holds {reason}"
    names = sorted(x.name for x in hint.statement.free_symbols)
    conditions = [*verdict.conditions, *(x for x in hint.terms if x.is_Relational)]
    points = (dict(zip(names, values, strict=True)) for values in product(VALUES[:9], repeat=len(names)))
    found = [truth(hint.statement, {}, at) for at in points if all(truth(x, {}, at) for x in conditions)]
    assert len(found) > 2 and all(found)


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (["E[X*Y] == E[X]*E[Y]", "X, Y random"], "for X, Y independent"),
        (["Var(X+Y) == Var(X) + Var(Y)", "X, Y random"], "for X, Y independent"),
        (["I(X;Z) <= I(X;Y)"], "for X -> Y -> Z"),
        (["P(X >= t) <= E[X]/t", "X random", "t > 0"], "for X >= 0"),
    ],
)
def test_a_missing_condition_of_the_calculus_mends_the_claim(problem, reason):
    assert [hint.reason for hint in refuted(*problem).hints] == [f"it holds {reason}"]
    assert sb.prove(problem[0], [*problem[1:], reason.removeprefix("for ")], timeout=None).status == "proved"


def test_a_halved_constant_of_the_calculus_is_put_right():
    (hint,) = refuted("E[X*Y] <= E[X**2]/4 + E[Y**2]/2", "X, Y random").hints
    assert str(hint) == "E[X*Y] <= E[X**2]/2 + E[Y**2]/2   [it holds with 2 in place of 4]"


@pytest.mark.parametrize(
    "problem",
    [
        ["sqrt(sigma**2) + 1 == sigma + 1", "sigma < 0"],
        ["sqrt(sigma**2) + 1 == sigma + 1", "sigma <= 0"],
        ["E[X*Y] == E[X]*E[Y]", "X, Y random", "Y == X"],
        ["E[X*Y] == E[X]*E[Y]", "X, Y random", "Cov(X, Y) > 0"],
    ],
)
def test_no_condition_is_offered_that_the_assumptions_leave_no_room_for(problem):
    assert not any("holds for" in hint.reason for hint in refuted(*problem).hints)


@pytest.mark.parametrize(
    "claim", ["sigma**3 <= 50*sigma**2 + 1 + 2*sigma", "sigma**2 <= 9*sigma", "x*y >= 1/100"]
)
def test_a_counterexample_is_positive_if_it_can_be(claim):
    verdict = refuted(claim)
    assert all(value > 0 for value in verdict.counterexample.values())
    assert truth(verdict.claim[0], {}, {str(x): v for x, v in verdict.counterexample.items()}) is False


def test_only_the_value_that_must_be_negative_is():
    point = refuted("sqrt(sigma**2/n) == sigma/sqrt(n)").counterexample
    assert point["sigma"] < 0 < point["n"]

"""Told proofs: every line is true where it stands, and what a line uses has been set out."""

import pytest
import sympy as sp

import symbounds as sb
from symbounds.cli import main
from symbounds.results import Step
from tests.prover.lines import evaluated, lines_at

HOEFFDING = ("log(1 - p + p*exp(x)) - p*x <= x**2/8", "0 <= p <= 1")


def proof(claim, *assume):
    verdict = sb.prove(claim, assume, timeout=None)
    assert verdict.status == "proved"
    return verdict


@pytest.mark.parametrize(
    "problem",
    [
        HOEFFDING,
        ("p*log(p/q) + (1-p)*log((1-p)/(1-q)) >= 2*(p-q)**2", "0 < p < 1", "0 < q < 1"),
        ("cosh(x) <= exp(x**2/2)",),
        ("exp(x) >= 1 + x + x**2/2", "x >= 0"),
        ("sin(x) >= 2*x/pi", "0 <= x <= pi/2"),
        ("erfc(x) <= exp(-x**2)", "x >= 0"),
        ("n*log(n/(n-1)) > (n+1)*log((n+1)/n)", "n integer", "n >= 2"),
        ("Sum(1/k**2, (k, 1, n)) <= 2 - 1/n", "n integer", "n >= 1"),
        ("2**n >= n + 1", "n integer"),
        ("x**2 >= 1", "x >= 1 or x <= -1"),
        ("x*log(1 + x) <= x**2", "x >= 0"),
    ],
)
def test_every_line_is_true_and_the_last_is_the_claim(problem):
    verdict = proof(*problem)
    found = list(evaluated(verdict, 5))
    assert [(str(step), point) for step, holds, point in found if holds is False] == []
    assert any(holds for _, holds, _ in found)
    assert verdict.steps[-1].statement == verdict.claim[0]
    assert not any(x.statement.lhs == x.statement.rhs for x in verdict.steps if x.statement is not None)


def test_the_reader_of_lines_sees_a_wrong_derivative():
    x = sp.Symbol("x")
    steps = [
        Step(None, "Let #1.", (sp.Eq(sp.Function("f")(x), x**3),)),
        Step(sp.Eq(sp.Function("f'")(x), 2 * x**2), "differentiating"),
    ]
    assert [holds for _, holds in lines_at(steps, {"x": sp.S(2)})] == [False]


def test_the_function_is_named_and_the_plan_comes_first():
    lines = [str(step).strip() for step in proof(*HOEFFDING).steps]
    assert lines[0].startswith("Let f(x) = ") and lines[1].startswith("We show f(x) >= 0")
    assert sum(x.startswith("Let") for x in lines) == 1 and any(x.startswith("f''(x) = ") for x in lines)


def test_a_name_in_use_is_not_given_to_the_function():
    assert str(proof("log(1+f) >= f/(1+f/2)", "f >= 0").steps[0]).startswith("Let g(f) = ")


def test_the_factors_are_shown_with_their_signs():
    first, last = proof("x**2 <= x", "0 <= x <= 1").steps
    assert first.statement.rhs.is_Mul and first.statement.rhs.expand() == first.statement.lhs
    assert last.reason == "as x >= 0 and 1 - x >= 0"


def test_routine_definedness_is_left_out():
    assert len(proof("log(1 + x) <= x", "x > 0").steps) == 1


def test_routine_definedness_is_told_only_when_asked(capsys):
    arguments = ["prove", "log(1 + x)/y <= x/y", "--assume", "x > 0, y > 1"]
    for option, count in (("--steps", 0), ("--definedness", 2)):
        assert main([*arguments, option]) == 0
        assert capsys.readouterr().out.count("to be defined") == count

"""Nothing is proved from assumptions that cannot hold, or from more than they say."""

import pytest
import sympy as sp

import symbounds as sb
from symbounds.errors import DomainError, InputError
from symbounds.prover import holds, vacuity

x, y = sp.symbols("x y", real=True)


def prove(claim, *assume):
    return sb.prove(claim, assume, timeout=None)


def test_a_contradiction_that_takes_a_real_proof_is_an_error():
    with pytest.raises(DomainError, match="cannot all hold"):
        prove("x**2 >= 0", "cosh(x) > exp(x**2/2)")


def test_assumptions_that_no_point_meets_leave_a_claim_undecided(monkeypatch):
    monkeypatch.setattr(vacuity, "_WORK", 5)
    monkeypatch.setattr(vacuity, "_is_met_at_last", lambda absurd: False)  # it would only take long
    verdict = prove("n > 0", "n, m positive integers", "n**2 = 2*m**2", "y > 0")
    assert verdict.status == "undecided"
    assert "may contradict" in verdict.reason and "y > 0" not in verdict.reason


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("x > 0", ["x*exp(x) = 1"]),
        ("n > 0", ["Sum(p[i], (i, 1, n)) = 1", "0 < p[i] <= 1/1000", "n integer", "n >= 500"]),
        ("a[k] > a[k+1]", ["a[k] > 0", "a[k+1] < 0"]),
        ("binomial(n, 2) <= n**2/2", ["n positive integer"]),
    ],
)
def test_assumptions_with_no_small_round_point_still_prove(claim, assume):
    verdict = prove(claim, *assume)
    assert verdict.status == "proved" and "trust" not in verdict.reason


def test_what_no_point_can_check_is_named():
    f = sp.Function("f", real=True)
    verdict = prove(f(x) + 1 > f(y), f(x) > f(y))
    assert verdict.status == "proved" and "taken on trust: f(x) > f(y)" in verdict.reason


def test_a_branch_with_a_huge_guard_says_nothing_elsewhere():
    assert not holds(y > 0, [sp.Piecewise((sp.log(y), (x**50 + 1) ** 5 > 2), (1, True)) > 0])


def test_one_alternative_says_nothing_of_where_another_holds():
    assert prove("x > 0", "x = 0 or log(x) > 0").counterexample == {"x": 0}


def test_infinite_cases_do_not_cancel():
    cases = "Piecewise((x, x < 1), (oo, True))"
    assert prove(f"{cases} - {cases} = 0").status == "undecided"
    assert prove(f"{cases} - {cases} = 0", "x < 0").status == "proved"
    assert prove("0*Piecewise((1, x < 1), (oo, True)) = 0").status == "undecided"


@pytest.mark.parametrize("flags", [{"commutative": False}, {"imaginary": True}, {"real": False}])
def test_a_symbol_that_is_not_real_is_refused(flags):
    a, b = sp.symbols("a b", **flags)
    with pytest.raises(InputError, match="not a real number"):
        prove(sp.Eq(abs(a * b) ** 2, b**2 * a**2, evaluate=False))


def test_an_assumption_is_not_used_at_an_index_where_its_range_is_undefined():
    i, a = sp.Symbol("i", integer=True), sp.IndexedBase("a", real=True)
    assume = [a[i] > 0, sp.Le(sp.log(i), 5, evaluate=False)]
    assert not holds(sp.Sum(a[i], (i, -2, -1)) > 0, assume)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("x[t+2] <= r**2*x[t]", ["x[i+1] <= r*x[i]", "r > 0"]),
        ("Sum(p[i]**2, (i, 1, K)) >= 1/K", ["Sum(p[i], (i, 1, K)) = 1"]),
    ],
)
def test_what_assumptions_on_sequences_imply_is_used(claim, assume):
    assert prove(claim, *assume).status == "proved"


def test_an_assumption_that_varies_with_the_index_is_not_met_at_one_index():
    a, i = sp.IndexedBase("a", real=True), sp.Symbol("i", integer=True)
    assert prove(x <= 0, a[i] >= x * i**2, a[i] <= 1).status != "refuted"


def test_our_own_functions_are_finite_only_on_their_domains():
    inverse = sb.inverse_dual("log(cosh(lam)) + lam**2", "lam", x).value
    claim = sp.Ge(inverse**2, 0, evaluate=False)
    assert (prove(claim, x >= 0).status, prove(claim).status) == ("proved", "undecided")

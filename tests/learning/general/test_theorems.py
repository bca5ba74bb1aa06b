import math

import pytest
import sympy as sp
from sympy import Rational, Sum, sqrt

import symbounds as sb
from symbounds.errors import DomainError, InputError

K, T, Ka, n, k, i, t, j = sp.symbols("K T K_a n k i t j", integer=True, positive=True)
sizes = sp.IndexedBase("n", integer=True, positive=True)
c, u, v = sp.symbols("c u v", positive=True)

PROBLEMS = {
    "pair": sb.Decoupling(),
    "centralized": sb.AnyProblem({i: n}),
    "distributed": sb.AnyProblem({k: K, i: sizes[k]}),
    "federated": sb.AnyProblem({t: T, k: K, i: sizes[k]}, active=Ka),
}


def parts(name, scale=1):
    """gen, and the averaged inverse duals of the upper and of the lower tail."""
    problem = PROBLEMS[name]
    terms = [f(scale * problem.information()) for f in (problem.psi_plus_inverse, problem.psi_minus_inverse)]
    return (problem.gap(), *terms) if name == "pair" else (problem.gen(), *map(problem.average, terms))


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_derived_bounds_are_proved(name):
    gen, plus, minus = parts(name)
    verdict = PROBLEMS[name].prove(-plus <= gen, gen <= minus)
    assert verdict.status == "proved"
    assert any("Donsker-Varadhan" in result for result in verdict.rests_on)
    assert [bound.value for bound in PROBLEMS[name].bounds()] == [-plus, minus]


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_changed_sign_or_constant_flips_the_verdict(name):
    problem, (gen, plus, minus) = PROBLEMS[name], parts(name)
    false = [
        plus <= gen,
        gen <= -minus,
        gen <= 0.999 * minus,
        gen < minus,
        gen <= parts(name, 0.9)[2],
        gen >= 0,
    ]
    assert {problem.prove(claim).status for claim in false} == {"refuted"}
    true = [gen <= 2 * minus, gen < minus + 1, gen <= parts(name, 2)[2], -plus <= minus]
    assert {problem.prove(claim).status for claim in true} == {"proved"}


def test_the_missing_sign_is_refuted_by_the_opposite_of_a_bit():
    gen, plus, _ = parts("centralized")
    verdict = PROBLEMS["centralized"].prove(plus <= gen)
    assert verdict.counterexample == {n: 1, gen: -Rational(1, 2)}
    assert [float(side) for side in verdict.sides] == pytest.approx([math.sqrt(math.log(2) / 2), -0.5], 1e-5)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_refuted_bound_comes_with_the_one_that_holds(name):
    gen, plus, _ = parts(name)
    (hint,) = PROBLEMS[name].prove(plus <= gen).hints
    assert (hint.statement.lts, hint.statement.gts) == (-plus, gen)
    assert PROBLEMS[name].prove(gen >= 0).hints == ()


def test_information_must_be_conditional_on_the_active_set():
    problem = PROBLEMS["federated"]
    bound = problem.average(problem.psi_minus_inverse(problem.information(schedule="hidden")))
    verdict = problem.prove(problem.gen() <= bound)
    assert (verdict.status, verdict.counterexample[K], verdict.counterexample[Ka]) == ("refuted", 2, 1)
    assert [float(side) for side in verdict.sides] == pytest.approx([0.5, 0.2557], abs=1e-4)


def test_sums_may_be_written_out():
    problem = PROBLEMS["distributed"]
    total = Sum(problem.psi_minus_inverse(problem.information()), (i, 1, sizes[k]), (k, 1, K))
    count = Sum(sizes[j], (j, 1, K))
    assert problem.prove(problem.gen() <= total / count).status == "proved"
    assert problem.prove(problem.gen() <= total).status == "proved"
    assert problem.prove(problem.gen() <= total / count**2).status == "refuted"
    first_user = Sum(problem.psi_minus_inverse(problem.information()), (i, 1, sizes[k]), (k, 1, 1))
    assert problem.prove(problem.gen() <= first_user / count).status == "refuted"


def test_a_constant_is_judged_under_its_assumptions():
    problem, (gen, _, minus) = PROBLEMS["centralized"], parts("centralized")
    assert problem.prove(gen <= c * minus, assume="c >= 1").status == "proved"
    assert problem.prove(gen <= c * minus).counterexample[c] < 1
    with pytest.raises(DomainError):
        problem.prove(gen <= c * minus, assume=["c > 2", "c < 1"])


def test_what_neither_follows_nor_fails_is_undecided():
    # The tails are swapped, which no model with a symmetric envelope can show.
    problem, (gen, plus, _) = PROBLEMS["pair"], parts("pair")
    assert problem.prove(gen <= plus).status == "undecided"


def test_a_malformed_claim_is_refused():
    for name in ("centralized", "federated"):
        problem = PROBLEMS[name]
        with pytest.raises(InputError, match="free"):
            problem.prove(problem.gen() <= problem.psi_minus_inverse(problem.information()))
    with pytest.raises(InputError, match="relation"):
        PROBLEMS["pair"].prove(PROBLEMS["pair"].gap() == 0)


def test_bounds_from_own_terms():
    lower, upper = PROBLEMS["pair"].bounds(
        u, psi_plus="v*lam**2/(2*(1 - c*lam))", psi_minus="v*lam**2/2", assume=[v > 0, "c > 0", "v > 0"]
    )
    at = {"u": 3, "v": 2, "c": 5}
    assert (lower.subs(at).value, upper.subs(at).value) == (-sqrt(12) - 15, sqrt(12))


def test_bounds_weigh_users_by_their_samples():
    information, sigma = sp.IndexedBase("I", positive=True), sp.IndexedBase("sigma", positive=True)
    lam = sp.Symbol("lam")
    _, upper = PROBLEMS["distributed"].bounds(information[k], psi_minus=sigma[k] ** 2 * lam**2 / 2)
    assert upper.subs({K: 2, sizes: [1, 3], information: [2, 8], sigma: [1, 5]}).value == Rational(
        2 + 3 * 20, 4
    )


def test_unequal_federated_users_are_averaged_over_active_sets():
    problem = sb.AnyProblem({t: T, k: 3, i: [1, 2, 5]}, active=2)
    _, upper = problem.bounds([2, 8, 18], psi_minus="lam**2/2")
    assert upper.value == (Rational(2 + 8, 3) + Rational(2 + 30, 6) + Rational(8 + 30, 7)) / 3


def test_other_ways_to_write_a_true_bound():
    problem = sb.AnyProblem({k: K, i: n})
    plus, minus = (f(problem.information()) for f in (problem.psi_plus_inverse, problem.psi_minus_inverse))
    assert problem.prove(abs(problem.gen()) <= problem.average(plus + minus)).status == "proved"
    assert problem.prove(abs(problem.gen()) <= problem.average(plus + minus) / 3).status == "refuted"
    assert problem.prove(problem.gen() <= Sum(Sum(minus, (i, 1, n)) / n, (k, 1, K)) / K).status == "proved"


def test_derived_information_brings_its_degenerate_cases():
    information = sb.Centralized(sb.Gaussian("S", over={i: n}), lambda data: data.mean()).information()
    _, upper = PROBLEMS["centralized"].bounds(information, psi_minus="lam**2/2")
    assert upper.subs({n: 1}).value == sp.oo
    assert float(upper.subs({n: 2})) == pytest.approx(math.sqrt(math.log(2)))


def test_a_size_needs_no_flags():
    size, index = sp.symbols("size index")
    every = sb.AnyProblem({index: size})
    upper = every.bounds(1 / index**2, psi_plus="lam**2/2", psi_minus="lam**2/2")[1]
    assert sp.denom(upper.value) == size
    assert upper.subs({size: 2}).value == 3 * sp.sqrt(2) / 4
    term = every.psi_minus_inverse(every.information())
    assert every.prove(every.gen() <= sp.Sum(term, (index, 1, size)) / size).status == "proved"

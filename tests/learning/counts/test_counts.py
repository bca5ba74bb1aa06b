"""Finite problems of symbolic size: known values, their ends, and what is refused."""

import math
from functools import cache

import numpy as np
import pytest
import sympy as sp

import symbounds as sb
from symbounds.errors import DomainError, LimitError, ModelError, UnsupportedError

n, K, T, i, k, t = sp.symbols("n K T i k t", integer=True, positive=True)
p, q, c = sp.symbols("p q c", real=True)
COIN = {0: 1 - p, 1: p}


def central(rule, size=n, law=COIN, **options):
    return sb.Centralized(sb.Discrete("B", over={i: size}, law=law), rule, **options)


def distributed(local, fusion, users=K, size=n, **options):
    return sb.Distributed(sb.Discrete("B", over={k: users, i: size}, law=COIN), local, fusion, **options)


def mean(data):
    return data.mean()


def vote(data):
    return data.mean() > 1 / 2


def wrong(s, w):
    return s != w


def test_polynomial_losses_have_closed_forms():
    assert central(mean).gen().value == 2 * p * (1 - p) / n
    assert central(mean).excess_risk().value == p * (1 - p) / n
    assert central(lambda data: (data.sum() + 1) / (data.size + 2)).gen().value == 2 * p * (1 - p) / (n + 2)
    assert distributed(mean, mean).gen().value == 2 * p * (1 - p) / (K * n)
    assert central(mean, law=dict.fromkeys(range(6), sp.Rational(1, 6))).gen().value == 35 / (6 * n)


def test_the_information_of_the_mean():
    information, known = central(mean).information(), [0.0546553, 0.00503209, 0.000500314]
    assert sb.lambdify([n, p], information)([10, 100, 1000], 0.3) == pytest.approx(known, rel=1e-6)
    assert float(central(mean, 100).information().subs({p: 0.3})) == pytest.approx(known[1], rel=1e-6)
    assert r"\sum_{k=0}^{n}\binom{n}{k}" in sb.latex(information)


def test_a_vote_is_written_out_at_a_small_size_and_keeps_its_digits_at_a_large_one():
    problem = central(vote, loss=wrong)
    assert problem.gen().subs({n: 3}).value == 4 * p**2 * (1 - p) ** 2
    # Only a tie among the other samples lets one sample decide.
    tie = math.comb(400, 200) * 0.21**200
    assert float(problem.gen().subs({n: 401, p: 0.3})) == pytest.approx(2 * 0.21 * tie, rel=1e-10, abs=0)
    assert "Binomial" in sb.latex(problem.bounds()[1]) and "Binomial" in str(problem.leakage())


def test_the_ends_have_their_true_values():
    shrunk = central(lambda data: c * data.mean())
    entropy = -0.3 * math.log(0.3) - 0.7 * math.log(0.7)
    for result in (shrunk.information(), shrunk.leakage(), *shrunk.bounds()):
        for end in ({p: 0}, {p: 1}, {c: 0}):
            assert result.subs(end).value == 0
        assert list(sb.lambdify([n, p, c], result)(5, [0, 1, 0.3], [1, 1, 0])) == [0, 0, 0]
    assert float(shrunk.information().subs({n: 1, p: 0.3, c: 2})) == pytest.approx(entropy)
    clipped = central(lambda data: max(0.3, min(0.7, data.mean())))
    assert list(sb.lambdify([n, p], clipped.bounds(tails="subgamma")[1])(4, [0, 1])) == [0, 0]
    assert (
        central(lambda data: data.sum() / (data.size - 1) if data.size > 1 else 0).gen().subs({n: 1}).value
        == 0
    )
    with pytest.raises(DomainError):
        central(lambda data: data.sum() / (data.size - 1)).gen().subs({n: 1})


def test_outputs_are_grouped_at_the_values_of_the_parameters():
    def rule(centre):
        return lambda data: sp.exp(-((data.mean() - centre) ** 2))

    found = sb.lambdify([n, p, c], central(rule(c)).information())(4, 0.3, [0.5, 0])
    listed = [float(central(rule(centre), 4).information().subs({p: 0.3})) for centre in (sp.S.Half, 0)]
    assert found == pytest.approx(listed) and listed[0] < listed[1]
    parity = central(lambda data: data.sum() % 2, loss=wrong)
    assert float(parity.bounds(tails="subgamma")[1].subs({n: 30, p: 0.5})) == 0


def test_branches_are_followed_through_a_cache_and_past_an_impossible_end():
    @cache
    def side(share):
        if share > 0.5:
            return "high"
        if share < 0.5:
            return "low"
        return {"high": 0.5, "low": 0.5} if share == 0.5 else None

    by_counts, listed = (central(lambda data: side(data.mean()), size).information() for size in (n, 4))
    assert float(by_counts.subs({n: 4, p: 0.3})) == pytest.approx(float(listed.subs({p: 0.3})))


def test_a_search_over_a_grid_has_many_branches():
    def nearest(data):
        return min([0, 0.25, 0.5, 0.75, 1], key=lambda w: abs(w - data.mean()))

    by_counts, listed = (central(nearest, size).information() for size in (n, 5))
    assert sb.lambdify([n, p], by_counts)(5, 0.3) == pytest.approx(float(listed.subs({p: 0.3})))


def test_a_probability_that_depends_on_the_counts_gives_conditions():
    gen = central(lambda data: {1: c * data.mean(), 0: 1 - c * data.mean()}, loss=wrong).gen()
    assert gen.value == 2 * c * p * (1 - p) / n and {c >= 0, c <= 1} <= set(gen.conditions)


def test_an_envelope_is_proved_first():
    problem, at = central(mean), {n: 9, p: 0.3}
    upper = problem.bounds(psi_minus="lam**2/8")[1]
    assert float(upper.subs(at)) == pytest.approx(math.sqrt(float(problem.information().subs(at)) / 2))
    with pytest.raises(UnsupportedError, match="Cannot prove"):
        problem.bounds(psi_minus="lam**2/80")


def test_rounded_floats_are_noted():
    gen = central(lambda data: math.exp(-1) * data.mean()).gen()
    assert float(gen.subs({n: 2, p: 0.5})) == pytest.approx(math.exp(-1) / 4) and "rounded" in str(gen.steps)


@pytest.mark.parametrize("fusion", [mean, vote])
def test_pooled_users_agree_with_enumeration(fusion):
    def answers(problem):
        leakages = problem.leakage(), problem.leakage(observer="server")
        return problem.gen(), problem.information(), *leakages, problem.bounds()[1]

    def local(data):
        return (data.sum() + 1) / (data.size + 2)

    pairs = zip(answers(distributed(local, fusion)), answers(distributed(local, fusion, 3, 2)), strict=True)
    for by_counts, listed in pairs:
        found = sb.lambdify([K, n, p], by_counts)(3, 2, 0.25)
        assert found == pytest.approx(float(listed.subs({p: 0.25})))


@pytest.mark.parametrize(
    ("problem", "values"),
    [
        (central(mean), {n: 3, p: 0.3}),
        (central(lambda data: data.count(2) / data.size, law={0: 0.2, 1: 0.5, 2: 0.3}), {n: 25}),
        (distributed(mean, vote, loss=wrong), {K: 2, n: 21, p: 0.5}),
    ],
)
def test_simulation_agrees(problem, values):
    found = problem.simulate(values, runs=20_000)
    for name in ("gen", "risk", "information", *["excess_risk"] * (found.excess_risk is not None)):
        estimate, exact = getattr(found, name), float(getattr(problem, name)().subs(values))
        assert abs(estimate.value - exact) < 4 * estimate.standard_error, name


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda data: data[1], r"looks at data\[1\]"),
        (lambda data: max(data), "one by one"),
        (lambda data: data.sum() / len(data), "Write data.size"),
        (lambda data: data.mean(weights=i), "weights"),
        (lambda data: round(data.mean()), "as a Python number"),
        (lambda data: str(data.sum()), "cannot branch"),
        (lambda data: {0: 5}.get(data.sum(), 0), "cannot branch"),
        (lambda data: {data.sum() + {0: 5}.get(data.sum(), 0): 1}, "reading on symbols"),
        (lambda data: 1 / data.sum(), "ZeroDivisionError"),
        (lambda data: {1: 2 * data.mean(), 0: 1 - 2 * data.mean()}, "negative"),
        (lambda data: next(j for j in range(100) if data.sum() <= j), "times in a row"),
    ],
)
def test_a_rule_that_needs_more_than_counts_is_refused(rule, cause):
    with pytest.raises(ModelError, match=cause):
        central(rule).gen()


def test_what_counts_cannot_answer_is_refused():
    with pytest.raises(LimitError, match=r"2\^1000 cases.*looks at data\[1\]"):
        central(lambda data: data[1], 1000).gen()
    with pytest.raises(LimitError, match="200,000 terms"):
        float(central(mean, 10**9).information().subs({p: 0.3}))
    with pytest.raises(UnsupportedError, match="affine"):
        distributed(vote, mean).gen()
    with pytest.raises(UnsupportedError, match="index k"):
        distributed(lambda data: data.user * data.mean(), mean).gen()
    data = sb.Discrete("B", over={t: T, k: 2, i: 2}, law=COIN)
    with pytest.raises(UnsupportedError, match="centralized or a distributed"):
        sb.Federated(data, local=lambda data, w: w, fusion=lambda models, w: w).gen()


def test_a_rule_that_fails_on_counts_is_blamed_plainly():
    with pytest.raises(ModelError, match="failed on data with the counts.*sympy's functions"):
        central(lambda data: np.round(data.mean())).risk()
    signs = [central(lambda data: np.sign(data.sum() - 1), size).risk() for size in (n, 3)]
    assert sp.expand(signs[0].subs({n: 3}).value - signs[1].value) == 0


def test_a_divisor_that_cancels_must_not_vanish():
    for rule in (lambda x: (x.sum() - 11) / (x.sum() - 11), lambda x: (x.sum() ** 2 - 81) / (x.sum() - 9)):
        with pytest.raises(ModelError, match="cancels"):
            central(rule).risk()
    guarded = central(lambda x: (x.sum() - 11) / (x.sum() - 11) if x.sum() != 11 else 1)
    assert guarded.risk().subs({n: 12, p: 0.5}).value == sp.Rational(1, 2)
    with pytest.raises(DomainError):
        central(lambda x: x.mean() * (x.size - 3) / (x.size - 3)).risk().subs({n: 3})


def test_a_claim_about_an_information_is_judged():
    assert sb.prove(central(vote).information() <= 0).status == "refuted"

"""Whole-sample bounds about every problem."""

import pytest
from sympy import IndexedBase, Symbol, sqrt, symbols

import symbounds as sb

K, T, Ka, n, k, i, t = symbols("K T K_a n k i t", integer=True, positive=True)
u = Symbol("u", positive=True)


@pytest.mark.parametrize(
    ("over", "options", "count"),
    [({i: n}, {}, n), ({k: K, i: n}, {}, K * n), ({t: T, k: K, i: n}, {"active": Ka}, Ka * n)],
)
def test_the_textbook_bound_is_proved_and_a_smaller_one_refuted(over, options, count):
    unit = sb.AnyProblem(over, loss=(0, 1), **options)
    whole = unit.information(kind="dataset")
    assert unit.prove(abs(unit.gen()) <= sqrt(whole / (2 * count))).status == "proved"
    assert unit.prove(unit.gen() <= sqrt(whole / (3 * count))).status == "refuted"
    assert unit.bounds(u, kind="dataset")[1].value ** 2 == u / (2 * count)


def test_only_what_follows_is_proved():
    every = sb.AnyProblem({i: n})
    whole, gen = every.information(kind="dataset"), every.gen()
    assert every.prove(gen <= every.psi_minus_inverse(whole / n)).status == "proved"
    assert every.prove(gen <= every.psi_minus_inverse(whole / (2 * n))).status == "refuted"
    assert every.prove(gen <= sqrt(whole / (2 * n))).status == "refuted"
    assert every.prove(whole / n <= every.average(every.information())).status == "refuted"


def test_the_envelopes_of_unlike_users_are_averaged():
    v = IndexedBase("v", positive=True)
    upper = sb.AnyProblem({k: 2, i: [1, 3]}).bounds(
        u, psi_minus=v[k] * Symbol("lam") ** 2 / 2, kind="dataset"
    )[1]
    assert upper.subs({v: [2, 10], u: 1}).value == 2


def test_refusals():
    for call, words in (
        (lambda: sb.AnyProblem({i: n}).information(kind="cmi"), "sb.Discrete"),
        (lambda: sb.Decoupling().bounds(kind="dataset"), "has no kind"),
        (lambda: sb.AnyProblem({i: n}).bounds(u / i, kind="dataset"), "one number"),
        (lambda: sb.AnyProblem({t: 1, k: 2, i: [1, 2]}, active=1).bounds(kind="dataset"), "who is active"),
    ):
        with pytest.raises(sb.SymboundsError, match=words):
            call()

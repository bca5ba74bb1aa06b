import itertools
import os
import random

import pytest
from sympy import Eq, IndexedBase, Ne, Piecewise, Sum, log, oo, symbols

import symbounds as sb
from tests import dense

K, d, k, i, m, u = symbols("K d k i m u", integer=True, positive=True)
C = symbols("C", integer=True, nonnegative=True)
n = IndexedBase("n", integer=True, positive=True)
S = sb.Gaussian("S", over={k: K, i: n[k]}, variance=k)
Z = sb.Gaussian("Z", over={k: K}, variance=2)
ON_USERS = [k <= C, k > C, Eq(k, u), Ne(k, u), (k > 1) & (k <= C), (k < u) | (k > C), 2 * k <= K, n[k] >= 2]
ON_BOTH = [*ON_USERS, i <= k, Eq(i, k), ~((k <= C) & (i > 1)), i + k > u]


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("SYMBOUNDS_CASES", 2))))
def test_parts_against_dense_matrices(seed):
    choose = random.Random(seed).choice
    # Cases multiply, so each model has one free choice and otherwise cuts at the same user.
    conditions = [k <= K, k <= C, k <= C, k > C]
    place = seed % 4
    conditions[place] = choose(ON_BOTH if place < 2 else ON_USERS)
    (summed, told, noises, secret), is_one = conditions, place < 3
    result = sb.mutual_information(
        S[u, 1] if is_one else S[:, :].where(secret),
        S[:, :].where(summed).without(1, 1).sum() + Z[:].sum(),
        given=[S[:, :].where(told), Z[:].where(noises)],
    )
    for cut, user in itertools.product((0, 1, 2, 3), (1, 3)):
        space, sizes = dense.Space(12), (2, 1, 3)

        def members(condition, cut=cut, user=user, sizes=sizes):
            every = [(a, b) for a in (1, 2, 3) for b in range(1, sizes[a - 1] + 1)]
            at = {K: 3, C: cut, u: user}
            return [(a, b) for a, b in every if condition.xreplace({n[k]: sizes[a - 1], k: a, i: b, **at})]

        data = {at: space.draw(at, at[0])[:-1] for at in members(k <= K)}
        noise = {a: space.draw(a, 2)[:-1] for a in (1, 2, 3)}
        output = sum(data[at] for at in members(summed) if at != (1, 1)) + sum(noise.values())
        given = [data[at] for at in members(told)] + [noise[a] for a, _ in members(noises)]
        hidden = [data[at] for at in ([(user, 1)] if is_one else members(secret))]
        found = result.subs({K: 3, n: sizes, C: cut, u: user})
        assert float(found) == pytest.approx(dense.information(hidden, [output], given), abs=1e-9)


def test_collusion_is_closed():
    X, N = sb.Gaussian("X", over={k: K, i: m}, dim=d), sb.Gaussian("N", over={k: K}, dim=d)
    given = [X[:, :].where(k <= C), N[:].where("k <= C"), X[K, :].without(i)]
    leak = sb.mutual_information(X[K, i], X[:, :].sum() + N[:].sum(), given)
    assert not leak.value.has(Sum, Piecewise)
    assert (leak.value - d / 2 * log(1 + 1 / ((K - C - 1) * m + K - C))).simplify() == 0
    assert leak.subs({C: K}).value == 0
    assert sb.mutual_information(N[K], N[:].sum(), N[:].where(k <= C)).subs({K: 3, C: 2}).value == oo
    assert (sb.covariance(N[:].where(k > C).mean()).value - 1 / (K - C)).simplify() == 0
    with pytest.raises(sb.SymboundsError, match="outside the model"):
        leak.subs({K: 3, C: 4})


@pytest.mark.parametrize(
    ("condition", "why"),
    [(k == 1, "Eq and Ne"), (u <= C, "no open index"), (k <= C, "fixes at 1"), (Z[1] > i, "random")],
)
def test_bad_conditions(condition, why):
    with pytest.raises(sb.SymboundsError, match=why):
        S[1, :].where(condition)


def test_too_many_unrelated_cuts_are_refused():
    cuts = symbols("A1:6", integer=True, positive=True)
    family = sb.Gaussian("F", over={k: K})
    sums = [family[:].where(k <= cut).sum() for cut in cuts]
    with pytest.raises(sb.SymboundsError, match="unrelated symbols"):
        sb.mutual_information(family[1], sums)
    ordered = sb.mutual_information(
        family[1], sums, assume=[a < b for a, b in itertools.combinations(cuts, 2)]
    )
    assert ordered.subs({K: 9, **dict(zip(cuts, range(2, 7), strict=True))}).value == log(2) / 2

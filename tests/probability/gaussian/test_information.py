import random

import numpy as np
import pytest
import sympy as sp
from sympy import IndexedBase, Rational, Sum, log, oo, symbols

import symbounds as sb
from tests import dense

K, d, k, i, j, m, a, b = symbols("K d k i j m a b", integer=True, positive=True)
n = IndexedBase("n", integer=True, positive=True)
sigma = IndexedBase("sigma", positive=True)
S = sb.Gaussian("S", over={k: K, i: n[k]}, variance=sigma[k] ** 2, dim=d)
Z = sb.Gaussian("Z", over={k: K}, variance=k, dim=d)
X = sb.Gaussian("X", over={i: m})
MEAN = Sum(S[k, i], (i, 1, n[k]), (k, 1, K)) / Sum(n[k], (k, 1, K))


def rows(item, point):
    """The weights of an expression or a slice at a concrete point, by plain recursion."""
    space = point["space"]

    def number(e, env):
        if isinstance(e, sp.Indexed):
            return point[e.base][int(number(e.indices[0], env)) - 1]
        return env[e] if e in env else float(e)

    def value(e, env):
        if hasattr(e, "family"):
            at = tuple(int(value(x, env)) for x in e.indices)
            return member(e.family, at)
        if isinstance(e, Sum):
            *inner, (index, lower, upper) = e.limits
            term = Sum(e.function, *inner) if inner else e.function
            span = range(int(value(lower, env)), int(value(upper, env)) + 1)
            return sum(value(term, {**env, index: x}) for x in span)
        if e.is_Add or e.is_Mul or e.is_Pow:
            parts = [value(x, env) for x in e.args]
            if e.is_Pow:
                return parts[0] ** parts[1]
            total = parts[0]
            for part in parts[1:]:
                total = total + part if e.is_Add else total * part
            return total
        return number(e, env)

    def member(family, at):
        return space.draw((family.name, at), point[sigma][at[0] - 1] ** 2 if family == S else at[0])[:-1]

    if isinstance(item, list):
        return [row for part in item for row in rows(part, point)]
    if isinstance(item, sp.Expr):
        return [value(item, point) + np.zeros(space.size)]

    def matches(at, pattern):
        return all(x is None or value(x, point) == y for x, y in zip(pattern, at, strict=True))

    every = [(u, v) for u in range(1, point[K] + 1) for v in range(1, point[n][u - 1] + 1)]
    kept = [at for at in every if matches(at, item.indices) and not any(matches(at, h) for h in item.holes)]
    return [member(S, at) for at in kept]


def random_item(rng, slices):
    weight = rng.choice([1, k, i, k + i, 1 / n[k], sigma[k], (-1) ** i, Rational(1, 2) ** k])
    choices = [
        MEAN,
        Sum(weight * S[k, i], (i, 1, n[k]), (k, 1, K)) + rng.choice([0, 1]) * Sum(Z[k], (k, 1, K)),
        Sum(S[a, i], (i, 1, n[a])) + rng.choice([0, 2]) * Z[a],
        Sum(k * S[k, 1], (k, 1, a)),
        Sum(Sum(S[k, 1], (k, 1, j)), (j, 1, K)),
        Sum(S[a, i], (i, b, n[a])),
        S[a, b],
        S[1, 1] - 2 * S[a, 1],
        3 * S[K, 1] + Z[1],
    ]
    return rng.choice(choices + [S[a, :], S[a, :].without(b), S[:, 1], S[:, :].without(a)] * slices)


@pytest.mark.parametrize("seed", range(30))
def test_symbolic_information_equals_dense_matrices(seed):
    rng = random.Random(seed)
    x = [random_item(rng, True)]
    y = [random_item(rng, False) for _ in range(1 + (seed % 5 == 0))]
    given = [random_item(rng, True) for _ in range(seed % 5 in (1, 2))]
    result = sb.mutual_information(x, y, given=given)
    for _ in range(5):
        users = rng.randint(1, 3)
        point = {K: users, d: 2, a: rng.randint(1, users), n: [rng.randint(1, 3) for _ in range(users)]}
        point |= {sigma: [rng.randint(1, 3) for _ in range(users)], b: rng.randint(1, point[n][point[a] - 1])}
        concrete = point | {"space": dense.Space(20)}
        expected = 2 * dense.information(*(rows(side, concrete) for side in (x, y, given)))
        assert float(result.subs(point)) == pytest.approx(expected, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_symbolic_covariance_equals_dense_matrices(seed):
    rng = random.Random(seed)
    x, y = random_item(rng, False), random_item(rng, False)
    point = {K: 3, d: 1, a: 2, b: 2, n: [1, 3, 2], sigma: [2, 1, 3]}
    concrete = point | {"space": dense.Space(20)}
    assert float(sb.covariance(x, y).subs(point)) == pytest.approx(
        rows(x, concrete)[0] @ rows(y, concrete)[0]
    )


def test_indexed_variables_are_not_summed_as_one():
    assert sb.covariance(Sum(X[i], (i, 1, m)) / m).value == 1 / m


def test_singular_covariances_go_by_rank():
    one, noise = sb.Gaussian("X"), sb.Gaussian("N")
    assert sb.mutual_information([one, one], one + noise).value == log(2) / 2
    assert sb.mutual_information(one, 2 * one).value == oo
    assert sb.mutual_information(one, noise).value == 0
    assert sb.mutual_information(one, one + noise, given=3 * one).value == 0
    assert sb.covariance(one, one, given=one + noise).value == Rational(1, 2)


def test_a_parameter_may_make_a_case_singular():
    c = sp.Symbol("c", real=True)
    result = sb.mutual_information(X[1], X[1] + (c - 1) * X[2]).subs({m: 2})
    assert result.subs({c: 1}).value == oo
    assert result.subs({c: 2}).value == log(2) / 2


def test_slices_on_both_sides():
    result = sb.mutual_information(S[a, :], S[b, :]).subs({K: 2})
    assert (result.subs({a: 1, b: 1}).value, result.subs({a: 1, b: 2}).value) == (oo, 0)
    x, y = [S[1, :], S[2, 1] + Z[1]], [S[2, :], Z[1] + Z[2]]
    point = {K: 2, d: 1, n: [2, 2], sigma: [1, 2]}
    concrete = point | {"space": dense.Space(20)}
    expected = dense.information(rows(x, concrete), rows(y, concrete))
    assert float(sb.mutual_information(x, y).subs(point)) == pytest.approx(expected)


def test_the_mean_of_a_slice():
    assert sb.covariance(S[:, :].mean()).value == sb.covariance(MEAN).value
    assert sb.covariance(X[:].without(1).mean()).subs({m: 5}).value == Rational(1, 4)


def test_the_chain_rule():
    noisy = MEAN + Z[1]
    point = {K: 2, d: 3, n: [2, 3], sigma: [1, 2]}
    both, first, second = (
        float(sb.mutual_information(x, noisy, given=given).subs(point))
        for x, given in (([S[1, :], S[2, 1]], None), (S[1, :], None), (S[2, 1], S[1, :]))
    )
    assert both == pytest.approx(first + second)


def test_a_thousand_unequal_users():
    sizes = [1 + u % 7 for u in range(1000)]
    data = sb.Gaussian("S", over={k: 1000, i: sizes}, variance=[1 + u % 3 for u in range(1000)])
    mean = sum(data[u, 1] for u in range(1, 1001))
    assert sb.covariance(mean).value == sum(1 + u % 3 for u in range(1000))
    problem = sb.Distributed(data, lambda own: own.mean(), lambda models: models.mean(weights=sizes))
    assert problem.gen().value == Rational(
        2 * sum(s * (1 + u % 3) for u, s in enumerate(sizes)), sum(sizes) ** 2
    )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sb.covariance(X[1] ** 2), r"X\[1\]\*\*2 is not affine in X"),
        (lambda: sb.covariance(Sum(X[i] * X[1], (i, 1, m))), "not affine"),
        (lambda: sb.covariance(sp.Abs(X[1])), "not affine"),
        (lambda: X[0], "out of range"),
        (lambda: X[m + 1], "out of range"),
        (lambda: X[1, 2], "takes 1 ind"),
        (lambda: X[1:2], "Only `:`"),
        (lambda: sb.covariance(Sum(X[i], (i, 0, m))), "Index 0 of X is out of range"),
        (lambda: sb.covariance(Sum(X[i + 1], (i, 1, m))), "out of range"),
        (lambda: sb.Gaussian("Y", variance=-1), "negative"),
        (lambda: sb.Gaussian("Y", over={i: 2}, variance=[1, -1]), "negative"),
        (lambda: sb.Gaussian("Y", over={i: 0}), "positive integer"),
        (lambda: sb.Gaussian("Y", over={i: n[k], k: K}), "must come first"),
        (lambda: sb.Gaussian(r"\input{x}"), "short name"),
        (lambda: sb.covariance(X[1] + Z[1]), "dimension"),
        (lambda: sb.covariance(S[k, i], MEAN).subs({K: 2, k: 3}), "outside the model"),
        (lambda: sb.mutual_information(sp.Symbol("x"), X[1]), "not random"),
    ],
)
def test_a_bad_model_names_its_cause(build, message):
    with pytest.raises(sb.SymboundsError, match=message):
        build()

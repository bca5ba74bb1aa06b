"""Covariance matrices, against dense algebra on the rules as the user wrote them."""

import itertools
import math
import os
import random

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sympy import Determinant, Identity, IndexedBase, Matrix, MatrixSymbol, Rational, Trace, oo, symbols

import symbounds as sb
from symbounds.errors import SymboundsError

SEEDS = range(int(os.environ["SYMBOUNDS_CASES"])) if "SYMBOUNDS_CASES" in os.environ else (1, 9, 11, 12, 73)
n, d, k, i, t, K = symbols("n d k i t K", integer=True, positive=True)
tau, eta = symbols("tau eta", positive=True)
c, mu, rho, lam = symbols("c mu rho lam", real=True)
Sigma = MatrixSymbol("Sigma", d, d)
PAIR = Matrix([[2, 1], [1, 2]])
WIDTH = 200


class Members:
    """A rule's argument, over vectors that are rows of weights on unit Gaussians, with the mean last."""

    def __init__(self, items):
        self.items, self.size = items, len(items)

    def sum(self):
        return sum(self.items)

    def mean(self):
        return self.sum() / self.size

    def __getitem__(self, place):
        return self.items[place - 1]


class Dense:
    def __init__(self, size):
        self.size, self.places = size, {}

    def draw(self, key, covariance, mean=0):
        at = self.places.setdefault(key, len(self.places)) * self.size
        vector = np.zeros((self.size, WIDTH + 1))
        vector[:, at : at + self.size] = np.linalg.cholesky(np.array(covariance, dtype=float))
        vector[:, -1] = mean
        return vector

    def information(self, secret, seen, given=()):
        def volume(known):
            rest = seen[:, :-1].copy()
            for key in known:
                rest[:, self.places[key] * self.size : (self.places[key] + 1) * self.size] = 0
            return np.linalg.slogdet(rest @ rest.T)[1]

        return (volume(given) - volume([*given, *secret])) / 2


def cgf(form, s, w):
    """Of `a |s|^2 + 2 b <s, w> + c |w|^2`, with the point where each tail ends, from the eigenvalues."""
    both = np.vstack([s, w])
    weights, mean, form = both[:, :-1], both[:, -1], np.kron(form, np.eye(len(s)))
    values, vectors = np.linalg.eigh(weights.T @ form @ weights)
    slopes = vectors.T @ weights.T @ form @ mean

    def at(x):
        return np.sum(
            -np.log1p(-2 * x * values) / 2 - x * values + 2 * (x * slopes) ** 2 / (1 - 2 * x * values)
        )

    return at, {side: 1 / (2 * top) if (top := max(side * values)) > 1e-11 else math.inf for side in (1, -1)}


def inverse(cgfs, side, level):
    """Of the average of several tails."""
    if level < 1e-13:
        return 0.0
    end = min(ends[side] for _, ends in cgfs)

    def ratio(x):
        x = math.exp(x) if end == math.inf else end / (1 + math.exp(-x))
        return (level + np.mean([at(side * x) for at, _ in cgfs])) / x

    return minimize_scalar(ratio, bounds=(-14, 14), method="bounded", options={"xatol": 1e-9}).fun


LOSSES = [
    (None, [[1, -1], [-1, 1]]),
    (lambda s, w: 3 * sb.sqnorm(s - 2 * w), [[3, -6], [-6, 12]]),
    (lambda s, w: sb.sqnorm(s - w) + sb.sqnorm(w) / 2, [[1, -1], [-1, 1.5]]),
    (lambda s, w: sb.sqnorm(w) - 2 * s * w, [[0, -1], [-1, 1]]),
]


class Model:
    def __init__(self, seed):
        pick = random.Random(seed)
        self.paradigm = ("centralized", "distributed", "federated")[seed % 3]
        self.dim, self.rounds = pick.choice([2, 2, 3]), 2 if seed % 3 == 2 else 1
        self.users, self.size = pick.choice([2, 3]) if seed % 3 else 1, pick.choice([2, 3])
        self.active = pick.choice([self.users, self.users - 1]) if seed % 3 == 2 else self.users

        def matrix():
            root = Matrix(self.dim, self.dim, lambda *_: pick.randint(-2, 2))
            return root * root.T + Rational(pick.randint(1, 4), 2) * Matrix.eye(self.dim)

        self.is_shared = self.users == 1 or pick.random() < 0.5
        self.data = [matrix()] * self.users if self.is_shared else [matrix() for _ in range(self.users)]
        self.noise = pick.choice([Matrix.eye(self.dim), Matrix.eye(self.dim), matrix()])
        is_single = self.is_shared and self.noise == Matrix.eye(self.dim)
        self.loss, self.form = pick.choice(LOSSES if is_single else LOSSES[:2])
        self.mean = [pick.randint(-2, 2) for _ in range(self.dim)]
        a, b, e, f = (pick.randint(1, 6) / 4 for _ in range(4))
        self.local = lambda data, z, last: a * data.mean() + (b - 1) / 2 * data[1] + e * z + last / 4
        self.fusion = lambda models, last: f * models.mean() + last / 2
        self.is_symbolic = pick.random() < 0.5

    def problem(self):
        """With the values that its symbols take."""
        over = dict(zip((t, k, i), (self.rounds, self.users, self.size), strict=True))
        over = dict(list(over.items())[{"centralized": 2, "distributed": 1, "federated": 0}[self.paradigm] :])
        names = {}

        def given(matrix):
            if not self.is_symbolic or matrix == Matrix.eye(self.dim):
                return matrix
            return names.setdefault(matrix.as_immutable(), MatrixSymbol(f"C{len(names)}", self.dim, self.dim))

        covariance = given(self.data[0]) if self.is_shared else [given(x) for x in self.data]
        data = sb.Gaussian("S", over=over, mean=mu, covariance=covariance)
        outer = dict(list(over.items())[:-1])
        z = sb.Gaussian("Z", over=outer, covariance=given(self.noise))[tuple(outer)]
        if self.paradigm == "centralized":
            problem = sb.Centralized(data, lambda x: self.local(x, z, 0), loss=self.loss)
        elif self.paradigm == "distributed":
            problem = sb.Distributed(
                data, lambda x: self.local(x, z, 0), lambda m: self.fusion(m, 0), loss=self.loss
            )
        else:
            problem = sb.Federated(
                data,
                local=lambda x, w: self.local(x, z, w),
                fusion=self.fusion,
                active=self.active,
                loss=self.loss,
            )
        return problem, {mu: self.mean, t: self.rounds, k: 1, i: 1} | {x: m for m, x in names.items()}

    def dense(self):
        """Each quantity, for the first user's first sample where it is about one."""
        sets = list(itertools.combinations(range(self.users), self.active))
        rows = [self._given(plan) for plan in itertools.product(sets, repeat=self.rounds)]
        found = {name: np.mean([row[name] for row in rows if name in row]) for name in rows[0]}
        found["leakage"] = max(found.pop(key) for key in list(found) if isinstance(key, tuple))
        # The best fixed w, on a user drawn at random.
        (a, b), (_, e) = self.form
        squared = np.dot(self.mean, self.mean)
        least = a * (np.mean([float(x.trace()) for x in self.data]) + squared) - b * b / e * squared
        return found | {"excess": found["risk"] - least}

    def _given(self, plan):
        space, w = Dense(self.dim), 0
        for r, active in enumerate(plan):
            samples = {
                (r, u, j): space.draw((r, u, j), self.data[u], self.mean)
                for u in range(self.users)
                for j in range(self.size)
            }
            models = [
                self.local(
                    Members([samples[r, u, j] for j in range(self.size)]), space.draw((r, u), self.noise), w
                )
                for u in active
            ]
            w = models[0] if self.paradigm == "centralized" else self.fusion(Members(models), w)
        used = {key: x for key, x in samples.items() if key[1] in active}
        fresh = {key: space.draw(("fresh", key[1]), self.data[key[1]], self.mean) for key in used}

        def loss(s):
            return sum(self.form[a][b] * np.sum((s, w)[a] * (s, w)[b]) for a in (0, 1) for b in (0, 1))

        risk, empirical = (np.mean([loss(s) for s in group.values()]) for group in (fresh, used))
        own = {key: space.information([key], w) for key in used}
        cgfs = {key: cgf(self.form, s, w) for key, s in fresh.items()}
        whole = space.information(list(samples), w)
        found = {"risk": risk, "empirical": empirical, "gen": risk - empirical, "dataset": whole}
        for side, name in ((1, "lower"), (-1, "upper")):
            found[name] = -side * np.mean([inverse([cgfs[key]], side, own[key]) for key in used])
            found[f"dataset {name}"] = -side * inverse(list(cgfs.values()), side, whole / len(used))
        if 0 in active:
            found |= {"information": own[r, 0, 0], "cgf": cgfs[r, 0, 0][0](-1 / 1000)}
        mine = [(r, 0, j) for r in range(self.rounds) for j in range(self.size)]
        return found | {key: space.information([key], w, [x for x in mine if x != key]) for key in mine}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_model_agrees_with_dense_algebra(seed):
    model = Model(seed)
    (problem, at), expected = model.problem(), model.dense()
    derived = {
        "gen": problem.gen(),
        "risk": problem.risk(),
        "empirical": problem.empirical_risk(),
        "excess": problem.excess_risk(),
        "information": problem.information(),
        "dataset": problem.information(kind="dataset"),
        "leakage": problem.leakage(schedule="revealed"),
        **dict(zip(("lower", "upper"), problem.bounds(), strict=True)),
        **dict(zip(("dataset lower", "dataset upper"), problem.bounds(kind="dataset"), strict=True)),
    }
    if model.active == model.users:
        derived["cgf"] = problem.loss_cgf(lam).subs({lam: Rational(-1, 1000)})
    found = {name: float(result.subs(at)) for name, result in derived.items()}
    assert found == pytest.approx({name: expected[name] for name in found}, rel=1e-7, abs=1e-10)
    assert found["dataset lower"] <= found["lower"] + 1e-9 and found["lower"] <= found["gen"]
    assert found["gen"] <= found["upper"] <= found["dataset upper"] + 1e-9
    if seed % 4 == 0:
        lower, upper = (float(x.subs(at)) for x in problem.bounds(tails="subgamma"))
        assert lower <= found["lower"] and found["upper"] <= upper


def noisy_mean(covariance, size=d, scale=1):
    data = sb.Gaussian("S", over={i: n}, mean=mu, covariance=covariance)
    return sb.Centralized(data, lambda x: scale * x.mean() + tau * sb.Gaussian("Z", dim=size))


def test_the_mean_of_five_samples():
    symbolic = noisy_mean(Sigma)
    assert symbolic.gen().value == 2 * Trace(Sigma) / n
    at = {n: 5, tau: 0.5}
    routes = [
        float(symbolic.information().subs({Sigma: PAIR, **at})),
        float(symbolic.information().subs(at).subs({"Sigma": [[2, 1], [1, 2]]})),
        float(noisy_mean(np.array([[2.0, 1], [1, 2]]), 2).information().subs(at)),
        sb.lambdify([Sigma, n, tau], symbolic.information())(np.array(PAIR, dtype=float), [5, 6], 0.5)[0],
    ]
    assert routes == pytest.approx([0.1226411] * 4, abs=1e-7)


def test_a_multiple_of_the_identity_is_the_isotropic_model():
    plain = sb.Gaussian("S", over={i: n}, variance=eta**2, dim=d)
    assert sb.Gaussian("S", over={i: n}, covariance=eta**2 * Identity(d)) == plain
    upper = noisy_mean(Sigma, scale=c).bounds()[1].subs({Sigma: eta**2 * Identity(d)})
    at = {d: 3, n: 4, eta: 2, tau: 1, c: 0.5, mu: [1, 0, 2]}
    assert float(upper.subs(at)) == pytest.approx(
        float(noisy_mean(4 * Matrix.eye(3), 3, c).bounds()[1].subs(at))
    )


def test_entries_may_be_symbols_and_may_vary_with_the_user():
    v = IndexedBase("v", positive=True)
    data = sb.Gaussian("S", over={k: K, i: n}, covariance=Matrix([[v[k], rho], [rho, 1]]))
    found = sb.Distributed(data, lambda x: x.mean(), lambda m: m.mean()).information()
    own, other = np.array([[2, 0.5], [0.5, 1]]), np.array([[3, 0.5], [0.5, 1]])
    expected = math.log(np.linalg.det(3 * own + 3 * other) / np.linalg.det(2 * own + 3 * other)) / 2
    assert float(found.subs({K: 2, k: 1, n: 3, v: [2, 3], rho: 0.5})) == pytest.approx(expected)
    with pytest.raises(SymboundsError, match="outside the model"):
        found.subs({K: 2, k: 1, n: 3, v: [2, 0.1], rho: 0.5})


def test_degenerate_points_and_limits():
    exact = sb.Centralized(sb.Gaussian("S", over={i: n}, covariance=Sigma), lambda x: x.mean())
    assert exact.information().subs({n: 1}).value is oo
    assert not exact.information().value.has(Sigma)
    assert noisy_mean(Sigma, scale=c).information().subs({c: 0}).value == 0


def test_the_covariance_is_the_whole_matrix():
    data = sb.Gaussian("S", over={i: 2}, covariance=Sigma)
    found = sb.covariance(data[1], given=data[1] + sb.Gaussian("Z", dim=d)).subs({Sigma: PAIR})
    assert found.value == (PAIR.inv() + Matrix.eye(2)).inv()


def test_simulation_draws_with_the_matrix():
    problem, at = noisy_mean(Sigma, scale=c), {Sigma: [[4, 3], [3, 3]], n: 2, tau: 0.5, c: 0.5, mu: [1, 2]}
    found = problem.simulate(at, runs=20_000)
    for estimate, exact in ((found.gen, problem.gen()), (found.risk, problem.risk())):
        assert abs(estimate.value - float(exact.subs(at))) < 4 * estimate.standard_error
    assert found.information is None


@pytest.mark.parametrize(
    ("covariance", "words"),
    [
        ([[1, 2], [2, 1]], "not positive definite"),
        ([[1, 1], [1, 1]], "not positive definite"),
        ([[2, 1], [0, 2]], "not symmetric"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
        (Sigma * Sigma, "add and scale"),
        (Sigma - Identity(d), "subtracts"),
        (3, "square matrix"),
        ([PAIR, Matrix.eye(3)], "one size"),
    ],
)
def test_what_is_no_covariance_is_refused(covariance, words):
    with pytest.raises(SymboundsError, match=words):
        sb.Gaussian("S", over={k: 2, i: n}, covariance=covariance)


def test_matrices_are_never_taken_to_commute():
    x, y = sb.Gaussian("X", covariance=Sigma), sb.Gaussian("Y", covariance=MatrixSymbol("B", d, d))
    with pytest.raises(SymboundsError, match="do not commute"):
        sb.covariance(x, given=x + y)
    with pytest.raises(SymboundsError, match="has 3 rows"):
        noisy_mean(Sigma).gen().subs({Sigma: PAIR, d: 3})


def test_a_determinant_is_of_a_positive_matrix():
    T, active = symbols("T K_a", integer=True, positive=True)
    data, noise = (
        sb.Gaussian("B", over={t: T, k: K, i: n}, covariance=Sigma),
        sb.Gaussian("N", over={t: T}, dim=d),
    )
    problem = sb.Federated(
        data,
        active=active,
        local=lambda x, w: (x.mean() + w) / 2,
        fusion=lambda w, _: w.mean() + tau * noise[t],
    )
    leakage = problem.leakage(schedule="revealed").subs({T: 1, K: 3, active: 2, n: 1, tau: 1})
    volumes = [sb.Derivation(x).subs({Sigma: [[1]]}).value for x in leakage.value.atoms(Determinant)]
    assert len(volumes) == 2 and min(volumes) > 0


def test_a_matrix_is_no_coefficient():
    data = sb.Gaussian("S", over={i: n}, dim=d)
    questions = [
        lambda: sb.covariance(Sigma * data[1]),
        sb.Centralized(data, lambda x: Sigma * x.mean()).gen,
        sb.Centralized(data, lambda x: x.mean(), loss=lambda s, w: sb.sqnorm(Sigma * (s - w))).risk,
        lambda: sb.cgf(sb.sqnorm(Sigma * data[1]), lam),
    ]
    for question in questions:
        with pytest.raises(SymboundsError, match="must be scalars"):
            question()
    assert sb.Centralized(data, lambda x: x.mean() / Trace(Sigma)).gen().value == 2 * d / n / Trace(Sigma)


def test_a_list_of_symbols_or_of_scalar_matrices_has_a_cgf():
    def cgf_of(**law):
        data = sb.Gaussian("S", over={k: 2, i: 3}, **law)
        return sb.Distributed(data, lambda x: x.mean(), lambda m: m.mean()).loss_cgf(lam)

    listed = cgf_of(covariance=[tau * Identity(2), eta * Identity(2)]).subs({tau: 1, eta: 2})
    at = {k: 2, lam: 0.1}
    assert float(listed.subs(at)) == pytest.approx(float(cgf_of(variance=[1, 2], dim=2).subs(at)))

"""`oo` gives the limit or a refusal, and never the value of a formula that jumps there."""

import pytest
from sympy import Function, Identity, Matrix, MatrixSymbol, Rational, Symbol, exp, floor, log, oo, symbols

import symbounds as sb
from symbounds.algebra.special import Special
from symbounds.errors import DomainError, InputError, UnsupportedError

n, d, i, t = symbols("n d i t", integer=True, positive=True)
rho, tau, eta, beta = symbols("rho tau eta beta", positive=True)
p, mu, lam = symbols("p mu lam", real=True)
Sigma, PAIR = MatrixSymbol("Sigma", d, d), [[2, 1], [1, 2]]
COINS = sb.Discrete("B", over={i: n}, law={0: 1 - p, 1: p})
X, Z = sb.Gaussian("X", over={i: n}, mean=mu, covariance=Sigma), sb.Gaussian("Z", dim=d)
NOISY = sb.Centralized(X, lambda data: data.mean() + tau * Z)


class Unknown(Special):
    pass


def test_a_function_is_continuous_only_if_it_says_so():
    ridge = sb.Centralized(COINS, lambda data: data.sum() / (data.size + rho))
    fading = sb.Centralized(COINS, lambda data: 1 / (1 + rho * data.sum()))
    squared = sb.Centralized(COINS, lambda data: data.sum() ** 2 / rho)
    opaque = [sb.Derivation(f(1 / rho)) for f in (Unknown, Function("f"))]
    for result in (ridge.information(kind="dataset"), squared.leakage(), fading.risk(), *opaque):
        with pytest.raises(UnsupportedError, match="put in a large rho"):
            result.subs({rho: oo})
        with pytest.raises(UnsupportedError):
            sb.rate(result, rho)


def test_a_mean_over_counts_has_its_limit():
    risk = (
        sb.Centralized(COINS, lambda data: floor(data.sum() / 2) + exp(data.sum() / rho))
        .risk()
        .subs({p: 0.3})
    )
    far = risk.subs({rho: 10**12, n: 40})
    assert float(risk.subs({rho: oo}).subs({n: 40})) == pytest.approx(float(far))


def test_traces_determinants_and_norms_grow_with_their_size():
    shrunk = sb.Centralized(sb.Gaussian("Y", over={i: n}, mean=mu, dim=d), lambda data: data.mean() / 2)
    for result in (NOISY.gen() / d, NOISY.leakage() / d, shrunk.risk() / d):
        for ask in (
            lambda x: x.subs({d: oo}),
            lambda x: x.subs({d: n}).subs({n: oo}),
            lambda x: sb.rate(x, d),
        ):
            with pytest.raises(UnsupportedError, match="is the size of"):
                ask(result)
    with pytest.raises(UnsupportedError):
        sb.minimize(NOISY.gen() / d + d, d)
    assert (NOISY.gen() / d).subs({Sigma: Identity(d), d: oo}).value == 2 / n
    each = (NOISY.leakage() / d).subs({Sigma: Identity(d)}).subs({d: oo})
    assert each.subs({n: 2, tau: 1}).value == log(Rational(5, 4)) / 2
    assert NOISY.information().subs({Sigma: 2 * Identity(d)}).value.as_independent(d)[1] == d
    with pytest.raises(DomainError):
        NOISY.gen().subs({Sigma: PAIR, d: oo})


def test_limits_inside_a_matrix():
    assert [NOISY.information().subs({x: oo}).value for x in (n, tau)] == [0, 0]
    assert NOISY.leakage().subs({Sigma: rho * Sigma}).subs({rho: oo}).value == oo
    blurred = sb.covariance(X[1], given=X[1] + tau * Z)
    assert blurred.subs({tau: oo}).value == Sigma
    assert blurred.subs({Sigma: PAIR}).subs({tau: oo}).value == Matrix(PAIR)
    for result in (tau**2 * NOISY.information(), sb.covariance(X[1] + tau * Z)):
        with pytest.raises(UnsupportedError, match="give the matrices"):
            result.subs({tau: oo})


def test_ratios_that_meet_leave_the_limit_as_it_is():
    def averaged(data):
        def step(w, v):
            return w - eta * (w - data.mean()), beta * v + (1 - beta) * w

        return sb.iterate(step, start=(0, 0), index=t)[1]

    gen = sb.Centralized(sb.Gaussian("Y", over={i: n}), averaged).gen()
    at = {eta: 0.5, beta: 0.5, n: 3}
    assert float(gen.subs({t: oo}).subs(at)) == pytest.approx(float(gen.subs({**at, t: 40})))
    with pytest.raises(DomainError):
        gen.subs({t: oo}).subs({**at, eta: 3})


def test_a_matrix_and_a_number_may_not_share_a_name():
    noise = sb.Gaussian("Y", variance=Symbol("Sigma", positive=True), dim=d)
    for key in ("Sigma", Sigma):
        with pytest.raises(InputError, match="both called Sigma"):
            sb.mutual_information(X[1], X[1] + noise).subs({key: PAIR})


def test_coordinates_give_the_dimension():
    cgf, rest = sb.Centralized(X, lambda data: data.mean() / 2).loss_cgf(lam), {Sigma: PAIR, n: 2, lam: 0.01}
    assert cgf.subs({mu: [1, 2]}).subs(rest).value == cgf.subs(rest).subs({mu: [1, 2]}).value
    with pytest.raises(DomainError, match="has 3 rows"):
        cgf.subs({mu: [1, 2, 3]}).subs(rest)

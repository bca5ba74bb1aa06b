"""Each optimum is held against SciPy's from many starts, and against what is known of it."""

import numpy as np
import pytest
import sympy as sp
from scipy import optimize
from sympy import Eq, IndexedBase, Rational, S, Sum, exp, log, oo, symbols

import symbounds as sb
from symbounds.convex.optima import scalars
from symbounds.errors import DomainError, InputError, LimitError, UnsupportedError
from symbounds.results import Case

x, y, z, c, b = symbols("x y z c b", real=True)
tau, R, sigma, eps, V, a = symbols("tau R sigma eps V a", positive=True)
n, d, K, k = symbols("n d K k", integer=True, positive=True)
w, v = IndexedBase("w", real=True), IndexedBase("v", positive=True)


def total(term):
    return Sum(term, (k, 1, K))


def check(found, objective, over, constraints=(), at=None, sign=1):
    """The point is feasible and has the value, and SciPy comes close to it without doing better."""
    found = found.subs(at) if at else found
    f = sp.lambdify([over], sign * objective.subs(at or {}))
    slacks = [
        {
            "type": "eq" if isinstance(rule, Eq) else "ineq",
            "fun": sp.lambdify(
                [over], (rule.lhs - rule.rhs if isinstance(rule, Eq) else rule.gts - rule.lts)
            ),
        }
        for rule in (rule.subs(at or {}) for rule in constraints)
    ]

    def is_feasible(point):
        return all(s["fun"](point) > -1e-9 and (s["type"] != "eq" or s["fun"](point) < 1e-9) for s in slacks)

    ours, point = sign * float(found), [float(found.optimum[unknown]) for unknown in over]
    assert is_feasible(point)
    assert f(point) == pytest.approx(ours, abs=1e-10)
    bounds = [(1e-6, None) if unknown.is_positive else (None, None) for unknown in over]
    starts = np.random.default_rng(0).uniform(-3, 3, (8, len(over)))
    with np.errstate(all="ignore"):
        runs = [
            optimize.minimize(f, start, method="SLSQP", bounds=bounds, constraints=slacks, tol=1e-12)
            for start in np.where([unknown.is_positive is True for unknown in over], abs(starts), starts)
        ]
        theirs = min(run.fun for run in runs if np.isfinite(run.fun) and is_feasible(run.x))
    assert ours - 1e-7 <= theirs <= ours + 1e-4


def test_the_best_shrinkage():
    risk = (1 - c) ** 2 * R**2 + c**2 * V
    best = sb.minimize(risk, over=c)
    assert best.optimum == {c: R**2 / (R**2 + V)}
    assert sb.lambdify([R, V], best)(1, [1, 3]).tolist() == [0.5, 0.75]
    assert r"\min_{c}" in sb.latex(best, steps=True)
    check(best, risk, [c], at={R: 2, V: 3})


def test_the_least_noise_for_a_leakage():
    target = [d / 2 * log(1 + sigma**2 / (n * tau) ** 2) <= eps]
    best = sb.minimize(tau, over=tau, subject_to=target)
    assert best.value == sigma / (n * sp.sqrt(exp(2 * eps / d) - 1))
    check(best, tau, [tau], target, {n: 2, d: 3, sigma: 1, eps: Rational(1, 2)})


def test_the_frontier_of_risk_and_privacy():
    risk = (1 - c) ** 2 * R**2 + c**2 * d * sigma**2 / n + d * tau**2
    target = [d / 2 * log(1 + (c * sigma / (n * tau)) ** 2) <= eps]
    best, at = sb.minimize(risk, [c, tau], target), {n: 10, d: 3, sigma: 1, R: 1, eps: Rational(1, 10)}
    assert float(best.subs(at)) == pytest.approx(0.423686, abs=1e-6)
    assert float(best.subs(at).optimum[c]) == pytest.approx(0.576314, abs=1e-6)
    check(best, risk, [c, tau], target, at)


@pytest.mark.parametrize(
    ("term", "rest", "budget"),
    [
        (lambda w, v: w**2 * v, lambda s: 0, lambda s: [Eq(s, 1)]),
        (lambda w, v: w**2 * v, lambda s: 2 * (1 - s) ** 2, lambda s: []),
    ],
    ids=["precision", "shrunk"],
)
def test_weights_of_symbolic_length(term, rest, budget):
    best = sb.minimize(total(term(w[k], v[k])) + rest(total(w[k])), w[k], budget(total(w[k])))
    at = {K: 3, v: [1, 2, 4]}
    point = {u: best.subs({**at, k: j}).optimum[w[k]] for j, u in enumerate((x, y, z), 1)}
    written = sum(map(term, point, at[v])) + rest(x + y + z)
    check(sb.Derivation(best.subs(at).value, optimum=point), written, [x, y, z], budget(x + y + z))


def test_weights_from_text_keep_an_assumed_sign_for_every_index():
    rules = ["Sum(w[k], (k, 1, K)) = 1", "w[k] >= 0"]
    best = sb.minimize("Sum(w[k]**2*v[k], (k, 1, K))", "w", rules, assume="v[k] > 0")
    assert best.subs({"K": 2, "v": [1, 3]}).value == Rational(3, 4)
    with pytest.raises(DomainError):
        best.subs({"K": 2, "v": [1, -3]})


def test_weights_that_break_their_bounds_are_not_returned():
    with pytest.raises(UnsupportedError, match="Not proved"):
        sb.minimize(total(w[k] ** 2), w, [Eq(total(w[k]), 1), w[k] <= 0])


@pytest.mark.parametrize(
    ("objective", "over", "constraints", "sign"),
    [
        (x**3 - 3 * x, [x], [x >= -3, x <= 2], 1),
        (abs(x - 1) + abs(x + 2) + x / 2, [x], [], 1),
        (x * exp(-x), [x], [], -1),
        (x**4 - 3 * x**2 + x, [x], [], 1),
        (tau, [tau], [tau + exp(tau) + tau**3 >= 5], 1),
        (x * y * z, [x, y, z], [Eq(x + y + z, 1), x >= 0, y >= 0, z >= 0], -1),
    ],
    ids=["end", "kink", "maximum", "two wells", "implicit edge", "simplex"],
)
def test_no_start_does_better(objective, over, constraints, sign):
    found = (sb.minimize if sign > 0 else sb.maximize)(objective, over, constraints)
    check(found, objective, over, constraints, sign=sign)


@pytest.mark.parametrize("value", [-1, Rational(1, 3), 2])
def test_the_place_may_depend_on_a_parameter(value):
    box = [x >= 0, x <= 1]
    check(sb.minimize((x - b) ** 2, x, box), (x - b) ** 2, [x], box, {b: value})


def test_an_implicit_minimum_evaluates_and_differentiates():
    f = a / tau + exp(tau) + tau**2
    best = sb.minimize(f, tau)
    check(best, f, [tau], at={a: 2})
    low, middle, high = sb.lambdify([a], best)([2 - 1e-5, 2, 2 + 1e-5])
    assert middle == pytest.approx(float(best.subs({a: 2})), rel=1e-12)
    assert float(best.value.diff(a).subs(a, 2)) == pytest.approx((high - low) / 2e-5, rel=1e-7)


@pytest.mark.parametrize(
    ("objective", "constraints", "value"),
    [("1/x", "x > 0", 0), ("x", "0 < x < 1", 0), ("x**3", (), -oo), ("x/x + x**2", (), 1)],
)
def test_an_infimum_that_is_only_approached_has_no_point(objective, constraints, value):
    found = sb.minimize(objective, "x", constraints)
    assert (found.value, found.optimum) == (value, None)


def test_whether_it_is_bounded_may_depend_on_a_parameter():
    found = sb.minimize(b * tau, tau)
    assert [found.subs({b: value}).value for value in (-1, 0, 1)] == [-oo, 0, 0]


def test_an_integer_unknown_stays_whole():
    assert sb.minimize(n + 10 / n, n).optimum == {n: 3}


def test_a_results_conditions_carry_over():
    found = sb.minimize(sb.Derivation(x**2 + b, (x >= 1, b > 2), rests_on=("a lemma",)), x)
    assert (found.value, found.conditions, found.rests_on) == (b + 1, (b > 2,), ("a lemma",))
    with pytest.raises(UnsupportedError, match="another form"):
        sb.minimize(sb.Derivation(x**2, (x >= 1,), cases=(Case(S.Zero, (x < 1,)),)), x)


def test_a_wrong_proposal_is_never_returned(monkeypatch):
    monkeypatch.setattr(scalars, "points", lambda program: [{x: S(at), y: S.Zero} for at in (1, -5)])
    with pytest.raises(UnsupportedError, match="Not proved"):
        sb.minimize(x**3 - 3 * x + y**2, [x, y], [x >= -3])


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (("x", "x", ["x > 1", "x < 0"]), DomainError),
        (("x", "z"), InputError),
        (("x", ["x", "x"]), InputError),
        (("p + q + r + s", "p q r s"), LimitError),
        ((sb.sqnorm(x), x), UnsupportedError),
        ((total(w[k] * w[k + 1]), w[k]), UnsupportedError),
    ],
)
def test_bad_input_is_refused(arguments, error):
    with pytest.raises(error):
        sb.minimize(*arguments)

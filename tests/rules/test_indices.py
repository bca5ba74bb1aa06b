import math
from functools import singledispatch
from numbers import Integral, Real
from types import SimpleNamespace

import numpy as np
import pytest
from sympy import Eq, Piecewise, Rational, exp, log, symbols

import symbounds as sb

t, k, i, eta = symbols("t k i eta")
FAIR = {0: 0.5, 1: 0.5}
STEP = 1 / t
CLOCK = SimpleNamespace(round=t)


def gen(local, round=1):
    data = sb.Discrete("S", over={t: 2, k: 2, i: 1}, law=FAIR)
    problem = sb.Federated(data, start=0, local=local, fusion=lambda models, _: models.mean())
    return problem.gen(round=round).value


def is_first():
    return t == 1


@pytest.mark.parametrize(
    "local",
    [
        lambda batch, w: batch[1] if t == 1 else w,
        lambda batch, w: batch[1] if is_first() else w,
        lambda batch, w: batch[1] if STEP == 1 else w,
        lambda batch, w: [batch[1], w][t - 1],
        lambda batch, w: batch[1] if CLOCK.round != 2 else w,
        lambda batch, w: batch[1] if batch.round == 1 else w,
        lambda batch, w, now=t: w if now > 1 else batch[1],
        lambda batch, w: Piecewise((batch[1], Eq(t, 1)), (w, True)),
    ],
)
def test_a_rule_may_branch_on_the_round(local):
    assert (gen(local), gen(local, round=2)) == (Rational(1, 4), 0)


def test_a_rule_may_branch_on_a_user_from_its_closure():
    user = symbols("user")
    data = sb.Discrete("S", over={user: 2, i: 1}, law=FAIR)
    problem = sb.Distributed(data, lambda x: x[1] if user == 1 else 0, lambda models: models.sum())
    assert problem.information(user=1).value == log(2)
    assert problem.information(user=2).value == 0


def test_a_rule_that_substitutes_keeps_its_symbol():
    assert gen(lambda batch, w: batch[1] * STEP.subs(t, t + 1)) == Rational(1, 8)


def test_a_comparison_that_stays_symbolic_is_refused():
    with pytest.raises(sb.SymboundsError, match="false for every value"):
        gen(lambda x, w: x[1] if eta == 1 else w)


def test_numpy_functions_stay_exact():
    data = sb.Discrete("S", over={i: 1}, law={-1: 0.5, 1: 0.5})
    problem = sb.Centralized(data, lambda x: x[1], loss=lambda s, w: np.log(1 + np.exp(-s * w)))
    assert float(problem.gen()) == pytest.approx(float(log(1 + exp(1)) - log(1 + exp(-1))) / 2)


@singledispatch
def dispatched(user):
    return 1


@dispatched.register
def _(user: int):
    return 5


def matched(user):
    match user:
        case int():
            return 5
    return 1


def weighted(weight, users):
    data = sb.Gaussian("S", over={k: users, i: 1})
    return sb.Distributed(data, lambda x: weight(x.user) * x.mean(), lambda models: models.mean()).gen()


def by_loop(weight, users):
    return Rational(2 * sum(map(weight, range(1, users + 1))), users**2)


@pytest.mark.parametrize(
    "weight",
    [
        lambda user: {"11": 500}.get(str(user), 1),
        lambda user: len(f"{user}"),
        lambda user: len(repr([user + 1])),
        lambda user: f"{user:03d}".count("0"),
    ],
)
def test_an_index_as_text(weight):
    assert weighted(weight, 12).value == by_loop(weight, 12)
    for users, why in ((100, "up to 64 places"), (symbols("K"), "cannot branch")):
        with pytest.raises(sb.SymboundsError, match=why):
            weighted(weight, users)


def test_a_rule_may_print_a_symbol(capsys):
    assert weighted(lambda user: print(user) or 1, 100).value == Rational(1, 50)
    assert capsys.readouterr().out.split()[:2] == ["k", "1"]


@pytest.mark.parametrize(
    "weight",
    [
        lambda user: 5 if isinstance(user, int) else 1,
        lambda user: 5 if isinstance(user + 1, Integral) else 1,
        lambda user: 5 if isinstance(user / 2, int | float) else 1,
        lambda user: 5 if isinstance(user, float) else 1,
        lambda user: 5 if type(user) is int else 1,
        dispatched,
        matched,
    ],
)
def test_an_index_is_an_int(weight):
    assert weighted(weight, 100).value == by_loop(weight, 100)
    assert gen(lambda batch, w: weight(batch.user) * batch[1]) == Rational(weight(1), 4)


def test_a_value_is_a_number_of_no_one_type():
    assert gen(lambda x, w: x[1] if isinstance(x[1], Real) and not isinstance(w, tuple) else 0) == Rational(
        1, 4
    )
    for rule in (lambda x, w: int(isinstance(x[1], int)), lambda x, w: dispatched(x[1])):
        with pytest.raises(sb.SymboundsError, match="an int or a float"):
            gen(rule)


def test_the_leakage_of_users_who_sit_out_rounds():
    def local(mean, previous, user, round):
        return previous + (mean - previous) / 2 if (user + round) % 3 else previous

    problem = sb.Federated(
        sb.Gaussian("S", over={t: 3, k: 3, i: 2}),
        start=0,
        local=lambda batch, w: w + eta * (batch.mean() - w) if (batch.user + batch.round) % 3 else w,
        fusion=lambda models, _: models.mean(),
    )
    means, w = np.eye(18).reshape(3, 3, 2, 18).mean(axis=2), np.zeros(18)
    for r in range(3):
        w = sum(local(means[r, u], w, u + 1, r + 1) for u in range(3)) / 3
    shares = w.reshape(3, 3, 2) ** 2
    true = math.log(1 + shares[:, 0].max() / shares[:, 1:].sum()) / 2
    assert float(problem.leakage(user=1).subs({eta: 0.5})) == pytest.approx(true)


def test_a_loss_may_branch_on_the_user():
    def problem(loss):
        data = sb.Gaussian("S", over={k: 3, i: 2})
        return sb.Distributed(data, lambda x: x.mean(), lambda models: models.mean(), loss=loss)

    branching = problem(lambda s, w: (3 if k == 2 else 1) * sb.sqnorm(s - w))
    # Each of the six samples has the weight 1/6 in the output.
    assert branching.gen().value == sum(2 * scale * Rational(1, 6) for scale in (1, 3, 1)) / 3
    plain = problem(lambda s, w: sb.sqnorm(s - w))
    assert float(branching.bounds()[1]) == pytest.approx(5 / 3 * float(plain.bounds()[1]))

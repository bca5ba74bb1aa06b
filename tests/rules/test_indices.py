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

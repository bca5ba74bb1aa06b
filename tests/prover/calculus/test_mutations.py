"""True steps are spoiled at random, and each verdict is held against evaluation on finite models.

SYMBOUNDS_CASES sets how many, and SYMBOUNDS_FIRST_CASE where to start.
"""

import os
import random
import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

import symbounds as sb
from symbounds.notation.read.scope import Scope
from symbounds.prover import ask
from symbounds.prover.calculus import decide
from symbounds.prover.search.budget import Budget
from tests.prover.calculus.oracle import Undefined, model_of, random_model, tree

CASES, FIRST = int(os.environ.get("SYMBOUNDS_CASES", "40")), int(os.environ.get("SYMBOUNDS_FIRST_CASE", "0"))
STEPS = [
    line.split(" @ ")
    for line in """
I(X;Z) <= I(X;Y) @ X -> Y -> Z
I(X;Y|Z) <= I(X;Y) @ X -> Y -> Z
I(X;W) + I(Y;W) <= I(X,Y;W) @ X, Y independent
I(X;W|Z) + I(Y;W|Z) <= I(X,Y;W|Z) @ X, Y independent given Z
2*H(X,Y,Z) <= H(X,Y) + H(Y,Z) + H(X,Z)
H(W) <= H(X) + H(Y|X) @ W function of X, Y
I(X;Y,Z) = I(X;Y) + I(X;Z|Y)
I(X;W) <= I(Y;Z) @ X -> Y -> Z -> W
sqrt(2*I(X;Z)) <= sqrt(2*c) @ X -> Y -> Z @ I(X;Y) <= c
Sum(I(X[i];W),(i,1,n)) <= I(X[1:n];W) @ X[i] independent @ n >= 1
H(X[1:n]) = Sum(H(X[i]|X[1:i-1]),(i,1,n)) @ n >= 1
H(X[1:n]) = n*H(X[1]) @ X[i] iid @ n >= 1
E[X*Y] = E[X]*E[Y] @ X, Y random @ X, Y independent
E[(X - Y)**2] = 2*Var(X) @ X, Y random @ X, Y iid
Var(X + Y) = Var(X) + Var(Y) + 2*Cov(X, Y) @ X, Y random
Var(X) = E[Var(X|Y)] + Var(E[X|Y]) @ X, Y random
E[E[X|Y]**2] <= E[X**2] @ X, Y random
E[Z*E[X|Y]] = E[X*E[Z|Y]] @ X, Y, Z random
E[X*Z|Y] = E[X|Y]*E[Z|Y] @ X, Y, Z random @ X -> Y -> Z
E[X*Y]**2 <= E[X**2]*E[Y**2] @ X, Y random
E[sqrt(X)] <= sqrt(E[X]) @ X random @ X >= 0
exp(c*E[X]) <= E[exp(c*X)] @ X random
abs(E[X] - E[Y]) <= E[abs(X - Y)] @ X, Y random
Var(X) <= 1/4 @ X random @ X >= 0 @ X <= 1
P(X >= t) <= E[X]/t @ X random @ X >= 0 @ t > 0
P(abs(X - E[X]) >= t) <= Var(X)/t**2 @ X random @ t > 0
P(X > t or Y > t) <= P(X > t) + P(Y > t) @ X, Y random
P(X > t and Y > t) = P(X > t)*P(Y > t) @ X, Y random @ X, Y independent
Var(Sum(X[i],(i,1,n))/n) <= c/n @ X[i] random @ X[i] independent @ Var(X[i]) <= c @ n >= 1
E[Sum(X[i],(i,1,n))**2] = Sum(E[X[i]**2],(i,1,n)) @ X[i] random @ X[i] independent @ E[X[i]] = 0 @ n >= 1
E[exp(Sum(X[i],(i,1,n)))] = E[exp(X[1])]**n @ X[i] random @ X[i] iid @ n >= 1
E[Sum(X[i] - c,(i,1,n))/n] = E[X[1]] - c @ X[i] random @ X[i] iid @ n >= 1
sqnorm(u + v) <= (1 + c)*sqnorm(u) + (1 + 1/c)*sqnorm(v) @ u, v vectors @ c > 0
norm(u - w) <= norm(u - v) + norm(v - w) @ u, v, w vectors
dot(u, v) <= norm(u)*norm(v) @ u, v vectors
norm(Sum(p[i]*v[i],(i,1,n))) <= c @ v[i] vectors @ norm(v[i]) <= c @ p[i] >= 0 @ Sum(p[i],(i,1,n)) = 1
sqnorm(Sum(v[i],(i,1,n))) <= n**2*c @ v[i] vectors @ sqnorm(v[i]) <= c @ n >= 1
Sum(v[i+1] - v[i],(i,1,n)) = v[n+1] - v[1] @ v[i] vectors @ n >= 1
E[sqnorm(w - c*g)] = sqnorm(w) + c**2*E[sqnorm(g)] @ w, g vectors @ g random @ E[g] = 0
E[dot(g, w)] = dot(E[g], E[w]) @ g, w vectors @ g, w random @ g, w independent
F(w - c*grad(F, w)) <= F(w) - c/2*sqnorm(grad(F, w)) @ w vector @ F is L-smooth @ c > 0 @ c*L <= 1
dot(grad(F, u) - grad(F, v), u - v) >= m*sqnorm(u - v) @ u, v vectors @ F is m-strongly convex
F(E[w]) <= E[F(w)] @ w vector @ w random @ F convex
""".strip().splitlines()
]
CHANGES = [
    *[(" <= ", other) for other in (" >= ", " = ", " < ", " <= 1/2*", " <= 2*")],
    *[(" = ", other) for other in (" <= ", " >= ", " = 2*")],
    *[
        (" + ", " - "),
        (" - ", " + "),
        ("2*", ""),
        ("**2", ""),
        ("/2", ""),
        ("/n", ""),
        ("/4", "/8"),
        ("**2", "**3"),
    ],
    *[
        ("X", "Y"),
        ("Y", "X"),
        ("Y", "Z"),
        ("Z", "X"),
        ("W", "Y"),
        ("u,", "v,"),
        ("|Z", ""),
        ("|Y", ""),
        (" or ", " and "),
    ],
    *[
        ("(i,1,n)", "(i,2,n)"),
        ("(i,1,n)", "(i,1,n+1)"),
        ("i-1", "i"),
        ("sqnorm", "norm"),
        (" >= t", " > t"),
        (" >= t", " <= t"),
    ],
]
WEAKENINGS = [
    (" >= 1", " >= 0"),
    (" > 0", " >= 0"),
    ("iid", "independent"),
    ("Y -> Z", "Z -> Y"),
    (" given Z", ""),
    (" <= 1", " <= 2"),
]


def mutated(seed):
    chance = random.Random(seed)
    claim, *assumptions = chance.choice(STEPS)
    for _ in range(chance.choice([1, 1, 2, 3])):
        kind = chance.random()
        if kind < 0.2 and (spare := [x for x in assumptions if not re.search("random|vector", x)]):
            assumptions.remove(chance.choice(spare))
        elif kind < 0.35 and (
            options := [(x, *pair) for x in assumptions for pair in WEAKENINGS if pair[0] in x]
        ):
            text, old, new = chance.choice(options)
            assumptions[assumptions.index(text)] = text.replace(old, new)
        elif options := [
            (m.start(), *pair) for pair in CHANGES for m in re.finditer(re.escape(pair[0]), claim)
        ]:
            at, old, new = chance.choice(options)
            claim = claim[:at] + new + claim[at + len(old) :]
    return claim, assumptions


def judged(claim, assumptions, sampling):
    scope = Scope(claim, assumptions, calculus=True)
    assumed = scope.assumed(assumptions)
    statement = ask(scope.claim(claim), assumed).statement
    return list(decide.verdicts(statement, Budget(300 if sampling else 120), False, False, prune=sampling))[
        -1
    ]


def check_proved(claim, assumptions, seed):
    """How many models met the assumptions."""
    chance, count = np.random.default_rng(seed), 0
    for _ in range(150):
        model = random_model(claim, assumptions, chance)
        with suppress(Undefined):
            if all(
                model.meets(
                    x,
                    range(1, int(model.get("n").item(0)) + 3)
                    if "n+1" in claim
                    else range(1, max(2, int(model.get("n").item(0)) + 1)),
                )
                for x in assumptions
            ):
                count += 1
                try:
                    holds = model.holds(tree(claim), {}, -1e-7).all()
                except Undefined:
                    holds = False
                assert holds, (claim, assumptions, model.values)
    return count


def check_refuted(claim, assumptions, verdict):
    model, indices = model_of(verdict)
    assert model.chances.sum() == pytest.approx(1) and (model.chances > 0).all()
    assert not model.holds(tree(claim), {}, 1e-11).all(), (claim, assumptions, verdict)
    for assumption in (x for x in assumptions if not re.search("random|vector", x)):
        assert model.meets(assumption, indices), (claim, assumption, verdict)


@pytest.mark.parametrize("sampling", [True, False], ids=["with sampling", "without sampling"])
def test_no_verdict_disagrees_with_finite_models(sampling):
    tally = Counter()
    for seed in range(FIRST, FIRST + (CASES if sampling else CASES // 5)):
        claim, assumptions = mutated(seed)
        try:
            verdict = judged(claim, assumptions, sampling)
        except sb.SymboundsError:
            tally["refused"] += 1
            continue
        tally[verdict.status] += 1
        if verdict.status == "proved":
            tally["proved, with no model to try"] += not check_proved(claim, assumptions, seed)
        elif verdict.status == "refuted":
            check_refuted(claim, assumptions, verdict)
    print(dict(tally))
    assert tally["proved"] + tally["refuted"] >= (CASES / 2 if sampling else CASES // 40)


def test_the_oracle_sees_a_false_claim():
    with pytest.raises(AssertionError):
        check_proved("I(X;Y|Z) <= I(X;Y)", [], 0)
    with pytest.raises(AssertionError):
        check_proved("E[X*Y] = E[X]*E[Y]", ["X, Y random"], 0)
    assert check_proved("E[X*Y] = E[X]*E[Y]", ["X, Y independent"], 0) > 20

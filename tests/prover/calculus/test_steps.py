"""Model-written and model-labelled steps of each kind, and how their proofs and counterexamples read."""

import json
from pathlib import Path

import pytest

import symbounds as sb

# Those that take over a second are left to benchmarks/prover.py.
SLOW = {53, 55, 58, 71, 74, 75, 85, 88, 100, 101, 106, 141, 144}
ROWS = list(map(json.loads, (Path(__file__).parent / "kinds.jsonl").read_text().splitlines()))


def judged(claim, *assumptions, **options):
    return sb.prove(claim, list(assumptions), timeout=None, **options)


@pytest.mark.parametrize("place", sorted(set(range(len(ROWS))) - SLOW))
def test_the_verdict_is_the_label(place, without_hints):
    row = ROWS[place]
    verdict = judged(row["claim"], *row["assume"])
    assert verdict.status == ("proved" if row["truth"] else "refuted"), row["claim"]
    assert verdict.status in str(verdict) and verdict.status in sb.latex(verdict, steps=True)


def test_a_proof_is_a_chain_with_reasons():
    steps = judged("I(A;E) <= I(B;D)", "A -> B -> C -> D -> E").steps
    assert [str(x.statement.lhs) for x in steps[:1]] + [str(steps[-1].statement.rhs)] == [
        "I(A; E)",
        "I(B; D)",
    ]
    assert all(a.statement.rhs == b.statement.lhs for a, b in zip(steps, steps[1:], strict=False))
    assert {x.reason.split(",")[0] for x in steps} == {"chain rule", "data processing"}


def test_twelve_variables_take_one_line_each():
    names = [f"Z{k}" for k in range(11)]
    claim = " + ".join(f"I({z};W)" for z in names) + f" <= I({', '.join(names)};W)"
    verdict = judged(claim, ", ".join(names) + " independent")
    assert verdict.status == "proved" and len(verdict.steps) == 10
    assert not any("H(" in str(step) for step in verdict.steps)


def test_the_reason_says_whether_densities_are_covered():
    assert "densities too" in judged("I(S;V) <= I(S;W)", "S -> W -> V").reason
    assert "discrete" in judged("I(S;W) <= c", "H(W) <= c").reason
    assert judged("h(X) >= 0", "I(X;Y) >= 0").status == "undecided"


def test_a_counterexample_is_a_table():
    verdict = judged("E[X*Y] = E[X]*E[Y]", "X, Y random")
    rows = list(
        zip(verdict.probabilities, verdict.counterexample["X"], verdict.counterexample["Y"], strict=True)
    )
    assert sum(p for p, _, _ in rows) == 1 and len(rows) == 2
    assert sum(p * x * y for p, x, y in rows) != sum(p * x for p, x, _ in rows) * sum(
        p * y for p, _, y in rows
    )
    assert "probability  X" in str(verdict)


def test_pairwise_independence_is_not_mutual():
    pairs = ["X, Y independent", "X, Z independent", "Y, Z independent"]
    assert judged("I(X;Y,Z) = 0", *pairs).status == "refuted"


def test_what_a_claim_needs_to_be_defined_is_named():
    assert "Y > 0" in judged("E[log(Y)] <= log(E[Y])", "Y random").reason
    verdict = judged("E[log(Y)] <= log(E[Y])", "Y random", where_defined=True)
    assert verdict.status == "proved" and "Y > 0" in str(verdict)


@pytest.mark.parametrize(
    ("claim", "assumptions", "words"),
    [
        (r"\mathbb{E}[aX] = a\mathbb{E}[X]", [], "may be random"),
        ("Var(X') = 0", ["X random"], "X' may be random"),
        (r"\|u+v\| \le \|u\|", [], "Declare the vectors"),
        ("E[f(X)] <= f(E[X])", ["X random"], "F convex"),
        (r"H(X) \le \log|\mathcal{X}|", ["X random"], "Nothing is known of the set"),
        ("I(X[1:n];W) <= I(X;W)", [], "write a slice"),
        (r"\|u\|^2 \ge u_1^2", ["u vector"], "coordinates"),
        ("E[X**2] < oo", ["X random"], "taken to be finite"),
        ("Sum(a[t], (t,1,oo)) <= 5", ["Sum(a[t], (t,1,oo)) = oo"], "taken to be finite"),
        ("E[F(w)] = F(w)", ["F random", "F convex"], "random function"),
        ("E[X] >= 2", ["X random", "X <= 0", "E[X**3] >= 1", "E[X] >= 2"], "may contradict"),
    ],
)
def test_an_open_claim_says_what_to_declare(claim, assumptions, words):
    verdict = judged(claim, *assumptions)
    assert verdict.status == "undecided" and words in verdict.reason


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        ("Sum(1/n, (i,1,n))*E[X] = E[X]", ["X random", "n >= 0"]),
        ("E[X[i]*X[j]] = E[X[i]]*E[X[j]]", ["X[i] independent"]),
        ("E[X[1]*X[n+1]] = E[X[1]]*E[X[n+1]]", ["X[i] independent for all i in 1..n", "n >= 1"]),
        ("E[E[W|X]**2] = E[E[W|Y]**2]", ["X, Y iid", "W random"]),
        ("I(X[1];W) = I(X[2];W)", ["X[i] iid"]),
        ("I(X;Y|Z) = 0", ["X, Y independent"]),
        ("Integral(1/x**2, (x,-1,1)) = -2", []),
        ("Integral(1/x, (x,1,oo)) - Integral(1/x, (x,1,oo)) = 0", []),
        ("Sum(2**k, (k,0,oo)) = -1", []),
        ("maximum(-x, x > 0) = 0", []),
        ("limit(abs(x)/x, x, 0) = 1", []),
        ("A*B = B*A", ["A, B matrices"]),
        ("Var(S) = 0", ["X, Y independent", "S = X + Y"]),
        (r"\eta_1 \le 0", [r"\sum_{t=1}^\infty \eta_t = \infty"]),
    ],
)
def test_a_subtly_false_claim_is_not_proved(claim, assumptions):
    assert judged(claim, *assumptions).status != "proved"

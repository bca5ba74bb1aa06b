"""Claims in traces and determinants of positive definite matrices."""

import json
import os
import random

import numpy as np
import pytest
import sympy as sp
from sympy import Determinant, Trace, log

import symbounds as sb
from symbounds.algebra.matrices.functions import quadratic_form, top_eigenvalue
from symbounds.cli import main
from symbounds.convert.build import build
from symbounds.errors import DomainError, InputError
from symbounds.notation.read.scope import Scope
from symbounds.prover import ask, holds, judge
from symbounds.prover.matrices import is_quickly_proved
from symbounds.prover.search.budget import Budget
from symbounds.results import Derivation
from symbounds.statements.matrices.entries import written_out
from symbounds.statements.matrices.sizes import UNNAMED, matrices_in
from symbounds.statements.terms import number

n, d = sp.symbols("n d", integer=True, positive=True)
tau = sp.Symbol("tau", positive=True)
Sigma, A, B = (sp.MatrixSymbol(name, d, d) for name in ("Sigma", "A", "B"))
NOISE = tau**2 * sp.Identity(d)
GEN = 2 * Trace(Sigma) / n
ONE_USER = log(Determinant(Sigma / n + NOISE) / Determinant((n - 1) * Sigma / n**2 + NOISE)) / 2
TWO_USERS = log(Determinant((A + B) / n + NOISE) / Determinant((n - 1) * A / n**2 + B / n + NOISE)) / 2
DECLARED = "A, B positive definite"


def question(claim, assume=DECLARED, *known):
    scope = Scope(claim, assume, known, calculus=True)
    assumed = scope.assumed(assume)
    return ask(scope.claim(claim), assumed)


def verdict(claim, assume=DECLARED):
    return judge(question(claim, assume), timeout=None, hints=False)


def is_proved(claim, assume=DECLARED, *known):
    return is_quickly_proved(question(claim, assume, *known).statement, Budget(40))


def printed(value, formula, **more):
    return sb.Paper("").claim("x", derived=Derivation(value, conditions=(n >= 2,)), printed=formula, **more)


@pytest.mark.parametrize(
    ("spelled", "plain"),
    [
        (r"\operatorname{tr}\boldsymbol{\Sigma}^2", "trace(Sigma**2)"),
        (r"\mathrm{Tr}\left[\frac{\Sigma}{n}\right]", "tr(Sigma/n)"),
        (r"tr(\Sigma^\top\Sigma^{-1})", "Tr(transpose(Sigma)*inv(Sigma))"),
        (r"\log\det(\mathbf I_d + \Sigma)", "logdet(Identity(d) + Sigma)"),
        (r"\log\left|\mathbb{I} + \Sigma\right|", "log det(I + Sigma)"),
        (r"\det\Sigma\det\Sigma_1", "|Sigma|*det(Sigma1)"),
        (r"\operatorname{tr}(\Sigma)^2", "tr(Sigma)^2"),
    ],
)
def test_spellings(spelled, plain):
    known = n, Sigma, sp.MatrixSymbol("Sigma_1", d, d)
    assert sb.parse(spelled, *known).doit() == sb.parse(plain, *known).doit()


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("tr(A + 1) > 0", "a number where a matrix belongs"),
        ("tr(A/B) > 0", "divided by the matrix B"),
        ("A > 0", "a matrix where a number belongs"),
        ("tr(exp(A)) > 0", "a matrix where a number belongs"),
        ("A*B = B*A", "equates matrices"),
        ("tr(A^(1/2)) > 0", "whole power"),
        ("det(x) > 0", "needs a matrix"),
        ("tr(A*C*A*C) = tr(A^2*C^2)", "C may be a matrix"),
        ("tr(I_2 + I_3) > 0", "different sizes"),
        ("Sum(tr(A_k), (k, 1, 3)) > 0", "named like a matrix"),
        (r"\operatorname{tr}(I + A)^{-1} > 0", "ambiguous"),
        (r"\det A/2 > 0", "ambiguous"),
    ],
)
def test_what_is_ill_sorted_is_refused(claim, reason):
    with pytest.raises(InputError, match=reason):
        question(claim)


@pytest.mark.parametrize(
    ("value", "formula"),
    [
        (GEN, r"\mathrm{gen} = \frac{2\operatorname{tr}\Sigma}{n}"),
        (ONE_USER, r"\frac12\log\det(I + \frac{1}{n^2}\Sigma((n-1)\Sigma/n^2+\tau^2 I)^{-1})"),
        (ONE_USER, r"\frac12\log|\Sigma/n+\tau^2 I_d| - \frac12\log|\frac{n-1}{n^2}\Sigma+\tau^2 I_d|"),
        (TWO_USERS, r"\frac12\log\det(I + ((n-1)A + nB + n^2\tau^2 I)^{-1}A)"),
        (top_eigenvalue(Sigma / n), r"\lambda_{\max}(\Sigma)/n"),
    ],
)
def test_a_printed_formula_is_proved(value, formula):
    found = printed(value, formula)
    assert found.status == "proved" and "trust" not in found.reason
    assert "symmetric positive definite" in str(found.conditions[0])


def test_a_wrong_constant_is_refuted_with_its_factor():
    found = printed(GEN, "tr(Sigma)/n")
    assert found.counterexample == {Sigma: sp.ImmutableMatrix([[1]]), d: 1, n: 2}
    assert found.hints[0].reason == "the sides differ by the factor 2"
    assert printed(GEN, "2 tr(Sigma)/(n-1)").status == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        sp.Eq(
            ONE_USER, log(Determinant(sp.Identity(d) + Sigma / n * ((n - 1) * Sigma / n**2 + NOISE).I)) / 2
        ),
        sp.Eq(TWO_USERS, log(Determinant(sp.Identity(d) + ((n - 1) * A + B + n**2 * NOISE).I * A)) / 2),
        log(Determinant(sp.Identity(d) + Sigma)) >= Trace(Sigma),
        sp.Eq(Determinant(sp.Identity(d) + Sigma), 1 + Trace(Sigma)),
    ],
)
def test_a_counterexample_fails_in_sympy_too(claim):
    point = verdict(claim, [n >= 2]).counterexample
    concrete = claim.lhs - claim.rhs
    gap = concrete.xreplace(dict(point) | {sp.Identity(d): sp.ImmutableMatrix(sp.eye(point[d]))}).doit()
    assert gap < 0 if claim.rel_op == ">=" else abs(gap) > 1e-6


def test_an_isotropic_formula_needs_its_assumption():
    with pytest.raises(InputError, match="sigma, which the model does not know"):
        printed(GEN, "2 d sigma^2/n")
    assert printed(GEN, "2 d sigma^2/n", assume="Sigma = sigma^2*I").status == "proved"
    assert printed(GEN, r"2\operatorname{tr} C", where={"C": Sigma / n}).status == "proved"


def test_inequalities_in_one_matrix():
    steps = verdict("log(det(I + A)) <= tr(A)", "A positive definite").steps
    assert "the eigenvalues of A" in steps[0].reason
    assert verdict("tr(A^2) <= tr(A)^2").status == "proved"
    sized = [r"A \succ 0", r"A \in \mathbb{R}^{d \times d}"]
    assert verdict("log det(A) <= d log(tr(A)/d)", sized).status == "proved"
    assert holds(Trace(Sigma) / n > 0) and not holds(Trace(Sigma) > 1)


def test_a_name_that_may_be_the_size_refutes_nothing():
    found = sb.prove("det(2*A) = 2^d*det(A)", "A positive definite", timeout=None)
    assert found.status == "undecided" and "dim(A) = d" in found.reason


def test_nothing_commutes_or_cancels_unproved():
    assert is_proved("tr(A*B*A^-1) = tr(B)") and is_proved("det(I + A*B) = det(I + B*A)")
    assert not is_proved("tr(A*B*A*B) = tr(A^2*B^2)")
    assert not is_proved("det(I + A*B*A*B) = det(I + A^2*B^2)")
    assert not is_proved("det((A - B)^-1)*det(A - B) = 1")
    assert not is_proved("tr((A - I)^-1*(A - I)) = tr(I)")
    assert not is_proved("tr(A/x + B - A/x) = tr(B)")
    assert not is_proved("tr(A*B) = tr(transpose(A)*B)", "A, B matrices")
    with pytest.raises(DomainError, match=r"tr\(A\) < 0"):
        verdict("tr(A) > 1", ["A positive definite", "tr(A) < 0"])


def test_other_numbers_of_a_matrix():
    form = quadratic_form(sp.Symbol("mu"), Sigma)
    assert holds(form + Trace(Sigma) > form) and holds(top_eigenvalue(Sigma) <= Trace(Sigma))
    assert sb.prove(form < 0, timeout=None).status == "undecided"
    assert verdict(Determinant(sp.Matrix([[1, 2], [2, n]])) >= -3, ()).status == "proved"


def test_a_manuscript_and_its_reports(tmp_path, capsys):
    source, report = tmp_path / "paper.tex", tmp_path / "report.tex"
    steps = [r"\log|\mathbf{I} + \boldsymbol{\Sigma}| \le \mathrm{Tr}\,\Sigma", r"\det(2\Sigma) = \det\Sigma"]
    displays = "".join(f"% symbounds: check\n\\[ {step} \\]\n" for step in steps)
    source.write_text("% symbounds: assume \\Sigma positive definite\n" + displays)
    assert main(["verify", str(source), "--json", "--latex", str(report)]) == 1
    first, second = json.loads(capsys.readouterr().out)["claims"]
    assert (first["status"], second["status"]) == ("proved", "refuted")
    assert "Sigma" in second["counterexample"] and "positive definite" in report.read_text()


def _matrix(chance, depth):
    """Its text, and its value as Python code."""
    kind = chance.choice("++**itcc-p") if depth else ""
    if not kind:
        return (chance.choice("AAABBBI"),) * 2
    (a, x), (b, y) = _matrix(chance, depth - 1), _matrix(chance, chance.randrange(depth))
    c = chance.choice(["2", "s", "(1/s)", "(s - 1)"])
    return {
        "+": (f"({a} + {b})", f"({x} + {y})"),
        "-": (f"({a} - {b})", f"({x} - {y})"),
        "*": (f"({a}*{b})", f"({x} @ {y})"),
        "i": (f"inv({a})", f"inv({x})"),
        "t": (f"transpose({a})", f"({x}).T"),
        "c": (f"({c}*{a})", f"({c}*{x})"),
        "p": (f"({a}^2)", f"({x} @ {x})"),
    }[kind]


# Some always hold, some only where matrices commute or are definite, and some hardly ever.
_SHAPES = [
    "tr(X@Y@Z) == tr(Z@X@Y)",
    "tr(X@Y@Z) == tr(Y@X@Z)",
    "tr(X@Y@X@Y) == tr(X@X@Y@Y)",
    "tr(X@(Y + Z)) == tr(Y@X) + tr(X@Z)",
    "tr(X@inv(Y)@Z) == tr(inv(Y)@X@Z)",
    "det(I + inv(X)@Y) == det(X + Y)/det(X)",
    "det(Z + inv(X)@Y) == det(X@Z + Y)/det(X)",
    "det(Z + inv(X)@Y) == det(Z@X + Y)/det(X)",
    "det(I + Y@inv(X)@Z) == det(X + Z@Y)/det(X)",
    "det(I + Y@inv(X)@Z) == det(X + Y@Z)/det(X)",
    "det(X@Y + X@Z) == det(X)*det(Y + Z)",
    "det(X + Y) > 0",
    "tr(X@Y) >= 0",
]


def _dense(numbers):
    size = numbers.integers(2, 5)
    a, b = (x @ x.T + np.eye(size) / 4 for x in numbers.normal(size=(2, size, size)))
    functions = {"tr": np.trace, "det": np.linalg.det, "inv": np.linalg.inv}
    return {"A": a, "B": b, "I": np.eye(size), "s": numbers.choice([0.3, 1, 2.5]), **functions}


def _filled(shape, parts):
    return "".join(parts.get(letter, letter) for letter in shape)


def test_nothing_proved_fails_on_dense_matrices():
    chance, numbers, proved = random.Random(1), np.random.default_rng(1), 0
    cases = int(os.environ.get("SYMBOUNDS_CASES", 13))
    for case in range(cases):
        shape = _SHAPES[case % len(_SHAPES)]
        parts = {name: _matrix(chance, chance.choice([0, 1, 1, 2])) for name in "XYZ"}
        claim = _filled(shape, {name: text for name, (text, _) in parts.items()} | {"@": "*"})
        if is_proved(claim, [DECLARED, "s > 0"]):
            proved += 1
            left, sign, right = _filled(shape, {name: code for name, (_, code) in parts.items()}).partition(
                "=="
            )
            for values in (_dense(numbers) for _ in range(6)):
                if sign:
                    assert eval(left, values) == pytest.approx(eval(right, values), rel=1e-6, abs=1e-6), claim
                else:
                    assert eval(left.replace(">= 0", ">= -1e-9"), values), claim
    assert proved > cases / 4


def test_the_entries_agree_with_numpy():
    rows = {"A": [[2, 1, 0], [1, 3, 1], [0, 1, 2]], "B": [[4, -1, 1], [-1, 2, 0], [1, 0, 1]]}
    statement = question("tr((A*B + I)^-1*A^T*B^2) > det(2*A*B - B^0)").statement
    matrices = {
        x: [{j: number(value) for j, value in enumerate(row) if value} for row in rows[x.args[0].name]]
        for x in matrices_in(*statement.claim)
    }
    sides = [float(build(side)) for side in written_out(statement, matrices, {UNNAMED: 3}).claim[0].args]
    a, b, unit = *map(np.array, rows.values()), np.eye(3)
    assert sides == pytest.approx(
        [np.trace(np.linalg.inv(a @ b + unit) @ a @ b @ b), np.linalg.det(2 * a @ b - unit)]
    )

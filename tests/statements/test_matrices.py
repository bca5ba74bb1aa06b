"""What must not be read into a statement about positive definite matrices, and how one is shown."""

import pytest
from sympy import Determinant, Identity, MatrixSymbol, Trace, log, symbols

import symbounds as sb
from symbounds.errors import InputError
from symbounds.statements.matrices.sizes import definite, fitted
from symbounds.statements.sorts import Misfit
from symbounds.statements.terms import Uninterpreted

DECLARED = "A, B positive definite"


def test_an_unknown_function_is_not_the_same_at_every_matrix(verify):
    source = r"""
        % symbounds: assume A, B positive definite
        % symbounds: let g(X) = \|X\|_1
        % symbounds: let h(X) = \operatorname{sort}(X)
        % symbounds: check
        \[ g(A) = g(B) \]
        % symbounds: check
        \[ g(A) = g(2A) \]
        % symbounds: check
        \[ \operatorname{tr}(h(A) A h(A^2) A^2) = \operatorname{tr}(h(A) h(A^2) A^3) \]
        % symbounds: check
        \[ \|A\|_1 + \operatorname{tr}(A) \ge \|A\|_1 \]
    """
    assert verify("p.tex", source).statuses == ["skipped"] * 3 + ["proved"]


@pytest.mark.parametrize("pieces", [("f(", ")"), ("f(B)",)])
def test_the_text_of_an_unknown_must_name_its_matrices(pieces):
    with pytest.raises(Misfit):
        fitted(Uninterpreted(pieces, (definite("A"),)))


@pytest.mark.parametrize("factor", ["(C + D)", "(2*C)", "(C*D - C)^2"])
def test_undeclared_capitals_do_not_commute_inside_brackets(factor):
    with pytest.raises(InputError, match="C may be a matrix"):
        sb.prove(f"tr(A*{factor}*B) = tr(A*B*{factor})", DECLARED)


def test_a_capital_that_is_added_to_a_number_is_one():
    assert sb.prove("tr((N + 1)*A) = (N + 1)*tr(A)", DECLARED, timeout=None).status == "proved"


def test_sizes_that_are_taken_to_be_one_are_not_compared():
    for claim, more in [("dim(A) = dim(B)", ()), ("tr(A) > 0", "dim(A) >= dim(B)")]:
        with pytest.raises(InputError, match="compares sizes"):
            sb.prove(claim, [DECLARED, more])
    assert sb.prove("tr(A) > 0", [DECLARED, "dim(A) = dim(B)"], timeout=None).status == "proved"


def test_a_verdict_is_shown_as_a_result_is():
    n, d = symbols("n d", integer=True, positive=True)
    Sigma = MatrixSymbol("Sigma", d, d)
    verdict = sb.prove(log(Determinant(Identity(d) + Sigma / n**2)) / 2 <= Trace(Sigma) / 2, timeout=None)
    assert str(verdict).startswith("proved: log(det(I + Sigma/n**2))/2 <= tr(Sigma)/2\n")
    assert sb.latex(verdict).startswith(r"\frac{1}{2}\log\det\left(I_{d}+\frac{\Sigma}{n^2}\right) \le")
    assert sb.parse(sb.latex(verdict.claim[0]), Sigma, n).lhs.has(Determinant)


def test_a_claim_is_not_multiplied_out_or_cancelled_to_be_shown():
    for claim in ("tr((A + B)**2) >= tr(A**2)", "tr(A + B - B) = tr(A)"):
        assert str(sb.prove(claim, DECLARED, timeout=None)).startswith(f"proved: {claim}\n")


def test_the_steps_show_terms_in_several_matrices_as_mathematics():
    verdict = sb.prove("log(det(I + inv(A)*B)) = log(det(A + B)) - log(det(A))", DECLARED, timeout=None)
    assert "exp(logdet(A + B))" in "\n".join(map(str, verdict.steps))
    typeset = sb.latex(verdict, steps=True)
    assert r"\exp\left(\log\det\left(A+B\right)\right)" in typeset and "logdet" not in typeset

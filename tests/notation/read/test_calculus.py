"""The terms and declarations of the calculus are read as written, or refused."""

import pytest

import symbounds as sb
from symbounds.notation.read.scope import Scope
from symbounds.prover import ask
from symbounds.statements.text import assumed, claimed, declarations


def stated(claim, *assumptions):
    scope = Scope(claim, assumptions, calculus=True)
    said = scope.assumed(assumptions)
    return ask(scope.claim(claim), said).statement


@pytest.mark.parametrize(
    ("latex", "plain", "declared"),
    [
        (r"\mathbb{E}\left[X \middle| Y\right]", "E[X | Y]", "X, Y random"),
        (r"\mathbb{E} X^2 \mathbb{E} Y", "E[X**2]*E[Y]", "X, Y random"),
        (r"\mathbb{E}(X-c)^2", "E[(X - c)**2]", "X random"),
        (r"\mathbf{E}_{X\sim P}[X]^2", "E[X]**2", "X random"),
        (r"\operatorname{Var}(X) + \mathrm{Cov}(X, Y)", "Var(X) + Cov(X, Y)", "X, Y random"),
        (r"\Pr(\{X > t\} \cup \{Y > t\})", "P(X > t or Y > t)", "X, Y random"),
        (r"I(S_1,\dots,S_n; W \mid Z)", "I(S[1:n]; W | Z)", "n >= 1"),
        (r"H(X_i \mid X_{i-1},\ldots,X_1)", "H(X[i] | X[1:i - 1])", "i >= 1"),
        (r"I(Z^n;W)", "I(Z[1:n]; W)", "n >= 1"),
        (r"D_{\mathrm{KL}}(P \| Q)", "D(P || Q)", "c > 0"),
        (r"\lVert u\rVert_2 + \langle u, v\rangle", "norm(u) + dot(u, v)", "u, v vectors"),
        (r"u^\top \nabla F(v)", "transpose(u)*grad(F, v)", "u, v vectors"),
        (r"\sup_{x>0} x e^{-x}", "sup(x*e**(-x), x > 0)", "c > 0"),
        (r"\int_a^b \frac{dx}{x}", "Integral(1/x, (x, a, b))", "a > 0"),
        (r"\lim_{x \to 0^+} x^x", 'limit(x**x, x, 0, "+")', "c > 0"),
        (r"\sum_{k \in S} a_k", "Sum(a[k], k in S)", "c > 0"),
        (r"\max_{j \in [m]} a_j", "maximum(a[j], j in 1..m)", "m >= 1"),
    ],
)
def test_both_spellings_are_one_statement(latex, plain, declared):
    assert (
        claimed(stated(f"{latex} <= 1", declared))
        == claimed(stated(f"{plain} <= 1", declared))
        == f"{plain} <= 1"
    )


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (r"X \text{ and } Y \text{ are independent}", ["X, Y independent"]),
        (r"X \perp Y \mid Z", ["X, Y independent given Z"]),
        (r"X, W \to Y \to Z", ["X, W -> Y -> Z"]),
        ("X_i i.i.d.", ["X[i] independent", "X[i] identically distributed"]),
        ("W function of S, U, n >= 1", ["W function of S, U", "n >= 1"]),
        ("F is convex and L-smooth", ["F convex", "F is L-smooth", "L >= 0"]),
        ("X is a nonnegative random variable", ["X >= 0"]),
    ],
)
def test_a_declaration(text, read):
    assert assumed(stated("0 <= 1", text)) == read


def test_the_other_names_are_listed_as_constants():
    assert declarations(stated("E[a*X] <= 1", "X random")) == [
        "a constant real",
        "X random real",
        "expectations finite",
    ]


def test_a_name_that_only_looks_like_an_operator_keeps_its_meaning():
    assert not stated("E[i] + H*(x + 1) + random >= 0").is_typed
    assert sb.prove("E[K] >= 0", timeout=None).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "assumption", "words"),
    [
        ("I(X;Y) = 0", "X, Y pairwise independent", "the word pairwise"),
        ("I(X;Y) = 0", "X, Y not independent", "the word not"),
        ("I(X;Y) = 0", "X, Y independent given Z, a, b > 0", "ambiguous"),
        ("I(X;Y) = 0", "X -> Y", "three links"),
        ("H(XY) = H(X) + H(Y|X)", "", "ambiguous"),
        (r"H(W^{t+1}) \ge 0", "", "an iterate"),
        (r"\mathbb{E}[X - c]^2 \ge 0", "X random", "ambiguous"),
        (r"\mathbb{E}_P[X] = \mathbb{E}_Q[X]", "", "one law"),
        (r"\mathbb{E}_X[XY] = 0", "X, Y random", "everything random"),
        (r"\mathbb{E}_{X \sim N(0,1)}[X] = 0", "X random", "one law"),
        (r"\int_0^1 x \, dP(x) = 1", "", "Cannot interpret"),
        (r"\sup_{t \in [0,1]} t x_t \le 1", "", "a subscript is a whole number"),
        (r"\lim_{T \to \infty} \eta^2 T = 1", r"\eta = 1/\sqrt{T}", "binds T"),
        ("E[Sum(X[i], (i,1,N))] = 0", "N, X[i] random", "cannot be random"),
        ("u*v = 0", "u, v vectors", "inner product"),
        ("H(X) <= h(X|Y)", "", "cannot have both"),
        (r"\|u\|_1 \ge 0", "u vector", "Euclidean"),
    ],
)
def test_what_has_another_meaning_is_refused(claim, assumption, words):
    with pytest.raises(sb.SymboundsError, match=words):
        stated(claim, assumption)

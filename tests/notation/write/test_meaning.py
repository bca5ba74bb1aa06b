"""What is printed means what the formula does."""

import pytest
from sympy import Dummy, EulerGamma, I, IndexedBase, LambertW, Mod, Sum, Symbol, gamma, log, pi, symbols

import symbounds as sb

x, y, k, K = symbols("x y k K", positive=True)
n = IndexedBase("n")


def test_a_remainder_is_bracketed():
    assert sb.latex(Mod(k + x, 2)) == r"(k+x) \bmod 2"
    for formula in (x * Mod(k, 2), -Mod(k, 2), x + Mod(k, 2), Mod(k, 2) ** 2, Sum(Mod(k, 2), (k, 1, K))):
        assert r"(k \bmod 2)" in sb.latex(formula)


@pytest.mark.parametrize("base", [3, y + 1])
def test_a_logarithm_keeps_its_base(base):
    for formula in (log(x, base, evaluate=False), y * log(x + 1, base, evaluate=False) ** 2 / log(2)):
        at = {x: 9, y: 2}
        assert float(sb.parse(sb.latex(formula), x, y).subs(at)) == pytest.approx(float(formula.subs(at)))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Symbol("n_k"), n[k]),
        (Symbol("n_1"), n[1]),
        (Symbol("n1"), n[1]),
        (Symbol("x_1"), Symbol("x_{1}")),
        (Symbol("x_hat"), Symbol(r"\hat{x}")),
        (Symbol("x"), x),
        (Dummy("x"), x),
        (Symbol("pi"), pi),
        (Symbol("gamma"), EulerGamma),
        (Symbol("i"), I),
        (Symbol("I"), I),
        (IndexedBase("lam")[k], IndexedBase("lambda")[k]),
        (IndexedBase("a_i")[k], IndexedBase("a")[Symbol("i"), k]),
    ],
)
def test_two_things_never_look_alike(one, other):
    for shown in (sb.latex(one + other), repr(sb.Derivation(one + other)).replace(" ", "")):
        left, right = shown.split("+")
        assert left != right


def test_chosen_names_may_swap_but_not_clash():
    assert sb.latex(x - y, names={x: "y", y: "x"}) == "y-x"
    for formula, names in ((x - y, {x: "y"}), (x - y, {x: "z", y: "z"}), (Sum(x * k, (k, 1, K)), {x: "k"})):
        with pytest.raises(sb.SymboundsError, match="two different things"):
            sb.latex(formula, names=names)


@pytest.mark.parametrize(
    "formula",
    [
        Symbol("Gamma") * gamma(x),
        Symbol("gamma") * gamma(x),
        Symbol("W_0") * LambertW(x),
        IndexedBase("W")[k] * LambertW(x, -1),
    ],
)
def test_a_function_beside_its_namesake_is_read_back(formula):
    for shown in (sb.latex(formula), repr(sb.Derivation(formula))):
        assert sb.parse(shown, formula) == formula

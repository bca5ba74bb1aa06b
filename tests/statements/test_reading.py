"""Claims that are easily changed on their way to the kernel. Each false one has a true neighbour."""

import pytest
import sympy as sp
from sympy import Contains, Eq, Ge, Gt, IndexedBase, Piecewise, Range, Rational, Sum, Symbol

import symbounds as sb

pytestmark = pytest.mark.usefixtures("without_hints")

P, R, U = "proved", "refuted", "undecided"
j, k, n = sp.symbols("j k n", integer=True, positive=True)
x, a = Symbol("x", real=True), IndexedBase("a", real=True)

SUBSCRIPTS = [
    (r"\sum_{j=1}^m w_j = m w_2", ["m >= 2", "w_j = c_j^2 + 1"], R),
    (r"\sum_{j=1}^m w_j \ge m", ["m >= 2", "w_j = c_j^2 + 1"], P),
    (r"\sum_{t=1}^T \hat\eta_t = T \hat\eta_1", ["T >= 1"], R),
    (r"\sum_{t=1}^T b_{t+1} = \sum_{t=1}^T b_t", ["T >= 1"], R),
    (r"\sum_{t=1}^T b_{t,s} = \sum_{u=1}^T b_{u,s}", [], P),
    ("y_{2k} = y_{k+k}", [], U),
    ("y_3 y_4 > 0", ["y_t > 1"], U),
    ("y[3]*y[4] > 0", ["y[t] > 1"], P),
    (r"\sigma_x \le \sigma_y", [], R),
]
QUANTIFIERS = [
    ("Sum(b[r], (r, 2, 4)) > 0", ["b[s] > 0", "2 <= s <= 4"], P),
    ("Sum(b[r], (r, 2, 5)) > 0", ["b[s] > 0", "2 <= s <= 4"], R),
    ("Sum(b[s], (s, 2, 5)) > 0", ["b[s] > 0 for all s in 2..4"], R),
    ("Sum(b[r], (r, 1, 3)) > b[s]", ["b[s] > 0", "1 <= s <= 3"], R),
    ("Sum(b[s], (s, 1, 3)) > b[s]", ["b[s] > 0", "1 <= s <= 3"], R),
    (r"b_3 > 0", [r"b_k > 0 \quad \forall k \in \{1,\dots,5\}"], P),
    ("b[k]**2 > 0 for all k in 1..n", ["b[r] < 0"], P),
    ("b[9] = 17", ["b[r] >= 1", "b[r] <= 6 - r"], None),
    (a[4] > 0, [Contains(Symbol("m", integer=True), Range(1, 4)), a[Symbol("m", integer=True)] > 0], R),
    (a[3] > 0, [Contains(Symbol("m", integer=True), Range(1, 4)), a[Symbol("m", integer=True)] > 0], P),
    (a[2] > 0, [a[Symbol("m", odd=True)] > 0], R),
    (a[0] > 0, [a[k] > 0], R),
]
FOLDING = [
    ("Piecewise((5, 3 == 3), (7, True)) == 5", [], P),
    ("Piecewise((5, 3 != 3), (7, True)) == 5", [], R),
    ("Piecewise((5, exp(10**-30) > 1 + 10**-30), (7, True)) == 7", [], R),
    ("max(exp(10**-30) - 1, 10**-30) == 10**-30", [], R),
    ("abs(Sum(r**2, (r, 4, 1))) == 0", [], P),
    ("abs(Product(r, (r, 4, 1)) - 1) > 0", [], R),
    ("Product(0, (r, 1, m)) == 0", ["m >= 0"], R),
    ("Product(0, (r, 1, m)) == 0", ["m >= 1"], P),
    ("Sum(log(3 - r), (r, 1, m)) - Sum(log(3 - r), (r, 1, m)) == 0", [], U),
    ("Sum(log(3 - r), (r, 1, m)) - Sum(log(3 - r), (r, 1, m)) == 0", ["m <= 2"], P),
    ("z >= 0", ["Sum(sqrt(z), (r, 1, m)) >= 0", "m >= 0"], R),
    ("0*log(z) == 0", [], U),
    ("z**y <= z**w", ["0 <= z <= 1", "0 <= w <= y"], P),
    ("z**70*z**70 == z**140", [], P),
    ("z/(1 + oo) + exp(-oo) == 0", [], P),
]
FLAGS = [
    (Ge(x**2 + Sum(a[x] ** 2, (x, 1, n)), x), [], R),
    (Ge(Sum(k, (k, -3, 1)), 0, evaluate=False), [], R),
    (Eq(Sum(Symbol("#0"), (j, 1, n)), Sum(j, (j, 1, n))), [], R),
    (Gt(sp.Abs(Symbol("z", real=True, zero=False)), 0, evaluate=False), [], P),
    (Gt(IndexedBase(Symbol("c"), negative=True)[k] ** 3, 0, evaluate=False), [], R),
    ("a**2 >= a", ["a integer"], P),
]
MATRICES = [
    (r"\mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A}", [], U),
    (r"\mathbf{A}^2 \ge 0", [], U),
    (r"2\mathbf{A}\mathbf{B} + \mathbf{A} = \mathbf{A} + \mathbf{A}\mathbf{B} \cdot 2", [], P),
]


@pytest.mark.parametrize(("claim", "assume", "status"), SUBSCRIPTS + QUANTIFIERS + FOLDING + FLAGS + MATRICES)
def test_the_claim_is_judged_as_written(claim, assume, status, monkeypatch):
    monkeypatch.setattr("symbounds.prover.api._FIXED_WORK", 300)
    try:
        found = sb.prove(claim, assume, timeout=None).status
    except sb.SymboundsError:
        found = None
    assert found == status or (status is None and found == U)


def test_a_function_declares_nothing_outside_its_domain():
    size = sb.Privacy.gaussian(x).epsilon(Rational(1, 5)).value
    claim = Gt(Piecewise((size + 2, x > 0), (-1, True)), 0, evaluate=False)
    assert sb.prove(claim, [x >= 0], timeout=None).counterexample == {"x": 0}


def test_where_defined_adds_no_more_than_is_needed():
    assert sb.prove("Sum(log(z), (r, 1, m))**2 + z > 0", ["m >= 0"], None, True).status == R
    verdict = sb.prove("Sum(log(b[r]), (r, 1, m)) <= Sum(b[r], (r, 1, m))", [], None, True)
    assert verdict.status == P
    assert "b[r] > 0 for all integer r with 1 <= r and r <= m" in str(verdict)
    assert "#" not in "".join(map(str, verdict.steps))


def test_a_verdict_shows_what_was_judged():
    verdict = sb.prove(Ge(Sum(a[j], (j, 1, n)), 0), [a[k] >= 0], timeout=None)
    for shown in (str(verdict), sb.latex(verdict, steps=True), verdict._repr_latex_()):
        assert "for all integer k with k" in shown and "n integer" in shown
    assert "with n integer >= 1; a[...] real" in str(verdict)
    assert str(sb.prove("z/z = 1", ["z > 0"], timeout=None)).startswith("proved: z/z = 1")


@pytest.mark.parametrize(
    "text", ["\frac12 < 1", "\beta < 1", "\alpha < 1", "2\times 3 = 6", "x \neq 1", "\rho < 1"]
)
def test_a_missing_r_prefix_is_named(text):
    with pytest.raises(sb.SymboundsError, match="r prefix"):
        sb.prove(text)


def test_a_tab_or_a_line_break_is_a_blank():
    assert sb.prove("x**2 +\n\ty**2\r\n>=\t0", timeout=None).status == P

import pytest
import sympy as sp
from sympy import Abs, E, Eq, Ge, Gt, LambertW, Le, Lt, Max, Min, Ne, Rational, Sum, exp, log, oo, pi, sqrt

import symbounds as sb
from symbounds.algebra.conditions import is_whole
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.ranges import sum_except
from symbounds.convert.build import build
from symbounds.errors import DomainError
from symbounds.notation.read.scope import Latex, Scope
from symbounds.notation.read.tokens.source import ParseError

a, b, c, d, k, n, p, q, t, u, x, y, K = sp.symbols("a b c d k n p q t u x y K", real=True)
sigma, K_a, v_k, nu = sp.symbols("sigma K_a v_k nu", real=True)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("sigma**2/n", sigma**2 / n),
        ("2^x - x^2^3", 2**x - x**8),
        ("-x**2 + 2*-y", -(x**2) - 2 * y),
        ("log(1+x)**2 + 2**log(x)", log(1 + x) ** 2 + 2 ** log(x)),
        ("n(K-1)", n * (K - 1)),
        ("2x + 3(y+1)", 2 * x + 3 * y + 3),
        ("0.1 + 1e-20 + .5", Rational(3, 5) + Rational(1, 10**20)),
        ("e**x + pi", exp(x) + pi),
        ("log(x, 2) + log2(y)", log(x, 2) + log(y, 2)),
        ("LambertW(x, -1) + abs(y)", LambertW(x, -1) + Abs(y)),
        ("σ²/n − √(2π) · x", sigma**2 / n - sqrt(2 * pi) * x),
        ("2dσ²𝑛𝐾", 2 * d * sigma**2 * n * K),
        (r"2d\sigma^{2}", 2 * d * sigma**2),
        (r"\sqrt{du}", sqrt(d * u)),
        (r"\frac{a}{2} {v}_{k} + \frac{1}{n}", a * v_k / 2 + 1 / n),
        (r"\frac12 x + \tfrac ab + \dfrac{1}c", x / 2 + a / b + 1 / c),
        (r"{a+b \over c} x", (a + b) / c * x),
        (r"\sigma^23", 3 * sigma**2),
        (r"\Bigl[x+1\Bigr]^2 \big(y\big) \left\{ a \right\} \bigg{(}b\bigg{)}", (x + 1) ** 2 * y * a * b),
        (r"\log^2 x + \log_2 n + \log_{10}(y)", log(x) ** 2 + log(n, 2) + log(y, 10)),
        (r"\log 2n \log x", log(2 * n) * log(x)),
        (r"\log x \cdot y + \log(a)b", y * log(x) + b * log(a)),
        (r"\log\log n + \ln|x| + \log x^2", log(log(n)) + log(Abs(x)) + log(x**2)),
        (r"\mathrm{e}^{x} + {\rm e} + \exp\{-y^2/2\}", exp(x) + E + exp(-(y**2) / 2)),
        (r"\sqrt[3]{x} + \sqrt2 y + \sqrt[3]{-8}", sp.cbrt(x) + sqrt(2) * y - 2),
        (r"2|a||b| + \left|x-1\right| + \lvert y\rvert", 2 * Abs(a) * Abs(b) + Abs(x - 1) + Abs(y)),
        (r"\min\{a,b\} + \max(x,y)^2 + (c-1)^+", Min(a, b) + Max(x, y) ** 2 + Max(c - 1, 0)),
        (r"\binom{n}{k} + n! + \lfloor x\rfloor", sp.binomial(n, k) + sp.factorial(n) + sp.floor(x)),
        (r"W_0(x) - W_{-1}\left(y\right)", LambertW(x) - LambertW(y, -1)),
        (r"\frac{1}{2}\,\log\!\left(1+x\right)\;.", log(1 + x) / 2),
        (r"1\,000 x + 2{,}500 \times 10^{-3}", 1000 * x + Rational(5, 2)),
        (r"\|\nu\|^2", sb.sqnorm(nu)),
        ("$nK$", n * K),
        (Latex("nK_a"), n * K_a),
        (r"\begin{cases} x & \text{if } x<1, \\ \infty & \text{otherwise} \end{cases}",
         sp.Piecewise((x, x < 1), (oo, True))),
    ],
)  # fmt: skip
def test_reads_what_authors_write(source, expected):
    assert sb.parse(source) == expected


def test_marks_are_parts_of_names():
    marked = r"x + \hat{x} + \bar x + x' + x'' + x^* + x_1 + \hat{x}_1 + x^{(t)} + \mathbf{x}"
    assert len(sb.parse(marked).free_symbols) == 10
    assert sb.parse(r"\widehat{\sigma_k} - \hat\sigma_{k} + x^\prime - x'") == 0


@pytest.mark.parametrize(
    ("source", "at", "readings"),
    [
        (r"\log(1+x)^2", 9, (r"(\log(1+x))^2", r"\log((1+x)^2)")),
        ("1/2n", 3, ("1/(2 n)", "(1/2) n")),
        (r"\log n/n", 6, (r"\log(n) /n", r"\log(n /n)")),
        (r"2\frac12", 1, (r"2+\frac12", r"2\cdot\frac12")),
        (r"\sum_{i=1}^n a_i + b_i", 19, ("(... + ...)", "...) + ...")),
        (r"\prod_{i=1}^n a_i \cdot c", 18, (r"a_i) \cdot c", r"(a_i \cdot c)")),
        ("{a+b}^2", 0, ("(a+b)", "no brackets")),
        ("e^2x", 3, ("e^(2*x)", "e^2*x")),
    ],
)
def test_what_is_ambiguous_is_refused_with_both_readings(source, at, readings):
    with pytest.raises(ParseError) as caught:
        sb.parse(source)
    message, shown, caret = str(caught.value).splitlines()
    assert all(reading in message for reading in readings)
    assert caught.value.position == at == caret.index("^") - shown.index(source)


@pytest.mark.parametrize(
    "source",
    [
        *(
            "",
            "x +",
            "(x",
            "x)",
            "f(x)",
            "sinc(x + 1)",
            "x 2",
            "σ2",
            "x.real",
            "5 % 2",
            "1,000 < x",
            "max(x)",
        ),
        *("__import__('os')", "lambda: 1", "x^+ + y", "log", "Sum(x, (i, 1))", "Sum(i, (i, 1, 2.5))"),
        *(r"a \approx b", r"a \pm b", r"a_1 + \dots + a_n", r"\frac{d}{dx} x^2", r"\mathbb{E}[X]", r"\|x\|"),
        *(r"x \le 1 \quad x > 0", r"a \stackrel{d}{=} b", r"x^-1 \cdot 2", r"x^(2) \cdot 2", r"\pi + 1e-5"),
        *(
            r"x^2^3 \cdot 2",
            r"a \\ b",
            r"\sum_{i\neq k} a_i",
            r"x \text{ for } y",
            r"\log^{-1} x",
            r"\frac{a}",
        ),
    ],
)
def test_nothing_is_dropped_or_guessed(source):
    with pytest.raises(ParseError):
        sb.parse(source)


@pytest.mark.parametrize("source", ["1/0", "x + log(0)", "sqrt(-1)", "oo - oo", "0*(1/(2-2))"])
def test_what_is_defined_nowhere_is_an_error(source):
    with pytest.raises(DomainError):
        sb.parse(source)


def test_a_subscript_follows_the_index():
    total = sb.parse(r"\sum_{\ell=1}^{3} w_\ell^2")
    assert substitute(total, {total.function.base.base: (1, 2, 3)}) == 14
    total = sb.parse(r"\sum_{i=1}^{K} n_{i}")
    assert total.function.indices == tuple(total.variables)


@pytest.mark.parametrize(
    "source",
    [
        r"\sum_{i=1:i\neq k}^{K} w_i",
        r"\sum_{\substack{i=1\\ i\ne k}}^K w_i",
        r"\sum^{K}_{i\neq k} w_i",
        r"\sum_{1\le i\le K,\, i\neq k} w_i",
        r"\sum_{i\neq k} w_i",
        "Sum(w[i], (i, 1, K), i != k)",
    ],
)
def test_sums_that_leave_out_an_index(source):
    i, j = sp.symbols("i j", integer=True, positive=True)
    w = sp.IndexedBase("w", positive=True)
    assert sb.parse(source, Sum(w[j], (j, 1, K)), k) == sum_except(w[i], (i, 1, K), k)


def test_a_sum_may_leave_out_its_pole():
    total = sb.parse(r"\sum_{i\neq 2}^{3} \frac{1}{i-2} + \sum_{i=1}^{2} -i")
    assert total.doit() == -3


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("n integer, n >= 2", [is_whole(n), n >= 2]),
        ("n, K positive integers", [n > 0, is_whole(n), K > 0, is_whole(K)]),
        (r"n \in \mathbb{N},\ x \in (0, 1]", [is_whole(n), n >= 1, x > 0, x <= 1]),
        (r"k \in \{1,\dots,K\}", [is_whole(k), k >= 1, k <= K]),
        ("0 < x <= y", [Lt(0, x), x <= y]),
        ("0 < p, q < 1", [Lt(0, p), Lt(0, q), p < 1, q < 1]),
        ("p > 0, q < 1", [p > 0, q < 1]),
        ("x, y ≥ 0 and x != y", [x >= 0, y >= 0, Ne(x, y)]),
        ("x < 0 or x > 1", [(x < 0) | (x > 1)]),
        (r"a \overset{(a)}{\le} b = c", [a <= b, Eq(b, c)]),
    ],
)
def test_assumptions_open_up(source, expected):
    assert set(Scope().assumptions(source)) == set(expected)


def test_relations_are_not_evaluated():
    assert [type(build(r)) for r in Scope().claim("1 < 2 == 2 <= 3 >= x > x")] == [Lt, Eq, Le, Ge, Gt]


LEMMAS = {
    r"\psi_{+}^{\ast-1}(u)=0": 0,
    r"\psi_{-}^{\ast-1}(u)=2\sigma^{2}\sqrt{du}\left(1+\frac{1}{n}\right),": 2 * 9 * 4 * Rational(6, 5),
    r"{\rm gen}(\pi,\mathcal{A})=\frac{2\sigma^{2}d}{n},": Rational(36, 5),
    r"I(S_{k,i};W)=\frac{d}{2}\log\frac{n}{n-1},": log(Rational(5, 4)),
    r"{\rm priv}(\pi,\mathcal{A})=\infty.": oo,
    r"\psi_{k-}^{\ast-1}(u)=2\sqrt{du}\left(\sum_{i=1}^{K}\frac{n_{i}\sigma_{i}^{2}}{n^{2}}"
    r"+\sigma_{k}^{2}\right),": 8 * (Rational(14, 25) + 4),
    r"{\rm gen}(\mu,\mathcal{A}_{K})=\sum_{i=1}^{K}\frac{2dn_{i}\sigma_{i}^{2}}{n^{2}}," + "\\": Rational(
        56, 25
    ),
    r"I(S_{k,i};\widehat{W})=\frac{d}{2}\log\bigg{(}1+\frac{\sigma_{k}^{2}}"
    r"{\sum_{i=1}^{K}n_{i}\sigma_{i}^{2}-\sigma_{k}^{2}}\bigg{)},": log(Rational(14, 10)),
    r"{\rm priv}(\pi,\mathcal{A}_{K},k)=\frac{d}{2}\log\bigg{(}1+\frac{\sigma_{k}^{2}}"
    r"{\sum_{i=1:i\neq k}^{K}n_{i}\sigma_{i}^{2}}\bigg{)}.": log(3),
    r"{\rm priv}=\frac{d}{2}\log\left(1+\frac{1}{n(K-1)}\right).": log(Rational(6, 5)),
    r"\psi_{k-}^{\ast-1}(u)=2\sqrt{d}\left(1+\frac{1}{tnK_{a}}\right)\sigma^{2}\sqrt{u},": 72
    * Rational(36, 35),
    r"{\rm gen}(\mu;\mathcal{A}_{K}^{(t)})=\frac{2d\sigma^{2}}{tnK},": Rational(36, 70),
    r"I(S_{k^{*}j^{*}}(\mathfrak{I}_{t});\widehat{W})"
    r"=\frac{d}{2}\log\left(1+\frac{1}{tnK_{a}-1}\right).": log(Rational(35, 34)),
}


@pytest.mark.parametrize(("source", "expected"), LEMMAS.items())
def test_the_lemmas_parse_verbatim(source, expected):
    scalars = {"sigma": 3, "d": 2, "u": 8, "n": 5, "K": 2, "k": 2, "t": 7, "K_a": 1}
    sequences = {"n": (2, 3), "sigma": (1, 2)}
    right = sb.parse(source.partition("=")[2])
    values = {base: sp.sympify(sequences[base.name]).args for base in right.atoms(sp.IndexedBase)}
    labels = {base.label for base in values}
    values |= {s: sp.S(scalars[s.name]) for s in right.free_symbols - labels if s.is_Symbol}
    assert substitute(right, values) == expected
    (whole,) = Scope(source, n, opaque=True).claim(source)
    assert isinstance(build(whole), Eq)


def test_a_constant_near_a_tie_is_left_for_the_prover():
    assert isinstance(sb.parse("abs(log(1 + 10**-200) - 10**-200)"), Abs)
    assert isinstance(sb.parse("floor(exp(-10**-200))"), sp.floor)


def test_a_remainder_is_read_as_it_is_printed():
    remainder = sb.parse("Mod(n + 1, 3)")
    for value in (remainder, 2 * remainder + 1, remainder**2):
        assert sb.parse(sb.latex(value)) == value == sb.parse(str(value))
    assert sb.parse(r"17 \bmod 5") == 2


@pytest.mark.parametrize("source", [r"a + b \bmod n", r"a = b \bmod n", r"a \bmod 2n", r"a \bmod b \bmod c"])
def test_a_remainder_with_two_readings_is_refused(source):
    with pytest.raises(sb.SymboundsError):
        sb.parse(source)

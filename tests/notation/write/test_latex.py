import random
import re
import shutil
import subprocess

import pytest
import sympy as sp
from sympy import Eq, LambertW, Rational, Sum, exp, log, oo, sqrt

import symbounds as sb
from symbounds.algebra.conditions import is_whole
from symbounds.algebra.labels import Label, Opaque
from symbounds.algebra.sums.ranges import sum_except
from symbounds.algebra.table import entry
from symbounds.notation.write.latex import display, escape, notebook
from symbounds.notation.write.text import text
from symbounds.results import Case, Derivation, Point, Step, Verdict

K, K_a, d, k, j, n = sp.symbols("K K_a d k j n", integer=True, positive=True)
sigma, u, v, c, lam, eps = sp.symbols("sigma u v c lam eps", positive=True)
x, y, p = sp.symbols("x y p", real=True)
w = sp.IndexedBase("w", positive=True)
TOTAL = Sum(w[j], (j, 1, K))


@pytest.mark.parametrize(
    ("expression", "typeset", "typed"),
    [
        (d / 2 * log(1 + 1 / (n - 1)), r"\frac{d}{2}\log\left(1+\frac{1}{n-1}\right)",
         "d/2*log(1 + 1/(n - 1))"),
        (d * log(n / (n - 1)) / 2, r"\frac{d}{2}\log\frac{n}{n-1}", "d/2*log(n/(n - 1))"),
        (2 * sigma**2 * sqrt(d * u), r"2\sigma^2\sqrt{du}", "2*sigma**2*sqrt(d*u)"),
        (sqrt(2 * v * u) + c * u, r"\sqrt{2uv}+cu", "sqrt(2*u*v) + c*u"),
        (sqrt(u / (2 * n)), r"\sqrt{\frac{u}{2n}}", "sqrt(u/(2*n))"),
        (sqrt(x) * sqrt(y), r"\sqrt{x}\sqrt{y}", "sqrt(x)*sqrt(y)"),
        (sqrt(x / y) + 1 / (x * y), r"\sqrt{\frac{x}{y}}+\frac{1}{xy}", "sqrt(x/y) + 1/(x*y)"),
        (1 + x, "1+x", "1 + x"),
        (n + 1, "n+1", "n + 1"),
        (exp(x) - 1 - x, "e^x-1-x", "exp(x) - 1 - x"),
        ((1 + u) * log(1 + u) - u, r"(1+u)\log(1+u)-u", "(1 + u)*log(1 + u) - u"),
        (v * lam**2 / (2 * (1 - c * lam)), r"\frac{v\lambda^2}{2(1-c\lambda)}", "v*lam**2/(2*(1 - c*lam))"),
        ((x + y) / 2, r"\frac{x+y}{2}", "(x + y)/2"),
        (eps / K_a, r"\frac{\varepsilon}{K_a}", "eps/K_a"),
        (log(x, 2) + log(y) ** 2, r"\log_2 x+\log^2 y", "log(x)/log(2) + log(y)**2"),
        (LambertW(x) - LambertW(y, -1), "W_0(x)-W_{-1}(y)", "LambertW(x) - LambertW(y, -1)"),
        (sum_except(w[j], (j, 1, K), k), r"\sum_{j\neq k}^{K}w_j", "Sum(w[j], (j, 1, K), j != k)"),
        (sb.sqnorm(x), r"\left\|x\right\|^2", "sqnorm(x)"),
        (is_whole(x), r"x \in \mathbb{Z}", "x integer"),
        (entry("m", (sp.S(1), sp.S(2)), k), "(1, 2)_{k}", "(1, 2)[k]"),
        (Label("psi(#1)", r"\psi_-^{*-1}(#1)", 1 + u), r"\psi_-^{*-1}(1+u)", "psi(1 + u)"),
    ],
)  # fmt: skip
def test_prints_what_a_person_types(expression, typeset, typed):
    assert sb.latex(expression) == typeset
    assert text(expression) == typed


def test_a_bound_index_never_looks_like_a_free_one():
    assert sb.latex(Sum(w[k], (k, 1, K)) - w[k]) == r"\sum_{j=1}^{K}w_j-w_k"


RESULT = Derivation(
    w[k] / TOTAL + lam / TOTAL**2,
    (k <= K, K >= 2),
    (Step(Eq(x, y), "since #1 & 100% of it", (p > 0,)), Step(None, "a case", depth=1)),
    (Case(oo, (k <= K, Eq(K, 1))),),
    label=Label("gen", r"\mathrm{gen}"),
)


def test_options():
    named = sb.latex(
        RESULT, lhs=True, names={Sum(w[k], (k, 1, K)): "N", "lam": r"\theta", w: "n"}, conditions=True
    )
    assert named == (
        r"\mathrm{gen} = \frac{n_k}{N}+\frac{\theta}{N^2} \quad\text{for } k \le K,\ K \ge 2"
        r" \quad\text{where } N = \sum_{j=1}^{K}n_j"
    )
    assert sb.latex(x, lhs="I(X;Y)") == "I(X;Y) = x"
    assert sb.latex(log(1 + c * sigma**2 / n), names={sigma**2 / n: "s"}).startswith(r"\log(1+cs)")


def test_steps_are_an_align_with_reasons():
    rows = sb.latex(RESULT, steps=True).splitlines()
    assert (rows[0], rows[-1]) == (r"\begin{align*}", r"\end{align*}")
    assert rows[1] == r"&x = y \qquad \text{(since }p > 0\text{ \& 100\% of it)} \\"
    assert rows[2] == r"&\quad \text{a case} \\"
    assert r"\infty\text{ if }K = 1" in rows[-2]


def test_results_read_well_in_a_terminal():
    assert repr(RESULT).splitlines()[1:] == ["  for k <= K, K >= 2", "  oo if K = 1"]
    verdict = Verdict("refuted", (x < y, y <= p), (x > 0,), Point({x: Rational(1, 2)}))
    assert repr(verdict).splitlines() == ["refuted: x < y <= p", "  for x > 0", "  fails at x = 1/2"]


def test_a_notebook_gets_only_what_mathjax_knows():
    shown = notebook(Verdict("undecided", (x < y,), reason="x_1 costs $5 & \\more {"))
    assert shown.count("$") == 2
    assert set(re.findall(r"\\([A-Za-z]+)", shown)) <= {"displaystyle", "begin", "end", "quad", "text"}
    assert shown.count("{") == shown.count("}")


ODD_NAMES = [
    r"\input{notes}",
    r"x_{\def\a{1}}",
    "a%b",
    "a$b",
    "x^^5c",
    "}{",
    "a_b_c",
    "数",
    r"\hat{\write}",
    "a b",
]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_user_text_brings_no_commands(name):
    things = (sp.Symbol(name), sp.IndexedBase(name)[k], sp.Function(name)(x), Opaque(name))
    for shown in (*map(sb.latex, things), sb.latex(x, lhs=name, names={x: name})):
        assert not re.search(r"\\(input|def|write)|\^\^|(?<!\\)[%$]", shown)


def test_names_written_in_latex_are_kept():
    assert sb.latex(sp.Symbol(r"\hat{\sigma}_{k}") * sp.Symbol(r"\ell")) == r"\ell\hat{\sigma}_k"
    assert sb.latex(Opaque(r"\mathbb{E}[X^2]")) == r"\mathbb{E}[X^2]"


def long_formulas():
    rng = random.Random(0)
    letters = sp.symbols("a b m w M W alpha omega Omega K_a", positive=True)

    def polynomial(size):
        return sum(rng.randint(1, 99) * sp.prod(rng.choices(letters, k=3)) for _ in range(size))

    yield polynomial(60)
    yield polynomial(25) / polynomial(25)
    yield sqrt(polynomial(30)) * log(1 + polynomial(20) / polynomial(3))
    yield sp.prod(polynomial(3) for _ in range(12))
    yield exp(polynomial(30)) + 2 ** polynomial(30)
    yield sp.Piecewise((polynomial(30), polynomial(12) < x), (oo, True))
    yield sp.Max(*(polynomial(4) for _ in range(8)), evaluate=False)
    yield Sum(w[j] * polynomial(20), (j, 1, K)) ** 2
    yield sp.Rational(7**400, 11**300)
    repeated = polynomial(8)
    yield repeated * log(repeated) + sqrt(repeated) / (1 + 1 / repeated)


def test_what_a_long_step_repeats_gets_a_letter():
    *_, repeating = long_formulas()
    assert r"\text{where }A = " in display(repeating)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_everything_compiles_with_no_overfull_line(tmp_path):
    characters = "".join(map(chr, [*range(0x500), *range(0x1E00, 0x2300), 0x4E2D, 0x1F600, 0x1D53C, 0xFB01]))
    reason = "because " * 30 + "#1, " + "W" * 90 + " é≤中"
    steps = [Step(Eq(x, f), reason, (f,), depth) for depth, f in enumerate(long_formulas())]
    names = [f"${sb.latex(f(name) ** 2)}$" for name in ODD_NAMES for f in (sp.Symbol, Opaque)]
    body = [sb.latex(Derivation(x, (x > 0,), tuple(steps)), steps=True), sb.latex(RESULT, steps=True), *names]
    body += [display(f) for f in long_formulas()] + [r"\raggedright " + escape(characters)]
    (tmp_path / "a.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb}\allowdisplaybreaks\begin{document}"
        + "\n\n".join(body)
        + r"\end{document}",
        encoding="ascii",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert re.findall(r"^(?:!|Overfull).*", done.stdout, re.MULTILINE) == []
    assert done.returncode == 0

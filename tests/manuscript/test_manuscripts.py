import random
import re

import pytest

P, R, U, S = "proved", "refuted", "undecided", "skipped"

EXAMPLE = r"""\documentclass{article}
\begin{document}
Rényi wrote \[ a = b \]
% symbounds: check n integer, n >= 2
\begin{align}
  \log\frac{n}{n-1} &= \log\left(1+\frac{1}{n-1}\right) \\
                    &\overset{(a)}{\le} \frac{1}{n-1} \nonumber \\
                    &\le \frac{1}{n}. \label{eq:last}
\end{align}
\end{document}
"""


def marked(body, assume="", environment="equation"):
    return f"% symbounds: check {assume}\n\\begin{{{environment}}}{body}\\end{{{environment}}}\n"


@pytest.mark.parametrize(
    "data",
    [
        EXAMPLE.encode(),
        EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        EXAMPLE.replace("\n", "\r").encode("latin-1"),
        EXAMPLE.encode("utf-16"),
    ],
    ids=["utf-8", "crlf-bom", "latin-1", "utf-16"],
)
def test_each_relation_is_a_claim_at_the_line_of_its_sign(verify, data, tmp_path):
    found = verify("p.tex", data)
    assert [(c["id"], c["file"], c["line"]) for c in found.claims] == [
        (f"p.tex:{n}", "p.tex", n) for n in (6, 7, 8)
    ]
    assert (found.code, found.statuses, found.papers[0]["unmarked"]) == (1, [P, P, R], 1)
    assert found.claims[2]["counterexample"] == {"n": "2"}
    assert (tmp_path / "p.tex").read_bytes() == data


@pytest.mark.parametrize(
    "display",
    [
        r"\[ (x+1)^2 = x^2 + 2x + 1 \ge x^2 + 2x \]",
        r"$$ (x+1)^2 = x^2 + 2x + 1 \geqslant x^2 + 2x. $$",
        r"\begin{align*} (x+1)^2 &= x^2 \\[2pt] &\quad + 2x + 1 \tag{1} \\ &\ge x^2 + 2x, \\ \end{align*}",
        r"\begin{align} (x+1)^2 ={}& x^2 + \\ & 2x + 1 && \text{(by Lemma 2)} \\ \ge{}& x^2 + 2x \end{align}",
        r"\begin{gather} (x+1)^2 = x^2 + 2x + 1, \\ -x^2 \le 0 \end{gather}",
        r"\begin{align} (x+1)^2 &= x^2 + 2x + 1 & x^2 &\ge 0 \end{align}",
        r"\begin{align} 2x + 1 \\ - x &= x + 1 \\ &> x \end{align}",
        r"\begin{multline} (x+1)^2 = x^2 \\ + 2x + 1 \\ \ge x^2 + 2x \end{multline}",
        r"\begin{equation}\begin{split} 2x &= 2\left(x + 1 \right. \\ &\left. - 1\right) \\ &< 2x + 1"
        r"\end{split}\end{equation}",
        r"\begin{eqnarray} \lefteqn{(x+1)^2} \\ &=& x^2 + 2x \\ && {}+ 1 \\ &\ge& x^2 + 2x \end{eqnarray}",
        r"\begin{IEEEeqnarray}{rCl} 2x &=& x \IEEEnonumber \\ && +\> x \\ &<& 2x + 1 \end{IEEEeqnarray}",
        "\\begin{align} 2x &= x % = 7 \n + x \\\\ \\intertext{and so} &< 2x + 1 \\end{align}",
        r"\[ {\color{red} 2x = x + x} \stackrel{\text{Jensen}}{<} 2x + 1 \]",
    ],
)
def test_layouts(verify, display):
    assert verify("p.tex", "% symbounds: check\n" + display).statuses == [P, P]


@pytest.mark.parametrize(
    ("body", "assume"),
    [
        (r"x + 1 \stackrel{d}{=} 1 - x", ""),
        (r"x + 1 \overset{(d)}{=} 1 - x", ""),
        (r"2x \overset{\text{a.s.}}{=} 3x", ""),
        (r"\log(1+x) \approx x", "x > 0"),
        (r"x^2 \le 1 \iff |x| \le 1", ""),
        (r"N = nK", "n > 0, K > 0, N > 0"),
        (r"L \le 2\sqrt{x}", "x > 0"),
        (r"x^2 \ge x, \qquad x \ge 1", ""),
        (r"x^2 \ge x \ \ x \ge 1", ""),
        (r"x^2 \ge x \; x \ge 1", ""),
        (r"x^2 \ge x \quad \text{for large } x", ""),
        (r"\log 4 = 2 \text{ bits}", ""),
        (r"2 = 2 \text{ times } x", ""),
        (r"1 = 1,000", ""),
        (r"e^x = 1 + x + O(x^2)", ""),
        (r"O(x) - O(x) = 0", ""),
        (r"1 + 2 + \dots + n = \frac{n(n+1)}{2}", "n integer, n > 0"),
        (r"f(x+y) = f(x) + f(y)", ""),
        (r"h(p) \le \log 2", "0 < p < 1"),
        (r"\mathbb{E}[X^2] \le \mathbb{E}[X]^2", ""),
        (r"\mathbb{E}[XY] = \mathbb{E}[X]\mathbb{E}[Y]", ""),
        (r"\mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A}", ""),
        (r"\|x + y\| = \|x\| + \|y\|", ""),
        (r"x \pm 1 = x \pm 1", ""),
        (r"\unknown x \le 2 x", ""),
        (r"\delta^3 \ge 0", "del > 0"),
        (r"\sum_{j=1}^K a_j \ge a_k", "K integer, 1 <= k <= K, a_k > 0"),
        (r"e^{i\pi} + 1 = 0", ""),
        (r"2N \mathrel{\mathop:}= nK", ""),
        (r"x^2 \le x \tag{if $x \le 1$}", "x > 0"),
        (r"x^{(n+1)} x^2 = x^{n+3}", ""),
        (r"2x \dot{=} x + 1", ""),
        (r"x^2", ""),
        (r"\left( x^2 \ge 0", ""),
        (r"", ""),
    ],
)
def test_no_false_alarm_and_no_false_proof(verify, body, assume):
    found = verify("p.tex", marked(body, assume))
    assert found.code == 3 and set(found.statuses) <= {S, U}
    assert all(claim["reason"] for claim in found.claims)


@pytest.mark.parametrize(
    ("body", "assume", "statuses"),
    [
        (r"I(X;Y) + \mathbb{E}[Z \mid Y = y] < 1 + \mathbb{E}[Z \mid Y = y] + I(X;Y)", "", [P]),
        (r"x^2 \le x \quad \text{for } x \ge 1", "", [R]),
        (r"x^2 \le x \quad \text{(by Jensen)}", "", [R]),
        (r"x^2 \ge x \quad \text{for } x \ge 1", "x >= 1", [P]),
        (r"G = x^2 + 1 \ge 2x \ge 3x", "", [S, P, R]),
        (r"N := 2n, \qquad N + n = 3n", "", [P]),
        (r"x^2 \ge x \quad \text{for } x \ge 1", "", [P]),
        (r"x^2 \ge x \qquad (x \ge 1)", "", [P]),
        (r"\forall x > 1: x^2 \ge x", "", [P]),
        (r"\mleft(n{-}1\mright)^2 {+} 2n {\ge} 1", "", [P]),
        (r"{\lVert v{\rVert}}^2 \ge 0", "", [P]),
        (r"\mathrm{KL}\left(P \left\|\right. Q\right) \ge 0", "", [P]),
        (r"\underset{0 \le x \le 1}{\sup}\, x(1-x) = \frac14", "", [P]),
        (r"\Pi_\Omega(x) + 1 > \Pi_\Omega(x)", "", [P]),
        (r"\log|T| \le d \log 3", "d positive integer", [S]),
        (r"|T| \le d", "d > 0, T > 0, T < 2 d", [R]),
        (r"\|w^{t+1} - w^*\| \le \|w^{t+1} - w^t\| + \|w^t - w^*\|", "", [P]),
        (r"\|r^t v\| = r^t \|v\|", "r > 0", [P]),
        (r"\sum_{j=k+1}^{k+m} q_j < 1 + \sum_{j=k+1}^{k+m} q_j", "", [P]),
        (r"w - A w = (I - A) w", "", [S]),
        (r"\sum_{i=1}^K a_i \ge 0", "K integer, K > 0, a_i > 0", [P]),
        (r"n(K-1) = nK - n", "", [P]),
        (r"0 \le \Pr[X > t] \le \Pr[X > t] + \|x\|_1", "", [P, P]),
        (r"0 \le \mathbb{P}(f)", "", [U]),
        (r"\sum_{i=1}^n 1 = n", "", [S]),
        (r"2 \cdot 3 = 6, \quad 2 + 2 = 5", "", [P, R]),
        (r"\underbrace{x^2 + 1}_{> 0} \ge \frac{\textcolor{red}{4x}}{2}", "", [P]),
    ],
)
def test_verdicts(verify, body, assume, statuses):
    assert verify("p.tex", marked(body, assume)).statuses == statuses


def test_rows_with_two_readings_are_skipped(verify):
    assert verify("p.tex", marked(r"2x = 2x \\ -x = x", environment="gather")).statuses == [S, S]


def test_standing_comments(verify):
    source = "% symbounds: assume x > 1, y < 0\n% symbounds: let s = xx\n"
    source += (
        "% symbounds: let h(p) = p(1-p)\n" + marked(r"s > x") + marked(r"h(x) < 0") + marked(r"\log 4 = 2")
    )
    source += "% symbounds: log base 2\n" + marked(r"\log 4 = 2 = \ln e^2")
    found = verify("p.tex", source + "% symbounds: forget\n" + marked("x^2 > x"))
    assert found.statuses == [P, P, R, P, P, R]
    assert found.claims[0]["conditions"] == ["x > 1"]


@pytest.mark.parametrize("comment", ["symbounds: asume x > 1", "symbounds: let x", "symbound: assume x > 1"])
def test_a_comment_that_is_not_understood_is_an_error_and_stops_refutations(verify, comment):
    found = verify("p.tex", f"% {comment}\n" + marked("x^2 > x") + marked("x^2 > -1"))
    assert (found.code, found.statuses, found.errors[0]["line"]) == (2, [S, P], 1)


def test_assumptions_that_cannot_hold_are_an_error(verify):
    assert verify("p.tex", marked("x^2 < x", "x > 1, x < 0")).code == 2


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        (r"\newcommand{\sq}[1]{\left(#1\right)^2}", r"\sq{x+1} = x^2 + 2x + 1"),
        (r"\newcommand*\pw[2][2]{#2^{#1}}", r"\pw x \pw[3]{x} = x^5"),
        (r"\def\s{x+1}", r"2\s + \frac\s2 = 2x + 1 + (x+1)/2"),
        (r"\def\f#1#2{\frac{#1}{#2}}\let\g=\f\def\f{0}", r"\g12 + \f = 0.5"),
        (r"\let\oldlog\log\renewcommand{\log}{\oldlog_2}", r"\log 8 = 3"),
        (r"\DeclareMathOperator{\Var}{Var}", r"\Var(X) + 1 > \Var(X)"),
        (r"\DeclarePairedDelimiter{\abs}{\lvert}{\rvert}", r"\abs*{x} \ge x"),
        (r"\newcommand{\z}{1}\providecommand{\z}{2}", r"\z = 1"),
        (r"\def\z{1}\begin{proof}\def\z{2}\end{proof} Then {\def\z{3}}", r"\z = 1"),
        (r"\def\z{1}\iffalse\def\z{2}\fi", r"\z = 1"),
        (r"\newcommand{\leqa}{\overset{(a)}{\le}}\def\a{\a}", r"0 \leqa x^2"),
    ],
)
def test_macros_expand_as_in_tex(verify, preamble, body):
    assert verify("p.tex", preamble + "\n" + marked(body)).statuses == [P]


@pytest.mark.parametrize(
    "preamble",
    [
        r"\newif\iflong \iflong \def\z{1} \else \def\z{2} \fi",
        r"\def\z{2}\AtBeginDocument{\def\z{1}}",
        r"\def\z{2}\def\switch{\def\z{1}}\switch",
        r"\def\z#1.{#1}",
    ],
)
def test_a_macro_that_needs_tex_is_not_guessed(verify, preamble):
    assert verify("p.tex", preamble + "\n" + marked(r"\z = 1")).statuses == [S]


def test_inputs_style_files_and_macros_that_open_displays(verify, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "mine.sty").write_text(r"\def\be{\begin{equation}}\def\ee{\end{equation}}\input{more}")
    (tmp_path / "more.tex").write_text(
        r"\newcommand{\eps}{\ensuremath{\varepsilon}\xspace}\newenvironment{eq}{\[}{\]}"
    )
    (tmp_path / "parts/a.tex").write_text("% symbounds: check \\eps > 1\n\\be\n\\eps^2 > \\eps \\ee")
    source = "\\usepackage{amsmath,mine}\n\\input{parts/a}\n% symbounds: check\n\\begin{eq} 1 > 2 \\end{eq}"
    found = verify("p.tex", source)
    assert [(c["id"], c["status"]) for c in found.claims] == [("parts/a.tex:3", P), ("p.tex:4", R)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\\def\\a{\\b}\\def\\b{\\a}\n" + marked(r"\a = 1"), "loop"),
        ("\\def\\a#1{\\a{#1#1}}\n" + marked(r"\a x = 1"), "loop"),
        (r"\def\a{\[\]\a}\a", "loop"),
        (r"\input{p}", "cycle"),
        ("% symbounds: check\n\\begin{align} 1 = 1", "never closed"),
        (r"\newcommand{\a}{1", "never comes"),
        (b"\0\1\2", "not text"),
        (b"", "empty"),
    ],
)
def test_broken_manuscripts_get_an_error(verify, source, message):
    found = verify("p.tex", source)
    assert found.code == 2 and message in found.err


@pytest.mark.parametrize(
    "source",
    [
        "% symbounds: check\n$1 = 1$ and \\[ 1 = 2 \\]",
        "% symbounds: check\nSome words.\n\nMuch later \\[ 1 = 2 \\]",
        "\\[ 1 = 2 \\]\n% symbounds: check\n",
        "\\begin{document}\\input{missing}",
        marked("{" * 500 + "1" + "}" * 500 + "= 1"),
    ],
    ids=["inline", "far", "last", "missing", "deep"],
)
def test_nothing_marked_is_dropped_silently(verify, source):
    found = verify("p.tex", source)
    assert (found.code, found.statuses) == (3, [S])


def test_a_mark_may_stand_in_its_display_or_trail_it(verify):
    source = "\\begin{align} % symbounds: check\n 1 < 2 \\end{align}\n"
    source += "\\[ 2 < 3 \\] % symbounds: check\n\\[ 1 = 2 \\]"
    assert verify("p.tex", source).statuses == [P, P]


def test_text_that_tex_leaves_out_is_not_checked(verify):
    wrong = marked("1 = 2")
    source = f"\\begin{{verbatim}}\n{wrong}\\end{{verbatim}}\\iffalse\n{wrong}\\fi 5\\% $a$$b$ \\verb|\\[|\n"
    found = verify("p.tex", source + marked("1 < 2") + "\\end{document}\n" + wrong)
    assert (found.code, found.statuses) == (0, [P])
    assert "3 symbounds comments" in found.papers[0]["notes"][0]


def test_two_signs_on_a_line_get_their_own_ids(verify):
    assert [claim["id"] for claim in verify("p.tex", marked("1 < 2 < 3")).claims] == ["p.tex:2", "p.tex:2#2"]


def test_damaged_displays_never_crash_the_reader(verify):
    commands = r"\\ \left( \right. \def \text \overset \mathrel \tag \begin \end \quad \dot"
    pieces = [*commands.split(), *"&{}$#[,=^_"]
    draw = random.Random(0)
    for _ in range(60):
        tokens = re.findall(r"\\[a-z]+|.", r"x &\overset{(a)}{\approx} \mathrel{y} \\ &\sim 1 \text{ if } z")
        for _ in range(3):
            place = draw.randrange(len(tokens))
            tokens[place : place + draw.randrange(3)] = [draw.choice(pieces) + " "]
        found = verify("p.tex", marked("".join(tokens), environment="align"), "--timeout", "1")
        assert found.claims or found.errors

"""`symbounds scan`: what it suspects, and what the text around a step excuses."""

import json

import pytest

from symbounds.cli import main


@pytest.fixture
def scan(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(source):
        (tmp_path / "p.tex").write_bytes(source if isinstance(source, bytes) else source.encode())
        assert main(["scan", "p.tex", "--json"]) == 0
        return json.loads(capfd.readouterr().out)

    return run


@pytest.mark.parametrize(
    "text",
    [
        r"Let $0 < u < 1$. Then \[ u^3 \le u \]",
        r"\[ (u - 3)^3 \ge u - 4 \] for $u > 5$.",
        r"\[ \sqrt{\sigma^2/n} = \sigma/\sqrt{n} \]",
        r"\[ \log 8 + \log 2 = 4 \]",
        r"\[ \delta^2 \le \delta \]",
        r"\[ 2n + 1 \le n^2 \]",
        r"Take $\kappa = L/\mu$. \[ 1 - \mu/L = 1 - 1/\kappa \]",
        r"Here $p + q = 1$. \[ p^2 + pq + q = 2p + 2q - 1 \]",
        r"For $m \ge d + 1$, \[ \sum_{i=0}^d \binom{m}{i} \le (em/d)^d \]",
        r"\[ (a - b)^3 + a \ge b \]",
        r"\[ \sum_{i=1}^n p_i (a_i + c) = \sum_{i=1}^n p_i a_i + c \]",
        r"\[ x\,dy + y\,dx = 2 y^2 dx \]",
        r"Let $\delta \ge 0$. Then \[ \max(0, 1 - \delta) = 1 - \delta \]",
        r"\newcommand{\qed}{\ifvmode\else\hfill\fi} \[ \texttt{eps} + 1 > \texttt{eps} \qed \]",
        r"Let $\gamma \le 1/2$. \[ \frac{1}{1 - \gamma} \le 1 + 2\gamma \]",
        r"It is not true that \[ \sqrt{a + b} = \sqrt{a} + \sqrt{b} \]",
        r"With $\bar p = 1 - p$, \[ p \bar p + \bar p^2 = \bar p (p + \bar p)^2 \]",
        r"Solving \[ x^2 + 1 = 3x \] gives the rate.",
        r"We assume that \[ x^2 + y^2 = 3xy. \]",
        r"\[ w - \eta A w = (I - \eta A) w \]",
        r"\[ a_{t+1} - a_t = a_t/2 \]",
        r"\[ w^{t+1} - w^t = w^t/2 \]",
        r"\begin{align} 2x + 1 &= 3x \\ \Rightarrow x &= 1 \end{align}",
        r"\[ \mathbb{E}[XY] = \mathbb{E}[X]\mathbb{E}[Y] \]",
    ],
)
def test_a_step_that_some_natural_reading_saves_is_no_suspect(scan, text):
    found = scan(text)
    assert found["suspects"] == [] and found["counts"]["unread"] == 0 < found["counts"]["steps"]


@pytest.mark.parametrize(
    "text",
    [
        r"Let $0 < u < 1$. Then \[ u \le u^3 \]",
        r"If $u > 1$ then \[ \log u \ge u - 1 \]",
        r"\[ \frac{1}{n} - \frac{1}{n+1} = \frac{1}{n(n-1)} \]",
        r"\[ 3 \cdot 10^{-2} \cdot 10^{-4} \ge 10^{-5} \]",
        r"Take $\kappa = L/\mu$. \[ 1 - \mu/L = 1 - \kappa \]",
        r"Write $h(p) = p(1-p)$. So \[ h(p) + p^2 = 2p \]",
        r"\newcommand{\sq}[1]{(#1)^2} \[ g = \sq{a + b} = a^2 + b^2 \]",
        r"For $0 < \rho < 1$, \[ \sum_{t=0}^\infty \rho^t = \frac{1}{1 + \rho} \]",
        r"\[ \int_0^\infty x e^{-\lambda x}\,dx = 1/\lambda \]",
        r"\[ \sum_{k=1}^n k = \frac{n(n-1)}{2} \]",
    ],
)
def test_the_marks_of_a_suspect_let_verify_refute_it(scan, verify, text):
    (suspect,) = scan(text)["suspects"]
    found = verify("q.tex", "\n".join([*suspect["comments"], rf"\[ {suspect['claim']} \]"]))
    assert found.statuses == ["refuted"]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("latin-1", "\r")])
def test_equations_come_first_each_at_its_line(scan, encoding, end):
    lines = ["Rényi: let $x > 1$.", r"\[ x^2 \le x \]", r"\[ 2x = 3x \]", r"\[ \unknown x = x \]"]
    found = scan(end.join(lines).encode(encoding))
    assert [(x["file"], x["line"], x["assumed"]) for x in found["suspects"]] == [
        ("p.tex", 3, ["x > 1"]),
        ("p.tex", 2, ["x > 1"]),
    ]
    assert (found["schema"], [x["line"] for x in found["unread"]]) == (1, [4])


def test_it_gives_no_verdict_and_bad_input_is_an_error(tmp_path, capfd):
    (tmp_path / "p.tex").write_text(r"\[ 2x = 3x \]")
    assert main(["scan", str(tmp_path / "p.tex")]) == 0
    out = capfd.readouterr().out
    assert "1 suspect" in out and "refuted" not in out
    assert main(["scan", str(tmp_path / "none.tex")]) == 2
    assert "none.tex" in capfd.readouterr().err

import shutil
import subprocess

import pytest

from symbounds.cli import main

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")

HEAD = 'import symbounds as sb\npaper = sb.Paper("Mine")\npaper.claim("a", "1 < 2")\n'
AWKWARD = r"""
import symbounds as sb
from symbounds.results import Point
from sympy import symbols, sqrt

WORDS = "50% & $x_1^2$ #1 {~} \\input{secret} [é] ≤ 中文 " + "W" * 90 + " " + "€" * 24 + "\0\n\n"
paper = sb.Paper(WORDS, source=WORDS)
x = symbols("x:40", positive=True)
paper.claim(WORDS, derived=sqrt(sum(x)) / sum(x[1:]), relation=">", printed="0", note=WORDS)
paper.claim("[" + "W" * 22, "x > y", erratum=True)
paper.claim("model", sb.Verdict("refuted", counterexample=Point({WORDS: WORDS}), reason=WORDS))
paper.claim("open", sb.Verdict("undecided", reason=WORDS, rests_on=(WORDS,)))
paper.claim("broken", "\\oops{" + WORDS)
paper.figure(lambda: sb.plot(x[0] ** 2, x[0], [1, 2, 3]), WORDS)
"""


def compiled(name):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    assert run.returncode == 0, run.stdout[-2000:]
    assert "Overfull" not in run.stdout, run.stdout[-2000:]


@needs_tex
def test_any_text_and_any_width_compiles_inside_the_margins(verify, tmp_path):
    assert verify("a.py", AWKWARD, "--latex", "my report.tex").code == 2
    assert (tmp_path / "my-report-figure1.pdf").read_bytes().startswith(b"%PDF")
    assert r"\input" not in (tmp_path / "my report.tex").read_text()
    compiled("my report.tex")


@needs_tex
def test_the_report_on_a_manuscript_compiles(verify):
    source = (
        "% symbounds: check\n\\[ \\mathbb{E}[\\mine{X}] + 1 > \\mathbb{E}[\\mine{X}] \\approx \\oops^ \\]"
    )
    verify("p.tex", source + "\n% symbounds: check\n\\[ x^2 \\ge x \\]", "--latex", "out.tex")
    compiled("out.tex")


@needs_tex
@pytest.mark.parametrize("command", [["prove", "exp(x) >= 1 + x"], ["dual", "--inverse", "-lam-log(1-lam)"]])
def test_the_documents_of_the_other_commands_compile(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main([*command, "--latex", "out.tex"]) == 0
    compiled("out.tex")


def test_a_model_is_stated_once(verify, tmp_path):
    source = """from sympy import symbols
i, n = symbols("i n", integer=True, positive=True)
problem = sb.Centralized(sb.Gaussian("S", over={i: n}), lambda data: data.mean())
paper.claim("gen", derived=problem.gen(), printed="2/n")
paper.claim("information", derived=problem.information(), printed="1/n", erratum=True)
"""
    assert verify("a.py", HEAD + source, "--latex", "out.tex").code == 0
    report = (tmp_path / "out.tex").read_text()
    assert report.count(r"\subsection*{Model") == 1 and report.count("in Model 1") == 2
    assert "Counterexample" in report and "Not judged" in report


def test_a_figure_is_drawn_only_for_a_report(verify):
    source = HEAD + 'paper.figure(lambda: 1/0, "A figure")'
    assert verify("a.py", source).code == 0
    assert "a.py:4: ZeroDivisionError" in verify("a.py", source, "--latex", "out.tex").err


def test_a_report_replaces_a_report_but_never_the_users_work(verify, tmp_path):
    files = {"p.tex": r"\input{part}", "part.tex": "Words.", "other.tex": r"\documentclass{article}"}
    for name, source in files.items():
        (tmp_path / name).write_text(source)
    for name in (*files, "a.py", "nowhere/out.tex", "."):
        assert main(["verify", "p.tex", "--latex", name]) == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
    assert [main(["verify", "p.tex", "--latex", "out.tex"]) for _ in range(2)] == [0, 0]

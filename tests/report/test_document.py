import re
import shutil
import subprocess

import pytest
from sympy import Lambda, Rational, Symbol

from symbounds.cli import main
from symbounds.functions.hidden_leakage import HiddenLeakage
from symbounds.report.document import section
from symbounds.report.entries import name
from symbounds.report.findings import Finding, Report
from symbounds.results import Derivation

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


def compiled(file):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", file]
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
    assert report.count(r"\subsection*{Model") == 1 and report.count("{in Model 1}") == 2
    assert "Counterexample" in report and "Not judged" in report


def test_a_figure_is_drawn_only_for_a_report(verify):
    source = HEAD + 'paper.figure(lambda: 1/0, "A figure")'
    assert verify("a.py", source).code == 0
    assert "a.py:4: ZeroDivisionError" in verify("a.py", source, "--latex", "out.tex").err


def test_a_report_replaces_a_report_but_never_the_users_work(verify, tmp_path):
    files = {"p.tex": r"\input{part}", "part.tex": "Words.", "other.tex": r"\documentclass{article}"}
    for file, source in files.items():
        (tmp_path / file).write_text(source)
    for file in (*files, "a.py", "nowhere/out.tex", "."):
        assert main(["verify", "p.tex", "--latex", file]) == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
    assert [main(["verify", "p.tex", "--latex", "out.tex"]) for _ in range(2)] == [0, 0]


MEAN = """from sympy import symbols
i, n, d = symbols("i n d", integer=True, positive=True)
problem = sb.Centralized(sb.Gaussian("S", over={i: n}, dim=d), lambda data: data.mean())
"""


def parts(report):
    _, *pieces = re.split(r"\\section\*\{(.*?)\}", report)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


@pytest.fixture
def written(verify, tmp_path):
    def write(claims):
        assert verify("a.py", HEAD + MEAN + claims, "--latex", "out.tex").code in (0, 1)
        return (tmp_path / "out.tex").read_text()

    return write


@pytest.fixture(scope="module")
def federated(tmp_path_factory):
    path = tmp_path_factory.mktemp("federated") / "out.tex"
    assert main(["verify", "--latex", str(path)]) == 0
    return path


def test_the_report_opens_with_what_is_wrong(written):
    report = parts(written('paper.claim("gen", derived=problem.gen(), printed="3*d/n", assume="n >= 5")'))
    assert list(report) == ["What is wrong", "All verdicts", "Models", "Derivations and proofs"]
    wrong, right = r"\operatorname{gen} = \frac{3d}{n}", r"\operatorname{gen} = \frac{2d}{n}"
    opening, table = report["What is wrong"], report["All verdicts"]
    assert rf"{{As printed}}{{\fit{{{wrong}}}" in opening and rf"{{What holds}}{{\fit{{{right}}}" in opening
    assert "Counterexample" in opening and "proved" not in opening
    assert wrong in table and r"n \ge 5" in table and right not in table


def test_a_report_with_nothing_wrong_opens_with_its_table(written):
    assert next(iter(parts(written('paper.claim("b", "2 < 3")')))) == "All verdicts"


def test_a_value_is_not_named_without_what_was_put_into_it(written):
    report = parts(written('paper.claim("gen", derived=problem.gen().subs({n: 2 * n}), printed="2*d/n")'))
    assert all(r"n\mapsto{2n}" in report[part] for part in ("What is wrong", "All verdicts"))


def test_a_printed_power_is_not_shown_as_the_quantity_itself(written):
    table = parts(written('paper.claim("gen", derived=problem.gen(), printed="gen^2 = 4*d**2/n**2")'))
    assert r"\operatorname{gen} = \frac{4" not in table["All verdicts"]


def test_what_the_conditions_imply_or_exclude_is_left_out(written):
    report = written('paper.claim("i", derived=problem.information(), printed="1/n", assume="n >= 3")')
    assert r"n \ge 3" in report and r"n \ge 2" not in report
    assert "Also judged" not in report and "Not judged" not in report
    assert r"\ I_{d}\right)" in report


def test_a_condition_that_keeps_a_root_real_stays(written):
    report = written('paper.claim("root", "x + 1 > 0", assume="sqrt(x) >= 0")')
    assert r"\sqrt{x} \ge 0" in parts(report)["All verdicts"]


def test_a_value_keeps_its_condition_when_a_degenerate_case_is_refuted(written):
    report = written('paper.claim("i", derived=problem.information(), printed="1", assume="n = 1")')
    assert re.search(r"\{What holds\}.*\s*\\entry\{\\quad if\}.*n \\ge 2", report)


def test_a_manuscripts_findings_are_named_by_place(verify, tmp_path):
    source = "% symbounds: check\n\\[ x^2 \\ge 0 \\]\n% symbounds: check\n\\[ x^2 \\ge x \\]"
    verify("p.tex", source, "--latex", "out.tex")
    report = parts((tmp_path / "out.tex").read_text())
    assert "p.tex:4" in report["What is wrong"] and "p.tex:2" not in report["What is wrong"]
    assert "p.tex:2" in report["All verdicts"]
    assert name(Finding("eq:gap", None, file="p.tex", line=7)) == "p.tex:7 (eq:gap)"


def test_the_federated_report_proves_each_side_of_the_lemma_once(federated):
    report = federated.read_text()
    assert report.count("Donsker-Varadhan with the function") == 2
    assert report.count("as in the proof of lemma1.upper") == 3
    assert report.count("as in the proof of lemma1.lower") == 1


def test_the_federated_report_keeps_the_tails_apart(federated):
    report = federated.read_text()
    assert not re.search(r"(?<![\\.A-Za-z])psi|\\psi(?!_)", report)
    opening = parts(report)["What is wrong"]
    assert opening.count("{What holds}") == opening.count("{Counterexample}") == 9
    assert opening.count(r"\psi_{+}^{\ast-1}\left(u\right) \le 0") == 3
    assert r"\mathrm{gen} \ge -\frac{1}{n}\sum_{i=1}^{n}\psi_{+}" in opening


@needs_tex
def test_the_federated_report_compiles(federated, monkeypatch):
    monkeypatch.chdir(federated.parent)
    compiled(federated.name)


def test_the_hidden_leakage_is_defined_where_it_is_used():
    s, half = Symbol("s", integer=True), Rational(1, 2)
    value = HiddenLeakage(1, half, 2, 3, Lambda(s, half**3), 1, half**4)
    for derived, is_used in ((Derivation(value), True), (Derivation(half), False)):
        body = section(Report("Mine", [Finding("a", None, derived=derived)])).body
        assert ("is the leakage of one sample" in body) == is_used

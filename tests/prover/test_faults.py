"""When the checker is lied to, or the solver, the worker or the machine misbehaves."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sympy as sp
from flint import ctx
from sympy import S

import symbounds as sb
from symbounds.cli import main
from symbounds.errors import Fault
from symbounds.prover import api
from symbounds.prover.kernel import checker, signs, solver
from symbounds.prover.kernel.base import GT, forget_everything
from symbounds.prover.kernel.checker import Proof, check
from symbounds.prover.kernel.terms import Apply, Head, Root
from symbounds.statements.terms import call
from tests.prover.test_kernel import problem

ALGEBRA = Proof("algebra", (signs.QUICK,))


@pytest.fixture
def gullible(monkeypatch):
    """A rule that proves anything. What the kernel learns from it is dropped afterwards."""
    with monkeypatch.context() as patch:
        patch.setitem(checker.RULES, "algebra", lambda *_: [])
        yield patch
    forget_everything()


def run(folder, script, **environment):
    (folder / "script.py").write_text(script)
    env = os.environ | environment
    return subprocess.run([sys.executable, "script.py"], cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    "forged",
    [
        Apply(Head(call("f"), 0, False, True)),
        Apply(Head(call("f"), GT, False, True)),
        Root(S.NegativeOne, S.Zero),
        sp.Symbol("q", positive=True),
        sp.I,
        S.NaN,
        sp.Float(1),
    ],
)
def test_a_forged_term_is_rejected(forged):
    lemma = Proof("directly", (), (Proof("lemma", (forged, GT), (ALGEBRA, ALGEBRA)),))
    assert not check(problem("0 > 1"), lemma) and not check(problem("1 > 0"), lemma)
    honest = Proof("directly", (), (Proof("lemma", (S.One, GT), (ALGEBRA, ALGEBRA)),))
    assert check(problem("1 > 0"), honest)


def test_the_replay_remembers_nothing(gullible):
    false, proof = problem("x**2 >= x"), Proof("directly", (), (ALGEBRA,))
    assert check(false, proof)
    gullible.undo()
    assert check(false, proof, cold=False) and not check(false, proof)


def test_only_the_checker_makes_a_proved_verdict():
    sources = {path: path.read_text() for path in Path(sb.__file__).parent.rglob("*.py")}
    makers = [
        path for path, text in sources.items() if 'Verdict("proved"' in text or 'status="proved"' in text
    ]
    assert makers == [Path(checker.__file__)]


def test_a_false_proof_is_a_fault_and_no_verdict(gullible, tmp_path, capsys):
    gullible.setattr("symbounds.prover.search.deepening.seems_false", lambda goal: False)
    with pytest.raises(Fault, match="was proved, but"):
        sb.prove("x**3 + x >= 1", timeout=None)
    file = tmp_path / "paper.py"
    file.write_text(
        'import symbounds as sb\nsb.Paper("p").claim("c", sb.prove("x**3 + x >= 1", timeout=None))'
    )
    assert main(["verify", str(file)]) == 70
    assert "fault in symbounds itself" in capsys.readouterr().err


def test_a_crash_of_z3_is_named_and_survived(monkeypatch):
    claim = "a**4 + b**4 + c**2 + 1 >= 2*a*(a*b**2 - a + c + 1)"
    with monkeypatch.context() as patch:
        patch.setattr(solver, "_SERVER", 'send(("ready", None))\nreceive()\nos.kill(os.getpid(), 9)')
        patch.setattr(solver, "_child", None)
        patch.setattr(api, "_FIXED_WORK", 10)
        assert "z3 failed" in sb.prove(claim, timeout=None).reason
    assert sb.prove(claim, timeout=None).status == "proved"


def test_a_dead_worker_is_no_time_out(monkeypatch):
    def die(*_):
        os._exit(1)

    monkeypatch.setattr(api, "_verdicts", die)
    sb.prove("1 > 0")
    assert "process died" in sb.prove("x**2 >= 0").reason


def test_a_printing_sitecustomize_and_a_late_class_change_nothing(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('welcome')")
    (tmp_path / "late").mkdir()
    (tmp_path / "late" / "mine.py").write_text("import sympy\nclass Mine(sympy.Symbol): pass")
    script = """
import sys, symbounds as sb
print(sb.prove("exp(x) >= 1 + x", timeout=60).status)
sys.path.append("late")
from mine import Mine
y = Mine("y", positive=True)
verdict = sb.prove(y**2 >= y)
print(verdict.status, verdict.counterexample[y] < 1)
"""
    assert run(tmp_path, script, PYTHONPATH=str(tmp_path)).stdout.split() == [
        "welcome",
        "proved",
        "refuted",
        "True",
    ]


def test_a_file_that_hides_z3_is_named(tmp_path):
    (tmp_path / "z3.py").write_text("")
    done = run(tmp_path, "import symbounds as sb\nsb.prove('x**2 >= 2*x - 1', timeout=60)")
    assert f"{tmp_path / 'z3.py'} hides the solver" in done.stderr


def test_threads_leave_the_precision_as_it_was():
    u, before = sp.Symbol("u", positive=True), ctx.prec
    value = sb.inverse_dual("log(cosh(lam)) + lam**2", "lam", u).value

    def evaluate(j):
        return value.subs(u, sp.Rational(j, 7)).evalf(20 + 9 * j)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(evaluate, range(1, 13))) == list(map(evaluate, range(1, 13)))
    assert ctx.prec == before


def test_z3_is_not_misled_by_an_idle_integer(monkeypatch):
    monkeypatch.setattr(api, "_FIXED_WORK", 100)
    claim = "abs(u**2 + v**2 - 1) + abs(u*(u + v) + v) + m > 0"
    assert sb.prove(claim, ["u > 0", "m integer", "m >= 0"], timeout=None).status != "proved"

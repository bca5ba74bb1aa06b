import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

import symbounds as sb
from symbounds import processes
from symbounds.errors import DomainError
from symbounds.prover import worker
from symbounds.prover.transport import dumps

x = sp.Symbol("x", real=True)

SCRIPT = """
import symbounds as sb
from symbounds.prover import worker
print(sb.prove("exp(x) >= 1 + x").status, worker._idle[0].child._process.pid)
"""


def test_pickling_keeps_what_was_typed():
    n, f = sp.IndexedBase("n", positive=True), sp.Function("f", positive=True)
    typed = sp.Ge(sp.Mul(x, 1 / x, evaluate=False) + f(x), sp.Sum(n[x], (x, 1, 2)), evaluate=False)
    copy = pickle.loads(dumps((typed, sp.Ge(1, 0, evaluate=False), n[1], f(x))))
    assert copy[:2] == (typed, sp.Ge(1, 0, evaluate=False))
    assert copy[2].is_positive and copy[3].is_positive


def test_a_worker_is_reused_and_passes_errors_on():
    assert sb.prove("x**2 >= 0").status == "proved"
    *_, first = idle = list(worker._idle)
    with pytest.raises(DomainError):
        sb.prove("x > 0", ["x > 1", "x < 0"])
    assert sb.prove("x > 0").counterexample == {"x": 0}
    assert worker._idle == idle and first.child.is_alive


def test_work_that_never_ends_is_killed_and_its_last_result_kept():
    def endless(seconds):
        yield "so far"
        yield 9**9**9**9

    sb.prove("x**2 >= 0")
    used = worker._idle[-1]
    assert worker.run(endless, (), 0.5) == worker.Outcome("so far", late=True)
    assert not used.child.is_alive
    assert used not in worker._idle


def test_threads_share_nothing():
    with ThreadPoolExecutor(2) as pool:
        verdicts = pool.map(sb.prove, ["cosh(x) >= 1", "cosh(x) >= 2"])
    assert [verdict.status for verdict in verdicts] == ["proved", "refuted"]


def test_a_script_needs_no_guard_and_leaves_no_process(tmp_path):
    psutil = pytest.importorskip("psutil")
    (tmp_path / "script.py").write_text(SCRIPT)
    run = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    status, pid = run.stdout.split()
    assert (status, run.stderr) == ("proved", "")
    assert not psutil.pid_exists(int(pid))


def test_a_worker_that_starts_too_late_is_not_waited_for_but_kept():
    processes.stop_all()
    late = sb.prove("x**2 >= 0", timeout=0.001)
    assert (late.status, late.cut_short) == ("undecided", True)
    (kept,) = worker._idle
    assert sb.prove("x**2 >= 0").status == "proved"
    assert worker._idle == [kept]

"""The same verdict, to the letter, whatever the clock, the hash seed and the claims that came before."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
import sympy as sp

import symbounds as sb
from symbounds.prover import api, holds, worker
from symbounds.prover.kernel import clock, solver
from symbounds.prover.kernel.base import forget_everything
from symbounds.prover.kernel.terms import key
from symbounds.report.findings import Finding
from symbounds.report.records import claim_record

# One for each search that takes turns with another: numbers, z3's models, sums, the calculus and matrices.
CLAIMS = [
    ("log(1 + x) >= x/(1 + x/2)", ["x >= 0"]),
    ("(a + b)**2 <= a**2 + b**2", []),
    ("(7*x - 3*y)**2 + (x*y - 11)**2 >= 1/1000", []),
    ("Sum(p[k], (k, 1, K)) == 0", ["K >= 2", "p[k] > 0"]),
    ("Var(X + Y) == Var(X) + Var(Y)", ["X, Y random"]),
    ("det(I + A) = 1 + tr(A)", ["A positive definite"]),
]
CHILD = """
import json
from tests.prover.test_repeatable import CLAIMS, told
print(json.dumps([told(*claim) for claim in CLAIMS[::-1]][::-1]))
"""


def told(claim, assume, timeout=None):
    verdict = sb.prove(claim, assume, timeout)
    return claim_record(Finding("", verdict)) | {"steps": list(map(str, verdict.steps))}


@pytest.fixture
def tick(monkeypatch):
    """Runs timed work in this process, on a clock that moves so far each time that it is read."""

    def run(task, arguments, seconds, patient):
        return worker.Outcome(list(task(*arguments, seconds))[-1])

    def set_pace(seconds):
        readings = count()
        monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: seconds * next(readings)))
        return readings

    monkeypatch.setattr(worker, "run", run)
    monkeypatch.setattr(worker, "start", lambda: None)
    return set_pace


def test_the_clock_the_hash_seed_and_the_order_change_nothing(tick):
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    with subprocess.Popen(
        [sys.executable, "-c", CHILD],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": seed},
        stdout=subprocess.PIPE,
    ) as child:
        standing, racing = [], []
        for claim in CLAIMS:
            readings = tick(0)
            standing.append(told(*claim, timeout=1e5))
            tick(0.9e5 / next(readings))  # It ends just short of the limit.
            racing.append(told(*claim, timeout=1e5))
        assert standing == racing == json.loads(child.communicate()[0])
    assert [x["status"] for x in standing] == ["proved", *["refuted"] * 5]
    assert not any(x["cut_short"] for x in standing)


def test_a_shorter_limit_gives_an_earlier_verdict_and_says_so(tick):
    claim, readings = CLAIMS[1], tick(0)
    whole = told(*claim, timeout=1e5)
    needed, seen = next(readings), set()
    for part in (1, 0.1 * needed, 0.5 * needed, 0.9 * needed):
        tick(0.95e5 / part)
        cut = told(*claim, timeout=1e5)
        assert cut["cut_short"] and "Time ran out" in cut["reason"]
        assert cut["hints"] == whole["hints"][: len(cut["hints"])]
        seen.add(cut["status"])
    assert seen == {"undecided", "refuted"}


def test_the_terminal_says_that_a_refutation_was_cut_short(tick, capsys):
    from symbounds.cli import main

    readings = tick(0)
    told(*CLAIMS[1], timeout=1e5)
    tick(1.1e5 / next(readings))
    main(["prove", CLAIMS[1][0], "--timeout", "100000"])
    assert "may give a simpler point or more hints" in " ".join(capsys.readouterr().out.split())


def test_a_killed_worker_cuts_short_all_but_a_proof(monkeypatch):
    monkeypatch.setattr(worker, "start", lambda: None)
    for claim, is_cut in (("x**2 >= 0", False), ("x**2 > 0", True)):
        last = sb.prove(claim, timeout=None)
        monkeypatch.setattr(worker, "run", lambda *_, last=last: worker.Outcome(last, late=True))
        assert sb.prove(claim).cut_short is is_cut


def test_a_stalled_solver_is_a_warning_to_an_engine_and_is_not_remembered(monkeypatch):
    x = sp.Symbol("x", real=True)
    claim = x**4 - 4 * x + 5 > 0
    api._holds.cache_clear()
    forget_everything()
    with monkeypatch.context() as patch:
        patch.setattr(solver, "_SERVER", 'send(("ready", None))\nreceive()\nreceive()')
        patch.setattr(solver, "_child", None)
        patch.setattr(solver, "_LONGEST_QUESTION", 0.01)
        with pytest.warns(RuntimeWarning, match="may be weaker"):
            assert not holds(claim)
        assert solver.STALLED in sb.prove(claim, timeout=None).reason
    assert holds(claim)


def test_the_prover_reads_the_clock_only_as_a_backstop():
    sources = Path(api.__file__).parent.rglob("*.py")
    timed = {path.name for path in sources if "import time" in path.read_text()}
    timed.discard("panel.py")  # It only decides how many workers to start.
    assert timed <= {"clock.py", "solver.py", "api.py", "worker.py"}


def test_the_order_of_terms_has_no_ties():
    long = "x" * 400
    terms = [sp.Symbol(long) ** 2, sp.Symbol(long) ** 3, sp.Symbol(long, positive=True) ** 2]
    assert len(set(map(key, terms))) == 3


def test_the_callers_random_draws_are_left_alone():
    before = sp.core.random.rng.getstate()
    sb.prove("x**2 >= 0", timeout=None)
    assert sp.core.random.rng.getstate() == before

"""Polynomial clauses handed to z3. Only "contradictory" is ever trusted; a model is a mere suggestion.

z3 runs in a process of its own, so that its crash costs one question and no more.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from flint import fmpq
from sympy import Expr, Rational

from symbounds.errors import UnsupportedError
from symbounds.processes import DIED, LATE, LONGEST_START, Child
from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LE, LT, NE, Fact, Rejected, cached
from symbounds.prover.kernel.clock import OutOfTime, seconds_left
from symbounds.prover.kernel.ring import Polynomial, Ring
from symbounds.prover.kernel.terms import Exp, Root
from symbounds.statements.reals import LOCK

_RELATIONS = {GT: "(> {} 0)", GE: "(>= {} 0)", LT: "(< {} 0)", LE: "(<= {} 0)", EQ: "(= {} 0)"}
_RELATIONS |= {NE: "(not (= {} 0))", ANY: "true", 0: "false"}
_MOST_TEXT = 60_000
_LONGEST_QUESTION = 30  # seconds. Some of z3's steps take long, and a few of its routines count none.
STALLED = "Time ran out for the solver z3, on one question."

# Some versions of the `smt` tactic call a satisfiable nonlinear system contradictory, so it is given only
# linear ones. `nlsat` takes the rest, integers included.
#
# What a context has seen decides the order of its terms, and so its models and its count of steps. So each
# question gets a new one. That is dear, and is spared where the shared one quickly shows that there is no
# contradiction to find, which no other context could then find either.
_SERVER = """
import contextlib, ctypes, functools, z3
with contextlib.suppress(AttributeError, OSError, TypeError):  # Let glibc reuse the last context's memory.
    for setting in (-1, -3):  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD
        ctypes.CDLL(None).mallopt(setting, 1 << 25)

def solved(script, tactic, steps, home):
    made = z3.Then("simplify", "smt", ctx=home) if tactic == "linear" else z3.Tactic("qfnra-nlsat", home)
    solver = made.solver()
    solver.set(rlimit=steps, ctrl_c=False)
    solver.from_string(script)
    try:
        return str(solver.check()), solver
    except z3.Z3Exception:
        return "unknown", solver

@functools.lru_cache(maxsize=1024)
def answer(script, tactic, steps, names):
    if not names and solved(script, tactic, 3000, shared)[0] == "sat":
        return "sat", []
    found, solver = solved(script, tactic, steps, spare.pop())
    unknowns = [(z3.Int if x[0] == "n" else z3.Real)(x, solver.ctx) for x in names if found == "sat"]
    values = [solver.model().eval(x, True) for x in unknowns]
    return found, [(x.approx(30) if z3.is_algebraic_value(x) else x).as_string() for x in values]

shared, spare = z3.Context(), []
send(("ready", None))
while True:
    spare = spare or [z3.Context()]  # while the asker is busy
    send(answer(*receive()))
"""
_child: Child | None = None
_ready = False
crashes = 0  # in this process, so far


def contradictory(clauses: Sequence[Sequence[Fact]], whole: frozenset[Expr], steps: int) -> bool:
    if whole and _is_unsat(_script(clauses, whole, linear=True)[0], "linear", steps):
        return True
    return _is_unsat(_script(clauses, whole)[0], "nonlinear", steps)


@cached
def _is_unsat(script: str, tactic: str, steps: int) -> bool:
    return _run(script, tactic, steps)[0] == "unsat"


def model(clauses: Sequence[Sequence[Fact]], whole: frozenset[Expr], steps: int) -> dict[Expr, Expr] | None:
    """Values of the generators, rounded to fractions, at which the clauses may hold."""
    script, ring = _script(clauses, whole)
    names = [f"{'n' if generator in whole else 'g'}{i}" for i, generator in enumerate(ring.generators)]
    answer, values = _run(script, "nonlinear", steps, names)
    return dict(zip(ring.generators, map(Rational, values), strict=True)) if answer == "sat" else None


def require_z3() -> None:
    spec = find_spec("z3")
    if spec is None or not spec.submodule_search_locations:
        problem = (
            "z3-solver is not installed."
            if spec is None
            else f"{spec.origin} hides the solver z3. Rename it."
        )
        raise UnsupportedError(problem)


def start() -> Child:
    global _child, _ready
    if _child is None or not _child.is_alive:
        _child, _ready = Child(_SERVER), False
    return _child


def _run(script: str, tactic: str, steps: int, names: Sequence[str] = ()) -> tuple[str, Any]:
    global _ready, crashes
    with LOCK:
        seconds, child, reply = min(seconds_left(), _LONGEST_QUESTION), start(), LATE
        try:
            _ready = _ready or child.receive(time.monotonic() + LONGEST_START)[0] == "ready"
            if not _ready:
                require_z3()
                raise UnsupportedError(
                    f"The solver z3 did not start, from {getattr(find_spec('z3'), 'origin', '')}."
                )
            child.send((script, tactic, steps, tuple(names)), seconds)
            reply = child.receive(time.monotonic() + seconds)
        finally:
            # Also on an interrupt, or its answer would be taken for the next one's.
            if reply in (LATE, DIED):
                child.stop()
        if reply == LATE:
            raise OutOfTime(STALLED if seconds == _LONGEST_QUESTION else "")
        crashes += reply == DIED
        return reply


def _script(
    clauses: Sequence[Sequence[Fact]], whole: frozenset[Expr], linear: bool = False
) -> tuple[str, Ring]:
    """With `linear`, each product of unknowns is an unknown of its own, which only weakens the clauses."""
    ring, lines = Ring([fact.term for clause in clauses for fact in clause]), {}

    def unknown(powers: Sequence[int]) -> str:
        used = [i for i, k in enumerate(powers) if k for _ in range(int(k))]
        if not used or not linear and used[1:]:
            return "".join(f" g{i}" for i in used)
        name = "_".join(map(str, used))
        integer = f"(declare-const n{name} Int)(define-fun g{name} () Real (to_real n{name}))"
        lines[name] = (
            integer if all(ring.generators[i] in whole for i in used) else f"(declare-const g{name} Real)"
        )
        return f" g{name}"

    def text(polynomial: Polynomial) -> str:
        return f"(+ 0.0 {' '.join(f'(* {_number(c)}{unknown(powers)})' for powers, c in polynomial.terms())})"

    names = [unknown([0] * i + [1]) for i in range(len(ring.generators))]
    asserted = [_RELATIONS[EQ].format(text(relation)) for relation in ring.relations]
    asserted += [
        _RELATIONS[g.signs].format(name)
        for g, name in zip(ring.generators, names, strict=True)
        if isinstance(g, Exp | Root)
    ]
    for clause in clauses:
        options = []
        for term, signs in clause:
            above, below = ring.quotient(term)
            asserted += [] if below.is_one() else [_RELATIONS[NE].format(text(below))]
            if below.is_one() or signs in (EQ, NE):
                options.append(_RELATIONS[signs].format(text(above)))
            else:
                options.append(
                    _RELATIONS[signs].format(
                        text(above * below) if linear else f"(* {text(above)} {text(below)})"
                    )
                )
        asserted.append(f"(or {' '.join(options)})")
    script = "".join(lines.values()) + "".join(f"(assert {text})" for text in dict.fromkeys(asserted))
    if len(script) > _MOST_TEXT:
        raise Rejected("too large for z3")
    return script, ring


def _number(c: fmpq) -> str:
    text = f"{abs(c.p)}.0" if c.q == 1 else f"(/ {abs(c.p)}.0 {c.q}.0)"
    return f"(- {text})" if c < 0 else text

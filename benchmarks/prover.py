"""The prover beside plain SymPy, on the same claims with the same limit each.

    python benchmarks/prover.py [--no-baseline] [--timeout 10] [CORPUS ...]

The corpora, in tests/prover, are model-written and model-labelled: claims (the default), textbook, harder,
inversions and structures; and, with --no-baseline, calculus/kinds, calculus/first, second, third and unseen.
The prover was improved with all but the last in view. That one is a fair guide only while it stays so.

SymPy gets `simplify`, `ask`, `solveset` and `minimum` in turn, in a process that is killed at the limit.
Starting a process is not counted against either.
"""

import argparse
import json
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import sympy as sp

import symbounds as sb
from symbounds.convert.build import build
from symbounds.notation.read.scope import Scope
from symbounds.prover import worker

CORPORA = Path(__file__).parent.parent / "tests" / "prover"


def by_simplify(claim, assumptions):
    found = sp.simplify(claim.func(sp.simplify(claim.lhs - claim.rhs), 0))
    return bool(found) if found in (sp.true, sp.false) else None


def by_ask(claim, assumptions):
    known = (sp.Q.integer(c.args[0]) if isinstance(c, sp.Contains) else c for c in assumptions)
    return sp.ask(claim, sp.And(*known))


def domain_of(claim, assumptions):
    (x,) = claim.free_symbols
    return x, sp.Intersection(
        sp.S.Reals, *(c.args[1] if isinstance(c, sp.Contains) else c.as_set() for c in assumptions)
    )


def by_solveset(claim, assumptions):
    x, domain = domain_of(claim, assumptions)
    return sp.solveset(claim.negated, x, domain).is_empty


def by_minimum(claim, assumptions):
    x, domain = domain_of(claim, assumptions)
    least = sp.minimum(claim.gts - claim.lts, x, domain)
    if least.is_positive or (least.is_zero and claim.rel_op in ("<=", ">=")):
        return True
    return False if least.is_extended_negative else None


def plain_sympy(claim, assumptions, seconds):
    for method in (by_simplify, by_ask, by_solveset, by_minimum):
        with suppress(Exception):  # SymPy gives up in many ways
            if (answer := method(claim, assumptions)) is not None:
                yield bool(answer)
                return


def baseline(row, timeout):
    scope = Scope(row["claim"], row["assume"])
    assumptions = scope.assumptions(row["assume"])
    return worker.run(plain_sympy, (build(scope.claim(row["claim"])[0]), assumptions), timeout).last


def ours(row, timeout):
    return {"proved": True, "refuted": False}.get(sb.prove(row["claim"], row["assume"], timeout).status)


def score(judge, rows, timeout):
    tally = Counter()
    for row in rows:
        sb.prove("x**2 >= 0")  # so that a worker is ready
        start = time.perf_counter()
        answer = judge(row, timeout)
        tally["seconds"] += time.perf_counter() - start
        tally["undecided" if answer is None else "right" if answer == row["truth"] else "wrong"] += 1
    counts = ", ".join(f"{tally[kind]} {kind}" for kind in ("right", "wrong", "undecided"))
    print(f"  {judge.__name__:9} {counts} in {tally['seconds']:.1f} s", flush=True)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["claims"])
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    for name in options.corpora:
        rows = [json.loads(line) for line in (CORPORA / f"{name}.jsonl").read_text().splitlines()]
        print(f"{name}: {len(rows)} claims, {options.timeout:g} s each")
        mine = score(ours, rows, options.timeout)
        if not options.no_baseline:
            theirs = score(baseline, rows, options.timeout)
            print(f"  decided rightly: {mine['right'] / max(1, theirs['right']):.1f} times SymPy's")
            print(f"  total time: {mine['seconds'] / theirs['seconds']:.2f} of SymPy's")


if __name__ == "__main__":
    main()

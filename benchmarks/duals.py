"""Inverse duals: how many `sympy.solve` gets right, how many we do, and our time.

Right means within 1e-10 of direct minimisation at every u tried, from 1e-12 to 1e3. SymPy is given each
function with numbers for its parameters and is credited if any one of its roots is right throughout.
"""

import multiprocessing
import statistics
import subprocess
import sys
import time
from pathlib import Path

import sympy as sp

import symbounds as sb

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.convex.catalogue import ALL, LEVELS, VALUES, lam, minimised, u  # noqa: E402

SECONDS_FOR_SYMPY = 10


def is_right(values, name):
    expected = [minimised(ALL[name], level) for level in LEVELS]
    return all(
        abs(found - truth) <= 1e-10 * abs(truth) for found, truth in zip(values, expected, strict=True)
    )


def sympy_is_right(name):
    psi = ALL[name].formula.subs(VALUES)
    try:
        roots = sp.solve(lam * psi.diff(lam) - psi - u, lam)
        answers = [((u + psi) / lam).subs(lam, root) for root in roots]
        return any(
            is_right([complex(a.subs(u, sp.Rational(x)).evalf(40)) for x in LEVELS], name) for a in answers
        )
    except (NotImplementedError, TypeError, ValueError):
        return False


def with_sympy(name):
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(sympy_is_right, (name,)).get(SECONDS_FOR_SYMPY)
        except multiprocessing.TimeoutError:
            return False


def import_time():
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import sympy"], check=True)
    return time.perf_counter() - start


def main():
    baseline = statistics.median(import_time() for _ in range(5))
    theirs, ours, times = {}, {}, {}
    print(f"{'psi':<26}{'sympy.solve':<13}{'symbounds':<11}seconds")
    for name, psi in ALL.items():
        theirs[name] = with_sympy(name)
        start = time.perf_counter()
        result = sb.inverse_dual(psi.formula, lam, u, upper=psi.upper)
        times[name] = time.perf_counter() - start
        ours[name] = is_right(sb.lambdify([u], result.subs(VALUES))(LEVELS), name)
        words = ["right" if side[name] else "-" for side in (theirs, ours)]
        print(f"{name:<26}{words[0]:<13}{words[1]:<11}{times[name]:.2f}", flush=True)
    median = statistics.median(times.values())
    print(f"right: sympy.solve {sum(theirs.values())}, symbounds {sum(ours.values())}, of {len(ALL)}")
    print(f"median {median:.3f} s = {median / baseline:.2f} SymPy imports")


if __name__ == "__main__":
    main()

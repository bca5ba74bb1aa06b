"""The commands' times in SymPy imports, the memory of `verify`, and how it grows with a manuscript.

Memory is the peak sum over the command and its workers, sampled from /proc, so it needs Linux.
"""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

REPEATS, ROUNDS = 3, 7
# They take turns, so that a slow spell of the machine falls on all of them.
STARTS = {
    "import sympy": ["-c", "import sympy"],
    "symbounds verify": ["-m", "symbounds", "verify"],
    "symbounds prove": ["-m", "symbounds", "prove", "log(1+x) <= x", "--assume", "x > -1"],
    "import symbounds": ["-c", "import symbounds"],
    "from symbounds import *": ["-c", "from symbounds import *"],
    "symbounds --help": ["-m", "symbounds", "--help"],
    "symbounds --version": ["-m", "symbounds", "--version"],
}
PARAGRAPH = r"""
Some words with $x_%(k)d \le \sq{y}$ in them, and a display that is only counted:
\begin{align} a &= \sq{b + %(k)d} \\ &\le c. \end{align}
"""
MARKED = r"""
%% symbounds: check x > 0
\[ \sq{x + %(k)d} \ge x^2 \]
"""
HARD = r"""
%% symbounds: check n integer, n \ge %(k)d, x > 0
\[ \left(1+\frac{x}{n}\right)^{n} \le e^{x} - \frac{x^3}{%(k)d n} \]
"""


def megabytes(pid):
    """The resident memory of a process and of all that it has started."""
    try:
        own = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if "VmRSS" in line)
        children = [
            c for task in Path(f"/proc/{pid}/task").iterdir() for c in (task / "children").read_text().split()
        ]
    except (OSError, StopIteration):
        return 0.0
    return int(own.split()[1]) / 1024 + sum(map(megabytes, children))


def measure(*arguments):
    """The median seconds and the largest memory of a Python command that must succeed."""
    seconds, peak = [], 0.0
    for _ in range(REPEATS):
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(0.01)
        seconds.append(time.perf_counter() - start)
        if process.returncode:
            sys.exit(f"{' '.join(arguments)} ended with status {process.returncode}.")
    return statistics.median(seconds), peak


def manuscript(folder, paragraphs):
    body = "".join((PARAGRAPH + MARKED * (k % 100 == 0)) % {"k": k} for k in range(paragraphs))
    path = Path(folder) / f"{paragraphs}.tex"
    path.write_text(r"\newcommand{\sq}[1]{\left(#1\right)^2}" + body)
    return path


def seconds(arguments, **options):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, **options)
    if done.returncode not in (0, 1):
        sys.exit(f"{' '.join(arguments)} ended with status {done.returncode}.")
    return time.perf_counter() - start


def side_by_side(folder):
    """How much sooner a manuscript of harder steps is done than on one core."""
    path = Path(folder) / "hard.tex"
    path.write_text("".join(HARD % {"k": k} for k in range(2, 14)))
    command, one = ["-m", "symbounds", "verify", str(path)], {min(os.sched_getaffinity(0))}
    return seconds(command, preexec_fn=lambda: os.sched_setaffinity(0, one)) / seconds(command)


def main():
    compileall.compile_dir(find_spec("symbounds").submodule_search_locations[0], quiet=2)  # As pip does.
    rounds = [{name: seconds(arguments) for name, arguments in STARTS.items()} for _ in range(ROUNDS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in STARTS}
    baseline = medians.pop("import sympy")
    print(f"import sympy: {baseline:.2f} s")
    for name, median in medians.items():
        print(f"{name}: {median / baseline:.1f} imports")
    print(f"symbounds verify: {measure('-m', 'symbounds', 'verify')[1]:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        paths = [manuscript(folder, paragraphs) for paragraphs in (0, 2_000, 20_000)]
        empty, small, large = (measure("-m", "symbounds", "verify", str(path))[0] for path in paths)
        print(f"a manuscript of 12 harder steps: {side_by_side(folder):.1f} times as fast as on one core")
        size = paths[-1].stat().st_size / 1e6
    print(
        f"a manuscript of {size:.1f} MB with 200 marked steps: {large:.2f} s, {large / baseline:.1f} imports"
    )
    print(
        f"less the start, that is {(large - empty) / (small - empty):.1f} times a tenth of it (linear is 10)"
    )


if __name__ == "__main__":
    main()

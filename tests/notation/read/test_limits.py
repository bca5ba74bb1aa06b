import subprocess
import sys

import pytest
import sympy as sp

import symbounds as sb
from symbounds.errors import LimitError

TOO_MUCH = [
    *("9**9**9**9", "10**10**10", "1e999999999", "100000!", "gamma(10**7)", "binomial(10**9, 10**8)"),
    *("exp(exp(exp(exp(10))))", "exp(10**9*log(2))", "floor(exp(10**6))", "(2*x)**(10**9)", "(1+x)**(10**9)"),
    *("sqrt(2)**(10**10)", "2**(x + 10**10)", "root(2, 1/10**9)", "1/12**(1/10**30)", "sqrt(10**400 + 1)"),
    "(" * 20_000 + "x" + ")" * 20_000,
    "(" * 9_000 + "x" + ")" * 9_000,
    "|" * 9_000 + "x" + "|" * 9_000,
    "x+" * 500_000 + "x",
    "9" * 5_000,
    "x**" * 500 + "x",
    "*".join(["9**4000"] * 200),
    *(command * 500 + " x" for command in (r"\log", r"\sqrt", r"\hat", r"\sum_{i=1}^n")),
]


@pytest.mark.parametrize("source", TOO_MUCH, ids=lambda source: source[:24])
def test_too_much_is_refused_with_its_limit(source):
    with pytest.raises(LimitError, match="limit|too many") as caught:
        sb.parse(source)
    assert len(str(caught.value)) < 400


def test_real_sizes_are_read():
    assert sb.parse("10**300 + 1000!") == 10**300 + sp.factorial(1000)
    assert sb.parse("exp(-10**300)") == sp.exp(-(10**300))
    assert len(sb.parse("+".join(f"x{j}" for j in range(500))).args) == 500
    nested = sb.parse("log(1+" * 30 + "x" + ")" * 30)
    assert sb.latex(nested).count(r"\log") == 30


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on address space is Linux's")
def test_refusals_fit_in_a_gigabyte():
    program = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
import symbounds as sb
for source in ("9**9**9**9", "(" * 20_000 + "x" + ")" * 20_000, "x+" * 500_000 + "x"):
    try:
        sb.parse(source)
    except sb.SymboundsError:
        print("refused")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["refused"] * 3

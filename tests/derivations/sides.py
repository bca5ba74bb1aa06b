"""Load a derivation file, and hold the sides of its claims against numbers found another way."""

import runpy
from pathlib import Path

import pytest

from symbounds.algebra.given import resolve
from symbounds.algebra.substitute import substitute


def load(name):
    return runpy.run_path(Path(__file__).parents[2] / "derivations" / f"{name}.py")


def check(verdict, point, expected, tolerance=1e-6):
    """`expected` is the derived side, or both sides of an inequality, which must then hold between them."""
    (claim,) = verdict.claim
    values = resolve(point, [claim])
    if isinstance(expected, tuple):
        assert claim.func(*expected)
    else:
        assert claim.rel_op == "=="
        expected = (expected, expected)
    sides = [float(substitute(side, values)) for side in claim.args]
    assert sides == pytest.approx(expected, rel=tolerance)

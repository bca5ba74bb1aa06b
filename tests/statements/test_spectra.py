"""Each rewriting of a trace or a determinant keeps its value at dense matrices that do not commute."""

import os
import random
from functools import reduce

import numpy as np
import pytest

from symbounds.statements.matrices.sizes import definite, name_of
from symbounds.statements.matrices.spectra import Spectra
from symbounds.statements.matrices.words import Intractable
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Binder, Number, Uninterpreted, call, number

CASES, SIZE = int(os.environ.get("SYMBOUNDS_CASES", 150)), 3
LEAVES = [*(definite(name, number(SIZE)) for name in "AABBC"), call("identity", SIZE)]
OPERATIONS = {
    "identity": lambda size: np.eye(SIZE),
    "add": lambda *xs: sum(xs),
    "mul": lambda *xs: reduce(np.dot, xs),
    "pow": lambda x, n: np.linalg.matrix_power(x, int(n)) if np.ndim(x) else x**n,
    "logdet": lambda x: np.log(np.linalg.det(x)),
    **{"neg": np.negative, "reciprocal": np.reciprocal, "exp": np.exp, "log": np.log},
    **{"transpose": np.transpose, "trace": np.trace, "det": np.linalg.det},
    **{">": lambda a, b: a > b + 1e-9, ">=": np.greater_equal, "==": np.isclose},
    "!=": lambda a, b: abs(a - b) > 1e-9,
}


def matrix(chance, depth):
    op = chance.choice(["add", "add", "add", "mul", "mul", "scaled", "pow", "pow", "transpose"]) * bool(depth)
    if not op:
        return chance.choice(LEAVES)
    first = matrix(chance, depth - 1)
    if op in ("add", "mul"):
        return call(op, first, matrix(chance, chance.randrange(depth)))
    if op == "pow":
        return call(op, first, chance.choice([-1, -1, -1, 2, 0]))
    return call("mul", chance.choice([2, 3, -1]), first) if op == "scaled" else call(op, first)


def value(term, at):
    if isinstance(term, Number):
        return float(term.value)
    if isinstance(term, Uninterpreted):
        return value(term.filled(), at)
    if isinstance(term, Binder):
        terms = [value(term.body, at | {"place": j}) for j in range(SIZE)]
        return np.sum(terms) if term.op == "sum" else np.prod(terms)
    if term.op == "element":
        return np.linalg.eigvalsh(at[term.args[0].name[-1]])[at["place"]]
    if term.op == "definite":
        return at[name_of(term)]
    return OPERATIONS[term.op](*(value(x, at) for x in term.args))


def test_the_value_is_kept():
    compared = 0
    for seed in range(CASES):
        chance, roots = random.Random(seed), np.random.default_rng(seed).normal(size=(3, SIZE, SIZE))
        at = {name: x @ x.T / 3 + np.eye(SIZE) / 2 for name, x in zip("ABC", roots, strict=True)}

        def holds_here(side, at=at):
            return all(value(side.claim[0], at | {"place": j}) for j in range(SIZE))

        term = call(chance.choice(["trace", "det"]), matrix(chance, 4))
        spectra = Spectra(Statement(tuple(call("is definite", x) for x in LEAVES[:-1])), holds_here)
        try:
            with np.errstate(divide="raise"):
                expected, found = value(term, at), spectra.number(term)
        except (Intractable, np.linalg.LinAlgError, FloatingPointError, ZeroDivisionError):
            continue
        assert value(found, at) == pytest.approx(expected, rel=1e-5, abs=1e-7), seed
        compared += 1
    assert compared > 0.9 * CASES

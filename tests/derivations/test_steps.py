"""Each step that is a relation holds on numbers, in every result that a shipped derivation makes."""

import random
from pathlib import Path

import pytest
from sympy import Eq, Expr, IndexedBase, Rational, S
from sympy.logic.boolalg import Boolean

import symbounds as sb
from symbounds.algebra.labels import Label
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.numeric.arrays.precise import double_or_nan
from tests.derivations.sides import load

FILES = sorted(
    path.stem
    for path in (Path(__file__).parents[2] / "derivations").glob("[a-z]*.py")
    if "derived=" in path.read_text()
)


def at(expression, point, result):
    """Its value or its truth; `None` where it has none."""
    try:
        value = substitute(expression, point, result.dimension)
        if isinstance(value, Boolean) and not isinstance(value, Expr):
            return bool(value) if value in (S.true, S.false) else None
        number = None if value.free_symbols or value.has(Label) else double_or_nan(value, {})
    except sb.SymboundsError:
        return None
    return number if number == number else None


def points(result, chance):
    def draw(x):
        if isinstance(x, IndexedBase):
            return tuple(draw(x.label if x.is_integer is None else S.One) for _ in range(4))
        whole = x.is_integer or x in counts
        return S(chance.randint(1, 4)) if whole else Rational(chance.randint(1, 19), chance.choice([7, 23]))

    counts = {c.args[0] for c in result.conditions if type(c).__name__ == "Contains"}
    names = sorted(variables(result.value, *result.conditions), key=str)
    for _ in range(30):
        point = {x: draw(x) for x in names}
        if all(at(condition, point, result) for condition in result.conditions):
            yield point


def compared(result, point):
    """Both sides of each relation. An equation for a label or a new letter defines it, until the next one."""
    stated = [step for step in result.steps if step.statement is not None and step.statement.is_Relational]
    stated = [
        step.statement
        for step in stated
        if not step.because.startswith("for #")
        or all(at(x, point, result) for x in step.terms if x.is_Boolean or x.is_Relational)
    ]
    defining = [x for x in stated if isinstance(x, Eq) and (isinstance(x.lhs, Label) or x.lhs.is_Symbol)]
    for place, relation in enumerate(stated):
        # A root is stated after its equation, and anything else before its use.
        nearest = sorted(defining, key=lambda x: -abs(stated.index(x) - place - 0.25))
        meanings = {x.lhs: x.rhs for x in nearest if x.lhs not in point}
        if relation.lhs == result.label and relation is stated[-1]:
            meanings[result.label] = result.value
        elif relation in defining and relation.lhs not in point:
            continue
        sides = list(relation.args)
        for _ in range(3):
            sides = [side.xreplace(meanings) for side in sides]
        yield relation, *(at(side, point, result) for side in sides)


def check(result):
    checked = 0
    for point, _ in zip(points(result, random.Random(0)), range(2), strict=False):
        for relation, left, right in compared(result, point):
            if left is not None and right is not None:
                is_tie = left == pytest.approx(right, rel=1e-9)
                assert is_tie or (relation.rel_op != "==" and relation.func(left, right)), (relation, point)
                checked += 1
    return checked


@pytest.mark.parametrize("name", FILES)
def test_the_steps_of_a_shipped_derivation(name, monkeypatch):
    results, claim = [], sb.Paper.claim

    def noted(self, label, *verdicts, **options):
        results.extend(x for x in options.values() if isinstance(x, sb.Derivation))
        return claim(self, label, *verdicts, **options)

    monkeypatch.setattr(sb.Paper, "claim", noted)
    load(name)
    assert sum(map(check, dict.fromkeys(results))) >= 10


@pytest.mark.parametrize("x", [-1, Rational(1, 2), 3, "x"])
def test_the_steps_of_a_dual_come_from_its_regime(x):
    result = sb.dual("lam**2/2", "lam", x, upper=1)
    assert check(result)
    roots = [s.statement.rhs for s in result.steps if str(s).startswith("lam = ") and "root" in s.because]
    assert bool(roots) == (x not in (-1, 3))

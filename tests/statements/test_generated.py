"""Generated statements, each held against its own tree. `SYMBOUNDS_CASES=20000` runs more of them."""

import os
import random
from collections import Counter
from fractions import Fraction

import mpmath
import pytest

import symbounds as sb
from symbounds.prover import api
from tests.statements import trees

CASES, FIRST = int(os.environ.get("SYMBOUNDS_CASES", 120)), int(os.environ.get("SYMBOUNDS_FIRST_CASE", 0))
INDICES = [Fraction(j) for j in range(-2, 8)]


@pytest.fixture(autouse=True)
def _little_work(monkeypatch, without_hints):
    monkeypatch.setattr(api, "_FIXED_WORK", 40)


def judged(claim, assume):
    try:
        verdict = sb.prove(claim, assume, timeout=None)
    except sb.SymboundsError:
        return "refused", None
    return verdict.status, verdict.counterexample


def is_false_somewhere(stated, chance):
    models = (trees.model(stated, chance) for _ in range(60))
    return any(trees.outcome(stated, *model, INDICES) in (False, "undefined") for model in models)


def is_counterexample(stated, point):
    """What it leaves out may be anything. `None` if it takes `a_1` for a name and no entry."""
    if any("_" in str(name) for name in point):
        return None
    with mpmath.workdps(trees.DIGITS):
        given = {
            str(x): Fraction(v.p, v.q) if v.is_Rational else mpmath.mpf(v.evalf(trees.DIGITS))
            for x, v in point.items()
        }
    at = {"x": Fraction(1), "y": Fraction(1), "n": Fraction(1)} | given
    indices = {Fraction(name[2:-1]) for name in given if "[" in name}
    found = trees.outcome(stated, at, lambda name, j: given.get(f"{name}[{j}]", Fraction(1)), indices)
    return found is False or (found is None and _is_tie(stated, at, given))


def _is_tie(stated, at, given):
    with mpmath.workdps(trees.DIGITS):
        try:
            trees.value(stated.relation, at, lambda name, j: given.get(f"{name}[{j}]", Fraction(1)))
        except trees.TooClose:
            return True
    return False


def test_each_verdict_agrees_with_the_value_of_the_tree():
    tally, wrong = Counter(), []
    for seed in range(FIRST, FIRST + CASES):
        stated, chance = trees.claim(seed), random.Random(seed)
        for syntax in (trees.PLAIN, trees.LATEX):
            status, point = judged(*trees.texts(stated, syntax))
            tally[status] += 1
            if (status == "proved" and is_false_somewhere(stated, chance)) or (
                status == "refuted" and is_counterexample(stated, point) is False
            ):
                wrong.append((seed, status, point, *trees.texts(stated, syntax)))
    print(dict(tally), *wrong, sep="\n")
    assert not wrong
    assert min(tally["proved"], tally["refuted"]) > CASES / 4


def test_names_order_and_syntax_never_flip_a_verdict():
    tally, flipped = Counter(), []
    for seed in range(10**6 + FIRST, 10**6 + FIRST + CASES // 2):
        stated, chance = trees.claim(seed), random.Random(seed)
        letters = chance.sample("ijkmpqrs", 8)
        laws = tuple(
            (letters[0], a, b, trees.renamed(body, {k: letters[0]}), e) for k, a, b, body, e in stated.laws
        )
        other = stated._replace(relation=trees.renamed(stated.relation, {}, iter(letters)), laws=laws)
        spellings = [
            trees.texts(stated, trees.PLAIN),
            trees.texts(other, trees.PLAIN),
            trees.texts(other, trees.LATEX),
        ]
        statuses = {judged(claim, chance.sample(assume, len(assume)))[0] for claim, assume in spellings}
        tally[" or ".join(sorted(statuses))] += 1
        flipped += [(seed, spellings)] if statuses >= {"proved", "refuted"} else []
    print(dict(tally), *flipped, sep="\n")
    assert not flipped
    assert min(tally["proved"], tally["refuted"]) > CASES / 20

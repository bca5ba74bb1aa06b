"""Every formula that `symbounds verify` derives, against Arb, at seeded points across its range."""

import numpy as np
import pytest
from sympy import Indexed, IndexedBase, Sum

import symbounds as sb
from symbounds.algebra.values import variables
from symbounds.errors import DomainError
from symbounds.numeric.balls import evaluate as balls
from symbounds.results import Case

POINTS, USERS = 48, 4


def derived_formulas():
    from derivations.federated import paper

    results = {f.derived.value: (f.id, f.derived) for f in paper._report.findings if f.derived is not None}
    # Past one round, hidden leakage is known only by sampling.
    return [(id, result.subs({"T": 1}) if result.known else result) for id, result in results.values()]


def draw(x, bounded, random):
    """Counts run to 1e18 and scales from 1e-100 to 1e100. A count that bounds a sum or an index is small."""
    shape = (POINTS, USERS) if isinstance(x, IndexedBase) else (POINTS,)
    extreme = random.random(shape) < 0.5
    if x.is_integer:
        small = random.integers(1, USERS + 1, shape)
        return (
            small
            if x in bounded
            else np.where(extreme, (10 ** random.uniform(0, 18, shape)).astype(np.int64), small)
        )
    return 10 ** np.where(extreme, random.uniform(-100, 100, shape), random.uniform(-2, 2, shape))


def by_arb(result, point):
    """The value of the first branch that applies, or `None` outside the model."""
    for case in (Case(result.value, result.conditions), *result.cases):
        known = [c for c in case.conditions if variables(c) <= point.keys()]
        if all(balls.truth(condition, point, 4096) for condition in known):
            return float(balls.digits(substitute_norms(case.value, result), point, 17))
    return None


def substitute_norms(value, result):
    return value.replace(sb.sqnorm, lambda vector: result.dimension * vector**2)


def test_every_derived_formula_against_arb():
    formulas = derived_formulas()
    assert len(formulas) >= 12
    for seed, (id, result) in enumerate(formulas):
        random = np.random.default_rng(seed)
        arguments = sorted(variables(result.value, *filter(None, [result.dimension])), key=str)
        parts = [result.value, *result.conditions]
        bounds = [limit for part in parts for total in part.atoms(Sum) for limit in total.limits]
        bounded = variables(
            *bounds, *(index for part in parts for x in part.atoms(Indexed) for index in x.indices)
        )
        columns = [draw(x, bounded, random) for x in arguments]
        true = [
            by_arb(result, {x: c[row].tolist() for x, c in zip(arguments, columns, strict=True)})
            for row in range(POINTS)
        ]
        inside = np.array([value is not None for value in true])
        assert inside.sum() >= POINTS / 4, id
        function = sb.lambdify(arguments, result)
        values = function(*(column[inside] for column in columns))
        expected = [value for value in true if value is not None]
        np.testing.assert_allclose(values, expected, rtol=1e-12, atol=1e-322, err_msg=id)
        for row in np.flatnonzero(~inside)[:2]:
            with pytest.raises(DomainError):
                function(*(column[row] for column in columns))

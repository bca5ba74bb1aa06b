"""Reads a told proof as a person would, and evaluates each line at points that meet its conditions."""

import random

import sympy as sp
from sympy.core.function import AppliedUndef

VALUES = [sp.Rational(k, 20) for k in (0, 20, 40, 60, 140, -20, -40, 10, 7, 2, 15, 18, 30, -10, -4)]


def number(term, functions, point):
    def opened(call):
        name = call.func.__name__
        x, body = functions[name.rstrip("'")]
        return (
            body.diff(x, name.count("'")).subs(x, call.args[0]) if "'" in name else body.subs(x, call.args[0])
        )

    term = sp.sympify(term).replace(lambda x: isinstance(x, AppliedUndef), opened)
    value = term.xreplace({x: point[x.name] for x in term.free_symbols if x.name in point}).doit().evalf(40)
    return value if value.is_Number and value.is_finite else None


def truth(relation, functions, point):
    """`None` where a side has no value, and for a strict relation at a near tie."""
    if isinstance(relation, sp.Contains):
        return bool(number(relation.args[0], functions, point) % 1 == 0)
    if isinstance(relation, sp.And | sp.Or):
        return (all if isinstance(relation, sp.And) else any)(
            truth(x, functions, point) for x in relation.args
        )
    if not isinstance(relation, sp.Rel):
        return None
    sides = [number(side, functions, point) for side in relation.args]
    if None in sides:
        return None
    gap = sides[0] - sides[1]
    if gap != 0 and abs(gap) < 1e-25 * (1 + abs(sides[0])):
        return True if relation.rel_op in ("==", "<=", ">=") else None
    return bool(relation.func(gap, 0))


def lines_at(steps, point):
    """Each line and each relation in its reason, with its truth, in the passages that the point reaches."""
    functions, point, skipped = {}, dict(point), None
    for step in steps:
        if skipped is not None and step.depth > skipped:
            continue
        skipped, said = None, [x for x in step.terms if isinstance(x, sp.Rel | sp.And)]
        if step.statement is not None:
            cited = said if step.because.startswith("as #") else []
            yield from ((step, truth(x, functions, point)) for x in (step.statement, *cited))
        elif step.because.startswith("Let"):
            functions[said[0].lhs.func.__name__] = said[0].lhs.args[0], said[0].rhs
        elif step.because.startswith(("Write", "Substitute")):
            for x in said[: None if step.because.startswith("Write") else 1]:
                value = x.rhs.xreplace({y: point[y.name] for y in x.rhs.free_symbols if y.name in point})
                point[x.lhs.name] = value
        elif step.because.endswith(":") and not all(truth(x, functions, point) for x in said):
            skipped = step.depth


def evaluated(verdict, count=8):
    names = sorted({x.name for event in (*verdict.claim, *verdict.conditions) for x in event.free_symbols})
    chance, seen = random.Random(0), []
    for _ in range(300):
        point = {name: chance.choice(VALUES) for name in names}
        if len(seen) < count and point not in seen and all(truth(x, {}, point) for x in verdict.conditions):
            seen.append(point)
            yield from ((step, holds, point) for step, holds in lines_at(verdict.steps, point))

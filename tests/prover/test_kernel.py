"""The rules by themselves, with no search and no sampling in front of them."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
import sympy as sp
from flint import arb
from sympy import S, oo

import symbounds as sb
from symbounds.convert.build import build
from symbounds.convert.inert import inert
from symbounds.notation.read.scope import Scope
from symbounds.numeric.balls.evaluate import ball
from symbounds.prover import kernel
from symbounds.prover.kernel import signs, translate
from symbounds.prover.kernel.base import EQ, GE, GT, LT, Fact, Rejected
from symbounds.prover.kernel.checker import Proof, check, premises
from symbounds.prover.kernel.derivative import derivative
from symbounds.prover.kernel.goals import Context, Goal
from symbounds.prover.kernel.limits import limit
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.problem import goals_of
from symbounds.prover.search.budget import Budget
from symbounds.prover.search.deepening import Search
from symbounds.statements.domain import needs
from symbounds.statements.meaning import Meaning
from symbounds.statements.statement import stated
from symbounds.statements.terms import call

x, y, r = sp.symbols("x y r", real=True)
VALUES = [S(-3), S(-1), -S.One / 5, S.Zero, S.One / 3, S.One, S(5) / 2]


def term(text):
    return translate.Translator().term(Scope().term(text))


def problem(claim, *assume):
    scope = Scope(claim, assume)
    return stated(scope.claim(claim), scope.assumed(assume))


def tampered(proof):
    yield Proof("algebra", (signs.QUICK,))
    yield proof._replace(rule="axiom")
    yield proof._replace(parts=proof.parts[:-1] if proof.parts else (proof,))
    if proof.rule == "slope":
        variable, anchor, *rest = proof.arguments
        yield proof._replace(arguments=(variable, anchor + 1, *rest))
        yield proof._replace(arguments=(variable, anchor, -rest[0], rest[1]))
    for place, part in enumerate(proof.parts):
        if part.rule == "slope":
            yield from (
                proof._replace(parts=(*proof.parts[:place], other, *proof.parts[place + 1 :]))
                for other in tampered(part)
            )


def test_a_tampered_proof_is_rejected():
    pinsker = "p*log(p/q) + (1-p)*log((1-p)/(1-q)) >= {}*(p-q)**2"
    verdict = sb.prove(pinsker.format(2), ["0 < p < 1", "0 < q < 1"], timeout=None)
    given, proof, (*first, last) = verdict.statement, verdict.proof, verdict.proof.parts
    assert check(given, proof)
    forgeries = list(tampered(last))
    assert len(forgeries) > 5
    assert not any(check(given, proof._replace(parts=(*first, forgery))) for forgery in forgeries)
    assert not check(replace(given, claim=problem(pinsker.format(3)).claim), proof)
    assert not check(replace(given, assumptions=given.assumptions[1:]), proof)


def test_the_kernel_imports_nothing_of_the_search():
    for path in Path(kernel.__file__).parent.rglob("*.py"):
        modules = [
            node.module for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)
        ]
        assert all(
            m.startswith("symbounds.prover.kernel") for m in modules if m.startswith("symbounds.prover")
        )


@pytest.mark.parametrize(
    ("given", "rule", "arguments"),
    [
        (("1/(x-1) + 1 <= 0", "x > 2"), "slope", (x, S.Zero, S.One, False)),  # across a pole
        (("exp(x) - x - 1 > 0",), "slope", (x, S.Zero, S.One, True)),  # the anchor itself
        (("x*y >= 0", "x > 0", "x*y**2 > -y"), "slope", (x, S.Zero, S.One, False)),  # a fact lost on the way
        (("r*x/(r*x + 1) <= 1/2", "x > 0", "r >= 0"), "slope", (x, oo, S.One, False)),
        (("x**2 - 1 >= 0", "x > -2", "x < 2"), "extremes", (x, S(-2), S(2), S.One, False)),
        (("x >= y", "y > 0", "x < -y"), "compare", (2, x, S.One)),
        (("x > 0", "x >= 0"), "cases", (x, (GT,))),
        (("x > 0",), "lemma", (term("log(x)"), GE)),
        (("x >= 1", "x > 0"), "change", (x, r, x, r + 1)),
        (("x**2 <= 1", "x >= 0", "x <= 2"), "boxes", ()),
        (("x >= 1", "x >= 0"), "induct", (x, S.One)),
    ],
)
def test_no_rule_proves_a_false_goal(given, rule, arguments):
    left, search = premises(goals_of(problem(*given))[-1], rule, arguments), Search(Budget(2000), prune=False)
    assert left is None or not all(search.prove(goal, 1) for goal in left)


def test_a_name_must_be_new():
    assert premises(Goal(Context(), term("floor(x) - y"), EQ), "name", ((term("floor(x)"),), (y,))) is None


@pytest.mark.parametrize(
    "op", sorted({*translate.FUNCTIONS, "pow", "gamma", "factorial", "binomial"} - {"pi", "e"})
)
def test_a_translation_and_the_meaning_have_sympys_values_and_one_domain(op):
    names = inert(x), inert(y)
    two = op in ("add", "mul", "max", "min", "delta", "mod", "pow", "binomial")
    typed = call(op, names[0], *([-1] if op == "lambertw" else names[1:] * two))
    translated = translate.Translator().term(typed)
    for point in ({x: a, y: b} for a in [*VALUES, -S.One / 3] for b in VALUES[1:6]):
        at = Meaning({inert(name): inert(value) for name, value in point.items()})
        found, is_defined = ball(translated, point, 64), at.truth(call("<", typed, call("oo")))
        assert is_defined is not False or found.is_nan()
        if op not in ("gamma", "factorial", "binomial"):
            assert is_defined == all(map(at.truth, needs(typed)))
            assert found.is_finite() == is_defined or (op == "pow" and point[x] < 0)
        if is_defined and (expected := complex(build(typed).subs(point).evalf(30))) == expected:
            assert float(arb(at.value(typed))) == pytest.approx(expected, abs=1e-12)
            assert found.is_nan() or float(found) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "exp(x) + exp(y) + log(x) + log(y)",
        "erf(x) + erf(y) + atan(x) + atan(y) + sin(x) + cos(y) + log(2) + pi",
        "LambertW(x) + Abs(y) + floor(x) + sqrt(y)",
        "LambertW(x, -1) + sign(y)",
    ],
)
def test_every_law_holds_at_points(text):
    clauses = signs.problem(Fact(term(text), GT), Context(), signs.TANGENTS)[0][1:]
    points = [
        p for p in ({x: a, y: b} for a in VALUES for b in VALUES) if ball(term(text), p, 64).is_finite()
    ]
    assert points
    for point in points:
        for clause in clauses:
            values = [(ball(part, point, 128), allowed) for part, allowed in clause]
            assert any(allowed & (GT if v > 0 else LT if v < 0 else EQ) for v, allowed in values), (
                clause,
                point,
            )


@pytest.mark.parametrize(
    "text", ["exp(x*y)", "log(x)/x", "x**(2/3)", "erf(x**2)", "atan(x)", "sin(x)*cos(x*y)"]
)
def test_a_derivative_matches_sympy(text):
    point = {x: S(5) / 7, y: S(2)}
    assert ball(derivative(term(text), x), point, 64).overlaps(ball(sb.parse(text).diff(x), point, 64))


@pytest.mark.parametrize(
    "text",
    [
        "log(x**2*y**2)",
        "log(x*y)",
        "sqrt(x**2*y)",
        "sqrt(x*y)",
        "sqrt(x**3/y)",
        "Abs(x*y - x)",
        "exp(x - log(y)/2)/exp(x/3)",
        "(x**2*y**4)**(1/3)",
    ],
)
@pytest.mark.parametrize("known", [(), (Fact(x, GE),), (Fact(-x, GT),), (Fact(-x, GE), Fact(-y, GT))])
def test_a_normal_form_keeps_the_value(text, known):
    typed = term(text)
    for point in ({x: a, y: b} for a in VALUES for b in VALUES):
        value = ball(typed, point, 64)
        if value.is_finite() and all(
            allowed & (EQ, GT, LT)[int(sp.sign(t.subs(point)))] for t, allowed in known
        ):
            found = ball(normal(typed, Context(known)), point, 64)
            assert found.is_finite() and found.overlaps(value), point


@pytest.mark.parametrize(
    ("text", "end", "expected"),
    [
        ("x*log(x)", S.Zero, "0"),
        ("(exp(r*x) - 1 - r*x)/x**2", S.Zero, "r**2/2"),
        ("exp(r*log(x))", S.Zero, "0"),
        ("x*log(1 + r/x)", oo, "r"),
        ("log(1 + exp(r*x)) - r*x", oo, "0"),
        ("sqrt(x**2 + x) - x", oo, "1/2"),
        ("log(log(x))/log(x) + erf(x) + atan(x)", oo, "1 + pi/2"),
    ],
)
def test_limits(text, end, expected):
    known = Context((Fact(r, GT),))
    assert normal(limit(term(text), x, end, -1 if end == oo else 1, known) - term(expected), known) == 0


@pytest.mark.parametrize("text", ["r*x/(r*x + 1)", "exp(-r*x)", "sin(x)"])
def test_a_limit_that_depends_on_a_sign_is_refused(text):
    with pytest.raises(Rejected):
        limit(term(text), x, oo, -1, Context((Fact(r, GE),)))

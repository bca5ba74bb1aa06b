"""Random statements as plain tuples, with printers and an evaluator that share nothing with the package."""

import math
import operator
import random
from fractions import Fraction
from typing import NamedTuple

import mpmath

RELATIONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
RELATIONS |= {">": operator.gt, ">=": operator.ge}
DIGITS = 300
SMALL = [Fraction(x) for x in ("0", "1", "2", "3", "-1", "-2", "1/2", "5", "3/2", "-1/3")]


class Claim(NamedTuple):
    """`ground` are relations. A law is (index, first, last, relation, whether it says `for all`)."""

    relation: tuple
    ground: tuple
    laws: tuple


def num(value):
    return ("num", Fraction(value))


def var(name):
    return ("var", name)


def place(chance, whole):
    """An integer term, for a limit or a subscript."""
    base = chance.choice([num(chance.randint(-1, 4)), num(1), *map(var, whole), var(whole[-1])])
    return ("add", base, num(1)) if base[0] == "var" and chance.random() < 0.15 else base


def near_tie(chance):
    tiny = ("pow", num(10), -chance.choice((12, 40, 70)))
    curved = chance.choice((("log", ("add", num(1), tiny)), ("sub", ("exp", tiny), num(1))))
    return curved, ("mul", tiny, num(chance.choice(("1", "1/2", "2"))))


def tree(chance, depth, whole=("n",)):
    def inner():
        return tree(chance, depth - 1, whole)

    kind = chance.choice("nvvee" if depth <= 0 else "nve++-**/^uucctsssp")
    if kind == "n":
        return num(chance.choice(SMALL))
    if kind == "v":
        return var(chance.choice(("x", "y", *whole)))
    if kind == "e":
        return ("el", chance.choice("aab"), place(chance, whole))
    if kind in "+-*/":
        return ({"+": "add", "-": "sub", "*": "mul", "/": "div"}[kind], inner(), inner())
    if kind == "^":
        return ("pow", inner(), chance.choice((0, 2, 2, 3, -1)))
    if kind == "u":
        op = chance.choice(("abs", "floor", "exp", "sqrt", "log", "max"))
        return (op, inner(), inner()) if op == "max" else (op, inner())
    if kind == "c":
        left = tree(chance, 0, whole)
        test = (chance.choice(list(RELATIONS)), left, chance.choice((left, num(0), tree(chance, 0, whole))))
        return ("cases", test, inner(), inner())
    if kind == "t":
        one, other = near_tie(chance)
        return chance.choice((("cases", (">", one, other), inner(), inner()), ("floor", ("sub", one, other))))
    index = chance.choice("iijjnx")  # n and x shadow the free ones
    body = tree(chance, depth - 1, (*whole, index))
    return ("sum" if kind == "s" else "prod", index, place(chance, whole), place(chance, whole), body)


def renamed(t, names, fresh=None):
    """With free names changed, and with each bound one changed too if `fresh` yields new letters."""
    if t[0] == "var":
        return var(names.get(t[1], t[1]))
    if t[0] in ("sum", "prod"):
        index = next(fresh, None) if fresh else None
        first, last = (renamed(end, names, fresh) for end in t[2:4])
        return (t[0], index or t[1], first, last, renamed(t[4], {**names, t[1]: index or t[1]}, fresh))
    return tuple(renamed(x, names, fresh) if isinstance(x, tuple) else x for x in t)


def slipped(t, chance):
    """The same, or with a slip of the kind that a careless reader makes."""
    if t[0] in ("sum", "prod") and chance.random() < 0.5:
        _, index, first, last, body = t
        count = ("add", ("sub", last, first), num(1))
        frozen = renamed(body, {index: "n"}, iter("pqrs"))
        return chance.choice((("mul", count, frozen), (t[0], index, last, first, body), num(t[0] == "prod")))
    if t[0] == "cases" and chance.random() < 0.5:
        return chance.choice(t[2:])
    return tuple(slipped(x, chance) if isinstance(x, tuple) else x for x in t)


def claim(seed):
    chance = random.Random(seed)
    left = tree(chance, chance.choice((1, 2, 2, 3)))
    same = renamed(left, {}, iter("pqrsuvw"))
    right = chance.choice((same, slipped(left, chance), slipped(same, chance), num(0), tree(chance, 1)))
    ground = [(">=", var("n"), num(chance.choice((0, 1, 1, 2))))]
    ground += chance.sample(
        [
            (">", var("x"), num(0)),
            ("<=", var("y"), var("x")),
            (">=", var("y"), num(-1)),
            ("<=", var("n"), num(3)),
        ],
        chance.randint(0, 2),
    )
    k = chance.choice("kkij")
    entry, other = ("el", "a", var(k)), ("el", "b", var(k))
    bodies = [
        (">", entry, num(0)),
        ("<=", entry, var("x")),
        (">=", other, entry),
        ("=", other, ("mul", entry, num(2))),
    ]
    is_explicit = chance.random() < 0.4
    is_ranged = chance.random() < 0.4 and (is_explicit or ground[0][2] != num(0))
    span = (num(1), var("n")) if is_ranged else (None, None)
    laws = tuple((k, *span, body, is_explicit) for body in chance.sample(bodies, chance.choice((0, 0, 1, 2))))
    return Claim((chance.choice(("=", "=", *RELATIONS)), left, right), tuple(ground), laws)


PLAIN = {
    "add": "({0} + {1})", "sub": "({0} - {1})", "mul": "({0}*{1})", "div": "({0}/{1})", "pow": "({0}**({1}))",
    "abs": "abs({0})", "floor": "floor({0})", "exp": "exp({0})", "sqrt": "sqrt({0})", "log": "log({0})",
    "max": "max({0}, {1})", "el": "{0}[{1}]", "var": "{0}", "cases": "Piecewise(({1}, {0}), ({2}, True))",
    "sum": "Sum({3}, ({0}, {1}, {2}))", "prod": "Product({3}, ({0}, {1}, {2}))", "num": "({0})",
    **{op: f"{{0}} {op} {{1}}" for op in RELATIONS},
    "whole": "{0} integer", "all": "{0} for all {1}", "range": "{0} in {1}..{2}",
}  # fmt: skip
LATEX = {
    "add": r"\left({0}+{1}\right)", "sub": r"\left({0}-{1}\right)", "mul": r"\left({0}\cdot {1}\right)",
    "div": r"\frac{{{0}}}{{{1}}}", "pow": r"\left(\left({0}\right)^{{{1}}}\right)",
    "abs": r"\left|{0}\right|",
    "floor": r"\lfloor {0}\rfloor", "exp": r"\exp\left({0}\right)", "sqrt": r"\sqrt{{{0}}}",
    "log": r"\log\left({0}\right)", "max": r"\max\{{{0},{1}\}}", "el": "{0}_{{{1}}}", "var": "{0}",
    "cases": r"\begin{{cases}} {1} & {0} \\ {2} & \text{{otherwise}} \end{{cases}}", "num": "({0})",
    "sum": r"\left(\sum_{{{0}={1}}}^{{{2}}} {3}\right)",
    "prod": r"\left(\prod_{{{0}={1}}}^{{{2}}} {3}\right)",
    "=": "{0} = {1}", "!=": r"{0} \ne {1}", "<": "{0} < {1}", "<=": r"{0} \le {1}", ">": "{0} > {1}",
    ">=": r"{0} \ge {1}", "whole": r"{0} \in \mathbb{{Z}}", "all": r"{0} \quad \forall {1}",
    "range": r"{0} \in \{{1,\dots,{2}\}}",
}  # fmt: skip


def spell(t, syntax):
    if t[0] == "num" and t[1].denominator == 1 and t[1] >= 0:
        return str(t[1])
    return syntax[t[0]].format(*(spell(x, syntax) if isinstance(x, tuple) else x for x in t[1:]))


def texts(stated, syntax):
    """The claim and its assumptions."""
    assume = [("whole", "n"), *stated.ground]
    for index, first, last, body, is_explicit in stated.laws:
        span = first and ("range", index, first, last)
        assume += [("all", body, span or index)] if is_explicit else [body, span] if span else [body]
    wrap = "${}$" if syntax is LATEX else "{}"
    return wrap.format(spell(stated.relation, syntax)), [wrap.format(spell(x, syntax)) for x in assume]


class Undefined(Exception):
    pass


class TooClose(Exception):
    """Rounding could decide it, or a number is too large."""


def _real(x):
    return mpmath.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else x


def _combine(op, a, b):
    return op(a, b) if isinstance(a, Fraction) and isinstance(b, Fraction) else op(_real(a), _real(b))


def _sign(a, b=Fraction(0)):
    gap = _combine(operator.sub, a, b)
    if not isinstance(gap, Fraction) and abs(gap) <= (1 + abs(_real(a))) * mpmath.mpf(10) ** (50 - DIGITS):
        raise TooClose
    return (gap > 0) - (gap < 0)


def value(t, at, entry):
    """`at` has the variables, and `entry(name, index)` the sequences."""
    kind = t[0]
    if kind in ("num", "var"):
        return t[1] if kind == "num" else at[t[1]]
    if kind == "el":
        return entry(t[1], value(t[2], at, entry))
    if kind == "cases":
        return value(t[2] if value(t[1], at, entry) else t[3], at, entry)
    if kind in ("sum", "prod"):
        total, (first, last) = Fraction(kind == "prod"), (int(value(end, at, entry)) for end in t[2:4])
        for j in range(first, last + 1):
            term = value(t[4], {**at, t[1]: Fraction(j)}, entry)
            total = _combine(operator.add if kind == "sum" else operator.mul, total, term)
        return total
    x, *rest = (value(part, at, entry) if isinstance(part, tuple) else part for part in t[1:])
    if kind in RELATIONS:
        return RELATIONS[kind](_sign(x, *rest), 0)
    if (kind == "div" and not _sign(rest[0])) or (kind == "pow" and rest[0] < 0 and not _sign(x)):
        raise Undefined
    if kind in ("add", "sub", "mul", "div"):
        return _combine(getattr(operator, kind.replace("div", "truediv")), x, rest[0])
    if kind in ("pow", "abs", "max"):
        return x ** rest[0] if kind == "pow" else abs(x) if kind == "abs" else _combine(max, x, rest[0])
    if kind == "floor":
        if not isinstance(x, Fraction):
            _sign(x, mpmath.nint(x))
        return Fraction(math.floor(x) if isinstance(x, Fraction) else int(mpmath.floor(x)))
    if kind != "exp" and _sign(x) < (kind == "log"):
        raise Undefined
    if abs(x) > 500 and kind == "exp":
        raise TooClose
    exact = {("exp", 0): 1, ("log", 1): 0, ("sqrt", 0): 0, ("sqrt", 1): 1}
    return (
        Fraction(exact[kind, x])
        if isinstance(x, Fraction) and (kind, x) in exact
        else getattr(mpmath, kind)(_real(x))
    )


def outcome(stated, at, entry, indices):
    """True, False or "undefined"; `None` outside the assumptions or at a tie. Laws are tried at `indices`."""
    with mpmath.workdps(DIGITS):
        try:
            if not all(value(relation, at, entry) for relation in stated.ground):
                return None
            for index, first, _, body, _ in stated.laws:
                inside = (j for j in indices if first is None or 1 <= j <= at["n"])
                if not all(value(body, {**at, index: j}, entry) for j in inside):
                    return None
            return value(stated.relation, at, entry)
        except TooClose:
            return None
        except Undefined:
            return "undefined"


def model(stated, chance):
    """Values, and entries that are drawn to meet the laws where those apply and are wild elsewhere."""
    at = {"x": chance.choice(SMALL), "y": chance.choice(SMALL), "n": Fraction(chance.randint(0, 4))}
    rows = {}

    def entry(name, j):
        for _ in range(0 if j in rows else 40):
            a = chance.choice(SMALL)
            rows[j] = {"a": a, "b": chance.choice((2 * a, chance.choice(SMALL)))}
            if outcome(stated._replace(ground=(), relation=("=", num(0), num(0))), at, entry, [j]):
                break
        return rows[j][name]

    return at, entry

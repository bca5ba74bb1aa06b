"""One form for each atom. Where the context holds and a term is defined, its normal form equals it."""

from __future__ import annotations

from flint import fmpz
from sympy import Add, Expr, Integer, Mul, Rational, S, Symbol, factorial
from sympy.polys.appellseqs import bernoulli_poly

from symbounds.prover.kernel.base import EQ, GE, GT, LE, LT, NE, Rejected, cached
from symbounds.prover.kernel.goals import Context, linear
from symbounds.prover.kernel.ring import coefficients, expanded, factored
from symbounds.prover.kernel.signs import shows, sign
from symbounds.prover.kernel.terms import (
    Apply,
    Atan,
    Atom,
    BySign,
    Cos,
    Erf,
    Exp,
    Floor,
    Gamma,
    Lambert,
    Log,
    Magnitude,
    Over,
    Pi,
    Root,
    Sin,
    Times,
    Total,
    add,
    is_partial,
    key,
    leaves,
    put,
    rebuild,
    sub,
    surface,
)

LONGEST_WRITTEN_OUT = 40
_MOST_PULLED_POWER = 12


def normal(term: Expr, context: Context) -> Expr:
    """The term expanded, with its atoms in normal form."""
    return expanded(with_normal_atoms(term, context))


def factors(term: Expr, context: Context) -> tuple[Rational, tuple[tuple[Expr, int], ...]]:
    return factored(with_normal_atoms(term, context))


def product(constant: Expr, parts: tuple[tuple[Expr, int], ...] | list[tuple[Expr, int]]) -> Expr:
    return Mul(constant, *(part**k for part, k in parts))


@cached
def with_normal_atoms(term: Expr, context: Context) -> Expr:
    if isinstance(term, Atom):
        return _atom(term, context.about(term)) if term.args else term
    if not any(isinstance(part, Atom) for part in surface(term)):
        return term
    return rebuild(term, [with_normal_atoms(part, context) for part in term.args])


@cached
def _atom(atom: Atom, context: Context) -> Expr:
    if isinstance(atom, Apply):
        return Apply(atom.args[0], *(normal(argument, context) for argument in atom.args[1:]))
    if isinstance(atom, Over):
        return _over(atom, context)
    if isinstance(atom, Log | Root | Magnitude):
        constant, parts = factors(atom.argument, context)
        if isinstance(atom, Root):
            return _root(constant, parts, int(atom.args[1]), context)
        return (_log if isinstance(atom, Log) else _magnitude)(constant, parts, context)
    if isinstance(atom, BySign):
        return _by_sign(atom, context)
    u = normal(atom.argument, context)
    if isinstance(atom, Exp):
        return _exp(u, context)
    if isinstance(atom, Sin | Cos) and (turned := _by_angle(atom, u)) is not None:
        return with_normal_atoms(turned, context)
    if isinstance(atom, Atan) and u in (1, -1):
        return u * Pi() / 4
    if isinstance(atom, Erf | Atan | Sin | Cos):
        if u == 0:
            return S.One if isinstance(atom, Cos) else S.Zero
        return atom.func(u) if _leads_up(u) else atom.func(-u) * (1 if isinstance(atom, Cos) else -1)
    if isinstance(atom, Floor):
        whole = Add(*(part for part in Add.make_args(u) if context.is_whole(part)))
        return whole + (Integer((u - whole) // 1) if (u - whole).is_Rational else Floor(u - whole))
    if isinstance(atom, Gamma):
        return _gamma(u, context)
    return _lambert(u, atom.args[1], context)


def _by_angle(atom: Sin | Cos, u: Expr) -> Expr | None:
    """With a multiple of `pi/2` taken out of the angle, or exactly at a multiple of `pi/6` or `pi/4`."""
    turn = next((c for c, rest in (part.as_coeff_Mul() for part in Add.make_args(u)) if rest == Pi()), S.Zero)
    rest, sine = u - turn * Pi(), (turn + (S.Half if isinstance(atom, Cos) else 0)) % 2
    if turn and (2 * turn).is_Integer:
        return (Sin(rest), Cos(rest), -Sin(rest), -Cos(rest))[2 * sine]
    squares = {Rational(1, 6): 1, Rational(1, 4): 2, Rational(1, 3): 3}
    square = squares.get(min(sine % 1, 1 - sine % 1)) if rest == 0 else None
    return square and (1 if sine < 1 else -1) * Root(Integer(square), Integer(2)) / 2


def _leads_up(u: Expr) -> bool:
    """True of just one of `u` and `-u`."""
    return bool(max((part.as_coeff_Mul() for part in Add.make_args(u)), key=lambda pair: key(pair[1]))[0] > 0)


def _primes(c: Rational) -> list[tuple[Expr, int]]:
    """Factors of a positive fraction: its small primes, and what is left."""
    found = []
    for n, side in ((c.p, 1), (c.q, -1)):
        parts = fmpz(n).factor_smooth(12) if n.bit_length() < 2000 else [(n, 1)]
        found += [(Integer(int(p)), side * int(k)) for p, k in parts]
    return found


def _signed(
    constant: Rational, parts: tuple[tuple[Expr, int], ...], context: Context, zero: bool
) -> tuple[list[tuple[Expr, int]], Expr]:
    """A positive (with `zero`, nonnegative) product as powers of such factors, and a like rest."""
    sure = _primes(abs(constant))
    weak: list[tuple[Expr, int]] = []
    unknown: list[tuple[Expr, int]] = []
    side = 1 if constant > 0 else -1
    for place, (part, k) in enumerate(parts):
        if place == len(parts) - 1 and k % 2 and not weak and not unknown:
            sure.append((side * part, k))  # the whole has its sign, so the last factor has too
            return sure, S.One
        signs = sign(part, context) & (NE if k < 0 or not zero else NE | EQ)
        if signs & NE == NE and k % 2:
            unknown.append((part, k))
            continue
        turned = Magnitude(part) if signs & NE == NE else -part if signs & LT else part
        side *= -1 if signs & LT and k % 2 else 1
        (weak if signs & EQ else sure).append((turned, k))
    if unknown and weak:
        return sure, product(Integer(side), weak + unknown)
    if not unknown and side < 0:
        if not weak:
            raise Rejected("not a real number")
        return sure, product(S.NegativeOne, weak)
    return sure + weak, product(Integer(side), unknown)


def _log(constant: Rational, parts: tuple[tuple[Expr, int], ...], context: Context) -> Expr:
    if constant == 0:
        raise Rejected("the logarithm of zero")
    positive, rest = _signed(constant, parts, context, zero=False)
    return Add(*(k * _log_of(part, context) for part, k in positive), Log(rest) if rest != 1 else 0)


def _log_of(part: Expr, context: Context) -> Expr:
    if isinstance(part, Exp):
        return part.argument
    if isinstance(part, Root):
        return _log_of(part.argument, context) / part.args[1]
    return Log(part)


def _root(constant: Rational, parts: tuple[tuple[Expr, int], ...], q: int, context: Context) -> Expr:
    if constant == 0:
        return S.Zero
    positive, rest = _signed(constant, parts, context, zero=True)
    return Mul(
        *(_power(part, Rational(k, q)) for part, k in positive), Root(rest, Integer(q)) if rest != 1 else 1
    )


def _power(base: Expr, exponent: Rational) -> Expr:
    """A rational power of a nonnegative term."""
    if isinstance(base, Exp):
        return Exp(base.argument * abs(exponent)) ** (1 if exponent > 0 else -1)
    if isinstance(base, Root):
        return _power(base.argument, exponent / base.args[1])
    return (Root(base, Integer(exponent.q)) if exponent.q > 1 else base) ** exponent.p


def _magnitude(constant: Rational, parts: tuple[tuple[Expr, int], ...], context: Context) -> Expr:
    def absolute(part: Expr) -> Expr:
        signs = sign(part, context)
        return Magnitude(part) if signs & NE == NE else -part if signs & LT else part

    return product(abs(constant), [(absolute(part) if k % 2 else part, k) for part, k in parts])


def _exp(u: Expr, context: Context) -> Expr:
    pulled = []
    for part in Add.make_args(u):
        c, rest = part.as_coeff_Mul()
        if isinstance(rest, Log) and max(abs(c.p), c.q) <= _MOST_PULLED_POWER:
            pulled.append(_power(rest.argument, c))
            u -= part
    return Mul(*pulled, 1 if u == 0 else Exp(u) if _leads_up(u) else 1 / Exp(-u))


def _by_sign(atom: BySign, context: Context) -> Expr:
    u = normal(atom.argument, context)
    for signs, branch in atom.branches():
        if shows(u, signs, context):
            return with_normal_atoms(branch, context)
    return BySign(u, *atom.args[1:])


def _gamma(u: Expr, context: Context) -> Expr:
    if u.is_Integer and 0 < u < 500:
        return factorial(u - 1)
    if 1 <= u.as_coeff_Add()[0] <= LONGEST_WRITTEN_OUT and shows(u - 1, GT, context):
        return (u - 1) * _gamma(u - 1, context)
    return Root(Pi(), Integer(2)) if u == S.Half else Gamma(u)


def _lambert(u: Expr, branch: Expr, context: Context) -> Expr:
    """`W(w exp(w))` is `w`, on the branch where `w` lies."""
    exponents = [
        side * part.argument
        for part in sorted(surface(u), key=key)
        if isinstance(part, Exp)
        for side in (1, -1)
    ]
    logs = [side * part for part in sorted(surface(u), key=key) if isinstance(part, Log) for side in (1, -1)]
    for w in (S.Zero, *exponents, *logs):
        if normal(w * Exp(w) - u, context) == 0 and shows(w + 1, LE if branch else GE, context):
            return w
    return Lambert(u, branch)


def _over(atom: Over, context: Context) -> Expr:
    first, last = (normal(limit, context) for limit in atom.args[2:])
    count = last - first + 1
    if count.is_Integer and count <= LONGEST_WRITTEN_OUT:
        return with_normal_atoms(atom.fold(atom.unit, *(atom.term(first + i) for i in range(count))), context)
    if shows(count, LE, context):
        return atom.unit
    inner, index = context.inside(atom)
    if isinstance(atom, Times):
        if shows(atom.term(index), GT, inner):
            return _atom(Exp(Total.of(Log(atom.term(index)), index, first, last)), context)
        return Times.of(normal(atom.term(index), inner), index, first, last)
    term = normal(atom.term(index), inner)
    for delta in sorted(surface(term), key=key):
        if (point := _pinned(delta, index, context)) is None:
            continue
        off, on = (put(term, {delta: delta.args[place]}) for place in (1, 2))
        others = Total.of(off, index, first, last)
        if shows(point - first, LT, context) or shows(last - point, LT, context):
            return _atom(others, context)
        inside = shows(point - first, GE, context) and shows(last - point, GE, context)
        if inside and _is_polynomial(term, delta):
            return with_normal_atoms(add(others, put(sub(on, off), {index: point})), context)
    nonempty = shows(count - 1, GE, context)
    parts = []
    for part in Add.make_args(term):
        # In an empty sum the term need not be defined, so only what always is may be taken out.
        free = [f for f in Mul.make_args(part) if index not in leaves(f) and (nonempty or not is_partial(f))]
        core = Mul(*(f for f in Mul.make_args(part) if f not in free))
        parts.append(Mul(*free) * _sum_of(core, index, first, last, context))
    return Add(*parts)


def _pinned(delta: Expr, index: Symbol, context: Context) -> Expr | None:
    """The one integer at which a Kronecker delta in the index differs."""
    if (
        isinstance(delta, BySign)
        and delta.args[1] == delta.args[3]
        and all(b.is_Rational for b in delta.args[1:])
    ):
        line = linear(delta.argument, index)
        if line and line[0] in (1, -1) and context.is_whole(line[1]):
            return -line[1] / line[0]
    return None


def _is_polynomial(term: Expr, atom: Expr) -> bool:
    return all(put(c, {atom: S.Zero}) == c for c in coefficients(term, atom))


def _sum_of(core: Expr, index: Symbol, first: Expr, last: Expr, context: Context) -> Expr:
    """A power of the index is summed by Faulhaber's formula, and a geometric series by its own."""
    p, (base, k) = len(coefficients(core, index)) - 1, core.args if core.is_Pow else (core, 1)
    line = linear(base.argument, index) if isinstance(base, Exp) else None
    closed = None
    if core == index**p and p < 20:
        closed = bernoulli_poly(p + 1, index) / (p + 1)
    elif line and shows(last - first, GE, context) and shows(line[0], NE, context):
        closed = core / (Exp(k * line[0]) - 1)
    if closed is None or not shows(last - first + 1, GE, context):
        return Total.of(core, index, first, last)
    return with_normal_atoms(sub(put(closed, {index: last + 1}), put(closed, {index: first})), context)

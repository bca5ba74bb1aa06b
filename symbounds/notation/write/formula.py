"""One formula in LaTeX, as its author would type it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from sympy import Abs, And, Basic, Expr, Indexed, Mod, Or, Product, S, Sum, Symbol, binomial, log, sift
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.labels import Label, Quantity
from symbounds.algebra.table import Entry
from symbounds.errors import InputError
from symbounds.notation.escape import escape
from symbounds.notation.names import LETTERS, latex_name, parts, script
from symbounds.notation.read.tokens.words import LATEX_WORDS, QUALITY
from symbounds.notation.write import boxes, layout
from symbounds.notation.write.matrices import Det, as_scalars

_JOIN = "\0"  # between factors, until we know whether a space is needed there
_TALL = re.compile(r"\\(?:frac|sum|prod|int|binom|begin)")
RELATIONS = {"==": "=", "!=": r"\neq", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_COMMANDS = {
    name: "\\" + name for name in ("log", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "coth")
}
_COMMANDS |= {f"a{name}": rf"\arc{name}" for name in ("sin", "cos", "tan")}
_COMMANDS |= {f"a{name}": rf"\operatorname{{ar{name}}}" for name in ("sinh", "cosh", "tanh")}
_COMMANDS |= {name: rf"\operatorname{{{name}}}" for name in ("sech", "csch", "erf", "erfc", "harmonic")}
_COMMANDS |= {"sign": r"\operatorname{sgn}"}
_FUNCTION_LIKE = re.compile(
    r"(\\(?:mathrm|text)\{[^{}]*\}|'|\\Gamma|(?<![A-Za-z\\])[WOo])([_^]\w|[_^]\{[^{}]*\}|\})*$"
)
_LONGEST_EXPONENT = 110  # points


def as_mathematics(text: str, words: Callable[[str], str] = escape) -> str:
    """A user's LaTeX as it stands if it is harmless, and else as text."""
    return text if boxes.is_harmless(text) else rf"\text{{{words(text)}}}"


class Printer(LatexPrinter):
    """`names` maps a symbol's name to the user's LaTeX for it. `words` makes text safe inside `\\text`."""

    def __init__(
        self,
        conditions: Conditions = (),
        names: dict[str, str] | None = None,
        words: Callable[[str], str] = escape,
    ) -> None:
        super().__init__({"full_prec": False})
        self._conditions, self._names, self.words = conditions, {} if names is None else names, words
        self._euler, self._in_script = "e", False
        self._clashing: set[str] = set()
        self._taken: set[str] = set()  # How the variables look; `W_` stands for any element of `W`.
        self._bracketed: set[str] = set()
        self._whole: Basic | None = None
        self._primes: dict[Basic, int] = {}
        self._printed: dict[tuple[Basic, bool], str] = {}

    def doprint(self, expression: Basic) -> str:
        """For the `_latex` of another class, in the middle of a formula."""
        return self._print(expression)

    def formula(self, expression: Basic) -> str:
        expression = as_scalars(layout.with_clear_indices(expression))
        names = {symbol.name for symbol in expression.atoms(Symbol)}
        self._euler = r"\mathrm{e}" if "e" in names else "e"
        self._whole = expression
        self._tell_apart(expression, names)
        source = self._print(expression)
        if not any(mark in source for mark in "\\{"):
            # It would be read back as plain text, where xy is one name.
            source = re.sub(
                rf"(?<![_^\w])(\d+){_JOIN}(?![eE])|(?<=[)|]){_JOIN}|{_JOIN}(?=[(|])", r"\1", source
            )
            return source.replace(_JOIN, " ")
        source = re.sub(rf"(\\[A-Za-z]+){_JOIN}+(?=[A-Za-z])", r"\1 ", source)
        return re.sub(rf"(?<![A-Za-z\\])[A-Za-z](?:{_JOIN}[A-Za-z])+", _letters, source).replace(_JOIN, "")

    def _tell_apart(self, expression: Basic, names: set[str]) -> None:
        """See that no two things in the formula look alike."""
        looks = Counter(map(latex_name, names))
        self._clashing = {name for name in names if looks[latex_name(name)] > 1}
        self._primes, self._bracketed = layout.namesakes(expression), set()
        self._printed.clear()
        elements = {x: self._print(x) for x in expression.atoms(Indexed)}
        bases = {x.base.name for x in elements}
        symbols = {x.name for x in expression.atoms(Symbol)} - bases
        scalars = {self._name(name) for name in symbols}
        shared = Counter(look for look, _ in {(look, x.base.name) for x, look in elements.items()})
        self._bracketed = {x.base.name for x, look in elements.items() if look in scalars or shared[look] > 1}
        self._taken = scalars | set(elements.values()) | {f"{self._name(name)}_" for name in bases}
        for group in (symbols, bases):
            for look, alike in sift(sorted(group), self._name).items():
                if len(alike) > 1 and self._names.keys() & alike:
                    raise InputError(
                        f"With these names, two different things would both be printed as {look}."
                    )
        self._printed.clear()

    @contextmanager
    def _small(self) -> Iterator[None]:
        """In an exponent or an index, a fraction is written with a slash."""
        before, self._in_script = self._in_script, True
        try:
            yield
        finally:
            self._in_script = before

    def _script(self, x: Basic) -> str:
        with self._small():
            return script(self._print(x))

    def _name(self, name: str, index: str = "") -> str:
        if (
            name in self._clashing
            and name not in (*self._names, *LETTERS)
            and name.isalnum()
            and name.isascii()
        ):
            return rf"\mathrm{{{name}}}" + f"_{script(index)}" * bool(index)  # `lam` beside `lambda`
        if name in self._clashing and name not in self._names and name != str(parts(name)):
            return rf"\text{{{self.words(name)}}}" + f"_{script(index)}" * bool(index)  # `x_{1}` beside `x_1`
        if name not in self._names:
            return latex_name(name, index, self.words)
        chosen = self._names[name]
        return (f"{{{chosen}}}" if "_" in chosen else chosen) + f"_{script(index)}" if index else chosen

    def _print_Symbol(self, symbol: Expr, style: str = "plain") -> str:
        return self._name(symbol.name) + "'" * self._primes.get(symbol, 0)

    _print_Dummy = _print_RandomSymbol = _print_IndexedBase = _print_MatrixSymbol = _print_Symbol

    def _deal_with_super_sub(self, string: str, style: str = "plain") -> str:
        return self._name(string)

    def _hprint_Function(self, name: str) -> str:
        shown = self._name(name)
        return re.sub(r"^\\mathrm", r"\\operatorname", shown)

    def _print_Str(self, string: Basic) -> str:
        return rf"\text{{{self.words(string.name)}}}"

    def _print_Opaque(self, term: Expr) -> str:
        return as_mathematics(term.args[0].name, self.words)

    def _print_Indexed(self, element: Indexed) -> str:
        with self._small():
            indices = [self._print(index) for index in element.indices]
        if element.base.name in self._bracketed:  # `n[k]` beside the name `n_k`
            return f"{self._name(element.base.name)}[{','.join(indices)}]"
        if len(indices) == 1 and element.indices[0].is_Mul and element.indices[0].as_coeff_Mul()[0] == 1:
            indices = [indices[0].replace(_JOIN, rf"\cdot{_JOIN}")]  # `a_{ij}` would be two indices.
        return self._name(element.base.name, ",".join(indices))

    def _print_Rational(self, number: Expr) -> str:
        return str(Decimal(number.p)) if number.is_Integer else self._print_Mul(number)

    def _print_Add(self, total: Expr, order: Any = None) -> str:
        if quotient := layout.over_one_number(total):
            return self._fraction(quotient)
        shown = [_bracketed(self._print(t)) if t.is_Add else self._print(t) for t in layout.terms(total)]
        return shown[0] + "".join(term if term[0] == "-" else f"+{term}" for term in shown[1:])

    def _print_Mul(self, product: Expr) -> str:
        if layout.kept_apart(product):
            factors = (self._factor(factor, False) for factor in product.args)
            return rf"\cdot{_JOIN}".join(
                _bracketed(f) if re.search(r"/|\\(sum|prod|log)", f) else f for f in factors
            )
        return self._fraction(layout.fraction(product, self._conditions))

    def _fraction(self, parts: layout.Fraction) -> str:
        sign, above, below = "-" * parts.is_negative, list(parts.above), list(parts.below)
        logs = [x for x in above if isinstance(x, log) and len(x.args) == 1]
        bases = [x for x in below if isinstance(x, log) and x.args in ((2,), (10,))]
        if len(logs) == 1 == len(bases):
            above[above.index(logs[0])] = _Logarithm(logs[0].args[0], bases[0].args[0])
            below.remove(bases[0])
        if not below:
            return sign + self._row(above)
        if self._in_script:
            divisor = self._row(below, is_last=False)
            divisor = divisor if len(below) == 1 else _bracketed(divisor)
            return f"{sign}{self._row(above, is_last=False)}/{divisor}"
        divisor = self._row(below, is_whole=True)
        after = [] if _TALL.search(divisor) else [x for x in above if self._stands_apart(x, above, below)]
        above = [x for x in above if not any(x is y for y in after)]
        shown = rf"{sign}\frac{{{self._row(above, is_whole=True)}}}{{{divisor}}}"
        return shown + _JOIN + self._row(after) if after else shown

    def _stands_apart(self, factor: Any, above: list[Any], below: list[Any]) -> bool:
        """A tall factor goes beside the fraction, and so does a logarithm that is divided by a number."""
        is_scaled = all(isinstance(x, Basic) and x.is_Atom and x.is_number for x in below)
        if isinstance(factor, log | _Logarithm) and is_scaled and factor.args[0].free_symbols:
            return True
        is_all = isinstance(factor, Basic) and factor.is_Add and len(above) == 1 and not is_scaled
        return not is_all and bool(_TALL.search(self._factor(factor, True)))

    def _row(self, factors: Sequence[Any], is_last: bool = True, is_whole: bool = False) -> str:
        """Factors side by side. `is_whole` says that they fill a numerator, a denominator or a root."""
        if is_whole and len(factors) == 1 and isinstance(factors[0], Basic):
            return self._print(factors[0])
        shown = ""
        for at, factor in enumerate(factors):
            piece = self._factor(factor, is_last and at == len(factors) - 1)
            looks_called = piece.startswith(("(", r"\left(")) and _FUNCTION_LIKE.search(shown[-80:])
            needs_dot = shown and (piece[0].isdigit() or piece.startswith(r"\frac") or looks_called)
            shown += (rf"\cdot{_JOIN}" if needs_dot else _JOIN if shown else "") + piece
        return shown or "1"

    def _factor(self, factor: Any, is_last: bool) -> str:
        if isinstance(factor, layout.Root):
            radicand = factor.radicand
            is_row = not radicand.below and not radicand.is_negative
            inside = self._row(radicand.above, is_whole=True) if is_row else self._fraction(radicand)
            return rf"\sqrt{{{inside}}}"
        base, power = (
            factor.args if factor.is_Pow and factor.exp.is_Integer and factor.exp > 1 else (factor, None)
        )
        if _command(base):
            return self._call(base, power, is_last)
        shown = self._print(factor)
        reaches = isinstance(factor, Sum | Product) and not is_last
        is_loose = factor.is_Add or factor.is_Relational or shown[0] == "-"
        return _bracketed(shown) if reaches or is_loose else shown

    def _call(self, call: Any, power: Expr | None = None, is_last: bool = True) -> str:
        """`\\log x` and `\\log\\frac{a}{b}` need no brackets if nothing follows them."""
        head, argument = _command(call), call.args[0]
        head += f"_{self._script(call.args[1])}" if len(call.args) == 2 else ""
        head += "" if power is None else f"^{self._script(power)}"
        shown = self._print(argument)
        is_simple = argument.is_Symbol or argument.is_Indexed or (argument.is_Integer and argument > 0)
        is_fraction = shown.startswith(r"\frac") and isinstance(call, log | _Logarithm) and _is_one_box(shown)
        is_closed = isinstance(argument, Abs) or (isinstance(argument, Det) and head.startswith(r"\log"))
        if is_last and (is_simple or is_fraction or is_closed) and "operatorname" not in head:
            return head + (" " if head[-1].isdigit() or shown[0].isdigit() else _JOIN) + shown
        return head + _bracketed(shown)

    def _print(self, x: Any, **options: Any) -> str:
        if options or not isinstance(x, Basic):
            return str(super()._print(x, **options))
        if x is S.Exp1:
            return self._euler
        if x is S.ImaginaryUnit and "i" in self._taken:
            return r"\sqrt{-1}"
        # The layout tries a part in more than one place, which would double the time at each level.
        if (x, self._in_script) not in self._printed:
            self._printed[x, self._in_script] = self._call(x) if _command(x) else str(super()._print(x))
        return self._printed[x, self._in_script]

    def _print_Pow(self, power: Expr) -> str:
        base, exponent = power.args
        if exponent.is_Rational and (exponent < 0 or exponent == S.Half):
            return self._print_Mul(power)
        if _command(base) and exponent.is_Integer and exponent > 1:
            return self._call(base, exponent)
        shown = self._print(base)
        if base.is_Symbol or base.is_Indexed:
            shown = f"{{{shown}}}" if re.search(r"['^]", shown) else shown
        elif not (
            base.is_Integer
            and base >= 0
            or base.is_NumberSymbol
            or isinstance(base, Abs | Entry | AppliedUndef | binomial | Mod)
            or (isinstance(base, Label) and base.args[1].name.endswith((r"\rVert", r"\rangle")))
        ):
            shown = _bracketed(shown)
        raised = self._script(exponent)
        if boxes.width(_boxes(raised)) > 2 * _LONGEST_EXPONENT and base.is_positive:
            return r"\exp" + _bracketed(self._row([exponent, log(base, evaluate=False)]))
        return f"{shown}^{raised}"

    def _print_ExpBase(self, power: Expr, exp: str | None = None) -> str:
        argument = power.args[0]
        raised = self._script(argument)
        is_heavy = _TALL.search(raised) or r"\left" in raised
        if is_heavy or r"\exp" in raised or boxes.width(_boxes(raised)) > _LONGEST_EXPONENT:
            return r"\exp" + _bracketed(self._print(argument))
        return f"{self._euler}^{raised}"

    def _print_Abs(self, value: Expr, exp: str | None = None) -> str:
        shown = self._print(value.args[0])
        is_simple = not _TALL.search(shown) and "|" not in shown
        return f"|{shown}|" if is_simple else rf"\left|{shown}\right|"

    def _print_LambertW(self, call: Expr, exp: str | None = None) -> str:
        branch = call.args[1] if len(call.args) > 1 else S.Zero
        head = f"W_{self._script(branch)}"
        if self._taken & {head, "W_"}:
            return self._print_Function(call)
        return head + _bracketed(self._print(call.args[0]))

    def _print_Max(self, call: Expr, exp: str | None = None) -> str:
        ordered = sorted(call.args, key=lambda x: x == 0)
        return (
            "\\" + type(call).__name__.lower() + _bracketed(",".join(map(self._print, ordered)), r"\{", r"\}")
        )

    _print_Min = _print_Max

    def _print_Function(self, call: Expr, exp: str | None = None) -> str:
        return self._hprint_Function(call.func.__name__) + _bracketed(",".join(map(self._print, call.args)))

    def _print_gamma(self, call: Expr, exp: str | None = None) -> str:
        head = r"\operatorname{gamma}" if r"\Gamma" in self._taken else r"\Gamma"
        return head + _bracketed(self._print(call.args[0]))

    def _print_factorial(self, call: Expr, exp: str | None = None) -> str:
        shown = self._print(call.args[0])
        return (shown if call.args[0].is_Symbol or call.args[0].is_Indexed else _bracketed(shown)) + "!"

    def _print_Mod(self, call: Expr, exp: str | None = None) -> str:
        left, right = (
            self._print(x) if x.is_Atom or x.is_Indexed else _bracketed(self._print(x)) for x in call.args
        )
        return rf"{left} \bmod {right}" if call is self._whole else _bracketed(rf"{left} \bmod {right}")

    def _print_binomial(self, call: Expr, exp: str | None = None) -> str:
        return rf"\binom{{{self._print(call.args[0])}}}{{{self._print(call.args[1])}}}"

    def _print_KroneckerDelta(self, delta: Expr, exp: str | None = None) -> str:
        return rf"\mathbf{{1}}\{{{self._print(delta.args[0])}={self._print(delta.args[1])}\}}"

    def _print_Sum(self, total: Expr) -> str:
        term, index, lower, upper, skipped = layout.ranged(total)
        with self._small():
            name = self._print(index)
            below = [f"{name}={self._print(lower)}"] * (lower != 1 or not skipped)
            below += [rf"{name}\neq{_JOIN}{self._print(point)}" for point in skipped]
        shown = self._print(term)
        reaches = isinstance(total, Product) and (term.has(Sum, Product) and term.is_Mul or r"\cdot" in shown)
        shown = _bracketed(shown) if term.is_Add or shown[0] == "-" or reaches else shown
        sign, under = r"\sum" if isinstance(total, Sum) else r"\prod", r",\,".join(below)
        with self._small():
            return f"{sign}_{{{under}}}^{{{self._print(upper)}}}{_JOIN}{shown}"

    _print_Product = _print_Sum

    def _print_Piecewise(self, pieces: Expr) -> str:
        rows = (
            f"{self._print(value)} & "
            + (r"\text{otherwise}" if test == S.true else rf"\text{{if }} {self._print(test)}")
            for value, test in pieces.args
        )
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"

    def _print_Relational(self, relation: Basic) -> str:
        return f"{self._side(relation.lhs)} {RELATIONS[relation.rel_op]} {self._side(relation.rhs)}"

    def _side(self, side: Basic) -> str:
        """A quantity that is named by a sum has brackets, which it does not need on its own."""
        shown = self._print(side)
        bare = isinstance(side, Quantity) and re.fullmatch(r"\\left\((.*)\\right\)", shown)
        return bare[1] if bare and _is_one_box(shown) else shown

    def _print_Contains(self, condition: Basic) -> str:
        return r" \in ".join(map(self._print, condition.args))

    def _print_Not(self, condition: Basic) -> str:
        opened = condition.to_nnf(simplify=False)
        return (
            r"\text{not }" + _bracketed(self._print(condition.args[0]))
            if opened.is_Not
            else self._print(opened)
        )

    def _print_And(self, condition: And | Or) -> str:
        if pair := layout.as_chain(condition):
            return f"{self._print(pair[0])} {RELATIONS[pair[1].rel_op]} {self._print(pair[1].rhs)}"
        parts = layout.readable(condition.args)
        shown = [_bracketed(self._print(x)) if isinstance(x, And | Or) else self._print(x) for x in parts]
        return (r" \text{ and } " if isinstance(condition, And) else r" \text{ or } ").join(shown)

    _print_Or = _print_And


class _Logarithm(Expr):
    """A logarithm to a base, which SymPy keeps as a quotient."""

    is_commutative = True


def _command(x: Any) -> str:
    if isinstance(x, log | _Logarithm):
        return r"\log"
    is_builtin = (
        isinstance(x, Basic) and x.is_Function and len(x.args) == 1 and not isinstance(x, AppliedUndef)
    )
    return _COMMANDS.get(type(x).__name__, "") if is_builtin else ""


def _boxes(source: str) -> list[boxes.Box]:
    try:
        return boxes.read(source.replace(_JOIN, " "))
    except boxes.Malformed:
        return []


def _is_one_box(source: str) -> bool:
    return len(_boxes(source)) == 1


def _bracketed(source: str, opener: str = "(", closer: str = ")") -> str:
    return (
        rf"\left{opener}{source}\right{closer}"
        if _TALL.search(source) or "(" in source
        else opener + source + closer
    )


def _letters(run: re.Match[str]) -> str:
    """Letters are set close, unless they would spell a word such as `cos`."""
    word = run[0].replace(_JOIN, "")
    return (
        run[0].replace(_JOIN, " ") if word in LATEX_WORDS or word == "ln" or re.match(QUALITY, word) else word
    )

"""Results and formulas for the terminal, in the plain syntax that we also read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from sympy import And, Basic, Expr, Function, Or, Product, S, Sum, Symbol, Tuple
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.str import StrPrinter

from symbounds.algebra.conditions import Conditions
from symbounds.convert.inert import inert, symbol
from symbounds.notation.write import layout
from symbounds.notation.write.matrices import as_scalars
from symbounds.results import Derivation, Step, Verdict
from symbounds.statements.matrices.sizes import is_matrix, size_of
from symbounds.statements.terms import Binder, Term, Variable, free_in, walk
from symbounds.statements.text import assumed, claimed, declarations, show

_STRUCTURE = ("sum", "product", "cases", "log", "floor", "ceiling", "abs", "max", "min")


def text(thing: Any, conditions: Conditions = ()) -> str:
    """An expression, a relation, a list of conditions, a step, a derivation or a verdict, as text."""
    if isinstance(thing, Derivation):
        return _derivation(thing)
    if isinstance(thing, Verdict):
        return _verdict(thing)
    if isinstance(thing, Step):
        statement = "" if thing.statement is None else text(thing.statement)
        reason = f"   [{thing.reason}]" if statement and thing.because else thing.reason
        return "  " * thing.depth + statement + reason
    if isinstance(thing, Basic):
        thing = as_scalars(layout.with_clear_indices(thing))
        return _Printer(thing, conditions).doprint(thing)
    if isinstance(thing, dict):
        return ", ".join(f"{text(name)} = {text(value)}" for name, value in thing.items())
    if isinstance(thing, Iterable) and not isinstance(thing, str):
        items = list(thing)
        if any(isinstance(item, Step | Derivation | Verdict) for item in items):
            return "\n".join(map(text, items))
        return ", ".join(map(text, layout.readable(items)))
    return str(thing)


def _derivation(result: Derivation) -> str:
    value = text(result.value, result.conditions)
    lines = [value if result.label is None else f"{text(result.label)} = {value}"]
    if result.conditions:
        lines.append(f"  for {text(result.conditions)}")
    for case in result.cases:
        own = [condition for condition in case.conditions if condition not in result.conditions]
        lines.append(f"  {text(case.value, case.conditions)} " + (f"if {text(own)}" if own else "otherwise"))
    if result.rests_on:
        lines.append(f"  rests on {', '.join(result.rests_on)}")
    return "\n".join(lines)


def _verdict(verdict: Verdict) -> str:
    lines = [f"{verdict.status}: {_claim(verdict)}" if verdict.claim else verdict.status]
    lines += [f"  {word} {words}" for word, words in scope_lines(verdict) if words]
    constants, table = counterexample_parts(verdict)
    if constants or table:
        lines.append(f"  fails at {text(constants)}".rstrip())
    lines += [f"    {row}" for row in table]
    if verdict.sides:
        lines.append(
            f"  the left side is {text(verdict.sides[0])} and the right side {text(verdict.sides[1])}"
        )
    if verdict.reason and not (verdict.counterexample and verdict.sides):
        lines.append(f"  {verdict.reason}")
    lines += [f"  hint: {text(hint)}" for hint in verdict.hints]
    if verdict.rests_on:
        lines.append(f"  rests on {', '.join(verdict.rests_on)}")
    return "\n".join(lines)


def counterexample_parts(verdict: Verdict) -> tuple[dict[Any, Any], list[str]]:
    """Its constants, and the lines of a table with a row for each outcome and a column a name."""
    point, statement = dict(verdict.counterexample or {}), verdict.statement
    if verdict.probabilities is None or statement is None:
        return point, []
    names = {symbol(x) for x in statement.names if x.random}
    random = [x for x in point if getattr(x, "base", x) in names and isinstance(point[x], Tuple)]
    columns = [
        ["probability", *map(text, verdict.probabilities)],
        *([text(x), *map(text, point[x])] for x in random),
    ]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return {x: point[x] for x in point if x not in random}, [
        "  ".join(row).rstrip() for row in zip(*padded, strict=True)
    ]


def is_simplified(verdict: Verdict) -> bool:
    """Whether SymPy's view of the claim has lost a name or a function of the one that was judged."""

    def marks(terms: Iterable[Term]) -> set[str]:
        parts = [x for x, _ in walk(*terms)]
        return {x.name for x in parts if isinstance(x, Variable)} | {
            x.op for x in parts if x.op in _STRUCTURE
        }

    statement = verdict.statement
    return (
        statement is not None
        and not statement.is_typed
        and not marks(statement.claim) <= marks(map(inert, verdict.claim))
    )


def _claim(verdict: Verdict) -> str:
    statement = verdict.statement
    if statement and (is_simplified(verdict) or (statement.is_typed and not _keeps_its_form(verdict))):
        return claimed(statement)
    return _chain(verdict.claim)


def _keeps_its_form(verdict: Verdict) -> bool:
    """Whether it is of matrices that are only scaled and added. The printers multiply the others out."""
    if verdict.statement is None or not verdict.statement.has_matrices:
        return False
    parts = [x for x, _ in walk(*verdict.statement.claim)]
    is_linear = all(
        x.op in ("definite", "identity", "add", "neg")
        or (x.op == "mul" and sum(map(is_matrix, x.args)) == 1)
        or (x.op == "pow" and x.args[0].op == "definite")
        for x in filter(is_matrix, parts)
    )
    names = {x.name for x in free_in(*verdict.statement.claim)}
    shown = {x.name for relation in verdict.claim for x in as_scalars(relation).atoms(Symbol)}
    sizes = {x.name for x in free_in(*map(size_of, filter(is_matrix, parts)))}
    return is_linear and names - sizes <= shown


def scope_lines(verdict: Verdict) -> Iterator[tuple[str, str]]:
    """What the claim was judged for: the conditions with quantifiers, and each name's sort and range."""
    statement = verdict.statement
    if statement and (
        statement.is_typed or any(isinstance(event, Binder) for event in statement.assumptions)
    ):
        yield "for", "; ".join(assumed(statement))
    else:
        yield "for", ", ".join(map(text, verdict.conditions))
    yield "with", "; ".join(declarations(statement)) if statement else ""


def in_words(verdict: Verdict) -> Iterator[tuple[str, str]]:
    """What was judged, as far as the verdict's SymPy claim and conditions cannot show it."""
    if (statement := verdict.statement) is not None:
        quantified = [show(event) for event in statement.assumptions if isinstance(event, Binder)]
        said = [claimed(statement)] * is_simplified(verdict), quantified, declarations(statement)
        labels = ("Read as", "Assuming", "With")
        yield from ((label, "; ".join(parts)) for label, parts in zip(labels, said, strict=True) if parts)


def _chain(relations: tuple[Basic, ...]) -> str:
    shown = text(relations[0])
    for before, relation in zip(relations, relations[1:], strict=False):
        if layout.is_chain([before, relation]):
            shown += f" {_sign(relation)} {text(relation.rhs)}"
        else:
            shown += f", {text(relation)}"
    return shown


def _sign(relation: Basic) -> str:
    return "=" if relation.rel_op == "==" else relation.rel_op


class _Printer(StrPrinter):
    def __init__(self, expression: Basic, conditions: Conditions) -> None:
        super().__init__({"full_prec": False})
        self._conditions, self._primes = conditions, layout.namesakes(expression)
        names = {symbol.name for symbol in expression.atoms(Symbol)}
        self._euler = "exp(1)" if "e" in names else "e"
        self._gamma = "Gamma" if "gamma" in names else "gamma"

    def _print_Integer(self, number: Expr) -> str:
        return str(Decimal(number.p))  # str(int) refuses past 4,300 digits.

    def _print_Rational(self, number: Expr) -> str:
        return f"{Decimal(number.p)}/{Decimal(number.q)}"

    def _print_Symbol(self, symbol: Expr) -> str:
        return symbol.name + "'" * self._primes.get(symbol, 0)

    _print_Dummy = _print_Symbol

    def _print_Exp1(self, _: Expr) -> str:
        return self._euler

    def _print_gamma(self, call: Expr) -> str:
        return f"{self._gamma}({self._print(call.args[0])})"

    def _print_Add(self, total: Expr, order: Any = None) -> str:
        if quotient := layout.over_one_number(total):
            return self._fraction(quotient)
        shown = ""
        for term in layout.terms(total):
            piece = f"({self._print(term)})" if term.is_Add else self._print(term)
            shown += piece if not shown else f" - {piece[1:]}" if piece[0] == "-" else f" + {piece}"
        return shown

    def _print_Mul(self, product: Expr) -> str:
        if layout.kept_apart(product):
            return "*".join(self._enclosed(factor, PRECEDENCE["Mul"]) for factor in product.args)
        return self._fraction(layout.fraction(product, self._conditions))

    def _print_Pow(self, power: Expr, rational: bool = False) -> str:
        if power.exp.is_Rational and (power.exp < 0 or power.exp == S.Half):
            return self._print_Mul(power)
        base, exponent = (self._enclosed(x, PRECEDENCE["Pow"]) for x in power.args)
        return f"{base}**{exponent}"

    def _enclosed(self, x: Any, level: int) -> str:
        if isinstance(x, layout.Root):
            (first, *others), is_plain = x.radicand.above or [S.One], not x.radicand.below
            alone = is_plain and not others and not x.radicand.is_negative and isinstance(first, Basic)
            return f"sqrt({self._print(first) if alone else self._fraction(x.radicand)})"
        shown = self._print(x)
        is_root = x.is_Pow and x.exp == S.Half
        is_quotient = (x.is_Rational and not x.is_Integer) or (x.is_Pow and x.exp.is_Rational and x.exp < 0)
        is_loose = shown[0] == "-" or is_quotient or (precedence(x) <= level and not is_root)
        return f"({shown})" if is_loose else shown

    def _fraction(self, parts: layout.Fraction) -> str:
        above, below = ([self._enclosed(x, PRECEDENCE["Mul"]) for x in side] for side in parts[1:])
        after: list[str] = []
        if len(parts.below) == 1 and getattr(parts.below[0], "is_Integer", False):
            # d/2*log(...), not d*log(...)/2.
            while len(above) > 1 and isinstance(parts.above[len(above) - 1], Function | Sum | Product):
                after.insert(0, above.pop())
        shown = "-" * parts.is_negative + ("*".join(above) or "1")
        if below:
            shown += f"/{below[0]}" if len(below) == 1 else f"/({'*'.join(below)})"
        return "*".join([shown, *after])

    def _print_Sum(self, total: Expr) -> str:
        term, index, lower, upper, skipped = layout.ranged(total)
        limits = [f"({self.stringify((index, lower, upper), ', ')})"]
        limits += [f"{self._print(index)} != {self._print(point)}" for point in skipped]
        return f"{type(total).__name__}({self._print(term)}, {', '.join(limits)})"

    _print_Product = _print_Sum

    def _print_Relational(self, relation: Basic) -> str:
        return f"{self._print(relation.lhs)} {_sign(relation)} {self._print(relation.rhs)}"

    def _print_Contains(self, condition: Basic) -> str:
        x = layout.whole(condition)
        return f"{self._print(x)} integer" if x is not None else self.stringify(condition.args, " in ")

    def _print_Not(self, condition: Basic) -> str:
        opened = condition.to_nnf(simplify=False)
        return f"not ({self._print(condition.args[0])})" if opened.is_Not else self._print(opened)

    def _print_And(self, condition: And | Or) -> str:
        if pair := layout.as_chain(condition):
            return _chain(pair)
        parts = layout.readable(condition.args)
        shown = [f"({self._print(x)})" if isinstance(x, And | Or) else self._print(x) for x in parts]
        return (" and " if isinstance(condition, And) else " or ").join(shown)

    _print_Or = _print_And
